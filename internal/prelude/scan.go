package prelude

import "github.com/kiln-dsl/kiln/ir"

// A scan has each chunk write its own running totals. It then combines those with the total of
// the chunks before.
type scan struct {
	feed
	chunks  cut
	inPlace bool   // the place of each total is known beforehand
	cells   buffer // if it is
	local   list   // if it is not
	totals  list   // of each chunk, with its number of rows
}

func (s *scan) limit(chunks expr) expr { return chunks }

func (s *scan) open(chunks cut) []*ir.Sink {
	s.chunks, s.totals = chunks, s.list(ir.TupleOf(s.value(), ir.Int64.Type()))
	if s.inPlace = s.steady && s.value().Storable(); s.inPlace {
		s.cells = s.buffer(s.value(), chunks.total)
		return []*ir.Sink{s.totals.sink}
	}
	s.local = s.list(s.value())
	return []*ir.Sink{s.totals.sink, s.local.sink}
}

func (s *scan) begin(expr) consumer {
	total, count := s.variable(s.operand(0)), s.variable(s.int(0))
	take := func(first, rows expr) {
		s.forEach(s.int(0), rows.len(), func(j expr) {
			total.set(s.combine(total.get(), rows.at(j).field(0)))
			if s.inPlace {
				s.cells.set(first.add(j), total.get())
			} else {
				s.local.append(total.get())
			}
		})
		count.advance(rows.len())
	}
	return consumer{wanted: func() expr { return s.bool(true) }, take: take, end: func() { s.totals.append(s.tuple(total.get(), count.get())) }}
}

func (s *scan) finish() expr {
	if s.inPlace {
		if !s.serial {
			s.adjust(s.int(1), func(i, before expr) { s.cells.set(i, s.combine(before, s.cells.get(i))) })
		}
		return s.cells.seal()
	}
	if s.serial {
		return s.local.slice()
	}
	out := s.list(s.value())
	s.adjust(s.int(0), func(i, before expr) { out.append(s.combine(before, s.local.slice().at(i))) }, out.sink)
	return out.slice()
}

// adjust calls f for each row of the chunks from first on, with the total of the chunks before its own.
func (s *scan) adjust(first expr, f func(i, before expr), sinks ...*ir.Sink) {
	totals := s.totals.slice()
	prefixes := s.list(totals.typ().Elem())
	s.parallel(s.int(1), func(expr) {
		total, start := s.variable(s.operand(0)), s.variable(s.int(0))
		s.forRows(totals, func(chunk expr) {
			prefixes.append(s.tuple(total.get(), start.advance(chunk.field(1))))
			total.set(s.combine(total.get(), chunk.field(0)))
		})
	}, prefixes.sink)
	s.parallel(s.chunks.pieces.sub(first), func(k expr) {
		prefix := prefixes.slice().at(k.add(first))
		s.parallel(totals.at(k.add(first)).field(1), func(j expr) { f(prefix.field(1).add(j), prefix.field(0)) })
	}, sinks...)
}
