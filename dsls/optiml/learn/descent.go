package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kiln-dsl/kiln"
)

// A descent fits the weights of linear scores by L-BFGS. It minimises C times the sum of a loss
// over the rows, plus half the sum of the squared weights.
//
// It works on deviations from the mean, and on weights in units that make the curvature along each
// about 1. That changes neither the problem nor its answer, and spares the user scaling the columns.
type descent struct {
	*Classifier
	x           Matrix
	rows        int // on all ranks
	codes       []int
	mean, units []float64
	penalty     float64 // on the scale of the mean loss
	most, steps int
	progress    Progress
}

// A loss returns its sum over the rows, and the slopes of that along the weights and the intercepts.
type loss func(weights, intercepts []float64) (sum float64, byWeights, byIntercepts []float64, err error)

// newDescent takes the settings of an SVM too, which are the same.
func newDescent(ctx context.Context, opts []kiln.Option, x Matrix, y []int, s Logistic) (*descent, error) {
	all, err := join(ctx, opts, s, &x, len(y))
	if err := cmp.Or(err, checkSetting("C", s.C), checkSetting("MaxSteps", s.MaxSteps)); err != nil {
		return nil, err
	}
	classes, codes, err := all.encode(y)
	if err != nil {
		return nil, err
	}
	mean, units, err := moments(ctx, opts, x)
	d := &descent{newClassifier(classes, x.Cols), x, all.rows, codes, mean, units, 1 / (cmp.Or(s.C, 1) * float64(all.rows)), cmp.Or(s.MaxSteps, 1000), 0, s.Progress}
	for j, spread := range units {
		units[j] = 1 / math.Sqrt(cmp.Or(spread+d.penalty, 1))
	}
	return d, err
}

// fit sets the weights and the intercepts of the classes from lo up to hi.
func (d *descent) fit(lo, hi int, f loss) error {
	const goal, enough = 1e-8, 1e-5 // of the steepest slope; rounding may stop the search between the two
	weights, intercepts := d.Weights.Data[lo*d.x.Cols:hi*d.x.Cols], d.Intercepts[lo:hi]
	units, n := slices.Repeat(d.units, hi-lo), float64(d.rows)
	var at []float64
	var value float64
	var failure error
	slopes := make([]float64, len(weights)+len(intercepts))
	evaluate := func(point []float64) float64 {
		if slices.Equal(point, at) || failure != nil {
			return value
		}
		at = slices.Clone(point)
		floats.MulTo(weights, point[:len(weights)], units)
		copy(intercepts, point[len(weights):])
		sum, byWeights, byIntercepts, err := f(weights, intercepts)
		if failure = err; err == nil {
			value = sum/n + d.penalty*floats.Dot(weights, weights)/2
			floats.ScaleTo(slopes, 1/n, slices.Concat(byWeights, byIntercepts))
			floats.AddScaled(slopes[:len(weights)], d.penalty, weights)
			floats.Mul(slopes[:len(weights)], units)
		}
		return value
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func:   evaluate,
		Grad:   func(into, point []float64) { evaluate(point); copy(into, slopes) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, failure },
	}, make([]float64, len(slopes)),
		&optimize.Settings{GradientThreshold: goal, MajorIterations: d.most + 1, Converger: optimize.NeverTerminate{}, Recorder: d},
		&optimize.LBFGS{Store: 20})
	if failure != nil || result == nil {
		return cmp.Or(failure, err)
	}
	evaluate(result.X)
	d.Converged = d.Converged && floats.Norm(slopes, math.Inf(1)) <= enough
	return failure
}

// Init is part of optimize.Recorder.
func (*descent) Init() error { return nil }

// Record is part of optimize.Recorder.
func (d *descent) Record(at *optimize.Location, op optimize.Operation, _ *optimize.Stats) error {
	if op == optimize.MajorIteration {
		d.steps++
		d.progress.report(d.steps, at.F)
	}
	return nil
}
