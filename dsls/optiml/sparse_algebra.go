package optiml

import "github.com/kiln-dsl/kiln/ops"

// Map applies f to the stored cells. The others stay 0.
func (s Sparse[T]) Map(f func(ops.Rep[T]) ops.Rep[T]) Sparse[T] {
	s.values = ops.Map(s.values, f)
	return s
}

// Scale multiplies each cell by c.
func (s Sparse[T]) Scale(c ops.Rep[T]) Sparse[T] { return s.Map(by(ops.Mul, c)) }

// Mul multiplies the stored cells by their counterparts in o.
func (s Sparse[T]) Mul(o Operand[T]) Sparse[T] {
	m, _ := o.spread(s.Rows(), s.Cols())
	s.rows = after(m.rows, s.rows)
	s.values = eachCell(s, func(i, j integer, x ops.Rep[T]) ops.Rep[T] { return ops.Mul(x, m.at(i, j)) })
	return s
}

// Plus returns s + t.
func (s Sparse[T]) Plus(t Sparse[T]) Sparse[T] {
	same := demanding(ops.And(ops.Eq(s.Rows(), t.Rows()), ops.Eq(s.Cols(), t.Cols())), mismatch, s.Rows(), s.Cols(), t.Rows(), t.Cols())
	return compress(given(same, s.Rows()), s.Cols(), totals(given(same, ops.Concat(s.cells(), t.cells()))))
}

// TimesVector returns the product of s and the column v.
func (s Sparse[T]) TimesVector(v Vector[T]) Vector[T] {
	fits := demanding(ops.Eq(s.Cols(), v.length), vectorMisfit, s.Rows(), s.Cols(), v.length)
	s.rows, s.cols = given(fits, s.rows), given(fits, s.cols)
	if !s.transposed {
		return s.ReduceRows(func(row SparseVector[T]) ops.Rep[T] { return ops.Dot(row.values, ops.Gather(v.cells, row.indices)) })
	}
	return Vector[T]{scatter(s.cols, ops.FlatMap(numbered(after(s.rows, v.cells)), func(p ops.Rep[ops.Pair[int, T]]) ops.Rep[[]ops.Pair[int, T]] {
		return s.line(ops.First(p)).Scale(ops.Second(p)).entries()
	})), s.cols}
}

// Times returns the product of s and m.
func (s Sparse[T]) Times(m Matrix[T]) Matrix[T] {
	m = m.given(demanding(ops.Eq(s.Cols(), m.rows), productMisfit, s.Rows(), s.Cols(), m.rows, m.cols)).upright()
	type term = ops.Pair[int, T]
	if !s.transposed {
		return byRows(s.rows, m.cols, func(i integer) Vector[T] {
			return sumOf(m.cols, s.line(i).entries(), func(e ops.Rep[term]) Vector[T] { return m.row(ops.First(e)).Scale(ops.Second(e)) })
		})
	}
	return packed(addUp(area(s.cols, m.cols), s.cells(), func(c ops.Rep[ops.Pair[place, T]]) (integer, ops.Rep[[]T]) {
		i, j := ops.Unpair(ops.First(c))
		return ops.Mul(i, m.cols), m.row(j).Scale(ops.Second(c)).cells
	}), s.cols, m.cols)
}

// SumRows returns the sum of the rows, which has the total of each column.
func (s Sparse[T]) SumRows() Vector[T] { return s.T().SumCols() }

// SumCols returns the sum of the columns, which has the total of each row.
func (s Sparse[T]) SumCols() Vector[T] {
	if s.transposed {
		return s.TimesVector(filled(s.rows, ops.Const[T](1)))
	}
	return s.ReduceRows(SparseVector[T].Sum)
}

// ReduceRows returns the vector of f of each row. For the columns, use it on the transpose.
func (s Sparse[T]) ReduceRows(f func(row SparseVector[T]) ops.Rep[T]) Vector[T] {
	s = s.upright()
	return NewVector(s.rows, func(i integer) ops.Rep[T] { return f(s.line(i)) })
}

// MapRows returns the matrix of f of each row. It must keep the length.
func (s Sparse[T]) MapRows(f func(row SparseVector[T]) SparseVector[T]) Sparse[T] {
	s = s.upright()
	return SparseFromRows(s.rows, s.cols, func(i integer) SparseVector[T] { return f(s.line(i)) })
}

// FilterRows returns the rows that satisfy f.
func (s Sparse[T]) FilterRows(f func(row SparseVector[T]) ops.Rep[bool]) Sparse[T] {
	s = s.upright()
	kept := ops.Filter(indices(s.rows), func(i integer) ops.Rep[bool] { return f(s.line(i)) })
	return SparseFromRows(ops.Len(kept), s.cols, func(i integer) SparseVector[T] { return s.line(ops.At(kept, i)) })
}

// GroupRows is as for a [Matrix]. The sums are dense.
func (s Sparse[T]) GroupRows(labels ops.Rep[[]int], k ops.Rep[int]) Groups[T] {
	labels = checkedLabels(labels, s.Rows(), k)
	return Groups[T]{s.scatter(after(ops.Len(labels), k), func(i integer) integer { return ops.At(labels, i) }), countLabels[T](labels, k)}
}
