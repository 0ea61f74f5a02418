package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kiln-dsl/kiln"
)

// PCA is principal component analysis, by the eigenvectors of the sample covariance.
type PCA struct {
	K int // how many components to keep; as many as there are columns, or rows if those are fewer

	_ [0]func() // so that fields of any type can be added
}

// Components are the result of [PCA], the largest first.
type Components struct {
	Mean      []float64
	Axes      Matrix    // a row of length 1 for each component, whose largest element is positive
	Variances []float64 // along each axis
	Total     float64   // the sum of the variances of all columns
}

// Fit finds the components of the rows of x.
func (s PCA) Fit(ctx context.Context, x Matrix, opts ...kiln.Option) (*Components, error) {
	all, err := join(ctx, opts, s, &x, x.Rows)
	d, most := x.Cols, min(all.rows, x.Cols)
	switch {
	case err != nil:
		return nil, err
	case all.rows == 1:
		return nil, errors.New("one row has no variance; at least two are needed")
	case s.K < 0 || s.K > most:
		return nil, fmt.Errorf("%d×%d data cannot have %d components", all.rows, d, s.K)
	}
	f, err := compile[func(context.Context, Matrix) ([]float64, Matrix, error)](ctx, opts, program{name: "covariance", cols: d, shared: 1},
		func(x matrix) (vector, matrix) { return x.WithCols(d).Mean(), x.WithCols(d).Covariance() })
	if err != nil {
		return nil, err
	}
	mean, covariance, err := f(ctx, x)
	if _, err = finite(covariance, err); err != nil {
		return nil, err
	}
	var eigen mat.EigenSym
	symmetric := mat.NewSymDense(d, covariance.Data)
	if !eigen.Factorize(symmetric, true) {
		return nil, errors.New("the eigenvalues of the covariance do not converge")
	}
	c := &Components{Mean: mean, Axes: Matrix{Rows: cmp.Or(s.K, most), Cols: d, Stride: d}, Total: symmetric.Trace()}
	for j := d - 1; j >= d-c.Axes.Rows; j-- {
		axis := mat.Col(nil, j, eigen.RawQ())
		if -slices.Min(axis) > slices.Max(axis) {
			floats.Scale(-1, axis)
		}
		c.Axes.Data, c.Variances = append(c.Axes.Data, axis...), append(c.Variances, max(eigen.RawValues()[j], 0))
	}
	return finished(c, nil)
}

// Predict returns the coordinates of each row of x along the axes.
func (c *Components) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) (Matrix, error) {
	if err := checkQuery(c, x); err != nil {
		return Matrix{}, err
	}
	return affine(ctx, opts, x, c.Mean, c.Axes, make([]float64, c.Axes.Rows))
}

// Features returns the number of columns that c takes.
func (c *Components) Features() int { return c.Axes.Cols }

func (c *Components) check() error {
	k := c.Axes.Rows
	return cmp.Or(checkRows("Axes", c.Axes, k), checkVector("Mean", c.Mean, c.Axes.Cols),
		checkVector("Variances", c.Variances, k), checkVector("Total", []float64{c.Total}, 1))
}
