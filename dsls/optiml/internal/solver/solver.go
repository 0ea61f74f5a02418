// Package solver solves dense linear systems with gonum's LAPACK. It refuses those whose answer
// would be noise, and judges that after scaling, so that the units of the data do not matter.
package solver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// ErrSingular is wrapped by the errors about matrices that are too close to having no inverse.
var ErrSingular = errors.New("the matrix is singular")

// A Matrix has its cells in row-major order. The solvers overwrite them.
type Matrix struct {
	Rows, Cols int
	Cells      []float64
	Epsilon    float64 // that of the type which the cells had
}

func (m Matrix) general() blas64.General {
	return blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: max(m.Cols, 1), Data: m.Cells}
}

func (m Matrix) row(i int) []float64 { return m.Cells[i*m.Cols:][:m.Cols] }

func (m Matrix) checkFinite(name string) error {
	if i := slices.IndexFunc(m.Cells, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
		return fmt.Errorf("cell (%d, %d) of the %s is %v", i/m.Cols, i%m.Cols, name, m.Cells[i])
	}
	return nil
}

// exponent returns the power of two that brings the largest of some numbers near 1, which rounds nothing.
func exponent(largest float64) int {
	_, e := math.Frexp(largest)
	return -e
}

func scale(xs []float64, e int) {
	for i, x := range xs {
		xs[i] = math.Ldexp(x, e)
	}
}

// balanceColumns scales each column, and returns the exponents.
func (m Matrix) balanceColumns() []int {
	largest, exponents := make([]float64, m.Cols), make([]int, m.Cols)
	for i := range m.Rows {
		for j, x := range m.row(i) {
			largest[j] = max(largest[j], math.Abs(x))
		}
	}
	for j := range exponents {
		exponents[j] = exponent(largest[j])
	}
	for i := range m.Rows {
		for j, x := range m.row(i) {
			m.row(i)[j] = math.Ldexp(x, exponents[j])
		}
	}
	return exponents
}

// Solve returns the X for which aX = b.
func Solve(a, b Matrix) ([]float64, error) {
	if err := cmp.Or(a.checkFinite("matrix"), b.checkFinite("right side")); err != nil || a.Rows == 0 {
		return nil, err
	}
	n := a.Rows
	for i := range n {
		e := exponent(max(slices.Max(a.row(i)), -slices.Min(a.row(i))))
		scale(a.row(i), e)
		scale(b.row(i), e)
	}
	exponents, pivots, work := a.balanceColumns(), make([]int, n), make([]float64, 4*n)
	norm := lapack64.Lange(lapack.MaxColumnSum, a.general(), work)
	if !lapack64.Getrf(a.general(), pivots) || lapack64.Gecon(lapack.MaxColumnSum, a.general(), norm, work, make([]int, n)) < a.Epsilon {
		return nil, ErrSingular
	}
	lapack64.Getrs(blas.NoTrans, a.general(), b.general(), pivots)
	for i, e := range exponents {
		scale(b.row(i), e)
	}
	return b.Cells, nil
}

// Cholesky returns the lower triangular factor of a.
func Cholesky(a, _ Matrix) ([]float64, error) {
	n, diagonal := a.Rows, make([]float64, a.Rows)
	for i := range n {
		diagonal[i] = a.row(i)[i]
		clear(a.row(i)[i+1:])
	}
	if err := a.checkFinite("matrix"); err != nil || n == 0 {
		return nil, err
	}
	_, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: a.Cells, Uplo: blas.Lower})
	for i, was := range diagonal {
		pivot := a.row(i)[i]
		ok = ok && pivot*pivot > float64(n)*a.Epsilon*was
	}
	if !ok {
		return nil, fmt.Errorf("%w, or not positive definite", ErrSingular)
	}
	return a.Cells, nil
}
