package interp

import "github.com/kiln-dsl/kiln/ir"

func (m *machine) pattern(n *ir.Node) value {
	count := m.int(n.Arg(0))
	call := func(args ...value) value {
		before := m.used
		y := m.block(n.Body(), args...)[0]
		m.keep(before, y)
		return y
	}
	if n.Op() == ir.OpTabulate {
		ys := m.make(n, count)
		for i := range ys {
			ys[i] = call(value{atom: int64(i)})
		}
		return value{parts: ys}
	}

	xs := m.get(n.Arg(1)).parts
	var ys []value
	switch n.Op() {
	case ir.OpMap:
		ys = m.make(n, count)
		args := make([]value, len(n.Args())-1)
		for i := range ys {
			for k, slice := range n.Args()[1:] {
				args[k] = m.get(slice).parts[i]
			}
			ys[i] = call(args...)
		}
	case ir.OpFilter:
		for _, x := range xs {
			if call(x).atom.(bool) {
				ys = m.append(n, ys, x)
			}
		}
	case ir.OpFlatMap:
		for _, x := range xs {
			ys = m.append(n, ys, call(x).parts...)
		}
	case ir.OpReduce:
		total, before := m.get(n.Arg(2)), m.used
		for _, x := range xs {
			total = call(total, x)
			m.keep(before, total)
		}
		return total
	default:
		return value{atom: int64(extremeIndex(xs, n.Op() == ir.OpArgMin))}
	}
	return value{parts: ys}
}

func extremeIndex(xs []value, least bool) int {
	holds := func(op ir.Op, a, b value) bool { return scalar(op, ir.Bool, a.atom, b.atom, nil).(bool) }
	best := -1
	for i, x := range xs {
		switch {
		case holds(ir.OpNe, x, x):
			return i
		case best < 0, least && holds(ir.OpLt, x, xs[best]), !least && holds(ir.OpLt, xs[best], x):
			best = i
		}
	}
	return best
}
