package optiml

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kiln-dsl/kiln/ops"
)

// A Dense is a matrix outside a program, in row-major order. Row i starts at Data[i*Stride].
// A Stride of 0 stands for Cols.
type Dense[T ops.Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// Row returns row i, without copying it.
func (d Dense[T]) Row(i int) []T { return d.Data[i*max(d.Stride, d.Cols):][:d.Cols:d.Cols] }

// FromGonum returns the cells of m. It shares the memory of a *mat.Dense, a *mat.VecDense and
// views of those, and copies any other matrix.
func FromGonum(m mat.Matrix) Dense[float64] {
	switch m := m.(type) {
	case mat.RawMatrixer:
		raw := m.RawMatrix()
		return Dense[float64]{raw.Rows, raw.Cols, raw.Stride, raw.Data}
	case *mat.VecDense:
		raw := m.RawVector()
		return Dense[float64]{raw.N, 1, raw.Inc, raw.Data}
	}
	return FromGonum(mat.DenseCopyOf(m))
}

// ToGonum returns a matrix that shares the memory of d. Gonum has one empty matrix for all shapes without cells.
func ToGonum(d Dense[float64]) *mat.Dense {
	m := new(mat.Dense)
	if d.Rows > 0 && d.Cols > 0 {
		m.SetRawMatrix(blas64.General{Rows: d.Rows, Cols: d.Cols, Stride: max(d.Stride, d.Cols), Data: d.Data})
	}
	return m
}
