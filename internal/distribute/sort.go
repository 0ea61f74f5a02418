package distribute

import "github.com/kiln-dsl/kiln/ir"

// samplesPerRank makes it unlikely that a rank gets a third more than its share of a sort.
const samplesPerRank = 128

// sort is a sample sort. Descending is as for an OpOrder.
//
// A row's position is its last key, so equal rows are still dealt evenly. The splitters are sorted in
// among this rank's rows, which compares them exactly as the rows are compared, and shows where to cut.
func (b *builder) sort(p part, descending uint64) part {
	order := func(rows *ir.Node) *ir.Node { return b.G.New(ir.OpOrder, rows.Type(), descending, b.Len(rows), rows) }
	zero, n := b.Int(0), b.Len(p.local)
	// A tag is the keys of a row, its position in the whole, and whether it is a splitter.
	tag := func(i *ir.Node, splits bool) *ir.Node {
		keys := []*ir.Node{b.Index(p.local, i)}
		if keys[0].Type().IsTuple() {
			keys = b.Fields(keys[0])
			keys = keys[:len(keys)-1]
		}
		return b.G.Tuple(append(keys, b.Add(p.start, i), b.G.Bool(splits))...)
	}
	tagType := b.G.TypeOfResult(func([]*ir.Node) []*ir.Node { return []*ir.Node{tag(zero, false)} })
	position, splits := len(tagType.Fields())-2, len(tagType.Fields())-1

	stride := b.Max(b.Div(p.total, b.Mul(b.size, b.Int(samplesPerRank))), b.Int(1))
	first := b.CeilDiv(p.start, stride)
	samples := order(b.allGather(b.Tabulate(tagType, b.Sub(b.CeilDiv(b.end(p), stride), first), func(k *ir.Node) *ir.Node {
		return tag(b.Sub(b.Mul(b.Add(first, k), stride), p.start), true)
	}), "samples for a sort"))

	splitters := b.Pick(b.Eq(b.Len(samples), zero), zero, b.Plus(b.size, -1))
	tags := order(b.Tabulate(tagType, b.Add(splitters, n), func(i *ir.Node) *ir.Node {
		return b.Choose(b.Lt(i, splitters),
			func() *ir.Node {
				return b.Index(samples, b.shareStart(b.Len(samples), b.G.Apply(ir.OpPin, b.Plus(i, 1))))
			},
			func() *ir.Node { return tag(b.G.Apply(ir.OpPin, b.Sub(i, splitters)), false) })
	}))
	marks := b.Collect(integer, b.Len(tags), func(i *ir.Node, emit func(*ir.Node)) {
		b.When(b.G.Field(b.Index(tags, i), splits), func() { emit(i) })
	})
	rows := b.Collect(p.local.Type().Elem(), b.Len(tags), func(i *ir.Node, emit func(*ir.Node)) {
		t := b.Index(tags, i)
		b.When(b.G.Apply(ir.OpNot, b.G.Field(t, splits)), func() { emit(b.Index(p.local, b.Sub(b.G.Field(t, position), p.start))) })
	})
	ends := b.Tabulate(integer, b.size, func(r *ir.Node) *ir.Node {
		return b.Choose(b.Lt(r, splitters), func() *ir.Node { return b.Sub(b.Index(marks, r), r) }, func() *ir.Node { return n })
	})
	return b.locate(order(b.exchange(rows, ends, "shuffle for a sort")))
}
