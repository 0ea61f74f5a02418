package optiml

import "github.com/kiln-dsl/kiln/ops"

// A Matrix is a staged [Dense]. Its rows, columns, blocks and transpose are views.
type Matrix[T ops.Float] struct {
	cells      ops.Rep[[]T]
	rows, cols integer
	stride     integer // between rows, or between columns if it is transposed
	transposed bool
	defined    bool // it is all that an operation gives, or the transpose of that
}

// MatrixOf views xs as a matrix in row-major order. It is an error unless it has just that many elements.
func MatrixOf[T ops.Float](xs ops.Rep[[]T], rows, cols ops.Rep[int]) Matrix[T] {
	n := ops.Len(xs)
	exact := ops.And(ops.Eq(ops.Mul(rows, cols), n), holds(n, rows, cols, cols))
	return packed(xs, rows, cols).given(demanding(exact, "%d elements do not make a %d×%d matrix", n, rows, cols))
}

func packed[T ops.Float](cells ops.Rep[[]T], rows, cols integer) Matrix[T] {
	return Matrix[T]{cells: cells, rows: rows, cols: cols, stride: cols}
}

// holds reports whether n cells are enough for a shape, without overflow.
func holds(n, rows, cols, stride integer) ops.Rep[bool] {
	least, zero := ops.Min(rows, cols), ops.Const(0)
	fits := ops.And(ops.Le(cols, n), ops.Le(ops.SubC(rows, 1), ops.Div(ops.Sub(n, cols), ops.Max(stride, ops.Const(1)))))
	return ops.And(ops.And(ops.Ge(least, zero), ops.Le(cols, stride)), ops.Or(ops.Eq(least, zero), fits))
}

func denseFields[T ops.Float]() (rows, cols, stride ops.Field[Dense[T], int], data ops.Field[Dense[T], []T]) {
	return ops.FieldOf(func(d *Dense[T]) *int { return &d.Rows }), ops.FieldOf(func(d *Dense[T]) *int { return &d.Cols }),
		ops.FieldOf(func(d *Dense[T]) *int { return &d.Stride }), ops.FieldOf(func(d *Dense[T]) *[]T { return &d.Data })
}

// Rep lets Matrix satisfy lms.Staged. This is where a transpose is copied.
func (m Matrix[T]) Rep() ops.Rep[Dense[T]] {
	rows, cols, stride, data := denseFields[T]()
	m = m.upright()
	return ops.Struct(rows.Is(m.rows), cols.Is(m.cols), stride.Is(m.stride), data.Is(m.cells))
}

// Wrap lets Matrix satisfy lms.Staged. It is an error if the data of d do not fit its shape.
func (Matrix[T]) Wrap(d ops.Rep[Dense[T]]) Matrix[T] {
	rows, cols, stride, data := denseFields[T]()
	m, zero := Matrix[T]{cells: data.Get(d), rows: rows.Get(d), cols: cols.Get(d)}, ops.Const(0)
	m.stride = ops.Select(ops.Or(ops.Eq(stride.Get(d), zero), ops.Eq(m.cols, zero)), m.cols, stride.Get(d))
	n := ops.Len(m.cells)
	return m.given(demanding(holds(n, m.rows, m.cols, m.stride), "%d elements do not make a %d×%d matrix with the stride %d", n, m.rows, m.cols, m.stride))
}

// given leaves the cells as they are, so that rewrites can still tell how they were made.
func (m Matrix[T]) given(d demand) Matrix[T] {
	m.rows, m.cols = given(d, m.rows), given(d, m.cols)
	return m
}

// upright returns m with its rows in memory.
func (m Matrix[T]) upright() Matrix[T] {
	if m.transposed {
		return byRows(m.rows, m.cols, m.row)
	}
	return m
}

// Flatten returns the cells, one row after the other.
func (m Matrix[T]) Flatten() Vector[T] { return Vector[T]{m.flat(), ops.Mul(m.rows, m.cols)} }

func (m Matrix[T]) flat() ops.Rep[[]T] {
	if m.defined && !m.transposed {
		return after(m.rows, m.cells)
	}
	return byRows(m.rows, m.cols, m.row).cells
}

// WithCols returns m, and specialises the code that uses it to n columns. Any other number is an error.
// Operations on short rows run much faster if their length is known.
func (m Matrix[T]) WithCols(n int) Matrix[T] {
	d := demanding(ops.Eq(m.cols, ops.Const(n)), "the matrix is %d×%d, but the program was compiled for %d columns", m.rows, m.cols, ops.Const(n))
	m.cols = ops.Const(n)
	return m.given(d)
}

// WithRows is [Matrix.WithCols] for the rows.
func (m Matrix[T]) WithRows(n int) Matrix[T] {
	d := demanding(ops.Eq(m.rows, ops.Const(n)), "the matrix is %d×%d, but the program was compiled for %d rows", m.rows, m.cols, ops.Const(n))
	m.rows = ops.Const(n)
	return m.given(d)
}

// Rows returns the number of rows.
func (m Matrix[T]) Rows() ops.Rep[int] { return m.rows }

// Cols returns the number of columns.
func (m Matrix[T]) Cols() ops.Rep[int] { return m.cols }

// T returns the transpose.
func (m Matrix[T]) T() Matrix[T] {
	m.rows, m.cols, m.transposed = m.cols, m.rows, !m.transposed
	return m
}

// At returns the cell in row i and column j.
func (m Matrix[T]) At(i, j ops.Rep[int]) ops.Rep[T] {
	inside := demanding(ops.And(below(i, m.rows), below(j, m.cols)), "there is no cell (%d, %d) in a %d×%d matrix", i, j, m.rows, m.cols)
	return m.at(given(inside, i), j)
}

func (m Matrix[T]) at(i, j integer) ops.Rep[T] {
	if m.transposed {
		i, j = j, i
	}
	return ops.At(m.cells, ops.Add(ops.Mul(i, m.stride), j))
}

// Row returns row i.
func (m Matrix[T]) Row(i ops.Rep[int]) Vector[T] {
	return m.checkedRow(i, demanding(below(i, m.rows), noRow, i, m.rows, m.cols))
}

// Col returns column j.
func (m Matrix[T]) Col(j ops.Rep[int]) Vector[T] {
	return m.T().checkedRow(j, demanding(below(j, m.cols), "there is no column %d in a %d×%d matrix", j, m.rows, m.cols))
}

func (m Matrix[T]) checkedRow(i integer, exists demand) Vector[T] {
	row := m.row(given(exists, i))
	return Vector[T]{given(exists, row.cells), row.length}
}

func (m Matrix[T]) row(i integer) Vector[T] {
	if m.transposed {
		return NewVector(m.cols, func(j integer) ops.Rep[T] { return m.at(i, j) })
	}
	start := ops.Mul(i, m.stride)
	return Vector[T]{ops.Slice(m.cells, start, ops.Add(start, m.cols)), m.cols}
}

// Block returns the rows from top up to bottom, and of those the columns from left up to right.
func (m Matrix[T]) Block(top, bottom, left, right ops.Rep[int]) Matrix[T] {
	m = m.given(demanding(spans(top, bottom, m.rows), "a %d×%d matrix has no rows [%d:%d]", m.rows, m.cols, top, bottom))
	m = m.given(demanding(spans(left, right, m.cols), "a %d×%d matrix has no columns [%d:%d]", m.rows, m.cols, left, right))
	block := Matrix[T]{rows: after(m.cols, ops.Sub(bottom, top)), cols: after(m.cols, ops.Sub(right, left)), stride: m.stride, transposed: m.transposed}
	length := block.cols
	if m.transposed {
		top, left, length = left, top, block.rows
	}
	// Empty lines stay at the start, since the cells may end before a stride does.
	empty, n := ops.Eq(length, ops.Const(0)), ops.Len(m.cells)
	block.stride = ops.Select(empty, length, m.stride)
	block.cells = ops.Slice(m.cells, ops.Min(after(m.cols, ops.Add(ops.Mul(top, m.stride), left)), n), n)
	return block
}

// SliceRows returns the rows from lo up to hi.
func (m Matrix[T]) SliceRows(lo, hi ops.Rep[int]) Matrix[T] {
	return m.Block(lo, hi, ops.Const(0), m.cols)
}
