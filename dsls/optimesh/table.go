package optimesh

import (
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/ops"
)

// A table is an adjacency that is laid out for a parallel loop over its rows. The first entries of
// all rows are in columns, so that the loop reads them as vectors. A short row is padded with repeats of its
// first entry. What a long row has beyond the columns follows them, row after row.
type table struct {
	kind          Kind             // of the items
	width, stride int              // the number of columns, and the distance between them
	full          int              // the number of columns without padding
	items         []int32          // the element at each position
	codes         ops.Rep[[]int32] // at each position the item, which is complemented for padding
	hasEnds       bool             // a code is instead the far end of the item, above the two flags
	ragged        bool
	rest          ops.Rep[[]int32] // the position at which the remainder of each row starts
}

// The flags in the code of a far end.
const (
	farIsFirst = 1 << iota
	isPadding
	flagBits = iota
)

// columnsFor returns the number of columns that costs least.
func columnsFor(rows Adjacency) (best int) {
	const mostColumns, raggedCost = 32, 6 // an entry past the columns costs as much as this many in them
	var longer [mostColumns + 1]int       // the number of rows with more entries than this
	for i := range rows.Len() {
		for k := range min(len(rows.Of(i)), len(longer)) {
			longer[k]++
		}
	}
	if longer[0] < rows.Len() {
		return 0 // an empty row has nothing to repeat
	}
	for best < mostColumns && longer[best]*raggedCost >= max(rows.Len(), 1) {
		best++
	}
	if best < mostColumns && longer[best] > 0 && longer[best+1] == 0 {
		best++ // saves the loop over the remainders
	}
	return best
}

// newTable lays out rows that list elements of a kind. It is told if each row belongs to an end of its items.
func (m *Mesh) newTable(rows Adjacency, kind Kind, hasEnds bool) *table {
	n := rows.Len()
	t := &table{kind: kind, hasEnds: hasEnds, width: columnsFor(rows), full: math.MaxInt, stride: n + 144 - n%128} // so that columns differ in their cache sets
	var ends Adjacency
	if end, _ := endKind(kind); hasEnds {
		ends = m.Adjacent(kind, end)
	}
	code := func(row int, item int32) int32 {
		if !t.hasEnds {
			return item
		}
		both := ends.Of(int(item))
		if int(both[0]) == row {
			return both[len(both)-1] << flagBits
		}
		return both[0]<<flagBits | farIsFirst
	}
	t.items = make([]int32, t.width*t.stride)
	codes, rest := slices.Clone(t.items), make([]int32, 0, n+1)
	for i := range n {
		row := rows.Of(i)
		for k := range t.width {
			switch at := k*t.stride + i; {
			case k < len(row):
				t.items[at], codes[at] = row[k], code(i, row[k])
			case hasEnds:
				t.items[at], codes[at] = row[0], codes[i]|isPadding
			default:
				t.items[at], codes[at] = row[0], ^codes[i]
			}
		}
		rest, t.full = append(rest, position(len(codes))), min(t.full, len(row))
		for _, item := range row[min(t.width, len(row)):] {
			t.items, codes, t.ragged = append(t.items, item), append(codes, code(i, item)), true
		}
	}
	t.codes = constant(codes)
	if t.ragged {
		t.rest = constant(append(rest, position(len(codes))))
	}
	return t
}

// mostCopies limits the unrolling of nested loops over neighbours.
const mostCopies = 32

// each stages a loop over the row of an element. Padding runs the body too, but is not live.
func (t *table) each(owner element, body func(item element, live boolean)) {
	d := owner.domain
	column := func(k integer, padded bool) {
		body(t.entry(owner, ops.Add(ops.MulC(k, t.stride), owner.index), padded))
	}
	if outer := d.copies; outer*t.width <= mostCopies {
		d.copies *= t.width
		for k := range t.width {
			column(ops.Const(k), k >= t.full)
		}
		d.copies = outer
	} else {
		ops.For(ops.Const(t.width), func(k integer) { column(k, t.width > t.full) })
	}
	if t.ragged {
		start := lookup(t.rest, owner.index)
		ops.For(ops.Sub(lookup(t.rest, ops.AddC(owner.index, 1)), start), func(k integer) {
			body(t.entry(owner, ops.Add(start, k), false))
		})
	}
}

// entry returns the item at a position in the row of its owner.
func (t *table) entry(owner element, position integer, padded bool) (item element, live boolean) {
	code, live := lookup(t.codes, position), ops.Const(true)
	if !t.hasEnds {
		if padded {
			code, live = ops.Max(code, ops.BitNot(code)), ops.Ge(code, ops.Const(0))
		}
		return owner.step(t.kind, code), live
	}
	lacks := func(flag int) boolean { return ops.Eq(ops.BitAnd(code, ops.Const(flag)), ops.Const(0)) }
	if padded {
		live = lacks(isPadding)
	}
	item = owner.step(t.kind, lookup(cached(owner.domain, t, func() ops.Rep[[]int32] { return constant(t.items) }), position))
	item.seen = &sighting{table: t, position: position, near: owner.index, far: ops.Shr(code, ops.Const(flagBits)), nearIsFirst: lacks(farIsFirst)}
	return item, live
}

// A sighting is an edge, a link or a face as one of its ends finds it in a table. What is fixed
// of the element can be read at that position, in a copy that is laid out like the table, and
// the near end is the one that the loop is at. So only the far end's fields need a gather.
type sighting struct {
	table       *table
	position    integer
	near, far   integer
	nearIsFirst boolean
}

// choose returns what an end has, of what the near end and the far end have.
func choose[T any](s *sighting, second bool, near, far ops.Rep[T]) ops.Rep[T] {
	if second {
		near, far = far, near
	}
	return ops.Select(s.nearIsFirst, near, far)
}

// endKind returns the kind of the two elements that one of this kind joins, if it does.
func endKind(kind Kind) (Kind, bool) {
	if kind == Faces {
		return Cells, true
	}
	return Vertices, kind == Edges || kind == Links
}

// A column is a number or a flag for each element of a kind, which is known at staging.
type column[T any] struct{ values []T }

func (c *column[T]) at(e element) ops.Rep[T] {
	if e.seen == nil {
		table := cached(e.domain, c, func() ops.Rep[[]T] { return constant(c.values) })
		return read(e, func(i integer) ops.Rep[T] { return ops.At(table, i) })
	}
	laidOut := cached(e.domain, [2]any{c, e.seen.table}, func() ops.Rep[[]T] { return constant(pick(c.values, e.seen.table.items)) })
	return ops.At(laidOut, e.seen.position)
}
