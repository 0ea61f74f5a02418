package prelude

import "github.com/kiln-dsl/kiln/ir"

// A table is a hash table with linear probing. Its entries, tuples of a key, a total and perhaps
// the key's hash, lie in the order in which they came.
type table struct {
	feed
	entries  buffer
	first    expr // where they start
	count    variable
	slots    buffer // the number of an entry, from 1, or else 0
	mask     variable
	capacity expr // of the slots, which are used from a few thousand up
}

// newTable returns an empty table for up to most entries.
func (f feed) newTable(entries buffer, first, most expr) *table {
	const firstSlots = 4096 // a hundred keys seldom collide in these
	t := &table{feed: f, entries: entries, first: first, count: f.variable(f.int(0)), capacity: most.bitLen().offset(1).exp2()}
	t.slots, t.mask = f.buffer(ir.Uint32.Type(), t.capacity), f.variable(t.capacity.min(f.int(firstSlots)).offset(-1))
	t.clear()
	return t
}

// entryType has room for the hash of a key that is dear to hash or compare.
func (f feed) entryType() *ir.Type {
	if key := f.sink.Types()[0]; key.Has(ir.String) || len(key.Leaves()) > 3 {
		return ir.TupleOf(key, f.value(), ir.Uint64.Type())
	}
	return ir.TupleOf(f.sink.Types()...)
}

func hasHash(entry *ir.Type) bool { return len(entry.Fields()) == 3 }

func (f feed) entry(row []expr) expr {
	if hasHash(f.entryType()) {
		return f.tuple(row[0], row[1], f.hash(row[0]))
	}
	return f.tuple(row...)
}

func (b builder) hashOf(entry expr) expr {
	if hasHash(entry.typ()) {
		return entry.field(2)
	}
	return b.hash(entry.field(0))
}

func (t *table) clear() {
	t.parallel(t.mask.get().offset(1), func(i expr) { t.slots.set(i, t.of(t.g.Zero(t.slots.elem()))) })
}

// probe returns the first slot for an entry that is empty or whose entry is accepted, and the number in that slot.
func (t *table) probe(entry expr, accept func(number expr) expr) (slot, number expr) {
	mask := t.mask.get()
	at := t.variable(t.hashOf(entry).to(ir.Int64).and(mask))
	held := t.variable(t.slots.get(at.get()).to(ir.Int64))
	t.while(func() expr {
		return t.both(held.get().ne(t.int(0)), func() expr { return accept(held.get()).not() })
	}, func() {
		at.set(at.get().offset(1).and(mask))
		held.set(t.slots.get(at.get()).to(ir.Int64))
	})
	return at.get(), held.get()
}

func (t *table) place(number expr) expr { return t.first.offset(-1).add(number) }

// add combines an entry with the one that has its key. If there is none, it calls missing with a
// function that inserts it.
func (t *table) add(entry expr, missing func(insert func())) {
	slot, number := t.probe(entry, func(number expr) expr {
		other, likely := t.entries.get(t.place(number)), t.bool(true)
		if hasHash(entry.typ()) {
			likely = t.hashOf(other).eq(t.hashOf(entry))
		}
		return t.both(likely, func() expr { return t.same(other.field(0), entry.field(0)) })
	})
	t.either(number.eq(t.int(0)), func() { missing(func() { t.insert(slot, entry) }) }, func() {
		at := t.place(number)
		t.entries.setField(at, 1, t.combine(t.entries.get(at).field(1), entry.field(1)))
	})
}

func (t *table) insert(slot, entry expr) {
	number := t.count.advance(t.int(1)).offset(1)
	t.entries.set(t.place(number), entry)
	t.slots.set(slot, number.to(ir.Uint32))
	crowded := t.mask.get().lt(number.scale(4)).and(t.mask.get().offset(1).lt(t.capacity))
	t.when(crowded.apply(ir.OpRare), func() {
		t.mask.set(t.mask.get().scale(2).offset(1))
		t.clear()
		t.forEach(t.int(1), number, func(k expr) {
			slot, _ := t.probe(t.entries.get(t.place(k)), func(expr) expr { return t.bool(false) })
			t.slots.set(slot, k.to(ir.Uint32))
		})
	})
}

func (t *table) forEntries(f func(entry expr)) {
	t.forEach(t.first, t.count.get(), func(i expr) { f(t.entries.get(i)) })
}
