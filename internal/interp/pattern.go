package interp

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// apply runs a region of a pattern, and forgets the memory that its results do not hold.
func (m *machine) apply(b *ir.Block, args ...value) []value {
	before := m.used
	results := m.block(b, args...)
	m.keep(before, value{parts: results})
	return results
}

func (m *machine) pattern(n *ir.Node) value {
	count := m.int(n.Arg(0))
	call := func(args ...value) value { return m.apply(n.Body(), args...)[0] }
	if n.Op() == ir.OpForeach {
		for i := range count {
			m.apply(n.Body(), value{atom: i})
		}
		return value{}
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
	case ir.OpScan:
		total := m.get(n.Arg(2))
		for _, x := range xs {
			total = call(total, x)
			ys = m.append(n, ys, total)
		}
	case ir.OpSort, ir.OpTopK:
		ys = m.sort(n, xs)
	case ir.OpGroupBy, ir.OpGroupReduce:
		ys = m.group(n, xs)
	case ir.OpBucketReduce:
		ys = m.make(n, m.int(n.Arg(2)))
		for i := range ys {
			ys[i] = m.get(n.Arg(3))
		}
		for _, x := range xs {
			row := m.apply(n.Body(), x)
			m.combine(n, &ys[row[0].atom.(int64)], row[1])
		}
	case ir.OpReduce, ir.OpFoldLeft:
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

// combine adds x to a total with the second region of n. The memory of both is then free.
func (m *machine) combine(n *ir.Node, total *value, x value) {
	freed := footprint(*total, m.used) + footprint(x, m.used)
	*total = m.apply(n.Regions()[1], *total, x)[0]
	m.used -= min(freed, m.used)
}

// group returns the groups in the order of their first elements.
func (m *machine) group(n *ir.Node, xs []value) (groups []value) {
	numbers, keyType := map[string]int{}, n.Body().Results()[0].Type()
	for _, x := range xs {
		row := m.apply(n.Body(), x)
		spelling := fmt.Sprint(words(keyType, row[0]))
		number, seen := numbers[spelling]
		if !seen {
			number, numbers[spelling] = len(groups), len(groups)
			groups = m.append(n, groups, value{parts: []value{row[0], {}}})
		}
		switch total := &groups[number].parts[1]; {
		case n.Op() == ir.OpGroupBy:
			total.parts = m.append(n, total.parts, x)
		case seen:
			m.combine(n, total, row[1])
		default:
			*total = row[1]
		}
	}
	return groups
}

func (m *machine) sort(n *ir.Node, xs []value) []value {
	rows := m.make(n, int64(len(xs)))
	for i, x := range xs {
		rows[i].parts = append(m.apply(n.Body(), x), x)
	}
	keys := n.Body().Results()
	slices.SortStableFunc(rows, func(a, b value) (c int) {
		m.tick()
		for k := 0; k < len(keys) && c == 0; k++ {
			if c = compareKeys(keys[k].Type(), a.parts[k], b.parts[k]); n.Imm()>>k&1 == 1 {
				c = -c
			}
		}
		return c
	})
	if n.Op() == ir.OpTopK {
		rows = rows[:min(m.int(n.Arg(2)), int64(len(rows)))]
	}
	for i, row := range rows {
		rows[i] = row.parts[len(keys)]
	}
	return rows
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
