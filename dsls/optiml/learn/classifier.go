package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// A Classifier gives a row the class whose score is highest. A score is the product of the row
// with that class's weights, plus its intercept.
type Classifier struct {
	Classes    []int  // ascending
	Weights    Matrix // a row for each class
	Intercepts []float64
	LogOdds    bool // the scores are the logarithms of probabilities, up to a constant
	Converged  bool
}

func newClassifier(classes []int, features int) *Classifier {
	k := len(classes)
	weights := Matrix{Rows: k, Cols: features, Stride: features, Data: make([]float64, k*features)}
	return &Classifier{Classes: classes, Weights: weights, Intercepts: make([]float64, k), LogOdds: true, Converged: true}
}

// uncentre makes a classifier of deviations from the mean into one of the rows themselves.
func (c *Classifier) uncentre(mean []float64) *Classifier {
	for k := range c.Classes {
		c.Intercepts[k] -= floats.Dot(c.Weights.Row(k), mean)
	}
	return c
}

// Scores returns the score of each class for each row of x.
func (c *Classifier) Scores(ctx context.Context, x Matrix, opts ...kiln.Option) (Matrix, error) {
	if err := checkQuery(c, x); err != nil {
		return Matrix{}, err
	}
	return affine(ctx, opts, x, make([]float64, x.Cols), c.Weights, c.Intercepts)
}

// Predict returns the class of each row of x, and the lowest of those that tie.
func (c *Classifier) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) ([]int, error) {
	scores, err := c.Scores(ctx, x, opts...)
	return best(c.Classes, scores), err
}

// Probabilities returns the probability of each class for each row of x. It is an error without LogOdds.
func (c *Classifier) Probabilities(ctx context.Context, x Matrix, opts ...kiln.Option) (Matrix, error) {
	if !c.LogOdds {
		return Matrix{}, errors.New("the scores of this classifier are margins, which give no probabilities")
	}
	scores, err := c.Scores(ctx, x, opts...)
	if err != nil {
		return Matrix{}, err
	}
	return probabilities(ctx, opts, scores)
}

// Features returns the number of columns that c takes.
func (c *Classifier) Features() int { return c.Weights.Cols }

func (c *Classifier) check() error {
	if !slices.Equal(distinct(c.Classes), c.Classes) {
		return errors.New("its Classes are not distinct and ascending")
	}
	return cmp.Or(checkRows("Weights", c.Weights, len(c.Classes)), checkVector("Intercepts", c.Intercepts, len(c.Classes)))
}

// affine returns weights·(row - origin) + offsets for each row of x.
func affine(ctx context.Context, opts []kiln.Option, x Matrix, origin []float64, weights Matrix, offsets []float64) (Matrix, error) {
	f, err := compile[func(context.Context, Matrix, []float64, Matrix, []float64) (Matrix, error)](ctx, opts, program{name: "affine"},
		func(x matrix, origin vector, weights matrix, offsets vector) matrix {
			return x.Minus(origin).MapRows(weights.TimesVector).Plus(offsets)
		})
	if err != nil {
		return Matrix{}, err
	}
	return finite(f(ctx, x, origin, weights, offsets))
}

func finite(y Matrix, err error) (Matrix, error) {
	if err == nil && slices.ContainsFunc(y.Data, notFinite) {
		return Matrix{}, errOverflow
	}
	return y, err
}

func best(classes []int, scores Matrix) []int {
	var codes []int
	for i := range scores.Rows {
		codes = append(codes, floats.MaxIdx(scores.Row(i)))
	}
	return decode(classes, codes)
}

// logSumExp does not overflow.
func logSumExp(scores vector) number {
	top := scores.Max()
	return ops.Add(top, ops.Log(scores.Shift(ops.Neg(top)).Map(ops.Exp).Sum()))
}

func softmax(scores vector) vector {
	odds := scores.Shift(ops.Neg(scores.Max())).Map(ops.Exp)
	return odds.Over(odds.Sum())
}

func probabilities(ctx context.Context, opts []kiln.Option, scores Matrix) (Matrix, error) {
	f, err := compile[func(context.Context, Matrix) (Matrix, error)](ctx, opts, program{name: "softmax"},
		func(scores matrix) matrix { return scores.MapRows(softmax) })
	if err != nil {
		return Matrix{}, err
	}
	return f(ctx, scores)
}

// moments returns the mean of each column, and the mean of its squared deviations.
func moments(ctx context.Context, opts []kiln.Option, x Matrix) (mean, spread []float64, err error) {
	f, err := compile[func(context.Context, Matrix) ([]float64, []float64, error)](ctx, opts, program{name: "moments", shared: 1},
		func(x matrix) (mean, spread vector) {
			mean = x.Mean()
			return mean, x.Minus(mean).Map(square).SumRows().Over(ops.Convert[float64](x.Rows()))
		})
	if err != nil {
		return nil, nil, err
	}
	if mean, spread, err = f(ctx, x); err == nil && slices.ContainsFunc(spread, notFinite) {
		err = errOverflow
	}
	return mean, spread, err
}

func square(x number) number { return ops.Mul(x, x) }
