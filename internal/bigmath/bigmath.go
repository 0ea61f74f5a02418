// Package bigmath computes elementary functions slowly and to hundreds of bits. It is the source
// of the prelude's coefficients, the oracle of its tests, and the interpreter's last resort.
package bigmath

import (
	"math/big"
	"sync"
)

// A Real is an immutable number.
type Real struct{ *big.Float }

// Precisions in bits. Reducing the largest float64 by a multiple of pi takes the greater.
const (
	precision     = 320
	longPrecision = 1500
)

// Of returns x exactly.
func Of(x float64) Real { return Real{big.NewFloat(x).SetPrec(precision)} }

// Add returns x + y.
func (x Real) Add(y Real) Real { return Real{new(big.Float).Add(x.Float, y.Float)} }

// Sub returns x - y.
func (x Real) Sub(y Real) Real { return Real{new(big.Float).Sub(x.Float, y.Float)} }

// Mul returns x * y.
func (x Real) Mul(y Real) Real { return Real{new(big.Float).Mul(x.Float, y.Float)} }

// Div returns x / y.
func (x Real) Div(y Real) Real { return Real{new(big.Float).Quo(x.Float, y.Float)} }

// Sqrt returns the square root of x.
func (x Real) Sqrt() Real { return Real{new(big.Float).Sqrt(x.Float)} }

// Scale returns x times 2 to the power n.
func (x Real) Scale(n int) Real { return Real{new(big.Float).SetMantExp(x.Float, n)} }

// Round returns the nearest float64.
func (x Real) Round() float64 {
	f, _ := x.Float64()
	return f
}

// Trunc returns x without its fraction.
func (x Real) Trunc() Real {
	whole, _ := x.Int(nil)
	return Real{new(big.Float).SetPrec(x.Prec()).SetInt(whole)}
}

// series sums terms, each of which is the one before times x and the ratio num/den for its number.
func series(first, x Real, ratio func(k float64) (num, den float64)) Real {
	sum, term := first, first
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); k++ {
		num, den := ratio(k)
		term = term.Mul(x).Mul(Of(num)).Div(Of(den))
		sum = sum.Add(term)
	}
	return sum
}

// oddPowers returns x + x*y/3 + x*y*y/5 + ...: atanh x if y is x*x, and atan x if it is -x*x.
func oddPowers(x, y Real) Real {
	return series(x, y, func(k float64) (num, den float64) { return 2*k - 1, 2*k + 1 })
}

// Atanh returns the inverse hyperbolic tangent of a small x.
func Atanh(x Real) Real { return oddPowers(x, x.Mul(x)) }

// Pi returns pi, by Machin's formula.
var Pi = sync.OnceValue(func() Real {
	arccot := func(n float64) Real {
		x := Real{big.NewFloat(1).SetPrec(longPrecision)}.Div(Of(n))
		return oddPowers(x, x.Mul(x).Mul(Of(-1)))
	}
	return arccot(5).Scale(4).Sub(arccot(239).Scale(2))
})

var ln2 = sync.OnceValue(func() Real { return Atanh(Of(1).Div(Of(3))).Scale(1) })

// Exp returns e to the power x.
func Exp(x Real) Real {
	k := x.Div(ln2()).Trunc()
	return series(Of(1), x.Sub(k.Mul(ln2())), func(k float64) (num, den float64) { return 1, k }).Scale(int(k.Round()))
}

// Log returns the natural logarithm of a positive x.
func Log(x Real) Real {
	e := x.Mul(Of(0.7)).MantExp(nil)
	m := x.Scale(-e)
	return Atanh(m.Sub(Of(1)).Div(m.Add(Of(1)))).Scale(1).Add(ln2().Mul(Of(float64(e))))
}

// Tanh returns the hyperbolic tangent of an x that is above 2^-200 in magnitude.
func Tanh(x Real) Real {
	e := Exp(x.Scale(1))
	return e.Sub(Of(1)).Div(e.Add(Of(1)))
}

// Erf returns the error function of an x that is below 8 in magnitude.
func Erf(x Real) Real {
	sum := series(x, x.Mul(x), func(k float64) (num, den float64) { return 1 - 2*k, k * (2*k + 1) })
	return sum.Scale(1).Div(Pi().Sqrt())
}

// Sin returns the sine of x.
func Sin(x Real) Real {
	turn := Pi().Scale(1)
	x = x.Sub(x.Div(turn).Trunc().Mul(turn))
	x.SetPrec(precision)
	return series(x, x.Mul(x), func(k float64) (num, den float64) { return -1, 2 * k * (2*k + 1) })
}

// Cos returns the cosine of x.
func Cos(x Real) Real { return Sin(x.Add(Pi().Scale(-1))) }
