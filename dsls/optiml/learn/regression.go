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

	_ [0]func() // so that fields of any type can be added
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
	if err := cmp.Or(alone(opts), checkSamples(x, len(y)), checkSetting("Ridge", s.Ridge)); err != nil {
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
		return nil, &DependentError{dependent.Column - 1}
	}
	return finished(r, err)
}

// regress solves for the intercept and the weights. The first row stands for the means, which the
// others lack: that keeps the digits that centring wins, and still lets the solver judge rounding
// against the data as they were. The last rows pull each weight towards 0.
func regress(x matrix, y vector, pull number, centred ops.Rep[bool]) (weights vector, intercept number) {
	zero, one, zeros := ops.Const(0.0), ops.Const(1.0), optiml.Zeros[float64](x.Cols())
	origin, level := ops.If(centred, x.Mean, func() vector { return zeros }), ops.If(centred, y.Mean, zero.Rep)
	z, root := x.Minus(origin), ops.Sqrt(ops.Convert[float64](x.Rows()))
	means := single(one).Concat(origin).Scale(root)
	pulls := z.Map(ops.Abs).SumRows().Zip(origin, func(size, mean number) number {
		return ops.Select(ops.Eq(size, zero), ops.Max(ops.Abs(ops.Mul(mean, root)), one), pull)
	})
	rest := z.Above(optiml.Identity[float64](x.Cols()).Mul(pulls)).MapRows(single(zero).Concat)
	first := optiml.MatrixFromRows(ops.Const(1), func(integer) vector { return means })
	solution := first.Above(rest).LeastSquares(single(ops.Mul(level, root)).Concat(y.Shift(ops.Neg(level))).Concat(zeros))
	return solution.Slice(ops.Const(1), solution.Len()).Shift(zero), solution.At(ops.Const(0)) // adding 0 makes -0 into 0
}

func single(x number) vector { return optiml.VectorOf(ops.SliceOf(x)) }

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
