package bigmath

import (
	"math"
	"testing"
)

func TestAgainstPackageMath(t *testing.T) {
	for name, f := range map[string]struct {
		exact func(Real) Real
		quick func(float64) float64
	}{
		"exp": {Exp, math.Exp}, "log": {Log, math.Log}, "erf": {Erf, math.Erf},
		"tanh": {Tanh, math.Tanh}, "sin": {Sin, math.Sin}, "cos": {Cos, math.Cos},
	} {
		for x := 0.013; x < 7.5; x += 0.17 {
			if got, want := f.exact(Of(x)).Round(), f.quick(x); math.Abs(got-want) > 1e-15*math.Abs(want) {
				t.Errorf("%s(%v) = %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestPrecision(t *testing.T) {
	x := Of(1e300)
	for name, zero := range map[string]Real{
		"exp undoes log":    Exp(Log(Of(3))).Sub(Of(3)),
		"sin and cos agree": Sin(x).Mul(Sin(x)).Add(Cos(x).Mul(Cos(x))).Sub(Of(1)),
		"sin pi/6":          Sin(Pi().Div(Of(6))).Sub(Of(0.5)),
	} {
		if math.Abs(zero.Round()) > 0x1p-290 {
			t.Errorf("%s only to within %v", name, zero.Round())
		}
	}
}
