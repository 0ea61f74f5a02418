package prelude

import "github.com/kiln-dsl/kiln/ir"

// A sorter is a stable radix sort from the most significant end. Each pass splits a segment by
// the leading bits in which its keys differ, so skewed keys cost further passes and nothing worse.
// Long segments are split by all threads, and the others by one each, in its cache. An insertion
// sort finishes the shortest.
type sorter struct {
	*writer
	order ordering
	out   buffer
}

// A segment is a range of the output whose rows have equal words before a cursor.
type segment struct {
	start, n expr
	cursor
}

const (
	shortSegment = 24
	cachedBits   = 13 // of the number of rows in a segment that one thread should get
	mostParts    = 11 // bits, for a pass through memory
)

func (w *writer) sort(rows expr, descending uint64) expr {
	s := sorter{w, ordering{w.builder, descending}, w.buffer(rows.typ().Elem(), rows.len())}
	whole := segment{w.int(0), rows.len(), cursor{w.int(0), w.int(0)}}
	if w.serial {
		w.parallel(rows.len(), func(i expr) { s.out.set(i, rows.at(i)) })
		s.alone(whole)
	} else {
		s.together(rows, whole)
	}
	return s.out.seal()
}

func (s sorter) together(input expr, whole segment) {
	long := whole.n.over(maxChunks / 2).max(s.int(1 << (cachedBits + 2)))
	pending, current, rows := s.newStack(whole.n.div(long)), s.variable(s.pack(whole)), s.variable(input)
	s.while(func() expr { return rows.get().len().exceeds(0) }, func() {
		seg := unpack(current.get())
		parts, child := s.split(rows.get(), seg, seg.n.bitLen().offset(-cachedBits).clamp(1, mostParts))
		s.parallel(parts.count, func(k expr) {
			c := child(k)
			s.when(c.n.le(long).and(s.unsorted(c)), func() { s.onOneThread(func() { s.alone(c) }) })
		})
		s.pushLonger(pending, long, parts, child)
		current.set(s.choose(pending.size.get().exceeds(0), pending.pop, func() expr { return s.of(s.g.Zero(pending.items.elem())) }))
		rows.set(s.copyOf(unpack(current.get())))
	})
}

func (s sorter) alone(whole segment) {
	pending := s.newStack(whole.n.over(shortSegment))
	s.when(whole.n.exceeds(shortSegment), func() { pending.push(s.pack(whole)) })
	s.while(func() expr { return pending.size.get().exceeds(0) }, func() {
		seg := unpack(pending.pop())
		parts, child := s.split(s.copyOf(seg), seg, seg.n.bitLen().min(s.int(cachedBits+1)))
		s.pushLonger(pending, s.int(shortSegment), parts, child)
	})
	s.forEach(whole.start.offset(1), whole.n.offset(-1), func(i expr) { s.insert(whole.start, i) })
}

// insert moves row i down to its place among those from start on.
func (s sorter) insert(start, i expr) {
	x, at := s.out.get(i), s.variable(i)
	previous := func() expr { return s.out.get(at.get().offset(-1)) }
	s.while(func() expr { return s.both(start.lt(at.get()), func() expr { return s.order.before(x, previous()) }) }, func() {
		s.out.set(at.get(), previous())
		at.advance(s.int(-1))
	})
	s.out.set(at.get(), x)
}

func (s sorter) copyOf(seg segment) expr {
	return s.tabulate(s.out.elem(), seg.n, func(i expr) expr { return s.out.get(seg.start.add(i)) })
}

// split writes the rows of a segment, which is not empty, to its range in up to 2^bits parts.
func (s sorter) split(rows expr, seg segment, bits expr) (_ parts, child func(k expr) segment) {
	word := func(i expr) expr { return s.order.word(rows.at(i), seg.cursor) }
	if s.order.hasText(s.out.elem()) { // whose bytes are likely not in the cache
		word = s.tabulate(ir.Uint64.Type(), rows.len(), word).at
	}
	least, greatest := s.extremes(rows.len(), word)
	span := greatest.sub(least)
	shift := span.bitLen().sub(bits).max(s.int(0))
	digit := func(x expr) expr { return x.shiftBy(ir.OpShr, shift).to(ir.Int64) }
	p := s.partition(rows, s.out, seg.start, digit(span).offset(1), func(i expr) expr { return digit(word(i).sub(least)) })
	return p, func(k expr) segment {
		start, n := p.part(k)
		next, equal := s.order.after(s.out.elem(), seg.cursor, least.add(k.to(ir.Uint64))), shift.eq(s.int(0))
		return segment{start, n, cursor{equal.then(next.term, seg.term), equal.then(next.offset, seg.offset)}}
	}
}

// extremes returns the least and the greatest of n words. It compares them with a sign, as vectors can.
func (b builder) extremes(n expr, word func(i expr) expr) (least, greatest expr) {
	lowest, highest := ir.Int64.Limits()
	merge := func(p []*ir.Node) []*ir.Node {
		return []*ir.Node{b.g.Apply(ir.OpMin, p[0], p[2]), b.g.Apply(ir.OpMax, p[1], p[3])}
	}
	flip := func(x expr) expr { return x.add(x.word(lowest)) }
	both := b.g.Reduce([]*ir.Node{n.word(highest).node, n.word(lowest).node}, true, merge)
	b.parallel(n, func(i expr) {
		x := flip(word(i)).to(ir.Int64).node
		b.g.Fold(both, func(p []*ir.Node) []*ir.Node { return merge([]*ir.Node{p[0], p[1], x, x}) })
	}, both)
	return flip(b.of(both.Results()[0]).to(ir.Uint64)), flip(b.of(both.Results()[1]).to(ir.Uint64))
}

// unsorted reports whether the rows of a segment may still differ.
func (s sorter) unsorted(seg segment) expr {
	return seg.term.lt(s.int(len(s.order.shape(s.out.elem()))))
}

func (s sorter) pushLonger(pending stack, limit expr, p parts, child func(k expr) segment) {
	s.when(limit.lt(p.largest), func() {
		s.forEach(s.int(0), p.count, func(k expr) {
			c := child(k)
			s.when(limit.lt(c.n).and(s.unsorted(c)), func() { pending.push(s.pack(c)) })
		})
	})
}

func (b builder) pack(seg segment) expr { return b.tuple(seg.start, seg.n, seg.term, seg.offset) }

func unpack(x expr) segment { return segment{x.field(0), x.field(1), cursor{x.field(2), x.field(3)}} }

// A stack holds packed segments. They never overlap, which bounds their number.
type stack struct {
	items buffer
	size  variable
}

func (b builder) newStack(capacity expr) stack {
	integer := ir.Int64.Type()
	return stack{b.buffer(ir.TupleOf(integer, integer, integer, integer), capacity), b.variable(b.int(0))}
}

func (s stack) push(x expr) {
	top := s.size.get()
	s.size.set(top.offset(1))
	s.items.set(top, x)
}

func (s stack) pop() expr {
	top := s.size.get().offset(-1)
	s.size.set(top)
	return s.items.get(top)
}
