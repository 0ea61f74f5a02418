package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Len returns len(xs).
func Len[S ~[]T, T any](xs Rep[S]) Rep[int] { return apply[int](ir.OpLen, untyped(xs)) }

// At returns xs[i]. An index out of range is an error.
func At[S ~[]T, T any](xs Rep[S], i Rep[int]) Rep[T] {
	b, args := begin(untyped(xs), untyped(i))
	index := b.Apply(ir.OpCheckIndex, args[1], b.Apply(ir.OpLen, args[0]))
	return result[T](b, b.Apply(ir.OpIndex, args[0], index))
}

// Slice returns xs[lo:hi] without copying. It is an error unless 0 <= lo <= hi <= Len(xs).
func Slice[S ~[]T, T any](xs Rep[S], lo, hi Rep[int]) Rep[S] {
	b, args := begin(untyped(xs), untyped(lo), untyped(hi))
	length := checkedSpan(b, args[1], args[2], b.Apply(ir.OpLen, args[0]))
	return result[S](b, b.Apply(ir.OpView, args[0], args[1], length))
}

// Rows views xs as a row-major matrix: it returns its consecutive slices of the given width,
// without copying. It is an error unless width divides Len(xs). An empty xs has no rows.
func Rows[S ~[]T, T any](xs Rep[S], width Rep[int]) Rep[[]S] {
	b, args := begin(untyped(xs), untyped(width))
	total, w := b.Apply(ir.OpLen, args[0]), args[1]
	n := b.Apply(ir.OpDiv, total, b.Apply(ir.OpMax, w, b.Int(1)))
	even := b.Apply(ir.OpAnd, b.Apply(ir.OpLe, b.Int(0), w), b.Apply(ir.OpEq, b.Apply(ir.OpMul, n, w), total))
	row := func(i []*ir.Node) []*ir.Node {
		return []*ir.Node{b.Apply(ir.OpView, args[0], b.Apply(ir.OpMul, i[0], w), w)}
	}
	return pattern[[]S](b, ir.OpTabulate, row, b.Guard(n, even, ir.UnevenRows, total, w))
}

func checkedLength(b stage.Builder, n *ir.Node) *ir.Node {
	return b.Guard(n, b.Apply(ir.OpLe, b.Int(0), n), ir.NegativeLength, n)
}

// checkedSpan returns hi-lo. Every access to the span depends on that, and so on the check.
func checkedSpan(b stage.Builder, lo, hi, length *ir.Node) *ir.Node {
	ordered := b.Apply(ir.OpAnd, b.Apply(ir.OpLe, b.Int(0), lo), b.Apply(ir.OpLe, lo, hi))
	ok := b.Apply(ir.OpAnd, ordered, b.Apply(ir.OpLe, hi, length))
	return b.Guard(b.Apply(ir.OpSub, hi, lo), ok, ir.SliceOutOfRange, lo, hi, length)
}
