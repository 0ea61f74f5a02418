package distribute

import "github.com/kiln-dsl/kiln/ir"

// samplesPerRank makes it unlikely that a rank gets a third more than its share of a sort.
const samplesPerRank = 128

// sort is a sample sort. Descending is as for an OpOrder.
//
// A row's position is its last key, so equal rows are still dealt evenly. The splitters are sorted in
// among this rank's rows, which compares them exactly as the rows are compared, and shows where to cut.
func (b *builder) sort(p part, descending uint64) part {
	order := func(rows *ir.Node) *ir.Node { return b.g.New(ir.OpOrder, rows.Type(), descending, b.len(rows), rows) }
	zero, n := b.int(0), b.len(p.local)
	// A tag is the keys of a row, its position in the whole, and whether it is a splitter.
	tag := func(i *ir.Node, splits bool) *ir.Node {
		keys := []*ir.Node{b.index(p.local, i)}
		if keys[0].Type().IsTuple() {
			keys = b.fields(keys[0])
			keys = keys[:len(keys)-1]
		}
		return b.g.Tuple(append(keys, b.add(p.start, i), b.g.Bool(splits))...)
	}
	tagType := b.g.TypeOfResult(func([]*ir.Node) []*ir.Node { return []*ir.Node{tag(zero, false)} })
	position, splits := len(tagType.Fields())-2, len(tagType.Fields())-1

	stride := b.max(b.div(p.total, b.mul(b.size, b.int(samplesPerRank))), b.int(1))
	first := b.ceilDiv(p.start, stride)
	samples := order(b.allGather(b.tabulate(tagType, b.sub(b.ceilDiv(b.end(p), stride), first), func(k *ir.Node) *ir.Node {
		return tag(b.sub(b.mul(b.add(first, k), stride), p.start), true)
	}), "samples for a sort"))

	splitters := b.pick(b.eq(b.len(samples), zero), zero, b.plus(b.size, -1))
	tags := order(b.tabulate(tagType, b.add(splitters, n), func(i *ir.Node) *ir.Node {
		return b.choose(b.lt(i, splitters),
			func() *ir.Node {
				return b.index(samples, b.shareStart(b.len(samples), b.g.Apply(ir.OpPin, b.plus(i, 1))))
			},
			func() *ir.Node { return tag(b.g.Apply(ir.OpPin, b.sub(i, splitters)), false) })
	}))
	marks := b.collect(integer, b.len(tags), func(i *ir.Node, emit func(*ir.Node)) {
		b.when(b.g.Field(b.index(tags, i), splits), func() { emit(i) })
	})
	rows := b.collect(p.local.Type().Elem(), b.len(tags), func(i *ir.Node, emit func(*ir.Node)) {
		t := b.index(tags, i)
		b.when(b.g.Apply(ir.OpNot, b.g.Field(t, splits)), func() { emit(b.index(p.local, b.sub(b.g.Field(t, position), p.start))) })
	})
	ends := b.tabulate(integer, b.size, func(r *ir.Node) *ir.Node {
		return b.choose(b.lt(r, splitters), func() *ir.Node { return b.sub(b.index(marks, r), r) }, func() *ir.Node { return n })
	})
	return b.locate(order(b.exchange(rows, ends, "shuffle for a sort")))
}
