package prelude

import "github.com/kiln-dsl/kiln/ir"

// A table is a hash table with linear probing. Its entries lie in the order in which they came.
// An empty slot holds the number of the first entry, which so needs no slot, and a key that is
// present is found without a test for emptiness.
type table struct {
	feed
	columns  []buffer // one for each field of an entry
	count    variable
	slots    buffer   // the number of an entry
	bits     variable // of the number of slots in use
	mostBits expr
	spent    expr // how many top bits of the hash all its keys share
}

// The fields of an entry. It has the last only if the key is dear to hash or compare.
const (
	keyField = iota
	totalField
	hashField
)

func (f feed) entryType() *ir.Type {
	if key := f.sink.Types()[keyField]; key.Has(ir.String) || len(key.Leaves()) > 3 {
		return ir.TupleOf(key, f.value(), ir.Uint64.Type())
	}
	return ir.TupleOf(f.sink.Types()...)
}

func hasHash(entry *ir.Type) bool { return len(entry.Fields()) > hashField }

func (f feed) entry(row []expr) expr {
	if hasHash(f.entryType()) {
		return f.tuple(row[keyField], row[totalField], f.hash(row[keyField]))
	}
	return f.tuple(row...)
}

func (b builder) hashOf(entry expr) expr {
	if hasHash(entry.typ()) {
		return entry.field(hashField)
	}
	return b.hash(entry.field(keyField))
}

// newTable returns an empty table for up to most entries.
func (f feed) newTable(most, spent expr) *table {
	const firstBits = 13 // a hundred keys seldom collide in these
	t := &table{feed: f, count: f.variable(f.int(0)), mostBits: most.bitLen().offset(1), spent: spent}
	for _, field := range f.entryType().Fields() {
		t.columns = append(t.columns, f.buffer(field.Type, most))
	}
	t.slots, t.bits = f.buffer(ir.Uint32.Type(), t.mostBits.exp2()), f.variable(t.mostBits.min(f.int(firstBits)))
	t.clear()
	return t
}

func (t *table) clear() {
	t.parallel(t.bits.get().exp2(), func(i expr) { t.slots.set(i, t.of(t.g.Zero(t.slots.elem()))) })
}

func (t *table) get(number expr) expr {
	var fields []expr
	for _, column := range t.columns {
		fields = append(fields, column.get(number))
	}
	return t.tuple(fields...)
}

// append adds an entry that has no slot yet, and returns its number.
func (t *table) append(entry expr) expr {
	number := t.count.advance(t.int(1))
	for i, column := range t.columns {
		column.set(number, entry.field(i))
	}
	return number
}

// probe calls found with the first entry on the way that matches, or else missing with the empty
// slot where the way ends.
func (t *table) probe(entry expr, matches func(number expr) expr, found, missing func(expr)) {
	slot := t.variable(t.hashOf(entry).shiftBy(ir.OpShl, t.spent).shiftBy(ir.OpShr, t.bits.get().neg()).to(ir.Int64))
	number, miss := t.variable(t.int(0)), t.variable(t.bool(true))
	look := func() {
		number.set(t.slots.get(slot.get()).to(ir.Int64))
		miss.set(matches(number.get()).not())
	}
	look()
	t.when(miss.get().apply(ir.OpRare), func() {
		t.while(func() expr { return miss.get().and(number.get().ne(t.int(0))) }, func() {
			slot.set(slot.get().offset(1).and(t.bits.get().exp2().offset(-1)))
			look()
		})
	})
	t.either(miss.get().apply(ir.OpRare), func() { missing(slot.get()) }, func() { found(number.get()) })
}

// addAll combines each of n entries with the one that has its key. Before each batch of them it
// asks whether to go on, and makes room, so that the loop over a batch does neither.
func (t *table) addAll(n expr, entryAt func(i expr) expr, goOn func() expr) {
	done := t.variable(t.int(0))
	t.when(t.count.get().eq(t.int(0)).and(n.exceeds(0)), func() { t.append(entryAt(done.advance(t.int(1)))) })
	t.while(func() expr { return done.get().lt(n).and(goOn()) }, func() {
		size := n.sub(done.get()).min(t.int(batchSize))
		t.makeRoom()
		t.forEach(done.advance(size), size, func(i expr) { t.add(entryAt(i)) })
	})
}

// checkCount returns true, or traps if a slot could not hold the numbers of another batch.
func (t *table) checkCount() expr {
	const mostEntries = 4_000_000_000
	fits := t.count.get().exceeds(mostEntries).not()
	return t.of(t.g.Check(t.bool(true).node, fits.node, "one hash table holds up to %d keys", t.int(mostEntries).node))
}

func (t *table) add(entry expr) {
	sameKey := func(number expr) expr {
		likely := t.bool(true)
		if hasHash(entry.typ()) {
			likely = t.columns[hashField].get(number).eq(entry.field(hashField))
		}
		return t.both(likely, func() expr { return t.same(t.columns[keyField].get(number), entry.field(keyField)) })
	}
	totals := t.columns[totalField]
	t.probe(entry, sameKey,
		func(number expr) { totals.set(number, t.combine(totals.get(number), entry.field(totalField))) },
		func(slot expr) { t.slots.set(slot, t.append(entry).to(ir.Uint32)) })
}

// makeRoom keeps the slots a quarter full at most, until they are all in use. A batch is an
// eighth of the first slots, so it cannot fill them.
func (t *table) makeRoom() {
	t.when(t.bits.get().exp2().lt(t.count.get().scale(4)).and(t.bits.get().lt(t.mostBits)), func() {
		t.bits.advance(t.int(1))
		t.clear()
		t.forEach(t.int(1), t.count.get().offset(-1), func(number expr) {
			never := func(expr) expr { return t.bool(false) }
			t.probe(t.get(number), never, func(expr) {}, func(slot expr) { t.slots.set(slot, number.to(ir.Uint32)) })
		})
	})
}

func (t *table) forEntries(f func(entry expr)) {
	t.forEach(t.int(0), t.count.get(), func(number expr) { f(t.get(number)) })
}
