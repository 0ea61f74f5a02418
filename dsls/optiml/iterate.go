package optiml

import "github.com/kiln-dsl/kiln/ops"

// An Array is a [Vector] or a [Matrix].
type Array[A any, T ops.Float] interface {
	flat() ops.Rep[[]T]
	// holding returns the array of this shape that has the given flat cells.
	holding(cells ops.Rep[[]T]) A
	// successor returns the flat cells of next, which must have this shape.
	successor(next A) ops.Rep[[]T]
}

func (v Vector[T]) flat() ops.Rep[[]T] { return v.cells }

func (v Vector[T]) holding(cells ops.Rep[[]T]) Vector[T] {
	return Vector[T]{ops.Slice(cells, ops.Const(0), v.length), v.length}
}

func (v Vector[T]) successor(next Vector[T]) ops.Rep[[]T] {
	return given(demanding(ops.Eq(v.length, next.length), "a step makes a vector of %d elements into one of %d", v.length, next.length), next.cells)
}

func (m Matrix[T]) holding(cells ops.Rep[[]T]) Matrix[T] { return packed(cells, m.rows, m.cols) }

func (m Matrix[T]) successor(next Matrix[T]) ops.Rep[[]T] {
	same := ops.And(ops.Eq(m.rows, next.rows), ops.Eq(m.cols, next.cols))
	return next.given(demanding(same, "a step makes a %d×%d matrix into a %d×%d one", m.rows, m.cols, next.rows, next.cols)).flat()
}

// Iterate applies step n times. It must keep the shape, so what is known of that holds throughout.
func Iterate[A Array[A, T], T ops.Float](start A, n ops.Rep[int], step func(A) A) A {
	cells := ops.NewVar(start.flat())
	ops.For(n, func(integer) { cells.Set(start.successor(step(start.holding(cells.Get())))) })
	return start.holding(cells.Get())
}

// UntilConverged applies step until no cell changes by more than the tolerance, or until it has taken
// the most steps allowed, or a change is NaN. Only in the first case has it converged.
func UntilConverged[A Array[A, T], T ops.Float](
	start A, tolerance ops.Rep[T], most ops.Rep[int], step func(A) A,
) (result A, steps ops.Rep[int], converged ops.Rep[bool]) {
	cells, taken := ops.NewVar(start.flat()), ops.NewVar(ops.Const(0))
	settled, lost := ops.NewVar(ops.Const(false)), ops.NewVar(ops.Const(false))
	ops.While(func() ops.Rep[bool] {
		return ops.And(ops.Lt(taken.Get(), most), ops.Not(ops.Or(settled.Get(), lost.Get())))
	}, func() {
		old := cells.Get()
		next := start.successor(step(start.holding(old)))
		change := ops.Reduce(ops.Zip(old, next, distance), ops.Const[T](0), ops.Max)
		cells.Set(next)
		taken.Set(ops.AddC(taken.Get(), 1))
		settled.Set(ops.Le(change, tolerance))
		lost.Set(ops.Ne(change, change))
	})
	return start.holding(cells.Get()), taken.Get(), settled.Get()
}

// distance is 0 between equal infinities.
func distance[T ops.Float](a, b ops.Rep[T]) ops.Rep[T] {
	return ops.Select(ops.Eq(a, b), ops.Const[T](0), ops.Abs(ops.Sub(a, b)))
}
