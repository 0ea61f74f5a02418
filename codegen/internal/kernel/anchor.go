package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// An anchor is the part of an address that does not change in a loop. Go's compiler moves nothing
// out of loops, and gcc adds it again to each index that it has loaded.
type anchor struct {
	base  *kir.Expr
	index *ir.Node // the rest
	bytes int
	leads bool // the access prefetches its stream
}

// anchored computes the anchors of the accesses in an innermost scalar loop, and then writes that loop.
func (t *translator) anchored(loop *ir.Node, write func()) {
	if t.gpu != nil || t.vectorBytes > 0 && loop.Op() == ir.OpLoop || slices.ContainsFunc(t.Nodes(loop.Body()), (*ir.Node).Iterates) {
		write()
		return
	}
	t.anchors = map[*ir.Node]anchor{}
	type step struct {
		base *kir.Expr
		by   *ir.Node
		sign int
	}
	bases := map[step]*kir.Expr{}
	t.Walk(loop.Body(), func(n *ir.Node) {
		if !isRead(n.Op()) && n.Op() != ir.OpStore || t.Inside(n.Arg(0), loop) {
			return
		}
		a, size := anchor{base: t.scalar(n.Arg(0))}, n.Arg(0).Type().Elem().Size()
		a.index = t.peel(n.Arg(1), loop, func(by *ir.Node, sign int) {
			if c, known := by.Int(); known && c == int64(int16(c)) {
				a.bytes += sign * int(c) * size
				return
			}
			s := step{a.base, by, sign}
			if bases[s] == nil {
				bases[s] = t.Let(kir.Address(a.base, t.scalar(by), sign*size, 0))
				t.Add(kir.Obscure{Var: bases[s]})
			}
			a.base = bases[s]
		})
		t.anchors[n] = a
	})
	t.leadStreams(loop)
	write()
	t.anchors = nil
}

// streamDistance is how many bytes ahead a stream is prefetched.
const streamDistance = 2048

// leadStreams marks one read of each array that a loop runs through, if they are few and it updates a table of totals.
// The stores then hold back the loads, so that the processor alone would not fetch far enough ahead.
func (t *translator) leadStreams(loop *ir.Node) {
	const mostStreams = 2
	leaders, updates := map[*kir.Expr]*ir.Node{}, false
	for _, n := range t.Nodes(loop.Body()) {
		a, anchored := t.anchors[n]
		switch {
		case !anchored:
		case n.Op() == ir.OpStore:
			updates = updates || n.Arg(0).Op() == ir.OpNewBuffer && n.Arg(0).Imm()&ir.Contended != 0
		case n.Op() == ir.OpIndex && leaders[a.base] == nil && isStrided(a.index, loop):
			leaders[a.base] = n
		}
	}
	for _, n := range leaders {
		a := t.anchors[n]
		a.leads = updates && len(leaders) <= mostStreams
		t.anchors[n] = a
	}
}

// isStrided reports whether i is the counter of a loop, or a constant times that.
func isStrided(i, loop *ir.Node) bool {
	if i.Op() == ir.OpMul && i.Arg(1).Op() == ir.OpConst {
		i = i.Arg(0)
	}
	return i == loop.Body().Params()[0]
}

// peel returns what is left of an index without the invariants that are added to it, and reports those.
func (t *translator) peel(i, loop *ir.Node, invariant func(by *ir.Node, sign int)) *ir.Node {
	for t.Inside(i, loop) {
		switch op := i.Op(); {
		case op == ir.OpPin, op == ir.OpAfter, op == ir.OpCheckIndex:
			i = i.Arg(0)
		case op == ir.OpAdd && !t.Inside(i.Arg(0), loop):
			invariant(i.Arg(0), 1)
			i = i.Arg(1)
		case op == ir.OpAdd && !t.Inside(i.Arg(1), loop):
			invariant(i.Arg(1), 1)
			i = i.Arg(0)
		case op == ir.OpSub && !t.Inside(i.Arg(1), loop):
			invariant(i.Arg(1), -1)
			i = i.Arg(0)
		default:
			return i
		}
	}
	return i
}
