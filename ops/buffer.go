package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Buffer is a mutable array of numbers, bools, or structs of those.
//
// As a parameter of a staged function it stands for a []T of the caller's, which is written in
// place. A Buffer is not a value: it cannot be put in a variable or chosen by a conditional.
// A parallel body may read a buffer from outside it, but not write it.
type Buffer[T any] struct{ root, start, length stage.Value }

func newBuffer[T any](b stage.Builder, root *ir.Node) Buffer[T] {
	for _, leaf := range typeOf[T]().Leaves() {
		if !leaf.Type.Kind().IsScalar() {
			b.Fail("a Buffer holds numbers, bools and structs of those, but not %v", leaf.Type)
		}
	}
	return Buffer[T]{b.Value(root), b.Value(b.Int(0)), b.Value(b.Apply(ir.OpLen, root))}
}

// NewBuffer returns a buffer of n zeros. A negative n is an error.
func NewBuffer[T any](n Rep[int]) Buffer[T] {
	b, args := begin(untyped(n))
	return newBuffer[T](b, b.New(ir.OpNewBuffer, typeOf[[]T](), 1, checkedLength(b, args[0])))
}

// Thaw returns a buffer that holds a copy of xs.
func Thaw[S ~[]T, T any](xs Rep[S]) Buffer[T] {
	b, args := begin(untyped(xs))
	return newBuffer[T](b, b.Apply(ir.OpThaw, args[0]))
}

// Len returns the number of elements.
func (buf Buffer[T]) Len() Rep[int] {
	b, args := begin(buf.length)
	return result[int](b, args[0])
}

// locate begins an operation on element i, and returns its checked index in the root.
func (buf Buffer[T]) locate(i Rep[int]) (stage.Builder, *ir.Node) {
	b, args := begin(buf.start, buf.length, untyped(i))
	return b, b.Apply(ir.OpAdd, args[0], b.Apply(ir.OpCheckIndex, args[2], args[1]))
}

// Get returns element i. An index out of range is an error.
func (buf Buffer[T]) Get(i Rep[int]) Rep[T] {
	b, index := buf.locate(i)
	return result[T](b, b.Apply(ir.OpLoad, b.Node(buf.root), index))
}

// Set stores x in element i. An index out of range is an error.
func (buf Buffer[T]) Set(i Rep[int], x Rep[T]) {
	b, index := buf.locate(i)
	b.Apply(ir.OpStore, b.Writable(buf.root), index, b.Node(untyped(x)))
}

// Slice returns a view of the elements from lo up to hi, which shares them with buf.
func (buf Buffer[T]) Slice(lo, hi Rep[int]) Buffer[T] {
	b, args := begin(buf.start, buf.length, untyped(lo), untyped(hi))
	length := checkedSpan(b, args[2], args[3], args[1])
	return Buffer[T]{buf.root, b.Value(b.Apply(ir.OpAdd, args[0], args[2])), b.Value(length)}
}

// Freeze returns the elements as they are now. Later writes do not change the result, and if
// there are none, nothing is copied.
func (buf Buffer[T]) Freeze() Rep[[]T] {
	return apply[[]T](ir.OpFreeze, buf.root, buf.start, buf.length)
}

// Rep is [Buffer.Freeze]. With Wrap, it lets a Buffer appear in the signature of a staged function.
func (buf Buffer[T]) Rep() Rep[[]T] { return buf.Freeze() }

// Wrap declares a parameter of the staged function to be a buffer. Any other use is an error.
func (Buffer[T]) Wrap(param Rep[[]T]) Buffer[T] {
	b := stage.Begin(untyped(param))
	return newBuffer[T](b, b.Borrow(untyped(param)))
}
