package learn_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// All these tests have two columns, so that they share compiled code.
func of(cells ...float64) learn.Matrix {
	return learn.Matrix{Rows: len(cells) / 2, Cols: 2, Data: cells}
}

// blobs returns overlapping classes -5, 5, 15 and so on, in columns of very different scales.
func blobs(n, k int) (x learn.Matrix, y []int) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		angle := 2 * math.Pi * float64(i%k) / float64(k)
		x.Data = append(x.Data, 1e4+100*(math.Cos(angle)+r.NormFloat64()), math.Sin(angle)+r.NormFloat64())
		y = append(y, i%k*10-5)
	}
	return of(x.Data...), y
}

func near(got, want []float64, tolerance float64) bool {
	return floats.EqualApprox(got, want, tolerance)
}

// At the minimum, C times the slope of the loss cancels that of the penalty.
func TestDescentsReachTheMinimum(t *testing.T) {
	t.Parallel()
	const c = 0.1
	for _, k := range []int{2, 3} {
		x, y := blobs(500, k)
		steps := 0
		logistic := testkit.Must(learn.Logistic{C: c, Progress: func(int, float64) { steps++ }}.Fit(t.Context(), x, y))
		svm := testkit.Must(learn.SVM{C: c}.Fit(t.Context(), x, y))
		p, margins := testkit.Must(logistic.Probabilities(t.Context(), x)), testkit.Must(svm.Scores(t.Context(), x))
		for model, slope := range map[*learn.Classifier]func(i, class int, truth float64) float64{
			logistic: func(i, class int, truth float64) float64 { return p.Row(i)[class] - truth },
			svm: func(i, class int, truth float64) float64 {
				return -2 * (2*truth - 1) * max(0, 1-(2*truth-1)*margins.Row(i)[class])
			},
		} {
			for class := 3 - k; class < k; class++ {
				total := append(slices.Clone(model.Weights.Row(class)), 0)
				for i := range x.Rows {
					truth := map[bool]float64{true: 1}[y[i] == model.Classes[class]]
					floats.AddScaled(total, c*slope(i, class, truth), []float64{x.Row(i)[0] - 1e4, x.Row(i)[1], 1})
				}
				if total[0] /= 100; !model.Converged || !near(total, []float64{0, 0, 0}, 1e-5) {
					t.Errorf("%d classes: %+v has the slopes %v", k, model, total)
				}
			}
		}
		if _, err := svm.Probabilities(t.Context(), x); err == nil || steps < 3 {
			t.Errorf("an SVM gives probabilities, or %d steps were reported", steps)
		}
		if testkit.Must(learn.Logistic{MaxSteps: 1}.Fit(t.Context(), x, y)).Converged {
			t.Error("one step is said to converge")
		}
	}
}

func TestGDA(t *testing.T) {
	t.Parallel()
	// The means are (0, 0) and (4, 2), and the covariance is [[2, 1], [1, 1]].
	x := of(2, 1, -2, -1, 0, 1, 0, -1, 6, 3, 2, 1, 4, 3, 4, 1, 6, 3, 2, 1, 4, 3, 4, 1)
	c := testkit.Must(learn.GDA{}.Fit(t.Context(), x, []int{7, 7, 7, 7, 9, 9, 9, 9, 9, 9, 9, 9}))
	query := of(2, 50, 1, 0)
	p := testkit.Must(c.Probabilities(t.Context(), query))
	if odds := 2 * math.Exp(-2); !near(p.Data, []float64{1. / 3, 2. / 3, 1 / (1 + odds), odds / (1 + odds)}, 1e-6) {
		t.Errorf("the probabilities are %v", p.Data)
	}
	if got := testkit.Must(c.Predict(t.Context(), query)); !slices.Equal(got, []int{9, 7}) {
		t.Errorf("the classes are %v", got)
	}
}

func TestBayes(t *testing.T) {
	t.Parallel()
	x, y := of(0, 1, 2, 3, 4, 0, 8, 4), []int{0, 0, 1, 1}
	g := testkit.Must(learn.GaussianBayes{}.Fit(t.Context(), x, y))
	odds := math.Exp(-25./8) / 4
	if p := testkit.Must(g.Probabilities(t.Context(), of(1, 2))); !near(g.Variances.Data, []float64{1, 1, 4, 4}, 1e-7) || !near(p.Data, []float64{1 / (1 + odds), odds / (1 + odds)}, 1e-7) {
		t.Errorf("%+v gives %v", g, p)
	}
	c := testkit.Must(learn.MultinomialBayes{}.Fit(t.Context(), x, y))
	odds = (13. / 18 * 5 / 18 * 5 / 18) / (3. / 8 * 5 / 8 * 5 / 8)
	if p := testkit.Must(c.Probabilities(t.Context(), of(1, 2))); !near(p.Data, []float64{1 / (1 + odds), odds / (1 + odds)}, 1e-12) {
		t.Errorf("%+v gives %v", c, p)
	}
}

func TestRidge(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	twins, y := of(1, 1, 2, 2, 3, 3), []float64{12, 14, 16}
	r := testkit.Must(learn.LeastSquares{Ridge: 4}.Fit(t.Context(), twins, y))
	if got := testkit.Must(r.Predict(t.Context(), of(0, 0, 2, 0))); !near(got, []float64{12, 13}, 1e-14) {
		t.Errorf("%+v gives %v", r, got)
	}
	_, err := learn.LeastSquares{}.Fit(t.Context(), twins, y)
	if dependent, ok := errors.AsType[*learn.DependentError](err); !ok || dependent.Col != 1 || !errors.Is(err, optiml.ErrSingular) {
		t.Errorf("equal columns give %v", err)
	}
	if r := testkit.Must(learn.LeastSquares{}.Fit(t.Context(), of(0.1, 1, 0.1, 2, 0.1, 3), y)); !near(append(r.Weights, r.Intercept), []float64{0, 2, 10}, 1e-14) {
		t.Errorf("a constant column gives %+v", r)
	}
}

func TestPCA(t *testing.T) {
	t.Parallel()
	x, _ := blobs(300, 3)
	c := testkit.Must(learn.PCA{}.Fit(t.Context(), x))
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, optiml.ToGonum(testkit.Must(c.Predict(t.Context(), x))), nil)
	if !near(mat.DenseCopyOf(&covariance).RawMatrix().Data, []float64{c.Variances[0], 0, 0, c.Variances[1]}, 1e-9) || c.Axes.Row(0)[0] < 0.99 {
		t.Errorf("%+v leaves the covariance %v", c, covariance)
	}
}

func TestKNN(t *testing.T) {
	t.Parallel()
	n := testkit.Must(learn.KNN{K: 3}.Fit(t.Context(), of(0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0), []int{9, 4, 4, 8, 7, 8}))
	if got := testkit.Must(n.Predict(t.Context(), of(0, 0, 3, 0, 9, 9, 2.5, 1))); !slices.Equal(got, []int{4, 4, 8, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestKMeans(t *testing.T) {
	t.Parallel()
	var cells []float64
	for i := range 600 {
		cells = append(cells, float64(i%3*1000+i/3%2), 0)
	}
	far := of(0, 0, 1e6, 0, -1e6, 0) // two of these start empty
	for _, s := range []learn.KMeans{{K: 3}, {K: 3, Seed: 1}, {K: 3, Start: far}} {
		c := testkit.Must(s.Fit(t.Context(), of(cells...)))
		labels := testkit.Must(c.Predict(t.Context(), of(0, 0, 1000, 0, 2000, 0)))
		if !c.Converged || c.Inertia != 150 || !slices.Equal(c.Sizes, []int{200, 200, 200}) || c.Centres.Row(labels[1])[0] != 1000.5 {
			t.Errorf("%+v gives %+v", s, c)
		}
	}
	same := of(slices.Repeat([]float64{0.1, 0.7}, 100)...)
	if c := testkit.Must(learn.KMeans{K: 3}.Fit(t.Context(), same)); !c.Converged || slices.Max(c.Sizes) != 100 || !near(c.Centres.Data, same.Data[:6], 1e-14) {
		t.Errorf("equal rows give %+v", c)
	}
	x, _ := blobs(20_000, 3)
	if one, many := testkit.Must(learn.KMeans{K: 3}.Fit(t.Context(), x, kiln.Threads(1))), testkit.Must(learn.KMeans{K: 3}.Fit(t.Context(), x, kiln.Threads(7))); !reflect.DeepEqual(one, many) {
		t.Errorf("one thread gives %v, and seven %v", one, many)
	}
}

func TestRBMLearnsPatterns(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	x := learn.Matrix{Rows: 200, Cols: 6, Data: slices.Repeat([]float64{9, 9, 9, 5, 5, 5, 5, 5, 5, 9, 9, 9}, 100)}
	var losses []float64
	m := testkit.Must(learn.RBM{Hidden: 4, Epochs: 60, Progress: func(_ int, loss float64) { losses = append(losses, loss) }}.Fit(t.Context(), x))
	h := testkit.Must(m.Predict(t.Context(), x))
	if len(losses) != 60 || losses[0] < 0.2 || losses[59] > 0.02 || floats.Distance(h.Row(0), h.Row(1), math.Inf(1)) < 0.9 {
		t.Errorf("the losses are %.3f, and the units %.3f", losses, h.Data[:8])
	}
}

func TestCancelling(t *testing.T) {
	t.Parallel()
	x, y := blobs(100, 3)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if m, err := (learn.Logistic{Progress: func(int, float64) { cancel() }}).Fit(ctx, x, y); m != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", m, err)
	}
}
