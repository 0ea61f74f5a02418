// Package dual has a number that is a float in Go, and carries its derivative once it is lifted.
package dual

import (
	"math"

	"github.com/kiln-dsl/kiln/ops"
)

// A Number is a function of one variable, at a point.
type Number float64

// Variable returns the variable, at x.
func Variable(x float64) Number { return Number(x) }

// Exp returns e to the power x.
func (x Number) Exp() Number { return Number(math.Exp(float64(x))) }

// Derivative returns that of x with respect to the variable. Plain Go does not know it, and gives NaN.
func (x Number) Derivative() float64 { return math.NaN() }

type double = ops.Rep[float64]

// Staged is the meaning of a Number: a value and a derivative.
type Staged struct {
	pair ops.Rep[ops.Pair[float64, float64]]
}

func staged(value, derivative double) Staged { return Staged{ops.MakePair(value, derivative)} }

func (s Staged) value() double { return ops.First(s.pair) }

// Rep returns the pair.
func (s Staged) Rep() ops.Rep[ops.Pair[float64, float64]] { return s.pair }

// Wrap is the inverse of Rep.
func (Staged) Wrap(pair ops.Rep[ops.Pair[float64, float64]]) Staged { return Staged{pair} }

// Stage takes a plain value for a constant. It is what gives Number a meaning.
func (Number) Stage(x ops.Rep[Number]) Staged { return staged(ops.Convert[float64](x), ops.Const(0.0)) }

// Unstage drops the derivative.
func (s Staged) Unstage() ops.Rep[Number] { return ops.Convert[Number](s.value()) }

// StagedVariable is the twin of [Variable].
func StagedVariable(x ops.Rep[float64]) Staged { return staged(x, ops.Const(1.0)) }

// Derivative is the meaning of [Number.Derivative].
func (s Staged) Derivative() ops.Rep[float64] { return ops.Second(s.pair) }

// Exp is the meaning of [Number.Exp].
func (s Staged) Exp() Staged {
	y := ops.Exp(s.value())
	return staged(y, ops.Mul(y, s.Derivative()))
}

// OpAdd is the operator +.
func (s Staged) OpAdd(t Staged) Staged {
	return staged(ops.Add(s.value(), t.value()), ops.Add(s.Derivative(), t.Derivative()))
}

// OpNeg is the operator - before one operand.
func (s Staged) OpNeg() Staged { return staged(ops.Neg(s.value()), ops.Neg(s.Derivative())) }

// OpSub is the operator -.
func (s Staged) OpSub(t Staged) Staged { return s.OpAdd(t.OpNeg()) }

// OpMul is the operator *.
func (s Staged) OpMul(t Staged) Staged {
	return staged(ops.Mul(s.value(), t.value()), ops.Add(ops.Mul(s.Derivative(), t.value()), ops.Mul(s.value(), t.Derivative())))
}

// OpDiv is the operator /.
func (s Staged) OpDiv(t Staged) Staged {
	quotient := ops.Div(s.value(), t.value())
	return staged(quotient, ops.Div(ops.Sub(s.Derivative(), ops.Mul(quotient, t.Derivative())), t.value()))
}

// OpLt is the operators < and >, and what min and max go by.
func (s Staged) OpLt(t Staged) ops.Rep[bool] { return ops.Lt(s.value(), t.value()) }
