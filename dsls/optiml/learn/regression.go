package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/dsls/optiml/internal/solver"
	"github.com/kiln-dsl/kiln/ops"
)

// LeastSquares is linear or ridge regression, by QR. It minimises the sum of the squared errors,
// plus Ridge times that of the squared weights. Beside an intercept, a constant column gets the weight 0.
type LeastSquares struct {
	Ridge       float64
	NoIntercept bool
}

// A Regression predicts the product of a row with its weights, plus its intercept.
type Regression struct {
	Weights   []float64
	Intercept float64
}

// A DependentError says that a regression has no single answer, because a column is a combination
// of those before it. It wraps optiml.ErrSingular.
type DependentError struct{ Col int }

// Error names the column, counting from 0.
func (e *DependentError) Error() string {
	return fmt.Sprintf("column %d depends on those before it, or there are too few rows; drop it, or set a larger Ridge", e.Col)
}

// Unwrap returns optiml.ErrSingular.
func (*DependentError) Unwrap() error { return optiml.ErrSingular }

// Fit learns the target y[i] of each row i.
func (s LeastSquares) Fit(ctx context.Context, x Matrix, y []float64, opts ...kiln.Option) (*Regression, error) {
	if err := cmp.Or(checkSamples(x, len(y)), checkSetting("Ridge", s.Ridge)); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(y, notFinite); i >= 0 {
		return nil, &DataError{i, -1, y[i], wantFinite}
	}
	f, err := compile[func(context.Context, Matrix, []float64, float64, bool) ([]float64, float64, error)](ctx, opts, program{name: "least squares"}, regress)
	if err != nil {
		return nil, err
	}
	r := new(Regression)
	r.Weights, r.Intercept, err = f(ctx, x, y, math.Sqrt(min(s.Ridge, math.MaxFloat64)), !s.NoIntercept)
	if dependent, ok := errors.AsType[solver.DependentError](err); ok {
		return nil, &DependentError{dependent.Column}
	}
	return finished(r, err)
}

// regress adds a row for each column, which pulls its weight towards 0.
func regress(x matrix, y vector, pull number, centred ops.Rep[bool]) (weights vector, intercept number) {
	zero, zeros := ops.Const(0.0), optiml.Zeros[float64](x.Cols())
	origin, level := ops.If(centred, x.Mean, func() vector { return zeros }), ops.If(centred, y.Mean, zero.Rep)
	z := x.Minus(origin)
	pulls := z.Map(ops.Abs).SumRows().Map(func(size number) number { return ops.Select(ops.Eq(size, zero), ops.Const(1.0), pull) })
	weights = z.Above(optiml.Identity[float64](x.Cols()).Mul(pulls)).LeastSquares(y.Shift(ops.Neg(level)).Concat(zeros))
	return weights, ops.Sub(level, origin.Dot(weights))
}

// Predict returns the target of each row of x.
func (r *Regression) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) ([]float64, error) {
	if err := checkQuery(r, x); err != nil {
		return nil, err
	}
	y, err := affine(ctx, opts, x, make([]float64, x.Cols), Matrix{Rows: 1, Cols: x.Cols, Data: r.Weights}, []float64{r.Intercept})
	return y.Data, err
}

// Features returns the number of columns that r takes.
func (r *Regression) Features() int { return len(r.Weights) }

func (r *Regression) check() error {
	return cmp.Or(checkVector("Weights", r.Weights, max(len(r.Weights), 1)), checkVector("Intercept", []float64{r.Intercept}, 1))
}
