package solver

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A DependentError says which column is, to working precision, a combination of those before it.
type DependentError struct{ Column int }

func (e DependentError) Error() string {
	return fmt.Sprintf("%v: column %d depends on those before it", ErrSingular, e.Column)
}

func (DependentError) Unwrap() error { return ErrSingular }

// LeastSquares returns the x that minimises the norm of ax - b, where b is one column.
func LeastSquares(a, b Matrix) ([]float64, error) {
	if err := cmp.Or(a.checkFinite("matrix"), b.checkFinite("right side")); err != nil || a.Cols == 0 {
		return nil, err
	}
	n := a.Cols
	if a.Rows < n {
		return nil, fmt.Errorf("%w: %d rows cannot settle %d columns", ErrSingular, a.Rows, n)
	}
	exponents := a.balanceColumns()
	r := triangulate(a, b)
	triangle := func(n int) blas64.Triangular {
		return blas64.Triangular{N: n, Stride: r.Cols, Data: r.Cells, Uplo: blas.Upper, Diag: blas.NonUnit}
	}
	// Rounding leaves about this much of a column that should cancel.
	noise := max(0x1p-52*max(math.Sqrt(float64(a.Rows)), float64(n)), a.Epsilon)
	dependent := func(columns int) bool {
		return lapack64.Trcon(lapack.MaxColumnSum, triangle(columns), make([]float64, 3*n), make([]int, n)) < noise
	}
	if dependent(n) {
		return nil, DependentError{sort.Search(n, func(j int) bool { return dependent(j + 1) })}
	}
	x := make([]float64, n)
	for i := range x {
		x[i] = r.row(i)[n]
	}
	blas64.Trsv(blas.NoTrans, triangle(n), blas64.Vector{N: n, Inc: 1, Data: x})
	for j, e := range exponents {
		x[j] = math.Ldexp(x[j], e)
	}
	return x, nil
}

// triangulate returns the R of [a b]. It folds in a block of rows at a time, which stays in the cache.
func triangulate(a, b Matrix) Matrix {
	width := a.Cols + 1
	block := max(1024, 4*width)
	r := Matrix{Cols: width, Cells: make([]float64, min(a.Rows, width+block)*width)}
	tau, work := make([]float64, width), make([]float64, 64*width)
	for i := range a.Rows {
		r.row(r.Rows)[copy(r.row(r.Rows), a.row(i))] = b.Cells[i]
		if r.Rows++; r.Rows < width+block && i < a.Rows-1 {
			continue
		}
		lapack64.Geqrf(r.general(), tau[:min(r.Rows, width)], work, len(work))
		r.Rows = min(r.Rows, width)
		for k := range r.Rows {
			clear(r.row(k)[:k])
		}
	}
	return r
}
