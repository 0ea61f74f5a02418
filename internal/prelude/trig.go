package prelude

import (
	"math"
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// Half of pi, in three parts.
const (
	halfPi1 = 0x1.921fb54442d18p0
	halfPi2 = 0x1.1a62633145c07p-54
	halfPi3 = math.Pi/2 - halfPi1 - halfPi2
)

// largeExponent is that of the least angle for which three parts are too few.
const largeExponent = 26

// sinCos takes a float64.
func sinCos(x expr, cosine bool) expr {
	a := x.abs()
	reduced := a.above(1<<largeExponent).apply(ir.OpRare).branch(reduceLarge(a), reduceSmall(a))
	quadrant, r, tail := reduced[0], reduced[1], reduced[2]

	z := r.mul(r)
	near := z.fma(z.float(-0.5), z.float(1))
	sin := r.add(r.mul(z).fma(sinPoly.at(z), tail.mul(near)))
	lost := z.fma(z.float(-0.5), z.float(1).sub(near))
	cos := near.add(z.mul(z).fma(cosPoly.at(z), lost.sub(r.mul(tail))))

	if cosine {
		quadrant = quadrant.add(quadrant.word(1))
	}
	y := quadrant.and(quadrant.word(1)).eq(quadrant.word(0)).then(sin, cos).flip(quadrant.shr(1).shl(63))
	if cosine {
		return y
	}
	return y.flip(x.sign())
}

// reduceSmall returns a word whose low bits count the right angles in a, and the rest in two parts.
func reduceSmall(a expr) []expr {
	k, quadrant := roundToInteger(a, 2/math.Pi, 0)
	second, secondTail := twoProduct(k, a.float(-halfPi2))
	r, tail := twoSum(k.fma(a.float(-halfPi1), a), second)
	return []expr{quadrant, r, k.fma(a.float(-halfPi3), tail.add(secondTail))}
}

// reduceLarge is reduceSmall by Payne and Hanek's method: it multiplies the significand by the
// 192 bits of 2/pi that can affect the result, in fixed point with two bits before the point.
func reduceLarge(a expr) []expr {
	const fraction, bias = 52, 1023
	bits := a.bits()
	m := bits.and(bits.word(1<<fraction - 1)).or(bits.word(1 << fraction))
	// Clamping keeps the reads below in range wherever they are scheduled.
	exponent := bits.shr(fraction).apply(ir.OpMax, bits.word(bias+largeExponent))
	start := exponent.sub(bits.word(bias + fraction - 62))
	shift := start.and(bits.word(63))
	table := expr{a.g, a.g.Data(reflect.ValueOf(twoOverPi))}
	entry := func(i uint64) expr { return table.apply(ir.OpIndex, start.shr(6).add(bits.word(i)).to(ir.Int64)) }
	window := func(i uint64) expr {
		return entry(i).apply(ir.OpShl, shift).or(entry(i+1).apply(ir.OpShr, bits.word(64).sub(shift)))
	}

	partial := m.mul(window(1))
	low := partial.add(mulHigh(m, window(2)))
	carry := low.lt(partial).then(bits.word(1), bits.word(0))
	high := m.mul(window(0)).add(mulHigh(m, window(1))).add(carry)

	// The 128 bits after the point, read with a sign, are the distance to the nearest integer.
	top, bottom := high.shl(2).or(low.shr(62)), low.shl(2)
	piece := func(v expr, scale int) expr { return v.to(ir.Int64).to(ir.Float64).times(math.Ldexp(1, scale)) }
	turns, rest := twoSum(piece(top.shr(11).shl(11), -64), piece(top.shl(53).shr(11).or(bottom.shr(22)), -106))
	rest = rest.add(piece(bottom.shl(42).shr(42), -128))

	r, tail := twoProduct(turns, a.float(halfPi1))
	tail = rest.fma(a.float(halfPi1), turns.fma(a.float(halfPi2), tail))
	nanIfInfinite := a.sub(a)
	return []expr{high.add(bits.word(1 << 61)).shr(62), r.add(nanIfInfinite), tail}
}

// mulHigh returns the upper half of the 128-bit product.
func mulHigh(x, y expr) expr {
	lower := func(v expr) expr { return v.and(v.word(1<<32 - 1)) }
	first := x.shr(32).mul(lower(y)).add(lower(x).mul(lower(y)).shr(32))
	second := lower(x).mul(y.shr(32)).add(lower(first))
	return x.shr(32).mul(y.shr(32)).add(first.shr(32)).add(second.shr(32))
}
