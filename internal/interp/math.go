package interp

import (
	"math"

	"github.com/kiln-dsl/kiln/internal/bigmath"
	"github.com/kiln-dsl/kiln/ir"
)

// Package math serves wherever it keeps to the promised 2 ulp. Elsewhere the slow, exact functions do.

var functions = map[ir.Op]func(float64) float64{
	ir.OpAbs: math.Abs, ir.OpSqrt: math.Sqrt, ir.OpFloor: math.Floor, ir.OpCeil: math.Ceil, ir.OpTrunc: math.Trunc,
	ir.OpErf: math.Erf, ir.OpTanh: math.Tanh, ir.OpExp: exp, ir.OpLog: log,
	ir.OpSin: periodic(math.Sin, bigmath.Sin), ir.OpCos: periodic(math.Cos, bigmath.Cos),
}

func exp(x float64) float64 {
	if 709 < x && x < 710 { // math.Exp overflows too early on amd64
		return bigmath.Exp(bigmath.Of(x)).Round()
	}
	return math.Exp(x)
}

func log(x float64) float64 {
	if 0 < x && x < 0x1p-1022 { // math.Log ignores the leading zeros on amd64
		return bigmath.Log(bigmath.Of(x)).Round()
	}
	return math.Log(x)
}

// periodic avoids package math for large angles and near the zeros, where its reduction is short of bits.
func periodic(quick func(float64) float64, exact func(bigmath.Real) bigmath.Real) func(float64) float64 {
	return func(x float64) float64 {
		y := quick(x)
		if math.Abs(x) > 1 && math.Abs(y) < 0x1p-10 || math.Abs(x) > 1<<20 && !math.IsInf(x, 0) {
			return exact(bigmath.Of(x)).Round()
		}
		return y
	}
}

// pow takes only special cases and squares from math.Pow, whose error grows with the exponent.
func pow(x, y float64) float64 {
	special := func(v float64) bool { return v == 0 || math.Abs(v) == 1 || math.IsNaN(v-v) }
	rough := math.Pow(x, y)
	if special(x) || special(y) || y == 2 || math.IsNaN(rough) || math.Abs(y*log(math.Abs(x))) > 800 {
		return rough
	}
	return math.Copysign(bigmath.Exp(bigmath.Of(y).Mul(bigmath.Log(bigmath.Of(math.Abs(x))))).Round(), rough)
}
