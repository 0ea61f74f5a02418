package optiml

import "github.com/kiln-dsl/kiln/ops"

// A CSR is a sparse matrix outside a program, in compressed rows. Row i has the Columns and Values
// from Starts[i] up to Starts[i+1]. Its columns must ascend, and be below Cols.
type CSR[T ops.Float] struct {
	Rows, Cols      int
	Starts, Columns []int
	Values          []T
}

// A Sparse is a staged [CSR]. Products, sums and maps use a transpose as it is. Other operations
// sort its entries into rows first.
type Sparse[T ops.Float] struct {
	rows, cols      integer // as it is stored
	starts, columns ops.Rep[[]int]
	values          ops.Rep[[]T]
	transposed      bool
}

func csrFields[T ops.Float]() (rows, cols ops.Field[CSR[T], int], starts, columns ops.Field[CSR[T], []int], values ops.Field[CSR[T], []T]) {
	return ops.FieldOf(func(c *CSR[T]) *int { return &c.Rows }), ops.FieldOf(func(c *CSR[T]) *int { return &c.Cols }),
		ops.FieldOf(func(c *CSR[T]) *[]int { return &c.Starts }), ops.FieldOf(func(c *CSR[T]) *[]int { return &c.Columns }),
		ops.FieldOf(func(c *CSR[T]) *[]T { return &c.Values })
}

// Rep lets Sparse satisfy lms.Staged.
func (s Sparse[T]) Rep() ops.Rep[CSR[T]] {
	rows, cols, starts, columns, values := csrFields[T]()
	s = s.upright()
	return ops.Struct(rows.Is(s.rows), cols.Is(s.cols), starts.Is(s.starts), columns.Is(s.columns), values.Is(s.values))
}

// Wrap lets Sparse satisfy lms.Staged. It is an error if the lengths in c do not fit each other.
func (Sparse[T]) Wrap(c ops.Rep[CSR[T]]) Sparse[T] {
	rows, cols, starts, columns, values := csrFields[T]()
	s := Sparse[T]{rows: rows.Get(c), cols: after(cols.Get(c), cols.Get(c)), starts: starts.Get(c), columns: columns.Get(c), values: values.Get(c)}
	n := ops.Len(s.starts)
	s.rows = given(demanding(ops.Eq(ops.Max(ops.SubC(n, 1), ops.Const(0)), s.rows), "%d rows need one start more than that, but there are %d", s.rows, n), s.rows)
	s.rows = given(paired(s.columns, s.values), s.rows)
	start := func(i integer) integer {
		return ops.If(ops.Gt(n, ops.Const(0)), func() integer { return ops.At(s.starts, i) }, func() integer { return n })
	}
	lo, hi, stored := start(ops.Const(0)), start(s.rows), ops.Len(s.values)
	s.rows = given(demanding(ops.And(ops.Eq(lo, ops.Const(0)), ops.Eq(hi, stored)), "the starts run from %d to %d, but there are %d values", lo, hi, stored), s.rows)
	return s
}

// Rows returns the number of rows.
func (s Sparse[T]) Rows() ops.Rep[int] {
	if s.transposed {
		return s.cols
	}
	return s.rows
}

// Cols returns the number of columns.
func (s Sparse[T]) Cols() ops.Rep[int] { return s.T().Rows() }

// T returns the transpose.
func (s Sparse[T]) T() Sparse[T] {
	s.transposed = !s.transposed
	return s
}

// line returns a row as it is stored.
func (s Sparse[T]) line(i integer) SparseVector[T] {
	lo, hi := ops.At(s.starts, i), ops.At(s.starts, ops.AddC(i, 1))
	return SparseVector[T]{s.cols, ops.Map(ops.Slice(s.columns, lo, hi), func(j integer) integer {
		return given(demanding(below(j, s.cols), "row %d has the column %d, but the matrix is %d×%d", i, j, s.rows, s.cols), j)
	}), ops.Slice(s.values, lo, hi)}
}

// Row returns row i.
func (s Sparse[T]) Row(i ops.Rep[int]) SparseVector[T] {
	s = s.upright()
	return s.line(given(demanding(below(i, s.rows), noRow, i, s.rows, s.cols), i))
}

type place = ops.Pair[int, int]

// eachCell returns f of the row, the column and the value of each stored cell.
func eachCell[T ops.Float, R any](s Sparse[T], f func(i, j integer, x ops.Rep[T]) ops.Rep[R]) ops.Rep[[]R] {
	return ops.FlatMap(indices(s.rows), func(i integer) ops.Rep[[]R] {
		line := s.line(i)
		return ops.Zip(line.indices, line.values, func(j integer, x ops.Rep[T]) ops.Rep[R] {
			if s.transposed {
				return f(j, i, x)
			}
			return f(i, j, x)
		})
	})
}

func (s Sparse[T]) cells() ops.Rep[[]ops.Pair[place, T]] {
	return eachCell(s, func(i, j integer, x ops.Rep[T]) ops.Rep[ops.Pair[place, T]] {
		return ops.MakePair(ops.MakePair(i, j), x)
	})
}

// compress takes cells that are in order.
func compress[T ops.Float](rows, cols integer, cells ops.Rep[[]ops.Pair[place, T]]) Sparse[T] {
	places := ops.Map(cells, ops.First)
	counts := scatter(ops.AddC(rows, 1), ops.Map(places, func(p ops.Rep[place]) ops.Rep[place] {
		return ops.MakePair(ops.AddC(ops.First(p), 1), ops.Const(1))
	}))
	return Sparse[T]{rows, cols, ops.Scan(counts, ops.Const(0), ops.Add), ops.Map(places, ops.Second), ops.Map(cells, ops.Second), false}
}

func (s Sparse[T]) upright() Sparse[T] {
	if !s.transposed {
		return s
	}
	row := func(c ops.Rep[ops.Pair[place, T]]) integer { return ops.First(ops.First(c)) }
	return compress(s.cols, s.rows, ops.SortBy(s.cells(), ops.Ascending(row)))
}

// SparseFromRows returns the matrix with the rows f(0), f(1), ... f(rows-1), which must have the length cols.
func SparseFromRows[T ops.Float](rows, cols ops.Rep[int], f func(i ops.Rep[int]) SparseVector[T]) Sparse[T] {
	return compress(rows, cols, ops.FlatMap(indices(rows), func(i integer) ops.Rep[[]ops.Pair[place, T]] {
		row := f(i)
		return ops.Zip(given(row.matching(cols), row.indices), row.values, func(j integer, x ops.Rep[T]) ops.Rep[ops.Pair[place, T]] {
			return ops.MakePair(ops.MakePair(i, j), x)
		})
	}))
}

// Sparse returns the cells of m that are not 0.
func (m Matrix[T]) Sparse() Sparse[T] {
	row := m.eachRow()
	return SparseFromRows(m.rows, m.cols, func(i integer) SparseVector[T] { return row(i).Sparse() })
}

// Dense returns all cells of s.
func (s Sparse[T]) Dense() Matrix[T] {
	return s.scatter(s.Rows(), integer.Rep)
}

// scatter adds each row of s to some row of a dense matrix.
func (s Sparse[T]) scatter(rows integer, to func(i integer) integer) Matrix[T] {
	return packed(scatter(area(rows, s.Cols()), eachCell(s, func(i, j integer, x ops.Rep[T]) ops.Rep[ops.Pair[int, T]] {
		return ops.MakePair(ops.Add(ops.Mul(to(i), s.Cols()), j), x)
	})), rows, s.Cols())
}
