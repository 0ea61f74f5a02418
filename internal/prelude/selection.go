package prelude

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A selection has each chunk keep its first k rows in a heap, and sorts those of all chunks. For
// a large k it sorts every row.
type selection struct {
	feed
	k, small   expr
	candidates list // rows with a ticket after their keys, which breaks ties
}

func (s *selection) limit(chunks expr) expr {
	const largestHeap, rowsPerCandidate = 1 << 14, 16
	s.k = s.operand(0)
	s.small = s.k.exceeds(largestHeap).not()
	if s.source.irregular {
		return chunks
	}
	return s.small.then(s.source.size.over(rowsPerCandidate).div(s.k.max(s.int(1))).clamp(1, maxChunks), chunks)
}

func (s *selection) candidateType() *ir.Type {
	row := s.sink.Types()
	return ir.TupleOf(slices.Insert(slices.Clone(row), len(row)-1, ir.Int64.Type())...)
}

func (s *selection) candidate(ticket expr, row []expr) expr {
	return s.tuple(slices.Insert(row, len(row)-1, ticket)...)
}

func (s *selection) open(cut) []*ir.Sink {
	s.candidates = s.list(s.candidateType())
	return []*ir.Sink{s.candidates.sink}
}

// begin keeps the last candidate at the root of the heap. That fills from its far end, so there
// is no need to sift upwards.
func (s *selection) begin(chunk expr) consumer {
	const ticketBits = 48
	size, o := s.small.then(s.k, s.int(0)), ordering{s.builder, s.sink.Imm()}
	heap, seen := s.buffer(s.candidateType(), size), s.variable(s.int(0))
	take := func(_, rows expr) {
		s.forRows(rows, func(row expr) {
			number := seen.advance(s.int(1))
			x := s.candidate(chunk.shl(ticketBits).add(number), row.fields())
			rejected := s.both(size.le(number), func() expr { return o.before(x, heap.get(s.int(0))).not() })
			s.when(rejected.not(), func() { o.siftDown(heap, size.sub(number).offset(-1).max(s.int(0)), x) })
		})
	}
	end := func() {
		n := seen.get().min(size)
		s.forEach(size.sub(n), n, func(i expr) { s.candidates.append(heap.get(i)) })
	}
	return consumer{wanted: func() expr { return size.exceeds(0) }, take: take, end: end}
}

// siftDown puts x in the heap, at the hole or below it.
func (o ordering) siftDown(heap buffer, hole, x expr) {
	size, at, sinking := heap.cells.len(), o.variable(hole), o.variable(o.bool(true))
	left := func() expr { return at.get().scale(2).offset(1) }
	o.while(func() expr { return sinking.get().and(left().lt(size)) }, func() {
		right := left().offset(1).min(size.offset(-1))
		child := o.before(heap.get(left()), heap.get(right)).then(right, left())
		sinking.set(o.before(x, heap.get(child)))
		o.when(sinking.get(), func() {
			heap.set(at.get(), heap.get(child))
			at.set(child)
		})
	})
	heap.set(at.get(), x)
}

func (s *selection) finish() expr {
	const fewCandidates = 1 << 16 // do not repay the code of a parallel sort
	defer func(serial bool) { s.serial = serial }(s.serial)
	if k, known := s.k.node.Int(); known && k <= fewCandidates/maxChunks {
		s.serial = true
	}
	rows := s.sort(s.choose(s.small, s.candidates.slice, func() expr {
		return s.replay(s.candidateType(), func(_ expr, row []expr) expr { return s.candidate(s.int(0), row) })
	}), s.sink.Imm())
	return s.tabulate(s.value(), rows.len().min(s.k), func(i expr) expr { return rows.at(i).field(len(s.sink.Types())) })
}
