package ops

import (
	"github.com/kiln-dsl/kiln/ir"
)

// BitAnd returns a & b.
func BitAnd[T Integer](a, b Rep[T]) Rep[T] { return apply[T](ir.OpAnd, untyped(a), untyped(b)) }

// BitOr returns a | b.
func BitOr[T Integer](a, b Rep[T]) Rep[T] { return apply[T](ir.OpOr, untyped(a), untyped(b)) }

// BitXor returns a ^ b.
func BitXor[T Integer](a, b Rep[T]) Rep[T] { return apply[T](ir.OpXor, untyped(a), untyped(b)) }

// BitNot returns ^x.
func BitNot[T Integer](x Rep[T]) Rep[T] { return apply[T](ir.OpNot, untyped(x)) }

// Shl returns a << n. A count of a's width or more gives 0, and a negative one is an error.
func Shl[T, U Integer](a Rep[T], n Rep[U]) Rep[T] { return shift(ir.OpShl, a, n) }

// Shr returns a >> n. A count of a's width or more gives 0 or -1, and a negative one is an error.
func Shr[T, U Integer](a Rep[T], n Rep[U]) Rep[T] { return shift(ir.OpShr, a, n) }

func shift[T, U Integer](op ir.Op, a Rep[T], n Rep[U]) Rep[T] {
	b, args := begin(untyped(a), untyped(n))
	count := args[1]
	if count.Kind().IsSigned() {
		count = b.New(ir.OpConvert, ir.Int64.Type(), 0, count)
		count = b.Guard(count, b.Apply(ir.OpLe, b.Int(0), count), ir.NegativeShift, count)
	}
	return result[T](b, b.Apply(op, args[0], b.New(ir.OpConvert, ir.Uint64.Type(), 0, count)))
}
