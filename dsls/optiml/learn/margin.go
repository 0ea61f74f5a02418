package learn

import (
	"context"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/ops"
)

// Logistic is logistic regression, and for more than two classes its multinomial form. It minimises
// C times the negative log-likelihood, plus half the sum of the squared weights. Of two classes,
// the first has the score 0.
type Logistic struct {
	C        float64 // 1; an infinite C drops the penalty
	MaxSteps int     // 1,000
	Progress Progress
}

// SVM is a linear support vector machine. It minimises C times the squared hinge loss, plus half
// the sum of the squared weights. Of more than two classes, each is set against the rest.
type SVM struct {
	C        float64 // 1
	MaxSteps int     // 1,000 for each class
	Progress Progress
}

// Fit learns the class y[i] of each row i.
func (s Logistic) Fit(ctx context.Context, x Matrix, y []int, opts ...kiln.Option) (*Classifier, error) {
	d, err := newDescent(ctx, opts, x, y, s)
	if err != nil {
		return nil, err
	}
	if len(d.Classes) > 2 {
		err = d.multinomial(ctx, opts)
	} else {
		err = d.againstRest(ctx, opts, "logistic", func(margin number) number {
			return ops.Sub(ops.Log(ops.AddC(ops.Exp(ops.Neg(ops.Abs(margin))), 1)), ops.Min(margin, ops.Const(0.0)))
		}, func(margin number) number { return ops.Neg(optiml.Sigmoid(ops.Neg(margin))) })
	}
	return finished(d.uncentre(d.mean), err)
}

// Fit learns the class y[i] of each row i.
func (s SVM) Fit(ctx context.Context, x Matrix, y []int, opts ...kiln.Option) (*Classifier, error) {
	d, err := newDescent(ctx, opts, x, y, Logistic(s))
	if err != nil {
		return nil, err
	}
	d.LogOdds = false
	shortfall := func(margin number) number { return ops.Max(ops.Sub(ops.Const(1.0), margin), ops.Const(0.0)) }
	err = d.againstRest(ctx, opts, "hinge",
		func(margin number) number { return square(shortfall(margin)) },
		func(margin number) number { return ops.MulC(shortfall(margin), -2) })
	return finished(d.uncentre(d.mean), err)
}

// againstRest fits each class by a loss of the margin, which is the score, negated for the other classes.
func (d *descent) againstRest(ctx context.Context, opts []kiln.Option, name string, lossOf, slopeOf func(margin number) number) error {
	type signature = func(ctx context.Context, x Matrix, codes []int, class int, mean, w []float64, b float64) (float64, []float64, float64, error)
	f, err := compile[signature](ctx, opts, program{name: name, cols: d.x.Cols, shared: 2},
		func(x matrix, codes ops.Rep[[]int], class integer, mean, w vector, b number) (number, vector, number) {
			z := x.WithCols(d.x.Cols).Minus(mean)
			signs := optiml.VectorOf(ops.Map(codes, func(code integer) number { return ops.Select(ops.Eq(code, class), ops.Const(1.0), ops.Const(-1.0)) }))
			margins := z.TimesVector(w).Shift(b).Mul(signs)
			slopes := margins.Map(slopeOf).Mul(signs)
			return margins.Map(lossOf).Sum(), z.T().TimesVector(slopes), slopes.Sum()
		})
	for class := range d.Classes {
		if err != nil || class == 0 && len(d.Classes) <= 2 {
			continue
		}
		err = d.fit(class, class+1, func(w, b []float64) (float64, []float64, []float64, error) {
			sum, byWeights, byIntercept, err := f(ctx, d.x, d.codes, class, d.mean, w, b[0])
			return sum, byWeights, []float64{byIntercept}, err
		})
	}
	return err
}

func (d *descent) multinomial(ctx context.Context, opts []kiln.Option) error {
	k, cols := len(d.Classes), d.x.Cols
	type signature = func(ctx context.Context, x Matrix, codes []int, mean, w, b []float64) (float64, []float64, []float64, error)
	f, err := compile[signature](ctx, opts, program{name: "multinomial", cols: cols, size: k, shared: 2},
		func(x matrix, codes ops.Rep[[]int], mean, w, b vector) (number, vector, vector) {
			z, weights := x.WithCols(cols).Minus(mean), optiml.MatrixOf(w.Rep(), ops.Const(k), ops.Const(cols))
			scores := z.MapRows(func(row vector) vector { return weights.TimesVector(row).Plus(b) })
			truth := optiml.Identity[float64](ops.Const(k))
			errors := optiml.MatrixFromRows(x.Rows(), func(i integer) vector { return softmax(scores.Row(i)).Minus(truth.Row(ops.At(codes, i))) })
			sum := optiml.Sum(x.Rows(), func(i integer) number { return ops.Sub(logSumExp(scores.Row(i)), scores.At(i, ops.At(codes, i))) })
			return sum, errors.T().Times(z).Flatten(), errors.SumRows()
		})
	if err != nil {
		return err
	}
	return d.fit(0, k, func(w, b []float64) (float64, []float64, []float64, error) { return f(ctx, d.x, d.codes, d.mean, w, b) })
}
