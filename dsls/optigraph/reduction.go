package optigraph

import (
	"math"
	"reflect"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A Reduction combines values. Combine must be associative and commutative, and Identity neutral.
// How the values are grouped depends on the graph, but never on the threads.
type Reduction[T any] struct {
	Identity ops.Rep[T]
	Combine  func(a, b ops.Rep[T]) ops.Rep[T]
}

// Sum returns the reduction that adds.
func Sum[T ops.Number]() Reduction[T] { return Reduction[T]{ops.Const[T](0), ops.Add[T]} }

// Min returns the reduction to the least value. That of nothing is the greatest T, or +Inf.
func Min[T ops.Number]() Reduction[T] {
	_, greatest := extremes[T]()
	return Reduction[T]{ops.Const(greatest), ops.Min[T]}
}

// Max returns the reduction to the greatest value. That of nothing is the least T, or -Inf.
func Max[T ops.Number]() Reduction[T] {
	least, _ := extremes[T]()
	return Reduction[T]{ops.Const(least), ops.Max[T]}
}

// Any returns the reduction to whether some value is true.
func Any() Reduction[bool] { return Reduction[bool]{ops.Const(false), ops.Or} }

// All returns the reduction to whether every value is true.
func All() Reduction[bool] { return Reduction[bool]{ops.Const(true), ops.And} }

func extremes[T ops.Number]() (least, greatest T) {
	switch v := reflect.ValueOf(least); {
	case v.CanFloat():
		return T(math.Inf(-1)), T(math.Inf(1))
	case v.CanInt():
		least = T(int64(-1) << (v.Type().Bits() - 1))
	}
	return least, least - 1
}

func (r Reduction[T]) isZero() bool { return reflect.ValueOf(r).IsZero() }

func (r Reduction[T]) required() Reduction[T] {
	switch {
	case r.isZero():
		lms.Fail("a zero Reduction is used; make one with optigraph.Sum, Min, Max, Any or All, or set both fields")
	case r.Combine == nil || reflect.ValueOf(r.Identity).IsZero():
		lms.Fail("a Reduction needs both an Identity and a Combine")
	}
	return r
}

func (r Reduction[T]) reduce(xs ops.Rep[[]T]) ops.Rep[T] {
	return ops.Reduce(xs, r.required().Identity, r.Combine)
}
