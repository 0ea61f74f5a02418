package learn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// GDA is Gaussian discriminant analysis: each class is a normal distribution, and all have one covariance.
type GDA struct {
	// Shrinkage times the variance of each column is added to the diagonal of the covariance.
	// The default, 1e-9, just lets columns be constant in each class, or depend on each other.
	Shrinkage float64

	_ [0]func() // so that fields of any type can be added
}

// Fit learns the class y[i] of each row i.
func (s GDA) Fit(ctx context.Context, x Matrix, y []int, opts ...kiln.Option) (*Classifier, error) {
	all, err := join(ctx, opts, s, &x, len(y))
	if err := cmp.Or(err, checkSetting("Shrinkage", s.Shrinkage)); err != nil {
		return nil, err
	}
	mean, floor, err := moments(ctx, opts, x)
	if err != nil {
		return nil, err
	}
	for j, spread := range floor {
		floor[j] = cmp.Or(spread*cmp.Or(s.Shrinkage, 1e-9), 1) // a constant column gets the weight 0 either way
		if notFinite(floor[j]) {
			return nil, fmt.Errorf("a Shrinkage of %v overflows", s.Shrinkage)
		}
	}
	type signature = func(ctx context.Context, x Matrix, codes []int, k int, mean, floor []float64) (Matrix, []float64, error)
	f, err := compile[signature](ctx, opts, program{name: "gda", cols: x.Cols, shared: 2},
		func(rows matrix, codes ops.Rep[[]int], k integer, mean, floor vector) (weights matrix, intercepts vector) {
			z, n := rows.WithCols(x.Cols).Minus(mean), ops.Convert[float64](rows.Rows())
			groups := z.GroupRows(codes, k)
			mu := groups.Means()
			within := z.Minus(mu.PickRows(codes))
			sigma := within.T().Times(within).Over(n).Plus(optiml.Identity[float64](z.Cols()).Mul(floor))
			weights = sigma.SolveMatrix(mu.T()).T()
			return weights, groups.Counts().Over(n).Map(ops.Log).Minus(weights.Mul(mu).SumCols().Scale(ops.Const(0.5)))
		})
	if err != nil {
		return nil, err
	}
	classes, codes, err := all.encode(y)
	if err != nil {
		return nil, err
	}
	c := newClassifier(classes, x.Cols)
	if c.Weights, c.Intercepts, err = f(ctx, x, codes, len(classes), mean, floor); err != nil {
		return nil, err
	}
	return finished(c.uncentre(mean), nil)
}
