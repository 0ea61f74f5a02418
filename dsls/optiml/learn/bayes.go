package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// GaussianBayes is naive Bayes for measurements: in each class, each column is an independent normal distribution.
type GaussianBayes struct {
	Smoothing float64 // this times the largest variance of a column is added to all variances; 1e-9

	_ [0]func() // so that fields of any type can be added
}

// Gaussians are the result of [GaussianBayes].
type Gaussians struct {
	Classes          []int // ascending
	Priors           []float64
	Means, Variances Matrix // a row for each class
}

// Fit learns the class y[i] of each row i.
func (s GaussianBayes) Fit(ctx context.Context, x Matrix, y []int, opts ...kiln.Option) (*Gaussians, error) {
	all, err := join(ctx, opts, s, &x, len(y))
	if err := cmp.Or(err, checkSetting("Smoothing", s.Smoothing)); err != nil {
		return nil, err
	}
	mean, spread, err := moments(ctx, opts, x)
	if err != nil {
		return nil, err
	}
	type signature = func(ctx context.Context, x Matrix, codes []int, k int, mean []float64, floor float64) ([]float64, Matrix, Matrix, error)
	f, err := compile[signature](ctx, opts, program{name: "gaussians", shared: 2},
		func(x matrix, codes ops.Rep[[]int], k integer, mean vector, floor number) (priors vector, means, variances matrix) {
			z := x.Minus(mean)
			groups := z.GroupRows(codes, k)
			variances = z.Minus(groups.Means().PickRows(codes)).Map(square).GroupRows(codes, k).Means()
			return groups.Counts().Over(ops.Convert[float64](x.Rows())), groups.Means().Plus(mean), variances.Shift(floor)
		})
	if err != nil {
		return nil, err
	}
	classes, codes, err := all.encode(y)
	if err != nil {
		return nil, err
	}
	g := &Gaussians{Classes: classes}
	g.Priors, g.Means, g.Variances, err = f(ctx, x, codes, len(classes), mean, cmp.Or(slices.Max(spread)*cmp.Or(s.Smoothing, 1e-9), 1))
	return finished(g, err)
}

func (g *Gaussians) scores(ctx context.Context, opts []kiln.Option, x Matrix) (Matrix, error) {
	if err := checkQuery(g, x); err != nil {
		return Matrix{}, err
	}
	f, err := compile[func(context.Context, Matrix, []float64, Matrix, Matrix) (Matrix, error)](ctx, opts, program{name: "gaussian scores"},
		func(x matrix, priors vector, means, variances matrix) matrix {
			half := ops.Const(0.5)
			peaks := priors.Map(ops.Log).Minus(variances.Map(ops.Log).SumCols().Scale(half))
			return x.MapRows(func(row vector) vector {
				return peaks.Minus(means.Minus(row).Map(square).Div(variances).SumCols().Scale(half))
			})
		})
	if err != nil {
		return Matrix{}, err
	}
	return finite(f(ctx, x, g.Priors, g.Means, g.Variances))
}

// Predict returns the likeliest class of each row of x, and the lowest of those that tie.
func (g *Gaussians) Predict(ctx context.Context, x Matrix, opts ...kiln.Option) ([]int, error) {
	scores, err := g.scores(ctx, opts, x)
	return best(g.Classes, scores), err
}

// Probabilities returns the probability of each class for each row of x.
func (g *Gaussians) Probabilities(ctx context.Context, x Matrix, opts ...kiln.Option) (Matrix, error) {
	scores, err := g.scores(ctx, opts, x)
	if err != nil {
		return Matrix{}, err
	}
	return probabilities(ctx, opts, scores)
}

// Features returns the number of columns that g takes.
func (g *Gaussians) Features() int { return g.Means.Cols }

func (g *Gaussians) check() error {
	k := len(g.Classes)
	if err := cmp.Or(checkRows("Means", g.Means, k), checkRows("Variances", g.Variances, k), checkVector("Priors", g.Priors, k)); err != nil {
		return err
	}
	if g.Variances.Cols != g.Means.Cols || slices.Min(g.Priors) <= 0 || slices.Min(clone(g.Variances).Data) <= 0 {
		return errors.New("the Priors and Variances must be positive, and there must be one of the latter for each mean")
	}
	return nil
}

// MultinomialBayes is naive Bayes for counts, as of the words in a text.
type MultinomialBayes struct {
	Smoothing float64 // is added to each count of a class; 1

	_ [0]func() // so that fields of any type can be added
}

// Fit learns the class y[i] of each row i. A negative count is an error.
func (s MultinomialBayes) Fit(ctx context.Context, x Matrix, y []int, opts ...kiln.Option) (*Classifier, error) {
	all, err := join(ctx, opts, s, &x, len(y), func() error {
		return findCell(x, func(count float64) bool { return count < 0 }, "a count, which is not negative")
	})
	if err := cmp.Or(err, checkSetting("Smoothing", s.Smoothing)); err != nil {
		return nil, err
	}
	f, err := compile[func(context.Context, Matrix, []int, int, float64) (Matrix, []float64, error)](ctx, opts, program{name: "multinomial bayes", shared: 2},
		func(x matrix, codes ops.Rep[[]int], k integer, smoothing number) (weights matrix, intercepts vector) {
			groups := x.GroupRows(codes, k)
			counts := groups.Sums().Shift(smoothing)
			return counts.Div(counts.SumCols().Column()).Map(ops.Log), groups.Counts().Over(ops.Convert[float64](x.Rows())).Map(ops.Log)
		})
	if err != nil {
		return nil, err
	}
	classes, codes, err := all.encode(y)
	if err != nil {
		return nil, err
	}
	c := newClassifier(classes, x.Cols)
	c.Weights, c.Intercepts, err = f(ctx, x, codes, len(classes), cmp.Or(s.Smoothing, 1))
	return finished(c, err)
}
