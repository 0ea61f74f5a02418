package ops

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A Vec is a number of values, its lanes, that is fixed at staging: a power of two from 2 to 64.
// Operations work lane by lane, as they do on numbers, and give the same on every target. In C
// a Vec takes one register or several; elsewhere it is just its numbers.
//
// A Vec can be chosen by [If] and kept in a variable, but cannot be in a slice or in the signature
// of a compiled function. Patterns are vectorised without it: it is for what they cannot express.
type Vec[T Number] struct{ lanes Rep[lms.Dynamic] }

// Rep returns the vector, so that Vec satisfies lms.Staged.
func (v Vec[T]) Rep() Rep[lms.Dynamic] { return v.lanes }

// Wrap returns the Vec that r is, so that Vec satisfies lms.Staged.
func (Vec[T]) Wrap(r Rep[lms.Dynamic]) Vec[T] {
	b, args := begin(untyped(r))
	if t := args[0].Type(); t.Kind() != ir.Vector || t.Elem() != typeOf[T]() {
		b.Fail("a value of type %v is used as a vector of %v", t, typeOf[T]())
	}
	return Vec[T]{r}
}

func newVec[T Number](b stage.Builder, n *ir.Node) Vec[T] {
	return Vec[T]{typed[lms.Dynamic](b.Unchecked(n))}
}

func vectorType[T Number](b stage.Builder, lanes int) *ir.Type {
	if lanes < 2 || lanes > 64 || lanes&(lanes-1) != 0 {
		b.Fail("a vector has a power of two of lanes, from 2 to 64, and not %d", lanes)
	}
	return ir.VectorOf(typeOf[T]().Kind(), lanes)
}

// RegisterLanes returns the lanes of a Vec that fills a register of the processor being compiled for: this
// one, whatever the target, or one with AVX2 if the function is exported.
func RegisterLanes[T Number]() int {
	return stage.Begin().Destination().RegisterBytes / typeOf[T]().Size()
}

// VecOf returns the vector with the given lanes.
func VecOf[T Number](lanes ...Rep[T]) Vec[T] {
	b, args := begin(untypedAll(lanes)...)
	return newVec[T](b, b.New(ir.OpPack, vectorType[T](b, len(args)), 0, args...))
}

// Splat returns a vector that has x in every lane.
func Splat[T Number](x Rep[T], lanes int) Vec[T] {
	vectorType[T](stage.Begin(untyped(x)), lanes)
	return VecOf(slices.Repeat([]Rep[T]{x}, lanes)...)
}

// Lanes returns the number of lanes.
func (v Vec[T]) Lanes() int { return lms.NodeOf(v.lanes).Type().Lanes() }

// Lane returns lane k.
func (v Vec[T]) Lane(k int) Rep[T] {
	b, args := begin(untyped(v.lanes))
	return result[T](b, laneOf(b, args[0], k))
}

func laneOf(b stage.Builder, v *ir.Node, k int) *ir.Node {
	if k < 0 || k >= v.Type().Lanes() {
		b.Fail("a vector of %d lanes has no lane %d", v.Type().Lanes(), k)
	}
	return b.New(ir.OpLane, v.Type().Elem(), uint64(k), v)
}

// Shuffle returns the vector of the picked lanes. Those of w are numbered after those of v.
func (v Vec[T]) Shuffle(w Vec[T], picks ...int) Vec[T] {
	lanes := make([]Rep[T], len(picks))
	for i, k := range picks {
		if k < v.Lanes() {
			lanes[i] = v.Lane(k)
		} else {
			lanes[i] = w.Lane(k - v.Lanes())
		}
	}
	return VecOf(lanes...)
}

// Reduce combines the lanes with f: the lower half with the upper, until one is left.
func (v Vec[T]) Reduce(f func(a, b Rep[T]) Rep[T]) Rep[T] {
	lanes := make([]Rep[T], v.Lanes())
	for k := range lanes {
		lanes[k] = v.Lane(k)
	}
	for half := len(lanes) / 2; half > 0; half /= 2 {
		for k := range half {
			lanes[k] = f(lanes[k], lanes[half+k])
		}
	}
	return lanes[0]
}

// lanewise applies op to vectors, which must have equally many lanes.
func lanewise(op ir.Op, operands ...Rep[lms.Dynamic]) Rep[lms.Dynamic] {
	b, args := begin(untypedAll(operands)...)
	elem := args[0].Type().Elem()
	switch floats := op == ir.OpDiv || op == ir.OpSqrt || op == ir.OpFMA; {
	case floats && !elem.Kind().IsFloat(), ir.OpAnd <= op && op <= ir.OpXor && elem.Kind().IsFloat():
		b.Fail("vectors of %v have no %v", elem, op)
	case slices.ContainsFunc(args, func(v *ir.Node) bool { return v.Type().Lanes() != args[0].Type().Lanes() }):
		b.Fail("the vectors %v differ in their lanes", ir.TypesOf(args))
	}
	return result[lms.Dynamic](b, b.Lanes(op, args...))
}

// Add returns v + w.
func (v Vec[T]) Add(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpAdd, v.lanes, w.lanes)} }

// Sub returns v - w.
func (v Vec[T]) Sub(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpSub, v.lanes, w.lanes)} }

// Mul returns v * w.
func (v Vec[T]) Mul(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpMul, v.lanes, w.lanes)} }

// Div returns v / w, for floats.
func (v Vec[T]) Div(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpDiv, v.lanes, w.lanes)} }

// FMA returns v*w + z, rounded once, for floats.
func (v Vec[T]) FMA(w, z Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpFMA, v.lanes, w.lanes, z.lanes)} }

// Min returns the [Min] of v and w.
func (v Vec[T]) Min(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpMin, v.lanes, w.lanes)} }

// Max returns the [Max] of v and w.
func (v Vec[T]) Max(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpMax, v.lanes, w.lanes)} }

// Neg returns -v.
func (v Vec[T]) Neg() Vec[T] { return Vec[T]{lanewise(ir.OpNeg, v.lanes)} }

// Abs returns the [Abs] of v.
func (v Vec[T]) Abs() Vec[T] { return Vec[T]{lanewise(ir.OpAbs, v.lanes)} }

// Sqrt returns the square root of v, for floats.
func (v Vec[T]) Sqrt() Vec[T] { return Vec[T]{lanewise(ir.OpSqrt, v.lanes)} }

// BitAnd returns v & w, for integers.
func (v Vec[T]) BitAnd(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpAnd, v.lanes, w.lanes)} }

// BitOr returns v | w, for integers.
func (v Vec[T]) BitOr(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpOr, v.lanes, w.lanes)} }

// BitXor returns v ^ w, for integers.
func (v Vec[T]) BitXor(w Vec[T]) Vec[T] { return Vec[T]{lanewise(ir.OpXor, v.lanes, w.lanes)} }

// Shl returns v << n, for integers.
func (v Vec[T]) Shl(n uint) Vec[T] { return v.shift(ir.OpShl, n) }

// Shr returns v >> n, for integers.
func (v Vec[T]) Shr(n uint) Vec[T] { return v.shift(ir.OpShr, n) }

func (v Vec[T]) shift(op ir.Op, n uint) Vec[T] {
	b, args := begin(untyped(v.lanes))
	if typeOf[T]().Kind().IsFloat() {
		b.Fail("vectors of %v have no %v", typeOf[T](), op)
	}
	return newVec[T](b, b.Lanes(op, args[0], b.Const(ir.Uint64.Type(), uint64(n))))
}
