package distribute

import (
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// A builder writes the code that the pass adds. Nothing in that is checked.
type builder struct {
	g          *ir.Graph
	plan       Plan
	rank, size *ir.Node // data rather than constants, so that one compiled library serves every rank of every job
	externals  map[string]*ir.External
}

func newBuilder(g *ir.Graph, plan Plan) *builder {
	b := &builder{g: g, plan: plan, externals: map[string]*ir.External{}}
	place := g.Data(reflect.ValueOf([]int{plan.World.Rank(), plan.World.Size()}))
	b.rank, b.size = g.Apply(ir.OpIndex, place, b.int(0)), g.Apply(ir.OpIndex, place, b.int(1))
	return b
}

var (
	integer  = ir.Int64.Type()
	integers = ir.SliceOf(integer)
)

func (b *builder) int(v int) *ir.Node                { return b.g.Int(int64(v)) }
func (b *builder) add(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpAdd, x, y) }
func (b *builder) sub(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpSub, x, y) }
func (b *builder) mul(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpMul, x, y) }
func (b *builder) div(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpDiv, x, y) }
func (b *builder) min(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpMin, x, y) }
func (b *builder) max(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpMax, x, y) }
func (b *builder) lt(x, y *ir.Node) *ir.Node         { return b.g.Apply(ir.OpLt, x, y) }
func (b *builder) le(x, y *ir.Node) *ir.Node         { return b.g.Apply(ir.OpLe, x, y) }
func (b *builder) eq(x, y *ir.Node) *ir.Node         { return b.g.Apply(ir.OpEq, x, y) }
func (b *builder) and(x, y *ir.Node) *ir.Node        { return b.g.Apply(ir.OpAnd, x, y) }
func (b *builder) len(xs *ir.Node) *ir.Node          { return b.g.Apply(ir.OpLen, xs) }
func (b *builder) plus(x *ir.Node, c int) *ir.Node   { return b.add(x, b.int(c)) }
func (b *builder) clamp(x, lo, hi *ir.Node) *ir.Node { return b.min(b.max(x, lo), hi) }
func (b *builder) pick(cond, x, y *ir.Node) *ir.Node { return b.g.Apply(ir.OpSelect, cond, x, y) }
func (b *builder) to(k ir.Kind, x *ir.Node) *ir.Node { return b.g.New(ir.OpConvert, k.Type(), 0, x) }
func (b *builder) slice(xs, lo, hi *ir.Node) *ir.Node {
	return b.g.Apply(ir.OpView, xs, lo, b.sub(hi, lo))
}

// ceilDiv divides what is not negative by what is positive.
func (b *builder) ceilDiv(x, y *ir.Node) *ir.Node {
	return b.pick(b.eq(x, b.int(0)), x, b.plus(b.div(b.plus(x, -1), y), 1))
}

// index reads a slice. The read stays in the current block, whose condition may be what makes it safe.
func (b *builder) index(xs, i *ir.Node) *ir.Node {
	if i.Home() != b.g.Current() {
		i = b.g.Apply(ir.OpPin, i)
	}
	return b.g.Apply(ir.OpIndex, xs, i)
}

func (b *builder) fields(x *ir.Node) (all []*ir.Node) {
	for i := range x.Type().Fields() {
		all = append(all, b.g.Field(x, i))
	}
	return all
}

func (b *builder) choose(cond *ir.Node, then, els func() *ir.Node) *ir.Node {
	side := func(f func() *ir.Node) ir.Body { return func([]*ir.Node) []*ir.Node { return []*ir.Node{f()} } }
	return b.g.If(cond, side(then), side(els))[0]
}

func (b *builder) when(cond *ir.Node, then func()) {
	b.g.If(cond, func([]*ir.Node) []*ir.Node { then(); return nil }, func([]*ir.Node) []*ir.Node { return nil })
}

// each adds a parallel loop, which is not reported as one of the user's.
func (b *builder) each(n *ir.Node, body func(i *ir.Node), sinks ...*ir.Sink) {
	sites := b.g.At()
	var helpers []*ir.Site
	for _, s := range sites {
		helpers = append(helpers, s.Helper())
	}
	b.g.At(helpers...)
	b.g.Loop(n, sinks, body)
	b.g.At(sites...)
}

// collect returns what the iterations of a loop emit, in order.
func (b *builder) collect(elem *ir.Type, n *ir.Node, body func(i *ir.Node, emit func(x *ir.Node))) *ir.Node {
	out := b.g.Collect(elem)
	b.each(n, func(i *ir.Node) { body(i, func(x *ir.Node) { b.g.Emit(out, x) }) }, out)
	return out.Results()[0]
}

func (b *builder) tabulate(elem *ir.Type, n *ir.Node, f func(i *ir.Node) *ir.Node) *ir.Node {
	return b.collect(elem, n, func(i *ir.Node, emit func(*ir.Node)) { emit(f(i)) })
}

// gather returns the elements of xs at some positions.
func (b *builder) gather(xs, positions *ir.Node) *ir.Node {
	return b.tabulate(xs.Type().Elem(), b.len(positions), func(i *ir.Node) *ir.Node { return b.index(xs, b.index(positions, i)) })
}

// pos returns the line that new nodes stand for.
func (b *builder) pos() ir.Pos {
	sites := b.g.At()
	if b.g.At(sites...); len(sites) == 0 {
		return ir.Pos{}
	}
	return sites[0].Pos()
}
