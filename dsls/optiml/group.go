package optiml

import "github.com/kiln-dsl/kiln/ops"

// Groups are the rows or the columns of a matrix, sorted by label. What is computed from them fuses
// with what made the labels, so the matrix is read once.
type Groups[T ops.Float] struct {
	sums   Matrix[T]
	counts Vector[T]
}

// GroupRows puts row i in the group labels[i]. It is an error unless each is from 0 up to k-1.
func (m Matrix[T]) GroupRows(labels ops.Rep[[]int], k ops.Rep[int]) Groups[T] {
	labels, row := checkedLabels(labels, m.rows, k), m.eachRow()
	sums := addUp(area(k, m.cols), numbered(labels), func(p ops.Rep[ops.Pair[int, int]]) (integer, ops.Rep[[]T]) {
		return ops.Mul(ops.Second(p), m.cols), row(ops.First(p)).cells
	})
	return Groups[T]{packed(sums, k, m.cols), countLabels[T](labels, k)}
}

// GroupCols is [Matrix.GroupRows] for the columns. Sums and Means then have a column for each group.
func (m Matrix[T]) GroupCols(labels ops.Rep[[]int], k ops.Rep[int]) Groups[T] {
	g := m.T().GroupRows(labels, k)
	return Groups[T]{g.sums.T(), g.counts}
}

func checkedLabels(labels ops.Rep[[]int], n, k integer) ops.Rep[[]int] {
	labels = given(demanding(ops.Eq(ops.Len(labels), n), "there are %d labels for %d rows or columns", ops.Len(labels), n), labels)
	return ops.Map(labels, func(label integer) integer {
		return given(demanding(below(label, k), "the label %d is outside the range of %d groups", label, k), label)
	})
}

// countLabels counts in integers, since a float32 stops at 2²⁴.
func countLabels[T ops.Float](labels ops.Rep[[]int], k integer) Vector[T] {
	counts := scatter(k, ops.Map(labels, func(label integer) ops.Rep[ops.Pair[int, int]] { return ops.MakePair(label, ops.Const(1)) }))
	return Vector[T]{ops.Map(counts, ops.Convert[T]), k}
}

// Sums returns the matrix whose row g is the sum of the group g.
func (g Groups[T]) Sums() Matrix[T] { return g.sums }

// Counts returns the size of each group.
func (g Groups[T]) Counts() Vector[T] { return g.counts }

// Means returns the sums divided by the counts. Those of an empty group are NaN.
func (g Groups[T]) Means() Matrix[T] {
	if g.sums.transposed {
		return g.sums.Div(g.counts)
	}
	return g.sums.Div(g.counts.Column())
}

// Labels returns the elements of v as labels for [Matrix.GroupRows]. It is an error unless they are whole numbers.
func (v Vector[T]) Labels() ops.Rep[[]int] {
	return ops.Zip(indices(ops.Len(v.cells)), v.cells, func(i integer, x ops.Rep[T]) integer {
		return given(demanding(ops.Eq(ops.Floor(x), x), "element %d is not a whole number, so it is no label", i), ops.Convert[int](x))
	})
}
