package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

func (l *lowering) tabulate(n *ir.Node, elem *ir.Type, f func(i *ir.Node) *ir.Node) *ir.Node {
	out := l.To.Collect(elem)
	l.To.Loop(n, []*ir.Sink{out}, func(i *ir.Node) { l.To.Emit(out, f(i)) })
	return out.Results()[0]
}

func (l *lowering) emitIf(cond *ir.Node, out *ir.Sink, x *ir.Node) {
	l.To.If(cond, func([]*ir.Node) []*ir.Node { l.To.Emit(out, x); return nil }, func([]*ir.Node) []*ir.Node { return nil })
}

func (l *lowering) at(xs, i *ir.Node) *ir.Node { return l.To.Apply(ir.OpIndex, xs, i) }

// each loops over the slice of the pattern n, and returns the first result of the sink.
func (l *lowering) each(n *ir.Node, sink *ir.Sink, body func(x, i *ir.Node)) *ir.Node {
	l.To.Loop(l.Value(n.Arg(0)), []*ir.Sink{sink}, func(i *ir.Node) { body(l.at(l.Value(n.Arg(1)), i), i) })
	return sink.Results()[0]
}

func (l *lowering) collection(n *ir.Node) *ir.Node {
	g, args := l.To, l.Values(n.Args())
	out := g.Collect(n.Type().Elem())
	g.Loop(args[0], []*ir.Sink{out}, func(i *ir.Node) {
		xs := []*ir.Node{i}
		if n.Op() != ir.OpTabulate {
			xs = nil
			for _, slice := range args[1:] {
				xs = append(xs, g.Apply(ir.OpIndex, slice, i))
			}
		}
		switch y := l.Inline(n.Body(), xs...)[0]; n.Op() {
		case ir.OpFilter:
			l.emitIf(y, out, xs[0])
		case ir.OpFlatMap:
			g.Loop(g.Apply(ir.OpLen, y), nil, func(j *ir.Node) { g.Emit(out, g.Apply(ir.OpIndex, y, j)) })
		default:
			g.Emit(out, y)
		}
	})
	return out.Results()[0]
}

func (l *lowering) reduction(n *ir.Node) *ir.Node {
	return l.accumulate(n, l.To.Reduce(l.Values(n.Args()[2:]), false, l.Body(n.Body())))
}

func (l *lowering) accumulate(n *ir.Node, total *ir.Sink) *ir.Node {
	return l.each(n, total, func(x, _ *ir.Node) {
		l.To.Fold(total, func(acc []*ir.Node) []*ir.Node { return l.Inline(n.Body(), acc[0], x) })
	})
}

// foldLeft gives up fusion if there are patterns in the body, which can then have the threads.
func (l *lowering) foldLeft(n *ir.Node) *ir.Node {
	args := l.Values(n.Args())
	if n.Imm() == ir.Additive {
		return l.accumulate(n, l.To.Reduce(args[2:], true, func(p []*ir.Node) []*ir.Node { return []*ir.Node{l.To.Apply(ir.OpAdd, p...)} }))
	}
	if !slices.ContainsFunc(l.From.Nodes(n.Body()), (*ir.Node).Parallel) {
		return l.accumulate(n, l.To.InOrder(args[2:]))
	}
	return l.To.For(args[0], args[2:], func(p []*ir.Node) []*ir.Node { return l.Inline(n.Body(), p[1], l.at(args[1], p[0])) })[0]
}

func (l *lowering) scan(n *ir.Node) *ir.Node {
	totals := l.To.Stream(ir.Scanning, []*ir.Type{n.Type().Elem()}, 0, l.Values(n.Args()[2:]), l.Body(n.Body()))
	return l.each(n, totals, func(x, _ *ir.Node) { l.To.Emit(totals, x) })
}

// extremeIndex reduces to the best element and its index. Ties go to the lower index, which makes
// the merge commutative. The identity's index is -1, the highest when compared without sign.
func extremeIndex(g *ir.Graph, n, xs *ir.Node, least bool) *ir.Node {
	elem := xs.Type().Elem()
	worst, greatest := elem.Kind().Limits()
	if least {
		worst = greatest
	}
	beats := func(a, b *ir.Node) *ir.Node {
		lo, hi := a, b
		if !least {
			lo, hi = b, a
		}
		if !elem.Kind().IsFloat() {
			return g.Apply(ir.OpLt, lo, hi)
		}
		// NaN beats every number, and nothing beats NaN.
		return g.Apply(ir.OpAnd, g.Apply(ir.OpNot, g.Apply(ir.OpLe, hi, lo)), g.Apply(ir.OpEq, b, b))
	}
	choose := func(second *ir.Node, a, b []*ir.Node) []*ir.Node {
		return []*ir.Node{g.Apply(ir.OpSelect, second, b[0], a[0]), g.Apply(ir.OpSelect, second, b[1], a[1])}
	}
	unsigned := func(i *ir.Node) *ir.Node { return g.New(ir.OpConvert, ir.Uint64.Type(), 0, i) }

	best := g.Reduce([]*ir.Node{g.Const(elem, worst), g.Int(-1)}, true, func(p []*ir.Node) []*ir.Node {
		a, b := p[:2], p[2:]
		earlier := g.Apply(ir.OpLt, unsigned(b[1]), unsigned(a[1]))
		tie := g.Apply(ir.OpAnd, g.Apply(ir.OpNot, beats(a[0], b[0])), earlier)
		return choose(g.Apply(ir.OpOr, beats(b[0], a[0]), tie), a, b)
	})
	g.Loop(n, []*ir.Sink{best}, func(i *ir.Node) {
		x := g.Apply(ir.OpIndex, xs, i)
		g.Fold(best, func(acc []*ir.Node) []*ir.Node {
			first := g.Apply(ir.OpLt, acc[1], g.Int(0))
			return choose(g.Apply(ir.OpOr, beats(x, acc[0]), first), acc, []*ir.Node{x, i})
		})
	})
	return best.Results()[1]
}

// elements chooses among the fields of a short array. The choice folds away if the index is constant.
func (l *lowering) elements(n *ir.Node) *ir.Node {
	g, array := l.To, l.Value(n.Arg(0))
	var choose func(i *ir.Node, lo, hi int) []*ir.Node
	choose = func(i *ir.Node, lo, hi int) []*ir.Node {
		if hi-lo == 1 {
			return []*ir.Node{g.Field(array, lo)}
		}
		mid := (lo + hi) / 2
		return g.If(g.Apply(ir.OpLt, i, g.Int(int64(mid))),
			func([]*ir.Node) []*ir.Node { return choose(i, lo, mid) },
			func([]*ir.Node) []*ir.Node { return choose(i, mid, hi) })
	}
	length := len(array.Type().Fields())
	if length == 0 {
		return g.Zero(n.Type())
	}
	return l.tabulate(g.Int(int64(length)), n.Type().Elem(), func(i *ir.Node) *ir.Node { return choose(i, 0, length)[0] })
}
