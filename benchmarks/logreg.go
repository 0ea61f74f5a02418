package benchmarks

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

const descentSteps = 20

// logreg returns the weights of a logistic regression after some steps of gradient descent.
func logreg(x matrix, y vector) vector {
	return optiml.Iterate(optiml.Zeros[float64](x.Cols()), ops.Const(descentSteps), func(theta vector) vector {
		errors := x.TimesVector(theta).Map(optiml.Sigmoid).Minus(y)
		return theta.Minus(x.T().TimesVector(errors).Over(ops.Convert[float64](x.Rows())))
	})
}

func plainLogreg(t *team, x dense, y []float64) []float64 {
	theta, n := make([]float64, x.Cols), t.sum(float64(x.Rows))
	for range descentSteps {
		gradient := make([]float64, x.Cols)
		for i, label := range y {
			floats.AddScaled(gradient, 1/(1+math.Exp(-floats.Dot(x.Row(i), theta)))-label, x.Row(i))
		}
		floats.AddScaled(theta, -1/n, t.total(gradient))
	}
	return theta
}

var logregApp = logregOf(32)

func logregOf(d int) app {
	return app{"logreg", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
		f, err := kiln.Compile2(ctx, func(x matrix, y vector) vector { return logreg(x.WithCols(d), y) }, opts...)
		if err != nil {
			return nil, nil, err
		}
		return f.Program, func(in *inputs) trial {
			x, y := in.twoClasses(d)
			return trial{
				func() (any, error) { return f.Call(ctx, x, y) },
				func() any { return plainLogreg(in.team, x, y) },
			}
		}, nil
	}}
}
