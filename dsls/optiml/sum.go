package optiml

import (
	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// addUp returns size sums. Each item gives some numbers, and the place from which on they are added.
// Kiln turns this form into additions of vectors to a table in each chunk.
func addUp[T ops.Float, I any](size integer, items ops.Rep[[]I], term func(ops.Rep[I]) (start integer, xs ops.Rep[[]T])) ops.Rep[[]T] {
	return scatter(size, ops.FlatMap(items, func(item ops.Rep[I]) ops.Rep[[]ops.Pair[int, T]] {
		return placed(term(item))
	}))
}

func placed[T any](start integer, xs ops.Rep[[]T]) ops.Rep[[]ops.Pair[int, T]] {
	return ops.Tabulate(ops.Len(xs), func(j integer) ops.Rep[ops.Pair[int, T]] { return ops.MakePair(ops.Add(start, j), ops.At(xs, j)) })
}

// scatter returns the total of the values at each place below size.
func scatter[T ops.Number](size integer, values ops.Rep[[]ops.Pair[int, T]]) ops.Rep[[]T] {
	return ops.GroupReduceDense(values, size, ops.First, ops.Second, ops.Const[T](0), ops.Add)
}

// sumOf trusts that each term has the given length.
func sumOf[T ops.Float, I any](length integer, items ops.Rep[[]I], term func(ops.Rep[I]) Vector[T]) Vector[T] {
	return Vector[T]{addUp(length, items, func(item ops.Rep[I]) (integer, ops.Rep[[]T]) { return ops.Const(0), term(item).cells }), length}
}

// Sum returns f(0) + f(1) + ... + f(n-1).
func Sum[T ops.Float](n ops.Rep[int], f func(i ops.Rep[int]) ops.Rep[T]) ops.Rep[T] {
	return ops.Sum(ops.Tabulate(n, f))
}

// SumVectors is [Sum] for vectors of one length. The terms are not stored.
func SumVectors[T ops.Float](n ops.Rep[int], f func(i ops.Rep[int]) Vector[T]) Vector[T] {
	length := first(func(i integer) integer { return f(i).length })
	return sumOf(length, indices(n), func(i integer) Vector[T] { return f(i).sized(length, "a term has %d elements, but the first has %d") })
}

// SumMatrices is [Sum] for matrices of one shape. If each is a [Vector.Outer], the sum runs as a blocked product.
func SumMatrices[T ops.Float](n ops.Rep[int], f func(i ops.Rep[int]) Matrix[T]) Matrix[T] {
	rows, cols := first(func(i integer) integer { return f(i).rows }), first(func(i integer) integer { return f(i).cols })
	s := matrixSum[T]{terms: after(n, n), rows: rows, cols: cols}
	term := func(i integer) Matrix[T] {
		m, _ := f(i).spread(rows, cols)
		return m
	}
	var outers, symmetric bool
	s.term = lms.NewLambda(func(i integer) ops.Rep[[]T] {
		m := term(i)
		o, ok := definition[outer[T]](m)
		outers, symmetric = ok, ok && lms.Same(o.u.cells, o.v.cells)
		return m.flat()
	})
	factor := func(pick func(outer[T]) Vector[T]) lms.Lambda[int, []T] {
		return lms.NewLambda(func(i integer) ops.Rep[[]T] {
			m := term(i)
			o, _ := definition[outer[T]](m)
			return after(m.rows, pick(o).cells)
		})
	}
	if outers {
		s.factors = append(s.factors, factor(func(o outer[T]) Vector[T] { return o.u }))
	}
	if outers && !symmetric {
		s.factors = append(s.factors, factor(func(o outer[T]) Vector[T] { return o.v }))
	}
	return define(s, rows, cols)
}

type matrixSum[T ops.Float] struct {
	terms, rows, cols integer
	term              lms.Lambda[int, []T]
	factors           []lms.Lambda[int, []T] // of terms that are outer products; one if the two are the same
}

func (s matrixSum[T]) Lower() ops.Rep[[]T] {
	return sumOf(ops.Mul(s.rows, s.cols), indices(s.terms), func(i integer) Vector[T] { return VectorOf(s.term.Apply(i)) }).cells
}

func (s matrixSum[T]) Rewrite() (sum ops.Rep[[]T], ok bool) {
	if len(s.factors) == 0 {
		return sum, false
	}
	return outerSum(s.factors, s.rows, s.terms, s.cols), true
}

func outerSum[T ops.Float](factors []lms.Lambda[int, []T], m, k, n integer) ops.Rep[[]T] {
	const misfitRow = "a row has %d elements rather than %d"
	switch {
	case lms.Distributed(): // the blocked forms write buffers
		return scatter(area(m, n), ops.FlatMap(indices(k), func(i integer) ops.Rep[[]ops.Pair[int, T]] {
			u, v := VectorOf(factors[0].Apply(i)).sized(m, misfitRow), VectorOf(factors[len(factors)-1].Apply(i)).sized(n, misfitRow)
			return ops.FlatMap(indices(m), func(row integer) ops.Rep[[]ops.Pair[int, T]] {
				return placed(ops.Mul(row, n), v.Scale(u.At(row)).cells)
			})
		}))
	case len(factors) == 1:
		return matmul.Gram(factors[0].Apply, k, after(m, n))
	}
	return matmul.OuterSum(factors[0].Apply, factors[1].Apply, m, k, n)
}

type outer[T ops.Float] struct{ u, v Vector[T] }

func (o outer[T]) Lower() ops.Rep[[]T] {
	return ops.FlatMap(o.u.cells, func(x ops.Rep[T]) ops.Rep[[]T] { return o.v.Scale(x).cells })
}

// Outer returns the matrix whose cell (i, j) is v[i] * w[j].
func (v Vector[T]) Outer(w Vector[T]) Matrix[T] {
	return define(outer[T]{v, w}, v.length, w.length)
}

// SumRows returns the sum of the rows, which has the total of each column.
func (m Matrix[T]) SumRows() Vector[T] {
	if m.transposed {
		return m.ReduceCols(Vector[T].Sum)
	}
	return sumOf(m.cols, indices(m.rows), m.eachRow())
}

// SumCols returns the sum of the columns, which has the total of each row.
func (m Matrix[T]) SumCols() Vector[T] { return m.T().SumRows() }

// Sum adds up all cells.
func (m Matrix[T]) Sum() ops.Rep[T] {
	if m.transposed {
		m = m.T()
	}
	return m.SumCols().Sum()
}
