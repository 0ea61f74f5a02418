package prelude

import "github.com/kiln-dsl/kiln/ir"

// groups has each chunk total its rows in a table that fits the cache. If the keys of any chunk
// do not fit, it gives that up and takes the rows themselves. Either are then partitioned by hash,
// in order, and each part is totalled in a table of its own.
type groups struct {
	feed
	most     expr   // entries of a chunk
	overflow buffer // one Bool. Chunks race to set it, but whether any does depends on the rows alone
	partial  list   // the entries of all chunks
}

// limit prefers long chunks, since each hands on all of its keys to be totalled again.
func (s *groups) limit(chunks expr) expr {
	const longChunk, enoughChunks = 1 << 15, 64
	return chunks.min(s.source.size.over(longChunk).max(s.int(enoughChunks)))
}

func (s *groups) open(chunks cut) []*ir.Sink {
	if s.serial {
		return nil
	}
	const least, most = 6 << 10, 1<<15 - 1
	s.most = chunks.each.over(4).clamp(least, most)
	if s.source.irregular {
		s.most = s.int(most)
	}
	s.overflow, s.partial = s.zeros(ir.Bool.Type(), s.int(1)), s.list(s.entryType())
	return []*ir.Sink{s.partial.sink}
}

func (s *groups) begin(expr) consumer {
	if s.serial {
		return consumer{wanted: func() expr { return s.bool(false) }, end: func() {}}
	}
	t := s.newTable(s.most, s.int(0))
	fits := func() expr { return s.overflow.get(s.int(0)).not() }
	hasRoom := func() expr { return t.count.get().offset(batchSize).le(s.most) }
	take := func(_, rows expr) {
		t.addAll(rows.len(), func(j expr) expr { return s.entry(rows.at(j).fields()) }, hasRoom)
		s.when(hasRoom().not(), func() { s.overflow.set(s.int(0), s.bool(true)) })
	}
	return consumer{wanted: fits, take: take, end: func() { s.when(fits(), func() { t.forEntries(s.partial.append) }) }}
}

func (s *groups) finish() expr {
	const rowsPerPart, mostPartBits = 1 << 15, 9
	everyRow := func() expr { return s.replay(s.entryType(), func(_ expr, row []expr) expr { return s.entry(row) }) }
	out := s.list(ir.TupleOf(s.sink.Types()...))
	total := func(n, spent expr, row func(i expr) expr) {
		t := s.newTable(n, spent)
		t.addAll(n, row, t.checkCount)
		t.forEntries(func(entry expr) { out.append(s.tuple(entry.field(keyField), entry.field(totalField))) })
	}
	if s.serial {
		rows := everyRow()
		s.parallel(s.int(1), func(expr) { total(rows.len(), s.int(0), rows.at) }, out.sink)
		return out.slice()
	}
	rows := s.choose(s.overflow.get(s.int(0)), everyRow, s.partial.slice)
	bits, sorted := rows.len().over(rowsPerPart).bitLen().min(s.int(mostPartBits)), s.buffer(s.entryType(), rows.len())
	parts := s.partition(rows, sorted, s.int(0), bits.exp2(), func(i expr) expr {
		return s.hashOf(rows.at(i)).shr(1).shiftBy(ir.OpShr, s.int(63).sub(bits)).to(ir.Int64)
	})
	s.parallel(parts.count, func(k expr) {
		start, n := parts.part(k)
		total(n, bits, func(i expr) expr { return sorted.get(start.add(i)) })
	}, out.sink)
	return out.slice()
}
