package ranged

import (
	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A Builder adds to a graph. Nothing that it adds is checked.
type Builder struct{ G *ir.Graph }

// Int returns a constant.
func (b Builder) Int(v int) *ir.Node { return b.G.Int(int64(v)) }

// Add returns x+y.
func (b Builder) Add(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpAdd, x, y) }

// Sub returns x-y.
func (b Builder) Sub(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpSub, x, y) }

// Mul returns x*y.
func (b Builder) Mul(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpMul, x, y) }

// Div returns x/y.
func (b Builder) Div(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpDiv, x, y) }

// Min returns the lesser.
func (b Builder) Min(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpMin, x, y) }

// Max returns the greater.
func (b Builder) Max(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpMax, x, y) }

// Lt returns x < y.
func (b Builder) Lt(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpLt, x, y) }

// Le returns x <= y.
func (b Builder) Le(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpLe, x, y) }

// Eq returns x == y.
func (b Builder) Eq(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpEq, x, y) }

// And returns x && y.
func (b Builder) And(x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpAnd, x, y) }

// Len returns len(xs).
func (b Builder) Len(xs *ir.Node) *ir.Node { return b.G.Apply(ir.OpLen, xs) }

// Plus returns x+c.
func (b Builder) Plus(x *ir.Node, c int) *ir.Node { return b.Add(x, b.Int(c)) }

// Clamp returns the nearest to x from lo to hi.
func (b Builder) Clamp(x, lo, hi *ir.Node) *ir.Node { return b.Min(b.Max(x, lo), hi) }

// Pick returns one of two scalars, both of which are computed.
func (b Builder) Pick(cond, x, y *ir.Node) *ir.Node { return b.G.Apply(ir.OpSelect, cond, x, y) }

// Convert returns x as another kind of number.
func (b Builder) Convert(k ir.Kind, x *ir.Node) *ir.Node {
	return b.G.New(ir.OpConvert, k.Type(), 0, x)
}

// Slice returns xs[lo:hi].
func (b Builder) Slice(xs, lo, hi *ir.Node) *ir.Node {
	return b.G.Apply(ir.OpView, xs, lo, b.Sub(hi, lo))
}

// CeilDiv divides what is not negative by what is positive.
func (b Builder) CeilDiv(x, y *ir.Node) *ir.Node {
	return b.Pick(b.Eq(x, b.Int(0)), x, b.Plus(b.Div(b.Plus(x, -1), y), 1))
}

// Rebase returns index-base. It subtracts from the earliest term of a sum, so that the start of a row
// plus a counter keeps that form, which the vectoriser looks for.
func (b Builder) Rebase(index, base *ir.Node) *ir.Node {
	if index.Op() == ir.OpAdd {
		return b.Add(b.Rebase(index.Arg(0), base), index.Arg(1))
	}
	return b.Sub(index, base)
}

// Index reads a slice. The read stays in the current block, whose condition may be what makes it safe.
func (b Builder) Index(xs, i *ir.Node) *ir.Node {
	if i.Home() != b.G.Current() {
		i = b.G.Apply(ir.OpPin, i)
	}
	return b.G.Apply(ir.OpIndex, xs, i)
}

// Fields returns those of a struct.
func (b Builder) Fields(x *ir.Node) (all []*ir.Node) {
	for i := range x.Type().Fields() {
		all = append(all, b.G.Field(x, i))
	}
	return all
}

// Choose is a conditional with one result.
func (b Builder) Choose(cond *ir.Node, then, els func() *ir.Node) *ir.Node {
	side := func(f func() *ir.Node) ir.Body { return func([]*ir.Node) []*ir.Node { return []*ir.Node{f()} } }
	return b.G.If(cond, side(then), side(els))[0]
}

// When is a conditional with none.
func (b Builder) When(cond *ir.Node, then func()) {
	b.G.If(cond, func([]*ir.Node) []*ir.Node { then(); return nil }, func([]*ir.Node) []*ir.Node { return nil })
}

// Each adds a parallel loop, which is not reported as one of the user's.
func (b Builder) Each(n *ir.Node, body func(i *ir.Node), sinks ...*ir.Sink) {
	sites := b.G.At()
	var helpers []*ir.Site
	for _, s := range sites {
		helpers = append(helpers, callsite.Helper(s))
	}
	b.G.At(helpers...)
	b.G.Loop(n, sinks, body)
	b.G.At(sites...)
}

// Collect returns what the iterations of a loop emit, in order.
func (b Builder) Collect(elem *ir.Type, n *ir.Node, body func(i *ir.Node, emit func(x *ir.Node))) *ir.Node {
	out := b.G.Collect(elem)
	b.Each(n, func(i *ir.Node) { body(i, func(x *ir.Node) { b.G.Emit(out, x) }) }, out)
	return out.Results()[0]
}

// Tabulate returns the slice of what f makes of each index.
func (b Builder) Tabulate(elem *ir.Type, n *ir.Node, f func(i *ir.Node) *ir.Node) *ir.Node {
	return b.Collect(elem, n, func(i *ir.Node, emit func(*ir.Node)) { emit(f(i)) })
}
