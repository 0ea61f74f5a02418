package fusion

import "github.com/kiln-dsl/kiln/ir"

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
			keep := func([]*ir.Node) []*ir.Node { g.Emit(out, xs[0]); return nil }
			g.If(y, keep, func([]*ir.Node) []*ir.Node { return nil })
		case ir.OpFlatMap:
			g.Loop(g.Apply(ir.OpLen, y), nil, func(j *ir.Node) { g.Emit(out, g.Apply(ir.OpIndex, y, j)) })
		default:
			g.Emit(out, y)
		}
	})
	return out.Results()[0]
}

func (l *lowering) reduction(n *ir.Node) *ir.Node {
	g, args := l.To, l.Values(n.Args())
	total := g.Reduce(args[2:], false, l.Body(n.Body()))
	g.Loop(args[0], []*ir.Sink{total}, func(i *ir.Node) {
		g.Fold(total, func(acc []*ir.Node) []*ir.Node {
			return l.Inline(n.Body(), acc[0], g.Apply(ir.OpIndex, args[1], i))
		})
	})
	return total.Results()[0]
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
	out := g.Collect(n.Type().Elem())
	g.Loop(g.Int(int64(length)), []*ir.Sink{out}, func(i *ir.Node) { g.Emit(out, choose(i, 0, length)...) })
	return out.Results()[0]
}
