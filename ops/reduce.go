package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Reduce combines the elements of xs with f, and returns identity if there are none.
//
// The elements are grouped freely, so f must be associative and identity must be neutral: it is
// used once for every group. The order is kept, so f need not be commutative. The grouping may
// change how floats round, but it does not depend on the number of threads.
func Reduce[S ~[]T, T any](xs Rep[S], identity Rep[T], f func(a, b Rep[T]) Rep[T]) Rep[T] {
	b, args := begin(untyped(xs), untyped(identity))
	return pattern[T](b, ir.OpReduce, binary(b, stage.Reduction, f), over(b, args)...)
}

// Scan returns the running totals of xs: element i is the [Reduce] of xs[:i+1], and the same
// rules hold for f and identity.
func Scan[S ~[]T, T any](xs Rep[S], identity Rep[T], f func(a, b Rep[T]) Rep[T]) Rep[[]T] {
	b, args := begin(untyped(xs), untyped(identity))
	return pattern[[]T](b, ir.OpScan, binary(b, stage.Reduction, f), over(b, args)...)
}

// Fold returns f(... f(f(start, xs[0]), xs[1]) ...). It runs in order, so f may be any function
// and floats round as in a plain loop. Like the body of a pattern, f may not write outer state.
func Fold[S ~[]T, T, R any](xs Rep[S], start Rep[R], f func(total Rep[R], x Rep[T]) Rep[R]) Rep[R] {
	b, args := begin(untyped(xs), untyped(start))
	return pattern[R](b, ir.OpFoldLeft, binary(b, stage.Parallel, f), over(b, args)...)
}

// Sum adds up xs, grouping the elements as [Reduce] does.
func Sum[S ~[]T, T Number](xs Rep[S]) Rep[T] {
	b, args := begin(untyped(xs))
	return result[T](b, reduceWith(b, ir.OpAdd, args[0], 0))
}

// Dot returns the sum of xs[i] * ys[i], grouped as by [Sum]. Each product is added by [FMA].
// It is an error if the lengths differ.
func Dot[S ~[]T, T Float](xs, ys Rep[S]) Rep[T] {
	b, args := begin(untyped(Zip(xs, ys, MakePair)), untyped(Const[T](0)))
	step := binary(b, stage.Parallel, func(total Rep[T], p Rep[Pair[T, T]]) Rep[T] { return FMA(First(p), Second(p), total) })
	return result[T](b, b.Pattern(ir.OpFoldLeft, typeOf[T](), ir.Additive, []ir.Body{step}, over(b, args)...))
}

// Count returns how many elements of xs satisfy f.
func Count[S ~[]T, T any](xs Rep[S], f func(Rep[T]) Rep[bool]) Rep[int] { return Len(Filter(xs, f)) }

// Any returns whether some element of xs satisfies f. It does not stop at the first.
func Any[S ~[]T, T any](xs Rep[S], f func(Rep[T]) Rep[bool]) Rep[bool] {
	return Reduce(Map(xs, f), Const(false), Or)
}

// All returns whether every element of xs satisfies f. It does not stop at the first that does not.
func All[S ~[]T, T any](xs Rep[S], f func(Rep[T]) Rep[bool]) Rep[bool] {
	return Reduce(Map(xs, f), Const(true), And)
}

// Minimum returns the least element of xs, by [Min]. It is an error if xs is empty.
func Minimum[S ~[]T, T Number](xs Rep[S]) Rep[T] {
	b, args := begin(untyped(xs))
	_, greatest := typeOf[T]().Kind().Limits()
	return result[T](b, unlessEmpty(b, args[0], reduceWith(b, ir.OpMin, args[0], greatest)))
}

// Maximum returns the greatest element of xs, by [Max]. It is an error if xs is empty.
func Maximum[S ~[]T, T Number](xs Rep[S]) Rep[T] {
	b, args := begin(untyped(xs))
	least, _ := typeOf[T]().Kind().Limits()
	return result[T](b, unlessEmpty(b, args[0], reduceWith(b, ir.OpMax, args[0], least)))
}

// MinIndex returns the index of the first NaN in xs, or else of the first element that no other
// is less than. It is an error if xs is empty.
func MinIndex[S ~[]T, T Number](xs Rep[S]) Rep[int] { return extremeIndex(ir.OpArgMin, xs) }

// MaxIndex returns the index of the first NaN in xs, or else of the first element that no other
// is greater than. It is an error if xs is empty.
func MaxIndex[S ~[]T, T Number](xs Rep[S]) Rep[int] { return extremeIndex(ir.OpArgMax, xs) }

func extremeIndex[S any](op ir.Op, xs Rep[S]) Rep[int] {
	b, args := begin(untyped(xs))
	index := b.New(op, ir.Int64.Type(), 0, b.Apply(ir.OpLen, args[0]), args[0])
	return result[int](b, unlessEmpty(b, args[0], index))
}

func reduceWith(b stage.Builder, op ir.Op, xs *ir.Node, identity uint64) *ir.Node {
	f := func(params []*ir.Node) []*ir.Node { return []*ir.Node{b.Apply(op, params[0], params[1])} }
	elem := xs.Type().Elem()
	return b.Pattern(ir.OpReduce, elem, 0, []ir.Body{f}, b.Apply(ir.OpLen, xs), xs, b.Const(elem, identity))
}

// unlessEmpty guards the result rather than the input, which leaves the loop free to fuse.
func unlessEmpty(b stage.Builder, xs, result *ir.Node) *ir.Node {
	return b.Guard(result, b.Apply(ir.OpLt, b.Int(0), b.Apply(ir.OpLen, xs)), ir.EmptyInput)
}
