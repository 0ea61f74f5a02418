package ops

import (
	"github.com/kiln-dsl/kiln/ir"
)

// Sqrt returns the square root of x, correctly rounded.
func Sqrt[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpSqrt, untyped(x)) }

// Floor returns the greatest integer that is not above x.
func Floor[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpFloor, untyped(x)) }

// Ceil returns the least integer that is not below x.
func Ceil[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpCeil, untyped(x)) }

// Trunc returns x without its fraction.
func Trunc[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpTrunc, untyped(x)) }

// Exp returns e to the power x, within 2 ulp.
func Exp[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpExp, untyped(x)) }

// Log returns the natural logarithm of x, within 2 ulp.
func Log[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpLog, untyped(x)) }

// Erf returns the error function of x, within 2 ulp.
func Erf[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpErf, untyped(x)) }

// Tanh returns the hyperbolic tangent of x, within 2 ulp.
func Tanh[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpTanh, untyped(x)) }

// Sin returns the sine of x radians, within 2 ulp for any x.
func Sin[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpSin, untyped(x)) }

// Cos returns the cosine of x radians, within 2 ulp for any x.
func Cos[T Float](x Rep[T]) Rep[T] { return apply[T](ir.OpCos, untyped(x)) }

// Pow returns x to the power y, within 2 ulp. Its special cases are those of [math.Pow].
func Pow[T Float](x, y Rep[T]) Rep[T] { return apply[T](ir.OpPow, untyped(x), untyped(y)) }

// FMA returns x*y + z, rounded once. No other operation is fused in this way.
func FMA[T Float](x, y, z Rep[T]) Rep[T] {
	return apply[T](ir.OpFMA, untyped(x), untyped(y), untyped(z))
}
