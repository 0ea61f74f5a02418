// Package decimal has a number that is a float in Go, and exact to four places once it is lifted.
package decimal

import (
	"math"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Number is an amount, such as of money.
type Number float64

const unit = 10_000

// Staged is the meaning of a Number: a count of ten-thousandths.
type Staged struct{ units ops.Rep[int64] }

// Rep returns the count.
func (s Staged) Rep() ops.Rep[int64] { return s.units }

// Wrap is the inverse of Rep.
func (Staged) Wrap(units ops.Rep[int64]) Staged { return Staged{units} }

// Stage rounds a float to the nearest count. It is what gives Number a meaning.
func (Number) Stage(x ops.Rep[Number]) Staged {
	half := ops.Select(ops.Lt(x, ops.Const[Number](0)), ops.Const[Number](-0.5), ops.Const[Number](0.5))
	return Staged{ops.Convert[int64](ops.Add(ops.MulC(x, unit), half))}
}

// Unstage returns the nearest float.
func (s Staged) Unstage() ops.Rep[Number] { return ops.DivC(ops.Convert[Number](s.units), unit) }

// Literal refuses a constant that has too many places, where Stage would round it.
func (Staged) Literal(x Number) Staged {
	units := math.Round(float64(x) * unit)
	if Number(units/unit) != x {
		lms.Fail("the decimal %v has more than four places", x)
	}
	return Staged{ops.Const(int64(units))}
}

// OpAdd is the operator +.
func (s Staged) OpAdd(t Staged) Staged { return Staged{ops.Add(s.units, t.units)} }

// OpSub is the operator -.
func (s Staged) OpSub(t Staged) Staged { return Staged{ops.Sub(s.units, t.units)} }

// OpNeg is the operator - before one operand.
func (s Staged) OpNeg() Staged { return Staged{ops.Neg(s.units)} }

// OpMul is the operator *. It truncates.
func (s Staged) OpMul(t Staged) Staged { return Staged{ops.DivC(ops.Mul(s.units, t.units), unit)} }

// OpDiv is the operator /. It truncates.
func (s Staged) OpDiv(t Staged) Staged { return Staged{ops.Div(ops.MulC(s.units, unit), t.units)} }

// OpEq is the operators == and !=.
func (s Staged) OpEq(t Staged) ops.Rep[bool] { return ops.Eq(s.units, t.units) }

// OpLt is the operators < and >, and what min and max go by.
func (s Staged) OpLt(t Staged) ops.Rep[bool] { return ops.Lt(s.units, t.units) }

// OpLe is the operators <= and >=.
func (s Staged) OpLe(t Staged) ops.Rep[bool] { return ops.Le(s.units, t.units) }

// Cents returns x without its last two places.
func (x Number) Cents() Number { return Number(math.Trunc(float64(x)*100) / 100) }

// Cents is the meaning of [Number.Cents].
func (s Staged) Cents() Staged {
	return Staged{ops.Sub(s.units, ops.Rem(s.units, ops.Const[int64](100)))}
}
