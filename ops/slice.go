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
	length := b.CheckedSpan(args[1], args[2], b.Apply(ir.OpLen, args[0]))
	return result[S](b, b.Apply(ir.OpView, args[0], args[1], length))
}

// Rows views xs as a row-major matrix: it returns its consecutive slices of the given width,
// without copying. It is an error unless width divides Len(xs). An empty xs has no rows.
func Rows[S ~[]T, T any](xs Rep[S], width Rep[int]) Rep[[]S] {
	b, args := begin(untyped(xs), untyped(width))
	w := args[1]
	row := func(i []*ir.Node) []*ir.Node {
		return []*ir.Node{b.Apply(ir.OpView, args[0], b.Apply(ir.OpMul, i[0], w), w)}
	}
	return pattern[[]S](b, ir.OpTabulate, row, checkedRows(b, b.Apply(ir.OpLen, args[0]), w))
}

// SliceOf returns the slice of the given elements.
func SliceOf[T any](elems ...Rep[T]) Rep[[]T] {
	if len(elems) == 0 {
		return Const[[]T](nil)
	}
	return Tabulate(Const(len(elems)), func(i Rep[int]) Rep[T] {
		return bisect(0, len(elems), func(k int) Rep[bool] { return Lt(i, Const(k)) }, func(k int) Rep[T] { return elems[k] })
	})
}

// Concat returns the elements of the slices, one slice after the other.
func Concat[S ~[]T, T any](slices ...Rep[S]) Rep[[]T] {
	if len(slices) == 0 {
		return SliceOf[T]()
	}
	starts := []Rep[int]{Const(0)}
	for k, xs := range slices {
		starts = append(starts, Add(starts[k], Len(xs)))
	}
	return Tabulate(starts[len(slices)], func(i Rep[int]) Rep[T] {
		return bisect(0, len(slices), func(k int) Rep[bool] { return Lt(i, starts[k]) },
			func(k int) Rep[T] { return At(slices[k], Sub(i, starts[k])) })
	})
}

// bisect returns the choice from lo up to hi that is the last for which before is false.
func bisect[T any](lo, hi int, before func(k int) Rep[bool], choice func(k int) Rep[T]) Rep[T] {
	if hi-lo == 1 {
		return choice(lo)
	}
	mid := (lo + hi) / 2
	return If(before(mid), func() Rep[T] { return bisect(lo, mid, before, choice) }, func() Rep[T] { return bisect(mid, hi, before, choice) })
}

// checkedRows returns how many rows of width w the total makes.
func checkedRows(b stage.Builder, total, w *ir.Node) *ir.Node {
	n := b.Apply(ir.OpDiv, total, b.Apply(ir.OpMax, w, b.Int(1)))
	even := b.Apply(ir.OpAnd, b.Apply(ir.OpLe, b.Int(0), w), b.Apply(ir.OpEq, b.Apply(ir.OpMul, n, w), total))
	return b.Guard(n, even, ir.UnevenRows, total, w)
}
