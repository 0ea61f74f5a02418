package ops

import (
	"math"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Buffer is a mutable array of numbers, bools, or structs and short arrays of those.
//
// As a parameter of a staged function it stands for a []T of the caller's, which is written in
// place. A Buffer is not a value: it cannot be put in a variable or chosen by a conditional.
// A parallel body may read a buffer from outside it, but only that of [Foreach] may write it.
type Buffer[T any] stage.Buffer[T]

func (buf Buffer[T]) span() stage.Span { return stage.SpanOf(stage.Buffer[T](buf)) }

func view[T any](root, start, length stage.Value, part *stage.Part) Buffer[T] {
	return Buffer[T](stage.BufferOf[T](stage.Span{Root: root, Start: start, Length: length, Part: part}))
}

func newBuffer[T any](b stage.Builder, root *ir.Node) Buffer[T] {
	if t := root.Type().Elem(); t.Has(ir.Slice, ir.String, ir.Opaque) || stage.IsDynamic(t) {
		b.Fail("a Buffer holds numbers, bools and structs of those, but not %v", t)
	}
	return view[T](b.Value(root), b.Value(b.Int(0)), b.Value(b.Apply(ir.OpLen, root)), b.View(nil))
}

// NewBuffer returns a buffer of n zeros. A negative n is an error.
func NewBuffer[T any](n Rep[int]) Buffer[T] {
	b, args := begin(untyped(n))
	return newBuffer[T](b, b.New(ir.OpNewBuffer, typeOf[[]T](), ir.Zeroed, b.CheckedLength(args[0])))
}

// maxStackBytes leaves room for many stack arrays in the frame of one kernel.
const maxStackBytes = 16 << 10

// NewStackArray returns a buffer of n zeros, for an n that is known at staging. Inside a loop or
// a pattern, C keeps it on the stack or in registers. It may take up to 16 KiB; past 256 KiB
// in one kernel, further ones are kept as other buffers are.
func NewStackArray[T any](n int) Buffer[T] {
	b := stage.Begin()
	if n < 0 || n > maxStackBytes/max(typeOf[T]().Size(), 1) {
		b.Fail("a stack array may take from 0 to %d bytes, which %d elements of %v do not; use NewBuffer", maxStackBytes, n, typeOf[T]())
	}
	return newBuffer[T](b, b.New(ir.OpNewBuffer, typeOf[[]T](), ir.Zeroed|ir.OnStack, b.Int(int64(n))))
}

// Thaw returns a buffer that holds a copy of xs.
func Thaw[S ~[]T, T any](xs Rep[S]) Buffer[T] {
	b, args := begin(untyped(xs))
	return newBuffer[T](b, b.Apply(ir.OpThaw, args[0]))
}

// String returns the code that has made buf and written to it so far, as a Rep's String does.
func (buf Buffer[T]) String() string { return buf.span().Code() }

// Len returns the number of elements.
func (buf Buffer[T]) Len() Rep[int] {
	b, args := begin(buf.span().Length)
	return result[int](b, args[0])
}

// locate begins an access to element i, and returns the root and the checked index in that.
func (buf Buffer[T]) locate(i Rep[int], write bool) (b stage.Builder, root, index *ir.Node) {
	b, args := begin(buf.span().Start, buf.span().Length, untyped(i))
	root = b.Access(buf.span().Root, b.Element(buf.span().Part, untyped(i)), write)
	return b, root, b.Apply(ir.OpAdd, args[0], b.Apply(ir.OpCheckIndex, args[2], args[1]))
}

// Get returns element i. An index out of range is an error.
func (buf Buffer[T]) Get(i Rep[int]) Rep[T] {
	b, root, index := buf.locate(i, false)
	return result[T](b, b.Apply(ir.OpLoad, root, index))
}

// Set stores x in element i. An index out of range is an error.
func (buf Buffer[T]) Set(i Rep[int], x Rep[T]) {
	b, root, index := buf.locate(i, true)
	b.Apply(ir.OpStore, root, index, b.Node(untyped(x)))
}

// Slice returns a view of the elements from lo up to hi, which shares them with buf.
func (buf Buffer[T]) Slice(lo, hi Rep[int]) Buffer[T] {
	b, args := begin(buf.span().Start, buf.span().Length, untyped(lo), untyped(hi))
	length := b.CheckedSpan(args[2], args[3], args[1])
	return view[T](buf.span().Root, b.Value(b.Apply(ir.OpAdd, args[0], args[2])), b.Value(length), b.View(buf.span().Part))
}

// Row returns a view of row i, with buf taken as rows of the given width. It is an error if the
// width is negative, or if buf does not have all of that row.
func (buf Buffer[T]) Row(i, width Rep[int]) Buffer[T] {
	b, args := begin(buf.span().Start, buf.span().Length, untyped(i), untyped(width))
	w := b.CheckedLength(args[3])
	rows := b.Apply(ir.OpDiv, args[1], b.Apply(ir.OpMax, w, b.Int(1)))
	rows = b.If(b.Apply(ir.OpEq, w, b.Int(0)), yield(b.Int(math.MaxInt)), yield(rows))[0]
	row := b.Apply(ir.OpCheckIndex, args[2], rows)
	start := b.Apply(ir.OpAdd, args[0], b.Apply(ir.OpMul, row, w))
	return view[T](buf.span().Root, b.Value(start), b.Value(w), b.Row(buf.span().Part, untyped(i), untyped(width)))
}

// Freeze returns the elements as they are now. Later writes do not change the result, and if
// there are none, nothing is copied.
func (buf Buffer[T]) Freeze() Rep[[]T] {
	b, args := begin(buf.span().Start, buf.span().Length)
	return result[[]T](b, b.Apply(ir.OpFreeze, b.Access(buf.span().Root, buf.span().Part, false), args[0], args[1]))
}

// Rep is [Buffer.Freeze]. With Wrap, it lets a Buffer appear in the signature of a staged function.
func (buf Buffer[T]) Rep() Rep[[]T] { return buf.Freeze() }

// Wrap declares a parameter of the staged function to be a buffer. Any other use is an error.
func (Buffer[T]) Wrap(param Rep[[]T]) Buffer[T] {
	b := stage.Begin(untyped(param))
	return newBuffer[T](b, b.Borrow(untyped(param)))
}

// Borrow returns a parameter of the staged function as a buffer, which is written in place. It is for
// kiln.CompileDynamic, whose signatures cannot name a Buffer. The parameter may have no other use.
func Borrow[T any](param Rep[[]T]) Buffer[T] {
	b := stage.Begin(untyped(param))
	return newBuffer[T](b, b.BorrowUnused(untyped(param)))
}
