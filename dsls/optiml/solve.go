package optiml

import (
	"context"
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/optiml/internal/solver"
	"github.com/kiln-dsl/kiln/ops"
)

// The solvers run in Go between kernels, in float64, on copies of their operands.

// ErrSingular is what a call fails with, wrapped, if a matrix has no inverse to working precision,
// has dependent columns, or is not positive definite.
var ErrSingular = solver.ErrSingular

// Solve returns the x for which mx = b, by LU decomposition.
func (m Matrix[T]) Solve(b Vector[T]) Vector[T] {
	return Vector[T]{m.SolveMatrix(b.asMatrix()).cells, m.cols}
}

// SolveMatrix returns the X for which mX = b.
func (m Matrix[T]) SolveMatrix(b Matrix[T]) Matrix[T] {
	m = m.square().facing(b)
	return external("Solve", solver.Solve, m, b, m.cols, b.cols)
}

// LeastSquares returns the x that minimises the norm of mx - b, by Householder QR. It needs at least
// as many rows as columns, and columns that are independent.
func (m Matrix[T]) LeastSquares(b Vector[T]) Vector[T] {
	m = m.facing(b.asMatrix())
	return Vector[T]{external("LeastSquares", solver.LeastSquares, m, b.asMatrix(), m.cols, ops.Const(1)).cells, m.cols}
}

// Cholesky returns the lower triangular L for which LLᵀ = m. It reads the lower triangle of m.
func (m Matrix[T]) Cholesky() Matrix[T] {
	m = m.square()
	return external("Cholesky", solver.Cholesky, m, Zeros[T](ops.Const(0)).asMatrix(), m.rows, m.cols)
}

func (v Vector[T]) asMatrix() Matrix[T] { return packed(v.cells, v.length, ops.Const(1)) }

func (m Matrix[T]) square() Matrix[T] {
	return m.given(demanding(ops.Eq(m.rows, m.cols), "a %d×%d matrix is not square", m.rows, m.cols))
}

func (m Matrix[T]) facing(b Matrix[T]) Matrix[T] {
	return m.given(demanding(ops.Eq(m.rows, b.rows), "a %d×%d system cannot have a %d×%d right side", m.rows, m.cols, b.rows, b.cols))
}

func external[T ops.Float](name string, solve func(a, b solver.Matrix) ([]float64, error), a, b Matrix[T], rows, cols integer) Matrix[T] {
	height, width := ops.FieldOf(func(m *solver.Matrix) *int { return &m.Rows }), ops.FieldOf(func(m *solver.Matrix) *int { return &m.Cols })
	cells := ops.FieldOf(func(m *solver.Matrix) *[]float64 { return &m.Cells })
	epsilon := ops.FieldOf(func(m *solver.Matrix) *float64 { return &m.Epsilon }).Is(ops.Const(epsilonOf[T]()))
	plain := func(m Matrix[T]) ops.Rep[solver.Matrix] {
		return ops.Struct(height.Is(m.rows), width.Is(m.cols), epsilon, cells.Is(ops.Map(m.flat(), ops.Convert[float64])))
	}
	x := ops.External(name, func(_ context.Context, p ops.Pair[solver.Matrix, solver.Matrix]) ([]float64, error) {
		return solve(p.First, p.Second)
	}, ops.MakePair(plain(a), plain(b)))
	return packed(ops.Map(x, ops.Convert[T]), rows, cols)
}

func epsilonOf[T ops.Float]() float64 {
	if reflect.TypeFor[T]().Kind() == reflect.Float32 {
		return 0x1p-23
	}
	return 0x1p-52
}
