package prelude

import (
	"math"

	"github.com/kiln-dsl/kiln/ir"
)

// roundToInteger returns the integer k nearest to x*scale, and a word whose low bits are k+offset.
// Adding a number whose ulp is 1 does both.
func roundToInteger(x expr, scale float64, offset int) (k, word expr) {
	shifter := math.Ldexp(1.5, x.format().fraction) + float64(offset)
	shifted := x.fma(x.float(scale), x.float(shifter))
	return shifted.plus(-shifter), shifted.bits()
}

// reduceExp returns x - k ln 2, which is at most half of ln 2, and a word as roundToInteger does.
func reduceExp(x expr, offset int) (r, word expr) {
	k, word := roundToInteger(x, math.Log2E, offset)
	f := x.format()
	return k.fma(x.float(-f.ln2Tail), k.fma(x.float(-f.ln2Head), x)), word
}

func expReduced(r expr) expr { return expPoly.at(r).fma(r, r.float(1)).fma(r, r.float(1)) }

// expNormal is exp for an x whose result is known to be a normal number.
func expNormal(x expr) expr {
	r, word := reduceExp(x, x.format().bias)
	return expReduced(r).mul(word.shl(x.format().fraction).as(x.node.Kind()))
}

func exp(x expr) expr { return expPlus(x, x.float(math.Copysign(0, -1))) }

// expPlus returns exp(x + tail) for a tiny tail. It scales in two halves, so that the last
// multiplication is what overflows or underflows.
func expPlus(x, tail expr) expr {
	f, kind := x.format(), x.node.Kind()
	r, word := reduceExp(x.atMost(f.expLimit).apply(ir.OpMax, x.float(-f.expLimit)), 2*f.bias)
	half := word.shr(1).shl(f.fraction)
	return expReduced(r.add(tail)).mul(half.as(kind)).mul(word.shl(f.fraction).sub(half).as(kind))
}

func tanh(x expr) expr {
	const saturated = 20
	a := x.abs()
	z := a.mul(a)
	small := tanhPoly.at(z).mul(z).fma(a, a)
	large := x.float(1).sub(x.float(2).div(expNormal(a.atMost(saturated).times(2)).plus(1)))
	return a.below(0.75).branch([]expr{small}, []expr{large})[0].flip(x.sign())
}

func erf(x expr) expr {
	const saturated = 6
	a := x.abs()
	small := erfPoly.at(a.mul(a)).fma(a, a)
	large := x.float(1).sub(expNormal(erfcPoly.at(a.atMost(saturated).plus(-1))))
	return a.below(1).branch([]expr{small}, []expr{large})[0].flip(x.sign())
}
