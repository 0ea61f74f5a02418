package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Tabulate returns the slice of f(0), f(1), ... f(n-1). A negative n is an error.
//
// As in all the patterns, f is staged once, and what it stages may run in parallel.
func Tabulate[T any](n Rep[int], f func(i Rep[int]) Rep[T]) Rep[[]T] {
	b, args := begin(untyped(n))
	return pattern[[]T](b, ir.OpTabulate, unary(b, f), b.CheckedLength(args[0]))
}

// Map returns the slice of f(x) for each x in xs.
func Map[S ~[]A, A, B any](xs Rep[S], f func(Rep[A]) Rep[B]) Rep[[]B] {
	return each[[]B](ir.OpMap, xs, f)
}

// Zip returns the slice of f(xs[i], ys[i]). It is an error if the lengths differ.
func Zip[SA ~[]A, SB ~[]B, A, B, C any](xs Rep[SA], ys Rep[SB], f func(Rep[A], Rep[B]) Rep[C]) Rep[[]C] {
	b, args := begin(untyped(xs), untyped(ys))
	n := b.CheckedEqual(b.Apply(ir.OpLen, args[0]), b.Apply(ir.OpLen, args[1]))
	return pattern[[]C](b, ir.OpMap, binary(b, stage.Parallel, f), n, args[0], args[1])
}

// Filter returns the elements of xs for which keep holds, in order.
func Filter[S ~[]T, T any](xs Rep[S], keep func(Rep[T]) Rep[bool]) Rep[[]T] {
	return each[[]T](ir.OpFilter, xs, keep)
}

// FlatMap returns the slices f(x) for each x in xs, joined in order.
func FlatMap[S ~[]A, A, B any](xs Rep[S], f func(Rep[A]) Rep[[]B]) Rep[[]B] {
	return each[[]B](ir.OpFlatMap, xs, f)
}

// Gather returns the slice of xs[i] for each i in indices. An index out of range is an error.
func Gather[S ~[]T, I ~[]int, T any](xs Rep[S], indices Rep[I]) Rep[[]T] {
	return Map(indices, func(i Rep[int]) Rep[T] { return At(xs, i) })
}

// Foreach runs body for each i from 0 up to n-1, in parallel. A negative n is an error.
//
// The body may write a buffer from outside it, if no iteration can see another's write. Every use
// of that buffer in the body must be at index i, or else every use must go through Row(i, width).
// The buffer, which may be a view, and the width must be made outside the body. Anything else is
// a staging error.
func Foreach(n Rep[int], body func(i Rep[int])) {
	b, args := begin(untyped(n))
	run := b.Body(stage.Disjoint, func(params []stage.Value) []stage.Value {
		body(typed[int](params[0]))
		return nil
	})
	b.Pattern(ir.OpForeach, ir.Void.Type(), 0, []ir.Body{run}, b.CheckedLength(args[0]))
}

func each[R any, S ~[]A, A, B any](op ir.Op, xs Rep[S], f func(Rep[A]) Rep[B]) Rep[R] {
	b, args := begin(untyped(xs))
	return pattern[R](b, op, unary(b, f), over(b, args)...)
}

func unary[A, B any](b stage.Builder, f func(Rep[A]) Rep[B]) ir.Body {
	return b.Body(stage.Parallel, func(params []stage.Value) []stage.Value {
		return one(f(typed[A](params[0])))
	})
}

func binary[A, B, C any](b stage.Builder, mode stage.Mode, f func(Rep[A], Rep[B]) Rep[C]) ir.Body {
	return b.Body(mode, func(params []stage.Value) []stage.Value {
		return one(f(typed[A](params[0]), typed[B](params[1])))
	})
}
