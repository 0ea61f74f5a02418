package emit

import (
	"math"

	. "github.com/kiln-dsl/kiln/ops"
)

func bit(i Rep[uint64]) Rep[uint64] { return Shl(Const[uint64](1), BitAnd(i, Const[uint64](63))) }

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
func newBitmap(r *relation, build, probe []expr, work float64) (_ *bitmap, chosen []int) {
	room, size := min(bitsPerRow*max(work, smallRows), mostBits), 1.0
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
	// The bit after the last is the place of keys that are null or out of range, and stays 0.
	b.words = tally(places, r.estimate, Const(int(b.size/64+1)), word, func(place Rep[uint64]) Rep[uint64] {
		return Select(Lt(place, Const(b.size)), bit(place), Const[uint64](0))
	}, BitOr)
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

func (b *bitmap) has(place Rep[uint64]) truth {
	return Ne(BitAnd(At(b.words, word(place)), bit(place)), Const[uint64](0))
}

// ranks returns how many bits are set, and a function that counts those below a place.
func (b *bitmap) ranks() (count Rep[int], rank func(place Rep[uint64]) Rep[int]) {
	ends := runningTotals(Map(b.words, onesCount), float64(b.size/64))
	return At(ends, SubC(Len(ends), 1)), func(place Rep[uint64]) Rep[int] {
		return Sub(At(ends, word(place)), onesCount(Shr(At(b.words, word(place)), BitAnd(place, Const[uint64](63)))))
	}
}
