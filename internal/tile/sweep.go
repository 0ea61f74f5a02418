package tile

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// A sweep is the body of a For whose one parallel loop makes each array of the state from the last ones.
type sweep struct {
	s        *ir.Schedule
	steps    *ir.Node   // the For
	loop     *ir.Node   // in its body
	state    []*ir.Node // the parameters of the body
	accesses []*ir.Node // of those
	widths   []*ir.Node // whose product is the number of elements that an iteration makes
}

// maxCellCost is the most work for an element that leaves a sweep waiting for memory.
const maxCellCost = 64

// match returns nil unless n is such a For.
func match(s *ir.Schedule, n *ir.Node) *sweep {
	if count, known := n.Arg(0).KnownInt(); known && count < leastDepth || n.HasEffects() || n.Asserts() || n.Unique() {
		return nil
	}
	w := &sweep{s: s, steps: n, state: s.State(n.Body())}
	for _, m := range s.Nodes(n.Body()) {
		if m.Op() == ir.OpLoop && w.loop == nil {
			w.loop = m
		} else if m.Iterates() {
			return nil
		}
	}
	if w.loop == nil || !w.fillsEvenly() || !w.passesOnArrays() || !w.onlyReads() {
		return nil
	}
	if slices.ContainsFunc(append([]*ir.Node{w.loop.Arg(0)}, w.widths...), func(v *ir.Node) bool { return w.changes(v, map[*ir.Node]bool{}) }) {
		return nil
	}
	return w
}

// fillsEvenly reports whether every iteration gives all the sinks the same number of cheap elements.
func (w *sweep) fillsEvenly() bool {
	var cell *ir.Block
	for _, sink := range w.s.Sinks(w.loop) {
		if !sink.Collects() || sink.Writer() == nil || cell != nil && cell != sink.Writer().Home() {
			return false
		}
		cell = sink.Writer().Home()
	}
	if cell == nil {
		return false
	}
	for inner := cell.Owner(); inner != w.loop; inner = inner.Home().Owner() {
		if inner.Op() != ir.OpLoop || w.s.Inside(ranged.Unchecked(inner.Arg(0)), w.loop) {
			return false
		}
		w.widths = append(w.widths, ranged.Unchecked(inner.Arg(0)))
	}
	cost, exact := w.s.BlockCost(cell)
	return exact && cost <= maxCellCost
}

// passesOnArrays reports whether each array of the state becomes a result of the loop or another of them, and each scalar stays as it is.
func (w *sweep) passesOnArrays() bool {
	for i, next := range w.s.Results(w.steps.Body()) {
		if next = ranged.Unchecked(next); next != w.state[i] && (next.Kind() != ir.Slice || !w.isGrid(next)) {
			return false
		}
	}
	return true
}

// isGrid reports whether v is an array of the state, or of the next state.
func (w *sweep) isGrid(v *ir.Node) bool {
	v = ranged.Unchecked(v)
	return v.Kind() == ir.Slice && (v.Def() == w.loop || slices.Contains(w.state, v))
}

// onlyReads reports whether the elements of the grids are used by accesses in the loop alone, of which there are some.
func (w *sweep) onlyReads() bool {
	ok := true
	w.s.Walk(w.steps.Body(), func(n *ir.Node) {
		for _, b := range w.s.Regions(n) {
			ok = ok && !slices.ContainsFunc(w.s.Results(b), w.isGrid)
		}
		switch {
		case !slices.ContainsFunc(w.s.Args(n), w.isGrid), ranged.IsAlias(n), n.Op() == ir.OpLen:
		case ranged.IsAccess(n) && w.s.Inside(n, w.loop):
			w.accesses = append(w.accesses, n)
		default:
			ok = false
		}
	})
	return ok && len(w.accesses) > 0
}

// changes reports whether a scalar may differ from step to step, though the lengths of the grids do not.
func (w *sweep) changes(v *ir.Node, seen map[*ir.Node]bool) bool {
	if seen[v] || !w.s.Inside(v, w.steps) {
		return false
	}
	seen[v] = true
	return v == w.steps.Body().Params()[0] || slices.ContainsFunc(w.s.Inputs(v), func(x *ir.Node) bool { return w.changes(x, seen) })
}
