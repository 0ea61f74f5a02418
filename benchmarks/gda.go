package benchmarks

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// gda returns the share of class 1, the means of the two classes, and their common covariance.
func gda(x matrix, y vector) (phi ops.Rep[float64], mu, sigma matrix) {
	n, labels := ops.Convert[float64](x.Rows()), y.Labels()
	mu = x.GroupRows(labels, ops.Const(2)).Means()
	sigma = optiml.SumMatrices(x.Rows(), func(i ops.Rep[int]) matrix {
		z := x.Row(i).Minus(mu.Row(ops.At(labels, i)))
		return z.Outer(z)
	})
	return ops.Div(y.Sum(), n), mu, sigma.Over(n)
}

func plainGDA(t *team, x dense, y []float64) []float64 {
	d, n, ones := x.Cols, t.sum(float64(x.Rows)), t.sum(floats.Sum(y))
	mu, sigma, z := [2][]float64{make([]float64, d), make([]float64, d)}, make([]float64, d*d), make([]float64, d)
	for i, label := range y {
		floats.Add(mu[int(label)], x.Row(i))
	}
	floats.ScaleTo(mu[0], 1/(n-ones), t.total(mu[0]))
	floats.ScaleTo(mu[1], 1/ones, t.total(mu[1]))
	for i, label := range y {
		for j, zj := range floats.SubTo(z, x.Row(i), mu[int(label)]) {
			floats.AddScaled(sigma[j*d:][:d], zj, z)
		}
	}
	floats.ScaleTo(sigma, 1/n, t.total(sigma))
	return slices.Concat([]float64{ones / n}, mu[0], mu[1], sigma)
}

var gdaApp = gdaOf(32)

func gdaOf(d int) app {
	return app{"gda", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile2(ctx, func(x matrix, y vector) ops.Rep[[]float64] {
			phi, mu, sigma := gda(x.WithCols(d), y)
			return ops.Concat(ops.SliceOf(phi), mu.Flatten().Rep(), sigma.Flatten().Rep())
		}, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			x, y := in.twoClasses(d)
			return trial{
				func() (any, error) { return f.Call(ctx, x, y) },
				func() any { return plainGDA(in.team, x, y) },
			}
		}, nil
	}}
}
