package optiml

import "github.com/kiln-dsl/kiln/ops"

// An Operand is what a matrix can be combined with, cell by cell: a [Matrix] of its shape, a [Vector],
// which goes with each of its rows, or the result of [Vector.Column], which goes with each of its columns.
type Operand[T ops.Float] interface {
	// spread returns a view that has the given shape.
	spread(rows, cols integer) (_ Matrix[T], repeated bool)
}

func (m Matrix[T]) spread(rows, cols integer) (Matrix[T], bool) {
	same := ops.And(ops.Eq(rows, m.rows), ops.Eq(cols, m.cols))
	return m.given(demanding(same, mismatch, rows, cols, m.rows, m.cols)), false
}

func (v Vector[T]) spread(rows, cols integer) (Matrix[T], bool) {
	return v.repeat(rows).given(demanding(ops.Eq(cols, v.length), "the rows of a %d×%d matrix do not match a vector of %d elements", rows, cols, v.length)), true
}

func (v Vector[T]) repeat(rows integer) Matrix[T] {
	return Matrix[T]{cells: v.cells, rows: rows, cols: v.length, stride: ops.Const(0)}
}

type column[T ops.Float] struct{ Vector[T] }

// Column returns v as an operand that has an element for each row.
func (v Vector[T]) Column() Operand[T] { return column[T]{v} }

func (c column[T]) spread(rows, cols integer) (Matrix[T], bool) {
	fits := demanding(ops.Eq(rows, c.length), "the columns of a %d×%d matrix do not match a vector of %d elements", rows, cols, c.length)
	return c.repeat(cols).T().given(fits), true
}

// Map returns f of each cell.
func (m Matrix[T]) Map(f func(ops.Rep[T]) ops.Rep[T]) Matrix[T] {
	if m.transposed {
		return m.T().Map(f).T()
	}
	row := m.eachRow()
	return byRows(m.rows, m.cols, func(i integer) Vector[T] { return row(i).Map(f) })
}

// Zip returns f of each cell and its counterpart in o.
func (m Matrix[T]) Zip(o Operand[T], f func(a, b ops.Rep[T]) ops.Rep[T]) Matrix[T] {
	n, repeated := o.spread(m.rows, m.cols)
	m = m.given(size(n.rows))
	if m.transposed && (repeated || n.transposed) {
		return m.T().zip(n.T(), f).T()
	}
	return m.zip(n, f)
}

func (m Matrix[T]) zip(n Matrix[T], f func(a, b ops.Rep[T]) ops.Rep[T]) Matrix[T] {
	n.rows, n.cols = m.rows, m.cols
	left, right := m.eachRow(), n.eachRow()
	return byRows(m.rows, m.cols, func(i integer) Vector[T] { return VectorOf(ops.Zip(left(i).cells, right(i).cells, f)) })
}

// Plus returns m + o.
func (m Matrix[T]) Plus(o Operand[T]) Matrix[T] { return m.combine(o, false) }

// Minus returns m - o.
func (m Matrix[T]) Minus(o Operand[T]) Matrix[T] { return m.combine(o, true) }

// Mul multiplies cell by cell. For the matrix product, see [Matrix.Times].
func (m Matrix[T]) Mul(o Operand[T]) Matrix[T] { return m.Zip(o, ops.Mul) }

// Div divides cell by cell.
func (m Matrix[T]) Div(o Operand[T]) Matrix[T] { return m.Zip(o, ops.Div) }

// Scale multiplies each cell by c.
func (m Matrix[T]) Scale(c ops.Rep[T]) Matrix[T] {
	if o, ok := definition[outer[T]](m); ok {
		return o.u.Scale(c).Outer(o.v).given(size(m.rows)) // which keeps a weighted sum of these a product
	}
	return m.Map(by(ops.Mul, c))
}

// Over divides each cell by c.
func (m Matrix[T]) Over(c ops.Rep[T]) Matrix[T] { return m.Map(by(ops.Div, c)) }

// Shift adds c to each cell.
func (m Matrix[T]) Shift(c ops.Rep[T]) Matrix[T] { return m.Map(by(ops.Add, c)) }
