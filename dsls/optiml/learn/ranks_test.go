package learn_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type fitter func(x learn.Matrix, y []int, opts ...kiln.Option) (any, error)

// across fits on three ranks, of which the first has no rows and the second only two.
func across(f fitter, x learn.Matrix, y []int) (models [3]any, errs [3]error) {
	testkit.Must(0, kiln.Simulate(3, func(w *kiln.World) error {
		lo, hi := []int{0, 0, 2}[w.Rank()], []int{0, 2, x.Rows}[w.Rank()]
		var own learn.Matrix
		if lo < hi {
			own = of(x.Data[2*lo : 2*hi]...)
		}
		models[w.Rank()], errs[w.Rank()] = f(own, y[lo:hi], kiln.Across(w))
		return nil
	}))
	return models, errs
}

func TestFitsAcrossRanks(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	x, y := blobs(300, 3)
	for i := range x.Rows {
		x.Row(i)[0], x.Row(i)[1] = x.Row(i)[0]/100-90, x.Row(i)[1]+10
	}
	for name, f := range map[string]fitter{
		"kmeans": func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return learn.KMeans{K: 3}.Fit(ctx, x, o...)
		},
		"empty clusters": func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return learn.KMeans{K: 3, Start: of(0, 0, -1, -1, -2, -2)}.Fit(ctx, x, o...)
		},
		"logistic": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) {
			return learn.Logistic{}.Fit(ctx, x, y, o...)
		},
		"svm": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) { return learn.SVM{}.Fit(ctx, x, y, o...) },
		"gda": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) { return learn.GDA{}.Fit(ctx, x, y, o...) },
		"gaussians": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) {
			return learn.GaussianBayes{}.Fit(ctx, x, y, o...)
		},
		"counts": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) {
			return learn.MultinomialBayes{}.Fit(ctx, x, y, o...)
		},
		"pca": func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) { return learn.PCA{}.Fit(ctx, x, o...) },
	} {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "kmeans")
			t.Parallel()
			want := testkit.Must(f(x, y))
			models, errs := across(f, x, y)
			if err := errors.Join(errs[:]...); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(models[0], want, cmpopts.EquateApprox(1e-6, 1e-6)); diff != "" || !cmp.Equal(models[0], models[1]) || !cmp.Equal(models[0], models[2]) {
				t.Errorf("the models are %v: %s", models, diff)
			}
		})
	}
}

func TestFitsFailTogether(t *testing.T) {
	ctx := t.Context()
	x, y := of(1, 2, 3, 4, 5, math.NaN()), []int{0, 1, 0}
	_, errs := across(func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) { return learn.GDA{}.Fit(ctx, x, y, o...) }, x, y)
	for _, err := range errs {
		if err == nil || !strings.Contains(err.Error(), "rank 2") || !strings.Contains(err.Error(), "row 0, column 1 is NaN") {
			t.Errorf("a NaN gave %v", err)
		}
	}
	for _, f := range []fitter{
		func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) { return learn.KNN{}.Fit(ctx, x, y, o...) },
		func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) { return learn.RBM{}.Fit(ctx, x, o...) },
		func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return learn.LeastSquares{}.Fit(ctx, x, make([]float64, x.Rows), o...)
		},
		func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return (&learn.Regression{Weights: []float64{1, 1}}).Predict(ctx, learn.Matrix{Rows: x.Rows, Cols: 2, Data: x.Data}, o...)
		},
	} {
		if _, errs := across(f, of(1, 2, 3, 4, 5, 6), y); !errors.Is(errs[0], kiln.ErrNotDistributable) {
			t.Errorf("got %v; want a refusal", errs)
		}
	}
}

func TestRanksMustHaveTheSameSettings(t *testing.T) {
	ctx := t.Context()
	for setting, f := range map[string]fitter{
		"Seed": func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return learn.KMeans{K: 2, Seed: uint64(x.Rows)}.Fit(ctx, x, o...)
		},
		"C": func(x learn.Matrix, y []int, o ...kiln.Option) (any, error) {
			return learn.SVM{C: float64(x.Rows)}.Fit(ctx, x, y, o...)
		},
		"K": func(x learn.Matrix, _ []int, o ...kiln.Option) (any, error) {
			return learn.PCA{K: x.Rows}.Fit(ctx, x, o...)
		},
	} {
		_, errs := across(f, of(1, 2, 3, 4, 5, 7), []int{0, 1, 0})
		for _, err := range errs {
			if !errors.Is(err, kiln.ErrOutOfStep) || !strings.HasSuffix(err.Error(), "rank 1 differs from rank 0 in the setting "+setting) {
				t.Errorf("got %v; want the setting %s named", err, setting)
			}
		}
	}
}
