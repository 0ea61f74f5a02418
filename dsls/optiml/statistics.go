package optiml

import "github.com/kiln-dsl/kiln/ops"

// A mean takes two passes: the second adds the mean of what the first left over. Deviations are
// taken from that, so a large offset costs no digits, and those of a constant are exactly 0.

func corrected[T ops.Float](rough, leftOver ops.Rep[T]) ops.Rep[T] {
	return ops.Select(ops.Eq(leftOver, leftOver), ops.Add(rough, leftOver), rough) // an infinity leaves NaN
}

// freedom is the divisor of a variance. It makes that of fewer than two values NaN.
func freedom[T ops.Float](n integer) ops.Rep[T] {
	return ops.Convert[T](ops.Max(ops.SubC(n, 1), ops.Const(0)))
}

func square[T ops.Float](x ops.Rep[T]) ops.Rep[T] { return ops.Mul(x, x) }

// Mean returns the mean of the elements, or NaN if there are none.
func (v Vector[T]) Mean() ops.Rep[T] {
	n := ops.Convert[T](v.length)
	rough := ops.Div(v.Sum(), n)
	return corrected(rough, ops.Div(v.Shift(ops.Neg(rough)).Sum(), n))
}

// Variance returns the sample variance, whose divisor is n-1. It is NaN for fewer than two elements.
func (v Vector[T]) Variance() ops.Rep[T] {
	deviations := v.Shift(ops.Neg(v.Mean()))
	return ops.Div(deviations.Dot(deviations), freedom[T](v.length))
}

// Mean returns the [Vector.Mean] of each column.
func (m Matrix[T]) Mean() Vector[T] {
	n := ops.Convert[T](m.rows)
	rough := m.SumRows().Over(n)
	return rough.Zip(m.Minus(rough).SumRows().Over(n), corrected)
}

// Variance returns the [Vector.Variance] of each column.
func (m Matrix[T]) Variance() Vector[T] {
	return m.Minus(m.Mean()).Map(square).SumRows().Over(freedom[T](m.rows))
}

// Covariance returns the sample covariance of each two columns.
func (m Matrix[T]) Covariance() Matrix[T] {
	deviations := m.Minus(m.Mean())
	return deviations.T().Times(deviations).Over(freedom[T](m.rows))
}
