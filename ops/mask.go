package ops

import (
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A Mask is a truth for each lane of a Vec[T]. It can be used wherever a [Vec] can.
type Mask[T Number] struct{ lanes Rep[lms.Dynamic] }

// Rep returns the mask, so that Mask satisfies lms.Staged.
func (m Mask[T]) Rep() Rep[lms.Dynamic] { return m.lanes }

// Wrap returns the Mask that r is, so that Mask satisfies lms.Staged.
func (Mask[T]) Wrap(r Rep[lms.Dynamic]) Mask[T] {
	b, args := begin(untyped(r))
	if t := args[0].Type(); t.Kind() != ir.Vector || t != ir.MaskOf(vectorType[T](b, t.Lanes())) {
		b.Fail("a value of type %v is used as a mask for %v", t, typeOf[T]())
	}
	return Mask[T]{r}
}

// Eq returns where v == w.
func (v Vec[T]) Eq(w Vec[T]) Mask[T] { return Mask[T]{lanewise(ir.OpEq, v.lanes, w.lanes)} }

// Lt returns where v < w.
func (v Vec[T]) Lt(w Vec[T]) Mask[T] { return Mask[T]{lanewise(ir.OpLt, v.lanes, w.lanes)} }

// Le returns where v <= w.
func (v Vec[T]) Le(w Vec[T]) Mask[T] { return Mask[T]{lanewise(ir.OpLe, v.lanes, w.lanes)} }

// Ne returns where v != w.
func (v Vec[T]) Ne(w Vec[T]) Mask[T] { return v.Eq(w).Not() }

// Gt returns where v > w.
func (v Vec[T]) Gt(w Vec[T]) Mask[T] { return w.Lt(v) }

// Ge returns where v >= w.
func (v Vec[T]) Ge(w Vec[T]) Mask[T] { return w.Le(v) }

// FirstLanes returns the mask in which the lanes below n are set, as for the end of a slice.
func FirstLanes[T Number](n Rep[int], lanes int) Mask[T] {
	count := Splat(Convert[T](Min(Max(n, Const(0)), Const(lanes))), lanes)
	numbers := make([]Rep[T], lanes)
	for k := range numbers {
		numbers[k] = Const(T(k))
	}
	return VecOf(numbers...).Lt(count)
}

// And returns where both m and n are set.
func (m Mask[T]) And(n Mask[T]) Mask[T] { return Mask[T]{lanewise(ir.OpAnd, m.lanes, n.lanes)} }

// Or returns where m or n is set.
func (m Mask[T]) Or(n Mask[T]) Mask[T] { return Mask[T]{lanewise(ir.OpOr, m.lanes, n.lanes)} }

// Not returns where m is not set.
func (m Mask[T]) Not() Mask[T] { return Mask[T]{lanewise(ir.OpNot, m.lanes)} }

// Select returns v where m is set, and w elsewhere.
func (m Mask[T]) Select(v, w Vec[T]) Vec[T] {
	return Vec[T]{lanewise(ir.OpSelect, m.lanes, v.lanes, w.lanes)}
}

// Lane returns whether lane k is set.
func (m Mask[T]) Lane(k int) Rep[bool] {
	b, args := begin(untyped(m.lanes))
	return result[bool](b, b.Apply(ir.OpLt, laneOf(b, args[0], k), b.Zero(args[0].Type().Elem())))
}

// Any returns whether some lane is set.
func (m Mask[T]) Any() Rep[bool] {
	set := m.Lane(0)
	for k := 1; k < m.count(); k++ {
		set = Or(set, m.Lane(k))
	}
	return set
}

// All returns whether every lane is set.
func (m Mask[T]) All() Rep[bool] { return Not(m.Not().Any()) }

func (m Mask[T]) count() int { return lms.NodeOf(m.lanes).Type().Lanes() }
