package prelude

import (
	"math"

	"github.com/kiln-dsl/kiln/ir"
)

// decompose writes a positive finite x as m times 2 to the power e, with m between the square
// roots of 1/2 and 2.
func decompose(x expr) (m, e expr) {
	f, kind := x.format(), x.node.Kind()
	unit := math.Ldexp(1, f.fraction) // the least number whose ulp is 1
	subnormal := x.below(math.Ldexp(1, 1-f.bias))
	bits := subnormal.then(x.times(unit), x).bits()

	least := ir.FloatBits(kind, math.Sqrt2/2)
	bits = bits.add(bits.word(ir.FloatBits(kind, 1) - least))
	m = bits.and(bits.word(1<<f.fraction - 1)).add(bits.word(least)).as(kind)
	biased := bits.shr(f.fraction).or(bits.word(ir.FloatBits(kind, unit))).as(kind)
	offset := unit + float64(f.bias)
	return m, biased.sub(subnormal.then(x.float(offset+float64(f.fraction)), x.float(offset)))
}

// logSpecial replaces y, the logarithm of x, where x is not positive and finite.
func logSpecial(x, y expr) expr {
	outside := x.is(0).then(x.float(math.Inf(-1)), x.float(math.NaN()))
	return x.above(0).then(x.below(math.Inf(1)).then(y, x), outside)
}

// log uses log(1+f) = 2 atanh s with s = f/(2+f), arranged as f less a small correction.
func log(x expr) expr {
	m, e := decompose(x)
	f := m.plus(-1)
	s := f.div(f.plus(2))
	z := s.mul(s)
	halfSquare := f.mul(f).times(0.5)
	low := s.fma(logPoly.at(z).fma(z, halfSquare), e.times(x.format().ln2Tail))
	return logSpecial(x, e.fma(x.float(x.format().ln2Head), f.sub(halfSquare.sub(low))))
}

// logExtended returns the logarithm of a float64 as a sum that is good to about 65 bits.
func logExtended(x expr) (head, tail expr) {
	const twoThirdsHead = 0x1.5555555555555p-1
	m, e := decompose(x)
	f := m.plus(-1)
	d, dTail := twoSum(m, x.float(1))
	s := f.div(d)
	sTail := s.neg().fma(dTail, s.neg().fma(d, f)).div(d)

	z, zTail := twoProduct(s, s)
	zTail = s.add(s).fma(sTail, zTail)
	cube, cubeTail := twoProduct(z, s)
	cubeTail = z.fma(sTail, zTail.fma(s, cubeTail))
	third, thirdTail := twoProduct(cube, x.float(twoThirdsHead))
	thirdTail = cube.fma(x.float(2.0/3-twoThirdsHead), cubeTail.fma(x.float(twoThirdsHead), thirdTail))
	fifth := cube.fma(z, cubeTail.fma(z, cube.mul(zTail)))

	head, rest1 := twoSum(e.times(x.format().ln2Head), s.add(s))
	head, rest2 := twoSum(head, third)
	tail = e.fma(x.float(x.format().ln2Tail), rest1.add(rest2).add(sTail.add(sTail).add(thirdTail)))
	return twoSum(head, fifth.fma(powPoly.at(z), tail))
}

func pow(x, y expr) expr {
	a, one := x.abs(), x.float(1)
	head, tail := logExtended(a)
	power, powerTail := twoProduct(y, logSpecial(a, head))
	powerTail = power.abs().below(x.format().expLimit).then(y.fma(tail, powerTail), x.float(0))
	magnitude := a.is(1).then(one, expPlus(power, powerTail))

	isInteger := func(v expr) expr { return v.apply(ir.OpTrunc).eq(v) }
	odd := isInteger(y).and(isInteger(y.times(0.5)).not())
	undefined := x.below(0).and(x.above(math.Inf(-1))).and(isInteger(y).not())
	result := odd.then(magnitude.flip(x.sign()), magnitude)
	return y.is(0).then(one, undefined.then(x.float(math.NaN()), result))
}
