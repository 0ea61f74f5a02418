package tile

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// A band takes some steps for a range of iterations. Level 0 is the state that it is given, and
// level l what its l-th step makes, which is narrower than the level before by a skew at each end.
//
// It works in waves, each of which takes every level a few units further. A level stays a skew behind
// the one before. So what it reads is ready, what it overwrites has been read, and both are in a near cache.
type band struct {
	*tiling
	first, depth *ir.Node // the number of its first step, and how many it takes
	top, rows    *ir.Node // the iterations of level 0, which may begin before the grid does
	rings        map[*ir.Node]ring
}

// A ring holds the latest levels of one column, each in a slot.
type ring struct {
	buffer *ir.Node
	slots  int
}

const waveUnits = 4

func (t *tiling) newBand(lo, hi, first, depth *ir.Node) *band {
	edge := t.Mul(depth, t.skew)
	b := &band{t, first, depth, t.Sub(lo, edge), t.Add(t.Sub(hi, lo), t.Add(edge, edge)), map[*ir.Node]ring{}}
	for _, o := range t.origins {
		if !slices.Contains(t.origins, origin{o.column, o.age + 1}) {
			slots := o.age + 1
			b.rings[o.column] = ring{t.G.New(ir.OpNewBuffer, o.column.Type(), 0, t.Mul(t.Mul(b.rows, t.width), t.Int(slots))), slots}
		}
	}
	return b
}

// base returns what to subtract from an index into a grid, to find it in its ring. The grid is the
// one of an origin, as the step that makes a level sees it.
func (b *band) base(o origin, level *ir.Node) *ir.Node {
	slots := b.rings[o.column].slots
	slot := b.G.Apply(ir.OpRem, b.Plus(level, slots-o.age), b.Int(slots))
	return b.Mul(b.Sub(b.top, b.Mul(slot, b.rows)), b.width)
}

// part returns the first of the iterations that a wave adds to a level, and how many they are.
func (b *band) part(wave, level *ir.Node) (lo, n *ir.Node) {
	lag := b.Mul(level, b.skew)
	from := b.Sub(b.Add(b.top, b.Mul(wave, b.stride())), lag)
	lo = b.Max(from, b.Max(b.Add(b.top, lag), b.Int(0)))
	hi := b.Min(b.Add(from, b.stride()), b.Min(b.Sub(b.Add(b.top, b.rows), lag), b.n))
	return lo, b.Max(b.Sub(hi, lo), b.Int(0))
}

func (b *band) stride() *ir.Node { return b.Max(b.Mul(b.unit, b.Int(waveUnits)), b.Int(1)) }

// run reads the grids of a state, and fills the band's part of the buffers of the next.
func (b *band) run(state, next []*ir.Node) {
	b.G.For(b.CeilDiv(b.rows, b.stride()), nil, func(p []*ir.Node) []*ir.Node {
		wave, zero := p[0], b.Int(0)
		lo, n := b.part(wave, zero)
		for k, o := range b.origins {
			b.move(lo, n, b.rings[o.column].buffer, b.base(o, b.Int(1)), state[k], zero)
		}
		checked := b.G.For(b.depth, []*ir.Node{zero}, func(p []*ir.Node) []*ir.Node {
			return []*ir.Node{b.after(p[1], b.step(wave, b.Plus(p[0], 1)))}
		})
		lo, n = b.part(wave, b.depth)
		for k, o := range b.origins {
			b.move(lo, b.G.Apply(ir.OpAfter, n, checked[0]), next[k], zero, b.contents(o.column), b.base(o, b.Plus(b.depth, 1)))
		}
		return nil
	})
}

// after returns x, unless one of the checks fails that some grids have been through.
func (b *band) after(x *ir.Node, grids []*ir.Node) *ir.Node {
	for _, grid := range grids {
		x = b.G.Apply(ir.OpAfter, x, b.Len(grid))
	}
	return x
}

func (b *band) contents(column *ir.Node) *ir.Node {
	return b.G.Apply(ir.OpSeal, b.rings[column].buffer)
}

// move copies the elements of n iterations from a slice to a buffer, each of which has a base.
func (b *band) move(lo, n, to, toBase, from, fromBase *ir.Node) {
	start := b.Mul(lo, b.width)
	toStart, fromStart := b.Sub(start, toBase), b.Sub(start, fromBase)
	b.Each(b.Mul(n, b.width), func(i *ir.Node) {
		b.G.Apply(ir.OpStore, to, b.Add(toStart, i), b.Index(from, b.Add(fromStart, i)))
	})
}

// step copies the body for one wave's part of a level, and returns the body's results.
func (b *band) step(wave, level *ir.Node) []*ir.Node {
	lo, count := b.part(wave, level)
	for k, o := range b.origins {
		b.Bind(b.state[k], b.contents(o.column))
	}
	b.Rewrite = func(n *ir.Node) bool {
		switch {
		case n == b.loop:
			b.Loop(count, nil, nil, func(i *ir.Node) { b.Inline(n.Body(), b.Add(lo, i)) })
			for _, sink := range b.s.Sinks(n) {
				b.Bind(sink.Count(), b.cells)
				for _, column := range b.s.Columns(sink) {
					b.Bind(column, b.contents(column))
				}
			}
		case n.Op() == ir.OpEmit && n.Sink().Loop() == b.loop:
			for k, column := range b.s.Columns(n.Sink()) {
				at := b.Rebase(b.position(), b.base(origin{column, 0}, level))
				b.G.Apply(ir.OpStore, b.rings[column].buffer, at, b.Value(b.s.Args(n)[1+k]))
			}
		case n.Op() == ir.OpLen && b.isGrid(n.Arg(0)):
			b.Bind(n, b.after(b.cells, b.Values(n.Args())))
		case ranged.IsAccess(n) && b.isGrid(n.Arg(0)):
			args := b.Values(n.Args())
			args[1] = b.Rebase(args[1], b.base(b.origins[slices.Index(b.state, ranged.Unchecked(n.Arg(0)))], level))
			b.CopyWith(n, args)
		default:
			return false
		}
		return true
	}
	defer func() { b.Rewrite = nil }()
	return b.Inline(b.steps.Body(), b.Add(b.first, b.Plus(level, -1)))
}

// position returns the index in the grid of the element that is being made.
func (b *band) position() *ir.Node {
	counter := func(loop *ir.Node) *ir.Node { return b.Value(loop.Body().Params()[0]) }
	index := counter(b.loop)
	for _, n := range b.inner {
		index = b.Add(b.Mul(index, b.Value(widthOf(n))), counter(n))
	}
	return index
}
