package learn_test

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type fit func(ctx context.Context, x learn.Matrix) (learn.Model, error)

func labels(x learn.Matrix) []int { return []int{0, 1, 0, 1}[:x.Rows] }

var fits = map[string]fit{
	"kmeans": func(ctx context.Context, x learn.Matrix) (learn.Model, error) { return learn.KMeans{K: 1}.Fit(ctx, x) },
	"pca":    func(ctx context.Context, x learn.Matrix) (learn.Model, error) { return learn.PCA{}.Fit(ctx, x) },
	"rbm": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.RBM{Hidden: 2}.Fit(ctx, x)
	},
	"linreg": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.LeastSquares{}.Fit(ctx, x, []float64{3, 1, 4, 1}[:x.Rows])
	},
	"logreg": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.Logistic{}.Fit(ctx, x, labels(x))
	},
	"svm": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.SVM{}.Fit(ctx, x, labels(x))
	},
	"gda": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.GDA{}.Fit(ctx, x, labels(x))
	},
	"bayes": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.GaussianBayes{}.Fit(ctx, x, labels(x))
	},
	"counts": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.MultinomialBayes{}.Fit(ctx, x, labels(x))
	},
	"knn": func(ctx context.Context, x learn.Matrix) (learn.Model, error) {
		return learn.KNN{K: 1}.Fit(ctx, x, labels(x))
	},
}

func predict(ctx context.Context, m learn.Model, x learn.Matrix) (any, error) {
	out := reflect.ValueOf(m).MethodByName("Predict").Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(x)})
	err, _ := out[1].Interface().(error)
	return out[0].Interface(), err
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want %s", err, message)
	}
}

func second[T any](_ T, err error) error { return err }

var constantColumn = of(0.1, 0, 0.1, 9, 0.1, 1, 0.1, 8)

func TestEdges(t *testing.T) {
	for name, fit := range fits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			wantError(t, second(fit(ctx, of())), "there are no rows")
			wantError(t, second(fit(ctx, of(1, 2, math.NaN(), 3))), "row 1, column 0 is NaN")
			wantError(t, second(fit(ctx, learn.Matrix{Rows: 2, Cols: 2, Data: []float64{1}})), "1 elements do not make a 2×2 matrix")
			if m, err := fit(ctx, of(1, 2)); name == "pca" {
				wantError(t, err, "one row has no variance")
			} else if err != nil || second(predict(ctx, m, of(5, 5))) != nil {
				t.Errorf("one row gives %v, %v", m, err)
			}

			m := testkit.Must(fit(ctx, constantColumn))
			if got, ok := testkit.Must(predict(ctx, m, constantColumn)).([]int); ok && name != "kmeans" && name != "counts" && !reflect.DeepEqual(got, labels(constantColumn)) {
				t.Errorf("beside a constant column, the classes are %v", got)
			}
			if _, err := predict(ctx, m, of()); err != nil {
				t.Errorf("predicting no rows gives %v", err)
			}
			wantError(t, second(predict(ctx, m, of(math.Inf(1), 0))), "row 0, column 0 is +Inf")
			wantError(t, second(predict(ctx, m, learn.Matrix{Cols: 3})), "the data are 0×3, but the model has 2 features")

			var saved bytes.Buffer
			f := learn.File{Model: m, Features: []string{"a", "\"b\"\n"}}
			if err := learn.Save(&saved, f); err != nil || !reflect.DeepEqual(testkit.Must(learn.Load(&saved)), f) {
				t.Errorf("the model does not come back whole: %v", err)
			}
		})
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	ctx, x, y := t.Context(), constantColumn, labels(constantColumn)
	wantError(t, second(learn.KMeans{K: 5}.Fit(ctx, x)), "there cannot be 5 clusters of 4 rows")
	wantError(t, second(learn.KMeans{K: 2, Start: of(1, 2)}.Fit(ctx, x)), "the start is 1×2, but the centres are 2×2")
	wantError(t, second(learn.KMeans{K: 1}.Fit(ctx, of(1e200, 0, -1e200, 0))), "overflows")
	wantError(t, second(learn.KMeans{K: 1}.Fit(ctx, of(1e-170, 0, -1e-170, 0))), "so small")
	wantError(t, second(learn.GDA{Shrinkage: math.Inf(1)}.Fit(ctx, x, y)), "a Shrinkage of +Inf")
	wantError(t, second(learn.KNN{}.Fit(ctx, x, y)), "there cannot be 5 neighbours among 4 rows")
	wantError(t, second(learn.PCA{K: 3}.Fit(ctx, x)), "4×2 data cannot have 3 components")
	wantError(t, second(learn.SVM{C: math.NaN()}.Fit(ctx, x, y)), "C cannot be NaN")
	wantError(t, second(learn.GDA{}.Fit(ctx, x, y[:3])), "there are 3 labels or targets for 4 rows")
	wantError(t, second(learn.MultinomialBayes{}.Fit(ctx, of(1, -1), y[:1])), "row 0, column 1 is -1, but must be a count")
	wantError(t, second(learn.LeastSquares{}.Fit(ctx, of(1, 1), []float64{math.NaN()})), "the target of row 0 is NaN")
}

func TestOffsetsHideNothing(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	celsiusAndKelvin := of(20.1, 293.25, 21.7, 294.85, 19.3, 292.45, 22.9, 296.05)
	wantError(t, second(learn.LeastSquares{}.Fit(t.Context(), celsiusAndKelvin, []float64{1, 3, 2, 5})), "column 1 depends")
	wantError(t, second(learn.LeastSquares{}.Fit(t.Context(), of(7.1, 3.3, 9.7, 4.9), []float64{1, 3})), "column 1 depends")

	const stamp = 1.7000000001234e18
	var cells []float64
	for i := range 999 {
		cells = append(cells, stamp, float64(i%3*10+i%2))
	}
	for _, start := range []learn.Matrix{{}, of(stamp, 0, stamp, 12, stamp, 1000)} {
		c := testkit.Must(learn.KMeans{K: 3, Start: start}.Fit(t.Context(), of(cells...)))
		if !reflect.DeepEqual(c.Sizes, []int{333, 333, 333}) || c.Inertia > 250 {
			t.Errorf("beside a large constant, the clusters are %+v", c)
		}
	}
}

// The files of a released version must never change. Each holds a model, and what that predicts for two rows.
func TestSavedModelsOpen(t *testing.T) {
	t.Parallel()
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for kind, want := range map[string]any{
		"classifier": []int{1, 0}, "clusters": []int{0, 1}, "gaussians": []int{0, 1}, "neighbours": []int{1, 0}, "regression": []float64{0.5, 10.5},
		"components": []float64{-2, 2}, "machine": []float64{sigmoid(-1), sigmoid(3)},
	} {
		text := testkit.Must(os.ReadFile(filepath.Join("testdata", "v1", kind+".json")))
		f := testkit.Must(learn.Load(bytes.NewReader(text)))
		got := testkit.Must(predict(t.Context(), f.Model, of(0, 0, 3, 4)))
		if m, ok := got.(learn.Matrix); ok && near(m.Data, want.([]float64), 1e-15) {
			got = want
		}
		var again bytes.Buffer
		if err := learn.Save(&again, f); err != nil || !reflect.DeepEqual(got, want) || again.String() != string(text) {
			t.Errorf("%s predicts %v, want %v; it is saved as %s, %v", kind, got, want, &again, err)
		}
	}
}

func TestDamagedModels(t *testing.T) {
	t.Parallel()
	good := string(testkit.Must(os.ReadFile("testdata/v1/classifier.json")))
	for message, text := range map[string]string{
		"not a whole saved model":                    good[:len(good)/2],
		"not a saved model":                          "{}",
		"version 2, but this release":                strings.Replace(good, `"Version":1`, `"Version":2`, 1),
		`no model of the kind "forest"`:              strings.Replace(good, "classifier", "forest", 1),
		"Weights has 99999999999 rows rather than 2": strings.Replace(good, `"Rows":2`, `"Rows":99999999999`, 1),
		"4 elements do not make a 2×3 matrix":        strings.Replace(good, `"Cols":2`, `"Cols":3`, 1),
		`unknown field "Bias"`:                       strings.Replace(good, "Intercepts", "Bias", 1),
		"a field is missing":                         strings.Replace(good, `,"Converged":true`, "", 1),
		"not distinct and ascending":                 strings.Replace(good, "[0,1]", "[1,1]", 1),
		"the class 1 is not among the 1":             strings.Replace(good, `"no",`, "", 1),
	} {
		wantError(t, second(learn.Load(strings.NewReader(text))), message)
	}
	wantError(t, learn.Save(new(bytes.Buffer), learn.File{Model: (*learn.Clusters)(nil)}), "no model")
}
