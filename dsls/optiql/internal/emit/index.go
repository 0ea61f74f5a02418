package emit

import (
	"math"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

const (
	smallRows  = 1 << 12 // cost nothing, however they are kept
	bitsPerRow = 256     // a bitmap may have for each row that builds or probes it
	mostBits   = 1 << 31
	mostPacked = 1 << 62
)

func bit(i Rep[uint64]) Rep[uint64] { return Shl(Const[uint64](1), BitAnd(i, Const[uint64](63))) }

func hasBit(word, i Rep[uint64]) truth { return Ne(BitAnd(word, bit(i)), Const[uint64](0)) }

// onesCount adds up the bits in ever wider fields.
func onesCount(x Rep[uint64]) Rep[int] {
	shifted := func(n int, mask uint64) Rep[uint64] { return BitAnd(Shr(x, Const(n)), Const(mask)) }
	x = Sub(x, shifted(1, 0x5555555555555555))
	x = Add(shifted(0, 0x3333333333333333), shifted(2, 0x3333333333333333))
	x = BitAnd(Add(x, Shr(x, Const(4))), Const[uint64](0x0f0f0f0f0f0f0f0f))
	return Convert[int](Shr(MulC(x, 0x0101010101010101), Const(56)))
}

// spanOf returns how many integers can stand for a key that two sides share, or else infinity.
func spanOf(build, probe shape) float64 {
	if build.isExact() && !build.span.Wide() && !probe.span.Wide() || build.isCoded() && build.pool == probe.pool {
		return build.span.Size()
	}
	return math.Inf(1)
}

// A bitmap has a bit for each combination of keys, which is set if some row has it.
type bitmap struct {
	words  Rep[[]uint64]
	shapes []shape // of the keys that built it
	size   uint64
}

// newBitmap returns a bitmap of as many of the keys as fit, or nil if none does; and which those are.
func newBitmap(r *relation, build, probe []expr, rows float64) (_ *bitmap, chosen []int) {
	room, size := min(bitsPerRow*max(rows, smallRows), mostBits), 1.0
	widest := -1
	for i := range build {
		span := spanOf(build[i].shape, probe[i].shape)
		if size, chosen = size*span, append(chosen, i); span <= room && (widest < 0 || span > build[widest].span.Size()) {
			widest = i
		}
	}
	if size > room {
		if widest < 0 {
			return nil, nil
		}
		size, chosen = build[widest].span.Size(), []int{widest}
	}
	keys := pick(build, chosen)
	b := &bitmap{shapes: mapped(keys, func(x expr) shape { return x.shape }), size: uint64(size)}
	places := Map(r.rows, func(row dynamic) Rep[uint64] { return b.place(keys, row) })
	// The word after the last has the place of keys that are null or out of range, and stays 0.
	b.words = GroupReduceDense(places, Const(int(b.size/64+2)), word, func(place Rep[uint64]) Rep[uint64] {
		return Select(Lt(place, Const(b.size)), bit(place), Const[uint64](0))
	}, Const[uint64](0), BitOr)
	return b, chosen
}

func pick(xs []expr, chosen []int) []expr { return mapped(chosen, func(i int) expr { return xs[i] }) }

func word(place Rep[uint64]) Rep[int] { return Convert[int](Shr(place, Const(6))) }

// place returns the bit for the keys of a row, or the size if there is none.
func (b *bitmap) place(keys []expr, row dynamic) Rep[uint64] {
	place, inside := Const[uint64](0), Const(true)
	for i, key := range keys {
		v, span := key.at(row), b.shapes[i].span
		offset, size := Convert[uint64](SubC(v.int64(), span.Lo.Int64())), uint64(span.Size())
		if inside = And(inside, Not(v.null)); !key.span.Within(span) {
			inside = And(inside, Lt(offset, Const(size)))
		}
		place = Add(MulC(place, size), offset)
	}
	return Select(inside, place, Const(b.size))
}

func (b *bitmap) has(place Rep[uint64]) truth { return hasBit(At(b.words, word(place)), place) }

// ranks returns how many bits are set, and a function that counts those below a place.
func (b *bitmap) ranks() (count Rep[int], rank func(place Rep[uint64]) Rep[int]) {
	ends := Scan(Map(b.words, onesCount), Const(0), Add)
	return At(ends, SubC(Len(ends), 1)), func(place Rep[uint64]) Rep[int] {
		return Sub(At(ends, word(place)), onesCount(Shr(At(b.words, word(place)), BitAnd(place, Const[uint64](63)))))
	}
}

// A set finds whether the keys of a probing row are among those of the rows that built it. A null is in no set.
type set struct {
	build, probe []expr
	bits         *bitmap // or nil
	inBits       []int   // the keys that the bitmap is of
	has          func(row dynamic) truth
}

func (s *set) isExact() bool { return s.bits != nil && len(s.inBits) == len(s.build) }

func (s *set) method() string {
	switch {
	case s.isExact():
		return "bitmap"
	case s.bits != nil:
		return "hashed, behind a bitmap"
	}
	return "hashed"
}

func newSet(r *relation, build, probe []expr, rows float64) *set {
	s := &set{build: build, probe: probe}
	s.bits, s.inBits = newBitmap(r, build, probe, rows)
	s.has = s.mayHave
	if !s.isExact() {
		keys := Distinct(Map(s.withoutNulls(r).rows, func(row dynamic) dynamic { return s.hashKey(build, row) }))
		index := NewIndex(keys, dynamic.Rep)
		s.has = func(row dynamic) truth {
			return both(s.mayHave(row), func() truth { return Gt(Len(index.Lookup(s.hashKey(probe, row))), Const(0)) })
		}
	}
	return s
}

// mayHave is false for most rows that the set lacks, and for all with a null.
func (s *set) mayHave(row dynamic) truth {
	complete := Not(anyNull(valuesAt(s.probe, row)))
	if s.bits == nil {
		return complete
	}
	return And(complete, s.bits.has(s.bits.place(pick(s.probe, s.inBits), row)))
}

func (s *set) withoutNulls(r *relation) *relation {
	if !anyNullable(s.build) {
		return r
	}
	return r.where(func(row dynamic) truth { return Not(anyNull(valuesAt(s.build, row))) })
}

// hashKey returns the keys of either side, in a form that both share.
func (s *set) hashKey(side []expr, row dynamic) dynamic {
	keys := make([]dynamic, len(side))
	for i, x := range side {
		shared := common(s.build[i].shape, s.probe[i].shape)
		if keys[i] = x.as(shared).at(row).data; shared.Kind == table.StringKind && !shared.isCoded() {
			keys[i] = erase(x.text(x.at(row)))
		}
	}
	return tuple(keys...)
}

// An index finds the rows whose keys are those of a probing row.
type index struct {
	method  string
	mayHave func(row dynamic) truth              // if this is false, there are none
	only    func(row dynamic) dynamic            // unless nil: there is just this one
	all     func(row dynamic) Rep[[]lms.Dynamic] // otherwise
}

// directIndex is for a key that is one more in each row.
func directIndex(r *relation, build, probe expr) index {
	count := Len(r.rows)
	start := If(Gt(count, Const(0)), func() Rep[int64] { return build.at(At(r.rows, Const(0))).int64() }, Const[int64](0).Rep)
	offset := func(row dynamic) Rep[int] { return Convert[int](Sub(probe.at(row).int64(), start)) }
	return index{
		method: "direct",
		mayHave: func(row dynamic) truth {
			return And(Not(probe.at(row).null), Lt(Convert[uint64](offset(row)), Convert[uint64](count)))
		},
		only: func(row dynamic) dynamic { return At(r.rows, offset(row)) },
	}
}

// newIndex returns an index of r, whose rows may be known to differ in their keys, or to be in their order.
func newIndex(r *relation, build, probe []expr, rows float64, unique, sorted bool) index {
	s := newSet(r, build, probe, rows)
	ix, kept := index{method: s.method(), mayHave: s.mayHave}, s.withoutNulls(r).rows
	if !s.isExact() {
		hashed := NewIndex(kept, func(row dynamic) dynamic { return s.hashKey(build, row) })
		ix.all = func(row dynamic) Rep[[]lms.Dynamic] { return hashed.Lookup(s.hashKey(probe, row)) }
		return ix
	}
	// The rank of a key's bit is a perfect hash.
	count, rank := s.bits.ranks()
	slot := func(side []expr) func(row dynamic) Rep[int] {
		return func(row dynamic) Rep[int] { return rank(s.bits.place(side, row)) }
	}
	ordered := kept
	if !sorted {
		ordered = SortBy(kept, Ascending(slot(build)))
	}
	if unique {
		ix.only = func(row dynamic) dynamic { return At(ordered, slot(probe)(row)) }
		return ix
	}
	next := func(row dynamic) Rep[int] { return AddC(slot(build)(row), 1) }
	starts := Scan(GroupReduceDense(kept, AddC(count, 1), next, func(dynamic) Rep[int] { return Const(1) }, Const(0), Add), Const(0), Add)
	ix.all = func(row dynamic) Rep[[]lms.Dynamic] {
		i := slot(probe)(row)
		return Slice(ordered, At(starts, i), At(starts, AddC(i, 1)))
	}
	return ix
}
