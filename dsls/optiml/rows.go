package optiml

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A rowwise is the cells of a matrix that is made row by row. An operation that goes through those
// rows once makes them for itself, so that they need not be stored.
type rowwise[T ops.Float] struct {
	rows, cols integer
	row        lms.Lambda[int, []T]
}

func (r rowwise[T]) Lower() ops.Rep[[]T] {
	return ops.FlatMap(indices(after(r.cols, r.rows)), r.row.Apply)
}

// byRows trusts that each row has the given length.
func byRows[T ops.Float](rows, cols integer, row func(i integer) Vector[T]) Matrix[T] {
	return define(rowwise[T]{rows, cols, lambda(row)}, rows, cols)
}

func lambda[T ops.Float](row func(integer) Vector[T]) lms.Lambda[int, []T] {
	return lms.NewLambda(func(i integer) ops.Rep[[]T] { return row(i).cells })
}

// define returns the matrix whose cells an operation gives.
func define[T ops.Float](d lms.Def[[]T], rows, cols integer) Matrix[T] {
	m := packed(lms.New(d), rows, cols)
	m.defined = true
	return m
}

// definition returns the operation of type D that gives m, rather than a view of it.
func definition[D lms.Def[[]T], T ops.Float](m Matrix[T]) (d D, ok bool) {
	if !m.defined || m.transposed {
		return d, false
	}
	return lms.Match[D](m.cells)
}

// eachRow returns the rows of m, for an operation that takes each of them once.
func (m Matrix[T]) eachRow() func(i integer) Vector[T] {
	if r, ok := definition[rowwise[T]](m); ok && lms.Local(m.cells) {
		return func(i integer) Vector[T] { return Vector[T]{r.row.Apply(i), m.cols} }
	}
	return m.row
}

// NewMatrix returns the matrix whose cell in row i and column j is f(i, j).
func NewMatrix[T ops.Float](rows, cols ops.Rep[int], f func(i, j ops.Rep[int]) ops.Rep[T]) Matrix[T] {
	return byRows(after(rows, rows), after(cols, cols), func(i integer) Vector[T] {
		return NewVector(cols, func(j integer) ops.Rep[T] { return f(i, j) })
	})
}

// Identity returns the n×n matrix with ones on its diagonal.
func Identity[T ops.Float](n ops.Rep[int]) Matrix[T] {
	return NewMatrix(n, n, func(i, j integer) ops.Rep[T] { return ops.Select(ops.Eq(i, j), ops.Const[T](1), ops.Const[T](0)) })
}

// MatrixFromRows returns the matrix with the rows f(0), f(1), ... f(n-1), which must be equally long.
// If the length of f(0) depends on data, it is computed even for an n of 0.
func MatrixFromRows[T ops.Float](n ops.Rep[int], f func(i ops.Rep[int]) Vector[T]) Matrix[T] {
	return rowsOf(n, first(func(i integer) integer { return f(i).length }), f)
}

func rowsOf[T ops.Float](n, cols integer, f func(i integer) Vector[T]) Matrix[T] {
	return byRows(after(n, n), cols, func(i integer) Vector[T] { return f(i).sized(cols, "a row has %d elements, but the first has %d") })
}

// PerRow returns f of each row of m.
func PerRow[T ops.Float, R any](m Matrix[T], f func(row Vector[T]) ops.Rep[R]) ops.Rep[[]R] {
	row := m.eachRow()
	return ops.Tabulate(m.rows, func(i integer) ops.Rep[R] { return f(row(i)) })
}

// MapRows returns the matrix of f of each row.
func (m Matrix[T]) MapRows(f func(row Vector[T]) Vector[T]) Matrix[T] {
	row := m.eachRow()
	cols := first(func(i integer) integer { // with no rows, a row of zeros shows the width
		cells := ops.If(ops.Lt(i, m.rows), func() ops.Rep[[]T] { return row(i).cells }, Zeros[T](m.cols).cells.Rep)
		return f(Vector[T]{cells, m.cols}).length
	})
	return rowsOf(m.rows, cols, func(i integer) Vector[T] { return f(row(i)) })
}

// ReduceRows returns the vector of f of each row, as in m.ReduceRows(Vector[T].Sum).
func (m Matrix[T]) ReduceRows(f func(row Vector[T]) ops.Rep[T]) Vector[T] {
	return Vector[T]{PerRow(m, f), m.rows}
}

// FilterRows returns the rows that satisfy f.
func (m Matrix[T]) FilterRows(f func(row Vector[T]) ops.Rep[bool]) Matrix[T] {
	return m.PickRows(where(PerRow(m, f)))
}

func where(truths ops.Rep[[]bool]) ops.Rep[[]int] {
	return ops.Map(ops.Filter(numbered(truths), ops.Second), ops.First)
}

func numbered[T any](xs ops.Rep[[]T]) ops.Rep[[]ops.Pair[int, T]] {
	return ops.Zip(indices(ops.Len(xs)), xs, ops.MakePair)
}

// PickRows returns the rows that have the given numbers.
func (m Matrix[T]) PickRows(numbers ops.Rep[[]int]) Matrix[T] {
	return byRows(ops.Len(numbers), m.cols, func(i integer) Vector[T] { return m.Row(ops.At(numbers, i)) })
}

// Above returns the rows of m, and then those of n.
func (m Matrix[T]) Above(n Matrix[T]) Matrix[T] {
	m = m.given(demanding(ops.Eq(m.cols, n.cols), "a %d×%d matrix cannot go above a %d×%d matrix", m.rows, m.cols, n.rows, n.cols))
	return packed(ops.Concat(m.flat(), n.flat()), ops.Add(m.rows, n.rows), m.cols)
}

// MapCols is [Matrix.MapRows] for the columns.
func (m Matrix[T]) MapCols(f func(col Vector[T]) Vector[T]) Matrix[T] { return m.T().MapRows(f).T() }

// ReduceCols is [Matrix.ReduceRows] for the columns.
func (m Matrix[T]) ReduceCols(f func(col Vector[T]) ops.Rep[T]) Vector[T] { return m.T().ReduceRows(f) }

// FilterCols is [Matrix.FilterRows] for the columns.
func (m Matrix[T]) FilterCols(f func(col Vector[T]) ops.Rep[bool]) Matrix[T] {
	return m.T().FilterRows(f).T()
}
