package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A level says how a slice is held.
type level uint8

const (
	whole   level = iota // by every rank
	grouped              // in parts, but gathered where it must be: it comes from a group-reduce, or from a length alone
	split                // in parts
)

// A spread is the level of each leaf of a value. It is nil if all are whole.
type spread []level

func (s spread) level() level {
	if len(s) == 0 {
		return whole
	}
	return slices.Max(s)
}

func (s spread) normal() spread {
	if s.level() == whole {
		return nil
	}
	return s
}

func (s spread) join(t spread) spread {
	if s == nil {
		return t
	}
	s = slices.Clone(s)
	for i, l := range t {
		s[i] = max(s[i], l)
	}
	return s
}

// An analysis knows how the values of a graph are held, and what each outermost parallel loop reads.
type analysis struct {
	s       *ir.Schedule
	spreads map[*ir.Node]spread
	surveys map[*ir.Node]*survey
}

func analyse(g *ir.Graph, plan Plan) *analysis {
	a := &analysis{ir.ScheduleEarly(g), map[*ir.Node]spread{}, map[*ir.Node]*survey{}}
	for i, p := range g.Root().Params() {
		s := make(spread, len(plan.Params[i]))
		for leaf, partitioned := range plan.Params[i] {
			if partitioned {
				s[leaf] = split
			}
		}
		a.spreads[p] = s.normal()
	}
	a.block(g.Root())
	return a
}

func (a *analysis) isSpread(v *ir.Node) bool { return a.spreads[v] != nil }

func (a *analysis) block(b *ir.Block) (results []spread) {
	for _, n := range a.s.Nodes(b) {
		switch n.Op() {
		case ir.OpIf:
			a.branchResults(n)
		case ir.OpFor, ir.OpWhile:
			a.state(n)
		case ir.OpLoop:
			a.sinkResults(n)
		default:
			a.spreads[n] = a.derived(n)
		}
	}
	for _, r := range a.s.Results(b) {
		results = append(results, a.spreads[r])
	}
	return results
}

// derived returns the spread of a node that has no regions.
func (a *analysis) derived(n *ir.Node) (s spread) {
	if !slices.ContainsFunc(n.Args(), a.isSpread) {
		return nil
	}
	switch x := n.Arg(0); n.Op() {
	case ir.OpPin, ir.OpAfter, ir.OpView:
		return a.spreads[x]
	case ir.OpOrder:
		return a.spreads[n.Arg(1)]
	case ir.OpField:
		s = a.spreads[x]
		for _, f := range x.Type().Fields()[:n.Imm()] {
			s = s[len(f.Type.Leaves()):]
		}
		return s[:len(n.Type().Leaves())].normal()
	case ir.OpStruct:
		for _, field := range n.Args() {
			s = append(s, make(spread, len(field.Type().Leaves())).join(a.spreads[field])...)
		}
	}
	return s
}

// differsByRank reports whether n chooses between devices and the CPU, which each rank does for itself,
// for work that has steps in it. That takes the second branch, whose loops may still run on a device.
func (a *analysis) differsByRank(n *ir.Node) bool {
	return n.Arg(0).Op() == ir.OpOffload && slices.ContainsFunc(a.s.Inputs(n), a.isSpread)
}

func (a *analysis) branchResults(n *ir.Node) {
	first, second := a.block(n.Regions()[0]), a.block(n.Regions()[1])
	for i, r := range a.s.LiveResults(n) {
		if a.spreads[r] = second[i]; !a.differsByRank(n) {
			a.spreads[r] = first[i].join(second[i])
		}
	}
}

// state holds the state of a loop as its body leaves it. So a grid stays in parts, while centroids
// that start as some rows of the data become whole. It climbs to a fixed point, and then descends to one.
func (a *analysis) state(n *ir.Node) {
	results, args := a.s.LiveResults(n), a.s.Args(n)
	var state []spread
	for _, init := range args[len(args)-len(results):] {
		state = append(state, a.spreads[init])
	}
	step := func() (next []spread) {
		for _, b := range n.Regions() {
			for i, p := range a.s.State(b) {
				a.spreads[p] = state[i]
			}
			next = a.block(b)
		}
		return next
	}
	same := func(other []spread) bool { return slices.EqualFunc(state, other, slices.Equal) }
	next := step()
	for {
		joined := slices.Clone(next)
		for i := range joined {
			joined[i] = joined[i].join(state[i])
		}
		if same(joined) {
			break
		}
		state = joined
		next = step()
	}
	for range 2 * len(state) { // gathering an array early can leave a loop less to gather, so this might not settle
		if same(next) {
			break
		}
		state = next
		next = step()
	}
	for i, r := range results {
		a.spreads[r] = state[i]
	}
}

func (a *analysis) sinkResults(loop *ir.Node) {
	v := a.survey(loop)
	a.surveys[loop] = v
	for _, sink := range a.s.Sinks(loop) {
		var s spread
		switch kind := sink.Kind(); {
		case v.level == whole:
		case kind == ir.Hashing:
			s = spread{grouped}
		case kind == ir.Collecting || kind == ir.Scanning:
			s = spread{v.level}
		}
		for _, r := range sink.Results() {
			a.spreads[r] = s
		}
	}
}

// sharesWork reports whether a sequential loop has a loop in it whose iterations the ranks share.
func (a *analysis) sharesWork(loop *ir.Node) (found bool) {
	for _, b := range loop.Regions() {
		a.s.Walk(b, func(n *ir.Node) { found = found || a.surveys[n] != nil && a.surveys[n].level != whole })
	}
	return found
}
