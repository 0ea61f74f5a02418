package ops

import (
	"github.com/kiln-dsl/kiln/ir"
)

// Add returns a + b. Integers wrap.
func Add[T Number](a, b Rep[T]) Rep[T] { return apply[T](ir.OpAdd, untyped(a), untyped(b)) }

// Sub returns a - b.
func Sub[T Number](a, b Rep[T]) Rep[T] { return apply[T](ir.OpSub, untyped(a), untyped(b)) }

// Mul returns a * b.
func Mul[T Number](a, b Rep[T]) Rep[T] { return apply[T](ir.OpMul, untyped(a), untyped(b)) }

// Div returns a / b. Integer division truncates, and is an error if b is zero.
func Div[T Number](a, b Rep[T]) Rep[T] { return divide(ir.OpDiv, a, b) }

// Rem returns a % b, which has the sign of a. It is an error if b is zero.
func Rem[T Integer](a, b Rep[T]) Rep[T] { return divide(ir.OpRem, a, b) }

func divide[T Number](op ir.Op, x, y Rep[T]) Rep[T] {
	b, args := begin(untyped(x), untyped(y))
	return result[T](b, b.Arithmetic(op, args[0], args[1]))
}

// AddC returns a + c for a constant c.
func AddC[T Number](a Rep[T], c T) Rep[T] { return withConst(ir.OpAdd, a, c) }

// SubC returns a - c for a constant c.
func SubC[T Number](a Rep[T], c T) Rep[T] { return withConst(ir.OpSub, a, c) }

// MulC returns a * c for a constant c.
func MulC[T Number](a Rep[T], c T) Rep[T] { return withConst(ir.OpMul, a, c) }

// DivC returns a / c for a constant c.
func DivC[T Number](a Rep[T], c T) Rep[T] { return withConst(ir.OpDiv, a, c) }

func withConst[T Number](op ir.Op, x Rep[T], c T) Rep[T] {
	b, args := begin(untyped(x))
	return result[T](b, b.Arithmetic(op, args[0], b.Literal(&c)))
}

// Min returns Go's min(a, b): NaN if either is, and -0 is below +0.
func Min[T Number](a, b Rep[T]) Rep[T] { return apply[T](ir.OpMin, untyped(a), untyped(b)) }

// Max returns Go's max(a, b): NaN if either is, and +0 is above -0.
func Max[T Number](a, b Rep[T]) Rep[T] { return apply[T](ir.OpMax, untyped(a), untyped(b)) }

// Neg returns -x.
func Neg[T Number](x Rep[T]) Rep[T] { return apply[T](ir.OpNeg, untyped(x)) }

// Abs returns the magnitude of x. That of the least signed integer wraps to itself.
func Abs[T Number](x Rep[T]) Rep[T] { return apply[T](ir.OpAbs, untyped(x)) }

// Convert returns U(x). A float becomes an integer by truncating; out of range it saturates, and
// NaN gives 0.
func Convert[U, T Number](x Rep[T]) Rep[U] {
	b, args := begin(untyped(x))
	return result[U](b, b.New(ir.OpConvert, typeOf[U](), 0, args[0]))
}
