package ops

import (
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// LoadVec returns xs[i : i+lanes] as a vector. It is an error if any of that is out of range.
func LoadVec[S ~[]T, T Number](xs Rep[S], i Rep[int], lanes int) Vec[T] {
	b, args := begin(untyped(xs), untyped(i))
	t := vectorType[T](b, lanes)
	return newVec[T](b, b.New(ir.OpIndex, t, 0, args[0], b.CheckedIndex(args[1], b.Apply(ir.OpLen, args[0]), lanes)))
}

// GetVec is [LoadVec] for a buffer.
func GetVec[T Number](buf Buffer[T], i Rep[int], lanes int) Vec[T] {
	t := vectorType[T](stage.Begin(untyped(i)), lanes)
	b, root, index := locateLanes(buf, i, lanes, false)
	return newVec[T](b, b.New(ir.OpLoad, t, 0, root, index))
}

// SetVec stores v in the elements from i on. It is an error if any of those is out of range.
func SetVec[T Number](buf Buffer[T], i Rep[int], v Vec[T]) {
	b, root, index := locateLanes(buf, i, v.Lanes(), true)
	b.Apply(ir.OpStore, root, index, b.Node(untyped(v.lanes)))
}

func locateLanes[T Number](buf Buffer[T], i Rep[int], lanes int, write bool) (b stage.Builder, root, index *ir.Node) {
	b, args := begin(buf.span().Start, buf.span().Length, untyped(i))
	return b, b.Access(buf.span().Root, buf.span().Part, write), b.Apply(ir.OpAdd, args[0], b.CheckedIndex(args[2], args[1], lanes))
}

// LoadVecIf is [LoadVec] for the lanes in which m is set. The others are zero, and may be out of range.
func LoadVecIf[S ~[]T, T Number](xs Rep[S], i Rep[int], m Mask[T]) Vec[T] {
	return m.load(i, Len(xs), func(lanes int) Vec[T] { return LoadVec(xs, i, lanes) }, func(j Rep[int]) Rep[T] { return At(xs, j) })
}

// GetVecIf is [LoadVecIf] for a buffer.
func GetVecIf[T Number](buf Buffer[T], i Rep[int], m Mask[T]) Vec[T] {
	return m.load(i, buf.Len(), func(lanes int) Vec[T] { return GetVec(buf, i, lanes) }, buf.Get)
}

func (m Mask[T]) load(i, length Rep[int], whole func(lanes int) Vec[T], one func(Rep[int]) Rep[T]) Vec[T] {
	zero, lanes := Const[T](0), make([]Rep[T], m.count())
	return If(And(Ge(i, Const(0)), Le(i, SubC(length, len(lanes)))),
		func() Vec[T] { return m.Select(whole(len(lanes)), Splat(zero, len(lanes))) },
		func() Vec[T] {
			for k := range lanes {
				lanes[k] = If(m.Lane(k), func() Rep[T] { return one(AddC(i, k)) }, func() Rep[T] { return zero })
			}
			return VecOf(lanes...)
		})
}

// SetVecIf is [SetVec] for the lanes in which m is set. The others are not touched, and may be out of range.
func SetVecIf[T Number](buf Buffer[T], i Rep[int], m Mask[T], v Vec[T]) {
	v, all := m.Select(v, v), m.All() // which checks that they have equally many lanes
	When(all, func() { SetVec(buf, i, v) })
	When(Not(all), func() {
		for k := range m.count() {
			When(m.Lane(k), func() { buf.Set(AddC(i, k), v.Lane(k)) })
		}
	})
}

// Prefetch hints that xs[i] will soon be read. An index out of range is no error.
func Prefetch[S ~[]T, T any](xs Rep[S], i Rep[int]) {
	b, args := begin(untyped(xs), untyped(i))
	b.Apply(ir.OpPrefetch, args...)
}

// Prefetch hints that element i will soon be used. An index out of range is no error.
func (buf Buffer[T]) Prefetch(i Rep[int]) {
	b, args := begin(buf.span().Root, buf.span().Start, untyped(i))
	b.Apply(ir.OpPrefetch, args[0], b.Apply(ir.OpAdd, args[1], args[2]))
}
