package plain

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A cover is the part of a new buffer that one loop, or two nested ones, certainly write before it is
// read: evenly spaced runs, as in the inside of an image. Only the gaps between those need be zeroed.
type cover struct {
	*algebra
	buffer        *ir.Node
	first, stride poly
	runs, width   *ir.Node // the trips of the loops; the first is nil if there is one loop
}

// coverOf returns nil unless the loop is the first to use a buffer, only stores to it, and has such a cover.
func (a *algebra) coverOf(buffer *ir.Node) *cover {
	all := a.accesses(buffer, a.loop)
	earlier := func(n *ir.Node) bool { return !slices.Contains(all, n) && n.ID() < a.loop.ID() }
	if !a.isFresh(buffer) || !buffer.Type().Elem().Storable() || slices.ContainsFunc(a.users[buffer], earlier) {
		return nil
	}
	if len(all) == 0 || !isSimple(all[0]) {
		return nil
	}
	block, index := all[0].Home(), a.of(all[0].Arg(1))
	stored := map[int]bool{} // by the offsets of leaves
	for _, n := range all {
		if n.Op() != ir.OpStore || !isSimple(n) || n.Home() != block || !a.of(n.Arg(1)).equals(index) {
			return nil
		}
		for _, leaf := range accessed(n).Leaves() {
			stored[int(n.Imm())+leaf.Offset] = true
		}
	}
	if len(stored) != len(buffer.Type().Elem().Leaves()) {
		return nil
	}

	c, inner := &cover{algebra: a, buffer: buffer, stride: poly{}}, block.Owner()
	if inner.Op() != ir.OpFor || inner != a.loop && inner.Home() != a.loop.Body() {
		return nil
	}
	step, rest := index.split(a.atom(indexOf(inner)))
	if c.first, c.width = rest, inner.Arg(0); inner != a.loop {
		c.stride, c.first = rest.split(a.atom(indexOf(a.loop)))
		c.runs = a.loop.Arg(0)
	}
	if c.width.Op() == ir.OpGuard {
		c.width = c.width.Arg(0)
	}
	if !step.equals(constant(1)) || !a.isKnownBefore(c.first) || !a.isKnownBefore(c.stride) || a.From.Inside(c.width, a.loop) {
		return nil
	}
	return c
}

// zeroGaps runs before the loop. If the cover reaches past the buffer, the loop will trap.
func (c *cover) zeroGaps() {
	g, buffer := c.To, c.Value(c.buffer)
	defer g.At(g.At(callsite.Helper(c.buffer.Sites()[0]))...)
	zero, length := g.Int(0), g.Apply(ir.OpLen, buffer)
	first, stride, width := c.evaluate(c.first), c.evaluate(c.stride), c.Value(c.width)
	within := func(i *ir.Node) *ir.Node { return g.Apply(ir.OpMax, g.Apply(ir.OpMin, i, length), zero) }
	start := func(run *ir.Node) *ir.Node { return g.Apply(ir.OpAdd, first, g.Apply(ir.OpMul, run, stride)) }
	ascends := g.Apply(ir.OpAnd, g.Apply(ir.OpLt, zero, width), g.Apply(ir.OpLe, zero, stride))
	runs := g.Int(1)
	if c.runs != nil {
		runs = within(c.Value(c.runs))
	}
	runs = choose(g, ascends, runs, zero)

	g.Loop(g.Apply(ir.OpAdd, runs, g.Int(1)), nil, func(run *ir.Node) {
		lo := within(choose(g, g.Apply(ir.OpEq, run, zero), zero, g.Apply(ir.OpAdd, start(g.Apply(ir.OpSub, run, g.Int(1))), width)))
		hi := within(choose(g, g.Apply(ir.OpEq, run, runs), length, start(run)))
		g.For(g.Apply(ir.OpSub, hi, lo), nil, func(k []*ir.Node) []*ir.Node {
			g.Apply(ir.OpStore, buffer, g.Apply(ir.OpAdd, lo, k[0]), g.Zero(buffer.Type().Elem()))
			return nil
		})
	})
}
