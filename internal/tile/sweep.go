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
	origins  []origin   // of each of those
	accesses []*ir.Node // likewise
	inner    []*ir.Node // the loops around an element, from the outermost that is in the parallel one
}

// An origin is the column of the loop that an array of the state was, and how many steps ago.
type origin struct {
	column *ir.Node
	age    int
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
	if w.loop == nil || !w.fillsEvenly() || !w.findOrigins() || !w.onlyReads() {
		return nil
	}
	if w.changes(w.loop.Arg(0)) || slices.ContainsFunc(w.inner, func(n *ir.Node) bool { return w.changes(widthOf(n)) }) {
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
		if inner.Op() != ir.OpLoop || w.s.Inside(widthOf(inner), w.loop) {
			return false
		}
		w.inner = slices.Insert(w.inner, 0, inner)
	}
	cost, exact := w.s.BlockCost(cell)
	return exact && cost <= maxCellCost
}

func widthOf(inner *ir.Node) *ir.Node { return ranged.Unchecked(inner.Arg(0)) }

// findOrigins reports whether each value of the state is an array with an origin of its own.
func (w *sweep) findOrigins() bool {
	next := w.s.Results(w.steps.Body())
	for k := range w.state {
		o := origin{ranged.Unchecked(next[k]), 1}
		for ; slices.Contains(w.state, o.column) && o.age <= len(w.state); o.age++ {
			o.column = ranged.Unchecked(next[slices.Index(w.state, o.column)])
		}
		if o.column.Kind() != ir.Slice || o.column.Def() != w.loop || slices.Contains(w.origins, o) {
			return false
		}
		w.origins = append(w.origins, o)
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
// A counter does if its count does.
func (w *sweep) changes(v *ir.Node) bool {
	seen := map[*ir.Node]bool{}
	var visit func(v *ir.Node) bool
	visit = func(v *ir.Node) bool {
		if v == nil || seen[v] || !w.s.Inside(v, w.steps) {
			return false
		}
		seen[v] = true
		return v == w.steps.Body().Params()[0] || visit(ranged.CountOf(v)) || slices.ContainsFunc(w.s.Inputs(v), visit)
	}
	return visit(v)
}

// reachChanges reports whether some steps may read further away than others.
func (w *sweep) reachChanges() bool {
	return slices.ContainsFunc(w.accesses, func(n *ir.Node) bool { return slices.ContainsFunc(n.Args()[1:], w.changes) })
}
