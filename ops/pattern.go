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
	return result[[]T](b, b.Pattern(ir.OpTabulate, unary(b, f), checkedLength(b, args[0])))
}

// Map returns the slice of f(x) for each x in xs.
func Map[S ~[]A, A, B any](xs Rep[S], f func(Rep[A]) Rep[B]) Rep[[]B] {
	return each[[]B](ir.OpMap, xs, f)
}

// Zip returns the slice of f(xs[i], ys[i]). It is an error if the lengths differ.
func Zip[SA ~[]A, SB ~[]B, A, B, C any](xs Rep[SA], ys Rep[SB], f func(Rep[A], Rep[B]) Rep[C]) Rep[[]C] {
	b, args := begin(untyped(xs), untyped(ys))
	n, m := b.Apply(ir.OpLen, args[0]), b.Apply(ir.OpLen, args[1])
	n = b.Guard(n, b.Apply(ir.OpEq, n, m), ir.LengthMismatch, n, m)
	return result[[]C](b, b.Pattern(ir.OpMap, binary(b, stage.Parallel, f), n, args[0], args[1]))
}

// Filter returns the elements of xs for which keep holds, in order.
func Filter[S ~[]T, T any](xs Rep[S], keep func(Rep[T]) Rep[bool]) Rep[[]T] {
	return each[[]T](ir.OpFilter, xs, keep)
}

// FlatMap returns the slices f(x) for each x in xs, joined in order.
func FlatMap[S ~[]A, A, B any](xs Rep[S], f func(Rep[A]) Rep[[]B]) Rep[[]B] {
	return each[[]B](ir.OpFlatMap, xs, f)
}

func each[R any, S ~[]A, A, B any](op ir.Op, xs Rep[S], f func(Rep[A]) Rep[B]) Rep[R] {
	b, args := begin(untyped(xs))
	return result[R](b, b.Pattern(op, unary(b, f), b.Apply(ir.OpLen, args[0]), args[0]))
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
