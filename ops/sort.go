package ops

import (
	"cmp"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Sort returns xs in the order of [cmp.Compare], in which NaN comes first. Equal elements, such as
// +0 and -0, keep their order.
func Sort[S ~[]T, T cmp.Ordered](xs Rep[S]) Rep[[]T] { return SortBy(xs, Ascending(Rep[T].Rep)) }

// maxSortKeys is how many directions the immediate of a sort has room for.
const maxSortKeys = 32

// A SortKey is one criterion for ordering values of type T. Make one with [Ascending] or [Descending].
type SortKey[T any] struct {
	stage      func(stage.Builder, Rep[T]) stage.Value
	descending bool
}

// Ascending puts the values with lesser keys first. Numbers and strings are ordered as by
// [cmp.Compare], false is before true, and structs and short arrays go field by field.
func Ascending[T any, K comparable](key func(Rep[T]) Rep[K]) SortKey[T] {
	return SortKey[T]{stage: func(b stage.Builder, x Rep[T]) stage.Value {
		return untyped(checked(b, key)(x))
	}}
}

// Descending is the reverse of [Ascending], except that values with equal keys still keep their order.
func Descending[T any, K comparable](key func(Rep[T]) Rep[K]) SortKey[T] {
	return SortKey[T]{Ascending(key).stage, true}
}

// SortBy returns xs ordered by the first key, ties by the second, and so on, for up to 32 keys.
// Elements that tie in all of them keep their order.
func SortBy[S ~[]T, T any](xs Rep[S], keys ...SortKey[T]) Rep[[]T] {
	return ordered(ir.OpSort, keys, untyped(xs))
}

// TopK returns the first k elements of SortBy(xs, keys...), or all if there are fewer, without
// sorting the rest. A negative k is an error.
func TopK[S ~[]T, T any](xs Rep[S], k Rep[int], keys ...SortKey[T]) Rep[[]T] {
	b, args := begin(untyped(k))
	return ordered(ir.OpTopK, keys, untyped(xs), b.Value(b.CheckedLength(args[0])))
}

func ordered[T any](op ir.Op, keys []SortKey[T], operands ...stage.Value) Rep[[]T] {
	b, args := begin(operands...)
	if len(keys) == 0 || len(keys) > maxSortKeys {
		b.Fail("a sort takes from 1 to %d keys, not %d", maxSortKeys, len(keys))
	}
	var descending uint64
	for i, key := range keys {
		if key.stage == nil {
			b.Fail("a zero SortKey is used; make one with ops.Ascending or ops.Descending")
		} else if key.descending {
			descending |= 1 << i
		}
	}
	body := b.Body(stage.Parallel, func(params []stage.Value) (values []stage.Value) {
		for _, key := range keys {
			values = append(values, key.stage(b, typed[T](params[0])))
		}
		return values
	})
	return result[[]T](b, b.Pattern(op, typeOf[[]T](), descending, []ir.Body{body}, over(b, args)...))
}
