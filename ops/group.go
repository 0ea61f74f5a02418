package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// GroupReduce returns each distinct key of the elements of xs, with their values combined by f.
//
// A key is a number, a bool, a string, or a struct or short array of those. All NaNs are one key
// and so are +0 and -0; the result has the first of them. The groups come in an order that is
// unspecified, but the same in every run. As for [Reduce], f must be associative and need not be
// commutative.
func GroupReduce[S ~[]T, T any, K comparable, V any](
	xs Rep[S], key func(Rep[T]) Rep[K], value func(Rep[T]) Rep[V], f func(a, b Rep[V]) Rep[V],
) Rep[[]Pair[K, V]] {
	b, args := begin(untyped(xs))
	bodies := []ir.Body{keyAndValue(b, checked(b, key), value), binary(b, stage.Reduction, f)}
	return result[[]Pair[K, V]](b, b.Pattern(ir.OpGroupReduce, typeOf[[]Pair[K, V]](), 0, bodies, over(b, args)...))
}

// GroupReduceDense is [GroupReduce] for keys from 0 up to n-1, which needs no hashing. Element k
// of the result is the [Reduce] of the values whose key is k. A negative n is an error, and so is
// a key out of range.
func GroupReduceDense[S ~[]T, T any, K Integer, V any](
	xs Rep[S], n Rep[int], key func(Rep[T]) Rep[K], value func(Rep[T]) Rep[V], identity Rep[V], f func(a, b Rep[V]) Rep[V],
) Rep[[]V] {
	b, args := begin(untyped(xs), untyped(n), untyped(identity))
	args[1] = b.CheckedLength(args[1])
	index := func(x Rep[T]) Rep[int] {
		k := b.New(ir.OpConvert, ir.Int64.Type(), 0, b.Resume(untyped(key(x))))
		return result[int](b, b.Apply(ir.OpCheckIndex, k, args[1]))
	}
	bodies := []ir.Body{keyAndValue(b, index, value), binary(b, stage.Reduction, f)}
	return result[[]V](b, b.Pattern(ir.OpBucketReduce, typeOf[[]V](), 0, bodies, over(b, args)...))
}

// ForeachReduce sets buf[k] to f(buf[k], value(x)) for each x in xs, where k is index(x). It runs
// in parallel although many elements may have one index, so the rules of [Reduce] hold for f and
// identity. The functions see buf as it was before. The time is that of a pass over xs and one
// over buf, in which an element that no x names is combined with identity.
func ForeachReduce[S ~[]T, T any, K Integer, V any](
	buf Buffer[V], xs Rep[S], index func(Rep[T]) Rep[K], value func(Rep[T]) Rep[V], identity Rep[V], f func(a, b Rep[V]) Rep[V],
) {
	totals := GroupReduceDense(xs, buf.Len(), index, value, identity, f)
	Foreach(buf.Len(), func(i Rep[int]) { buf.Set(i, f(buf.Get(i), At(totals, i))) })
}

// GroupBy returns each distinct key of the elements of xs, with the elements that have it, in
// their order. Keys and the order of the groups are as for [GroupReduce].
//
// If the result is used only by a [Map] that reduces or counts each group, perhaps after maps and
// filters, then the two become one GroupReduce and the groups are never stored.
func GroupBy[S ~[]T, T any, K comparable](xs Rep[S], key func(Rep[T]) Rep[K]) Rep[[]Pair[K, []T]] {
	b, args := begin(untyped(xs))
	return pattern[[]Pair[K, []T]](b, ir.OpGroupBy, unary(b, checked(b, key)), over(b, args)...)
}

// Distinct returns one of each element of xs. Elements are compared as the keys of [GroupReduce]
// are, and come in an order that is unspecified, but the same in every run.
func Distinct[S ~[]T, T comparable](xs Rep[S]) Rep[[]T] {
	type none = struct{}
	groups := GroupReduce(xs, Rep[T].Rep, func(Rep[T]) Rep[none] { return Const(none{}) }, func(a, _ Rep[none]) Rep[none] { return a })
	return Map(groups, First)
}

func keyAndValue[T, K, V any](b stage.Builder, key func(Rep[T]) Rep[K], value func(Rep[T]) Rep[V]) ir.Body {
	return b.Body(stage.Parallel, func(params []stage.Value) []stage.Value {
		x := typed[T](params[0])
		return []stage.Value{untyped(key(x)), untyped(value(x))}
	})
}
