package distribute

import "github.com/kiln-dsl/kiln/ir"

// A part is this rank's run of the elements of a slice. The runs lie end to end in rank order. In the
// new graph it is a tuple, and so a struct that has one in it becomes a tuple too.
type part struct{ local, start, total *ir.Node }

func (p part) value(b *builder) *ir.Node { return b.G.Tuple(p.local, p.start, p.total) }

func (b *builder) end(p part) *ir.Node { return b.Add(p.start, b.Len(p.local)) }

// asPart returns the part that xs is, or else an even share of it. It stands for a slice of type t.
func (b *builder) asPart(xs *ir.Node, t *ir.Type) part {
	if xs.Type() != t {
		return part{b.G.Field(xs, 0), b.G.Field(xs, 1), b.G.Field(xs, 2)}
	}
	lo, hi := b.share(b.Len(xs))
	return part{b.Slice(xs, lo, hi), lo, b.Len(xs)}
}

// asWhole returns all the elements of xs, which stands for a slice of type t.
func (b *builder) asWhole(xs *ir.Node, t *ir.Type, why string) *ir.Node {
	if xs.Type() == t {
		return xs
	}
	p := b.asPart(xs, t)
	return b.expect(b.allGather(p.local, "gather of an array, "+why), p.total)
}

// expect returns xs, which has come from other ranks, and must have n elements unless their scalars have drifted apart.
func (b *builder) expect(xs, n *ir.Node) *ir.Node {
	const drifted = "the ranks disagree on a length, which is %d here and %d together; Go and C functions must give all ranks the same results"
	zero := b.G.Check(b.Int(0), b.Eq(b.Len(xs), n), drifted, n, b.Len(xs))
	return b.G.Apply(ir.OpView, xs, zero, n)
}

// share returns this rank's range of n things that are dealt evenly.
func (b *builder) share(n *ir.Node) (lo, hi *ir.Node) {
	return b.shareStart(n, b.rank), b.shareStart(n, b.Plus(b.rank, 1))
}

// shareStart is n*rank/size, without the overflow.
func (b *builder) shareStart(n, rank *ir.Node) *ir.Node {
	return b.Add(b.Mul(b.Div(n, b.size), rank), b.Div(b.Mul(b.G.Apply(ir.OpRem, n, b.size), rank), b.size))
}

// view returns the part of a view of the whole. Nothing moves.
func (b *builder) view(p part, start, length *ir.Node) part {
	zero, n := b.Int(0), b.Len(p.local)
	lo, hi := b.Clamp(b.Sub(start, p.start), zero, n), b.Clamp(b.Sub(b.Add(start, length), p.start), zero, n)
	return part{b.Slice(p.local, lo, b.Max(lo, hi)), b.Clamp(b.Sub(p.start, start), zero, length), length}
}

// eachSlice rebuilds x, which stands for a value of type t, with what f makes of each slice that is a leaf of it.
func (b *builder) eachSlice(x *ir.Node, t *ir.Type, f func(leaf int, xs *ir.Node, t *ir.Type) *ir.Node) *ir.Node {
	var visit func(x *ir.Node, t *ir.Type, leaf int) *ir.Node
	visit = func(x *ir.Node, t *ir.Type, leaf int) *ir.Node {
		switch {
		case t.Kind() == ir.Slice:
			return f(leaf, x, t)
		case !t.Has(ir.Slice):
			return x
		}
		fields := b.Fields(x)
		for i, field := range t.Fields() {
			fields[i] = visit(fields[i], field.Type, leaf)
			leaf += len(field.Type.Leaves())
		}
		return b.G.Struct(t, fields...)
	}
	return visit(x, t, 0)
}
