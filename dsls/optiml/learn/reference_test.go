package learn_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
	"github.com/kiln-dsl/kiln/ops"
)

func answers[T any](t *testing.T, name string) (all map[string]T) {
	if err := json.Unmarshal(testkit.Must(os.ReadFile(testenv.Data(t, name))), &all); err != nil || len(all) == 0 {
		t.Fatalf("%s has no answers: %v", name, err)
	}
	return all
}

func digits(got, want float64) float64 {
	return min(-math.Log10(math.Abs(got-want)/math.Abs(want)), 15)
}

func TestNIST(t *testing.T) {
	t.Parallel()
	byQR := map[string]float64{
		"Norris": 12.1, "Pontius": 12.4, "NoInt1": 14.7, "NoInt2": 15, "Longley": 10.9, "Filip": 7.9,
		"Wampler1": 9.6, "Wampler2": 13.2, "Wampler3": 9.1, "Wampler4": 7.7, "Wampler5": 5.7,
	}
	moments := testkit.Must(kiln.Compile1(t.Context(), func(v optiml.Vector[float64]) ops.Rep[ops.Pair[float64, float64]] {
		return ops.MakePair(v.Mean(), ops.Sqrt(v.Variance()))
	}))
	for file, c := range answers[struct {
		First        int `json:"first_data_line"`
		Model        string
		Intercept    bool
		Coefficients []float64
		Mean, SD     float64
	}](t, "nist-strd/certified.json") {
		var y []float64
		var x learn.Matrix
		for _, line := range strings.Split(string(testkit.Must(os.ReadFile(testenv.Data(t, "nist-strd/"+file)))), "\n")[c.First-1:] {
			for j, field := range strings.Fields(line) {
				if cell := testkit.Must(strconv.ParseFloat(field, 64)); j == 0 {
					y = append(y, cell)
				} else {
					x.Data = append(x.Data, cell)
				}
			}
			for len(x.Data) > 0 && c.Model == "polynomial" && c.Intercept && len(x.Data) < len(y)*(len(c.Coefficients)-1) {
				k := len(x.Data) % (len(c.Coefficients) - 1)
				x.Data = append(x.Data, math.Pow(x.Data[len(x.Data)-k], float64(k+1)))
			}
		}
		if c.Coefficients == nil {
			// Reading the data as floats already moves the deviation by up to an ulp of the mean.
			m := testkit.Must(moments.Call(t.Context(), y))
			if digits(m.First, c.Mean) < 14.5 || math.Abs(m.Second-c.SD) > 1e-14*c.SD+2e-16*math.Abs(c.Mean) {
				t.Errorf("%s: got %v, want %v and %v", file, m, c.Mean, c.SD)
			}
			continue
		}
		x.Rows, x.Cols = len(y), len(x.Data)/len(y)
		r := testkit.Must(learn.LeastSquares{NoIntercept: !c.Intercept}.Fit(t.Context(), x, y))
		got, worst := append([]float64{r.Intercept}, r.Weights...), 15.0
		for j, want := range c.Coefficients {
			worst = min(worst, digits(got[j+len(got)-len(c.Coefficients)], want))
		}
		guide, listed := byQR[strings.TrimSuffix(strings.TrimPrefix(file, "linear/"), ".dat")]
		if t.Logf("%s: %.1f digits, and QR has %.1f", file, worst, guide); !listed || !(worst >= guide-1) {
			t.Errorf("%s has too few correct digits", file)
		}
	}
}

func TestSklearn(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	for file, want := range answers[struct {
		Rows, Features int
		Variances      []float64 `json:"pca_top3_variance"`
		Ratios         []float64 `json:"pca_top3_ratio"`
		KMeans         struct {
			Start   []int `json:"initial_rows"`
			Inertia float64
			Sizes   []int
		}
	}](t, "sklearn/expected.json") {
		table := testkit.Must(csv.ReadFile(t.Context(), testenv.Data(t, "sklearn/"+file), csv.Options{}))
		var cols []int
		for j := range want.Features {
			cols = append(cols, j)
		}
		x := learn.Matrix{Rows: table.Len(), Cols: want.Features, Data: testkit.Must(table.Matrix(cols))}
		p := testkit.Must(learn.PCA{K: 3}.Fit(t.Context(), x))
		if x.Rows != want.Rows || !floats.EqualApprox(p.Variances, want.Variances, 1e-9) || digits(p.Variances[0]/p.Total, want.Ratios[0]) < 9 {
			t.Errorf("%s: %d rows have the variances %v of %v, want %+v", file, x.Rows, p.Variances, p.Total, want)
		}
		s := learn.KMeans{K: len(want.KMeans.Start), Start: learn.Matrix{Rows: len(want.KMeans.Start), Cols: x.Cols}}
		for _, i := range want.KMeans.Start {
			s.Start.Data = append(s.Start.Data, x.Row(i)...)
		}
		if c := testkit.Must(s.Fit(t.Context(), x)); !c.Converged || !slices.Equal(c.Sizes, want.KMeans.Sizes) || digits(c.Inertia, want.KMeans.Inertia) < 9 {
			t.Errorf("%s: the clusters have the sizes %v and the inertia %v, want %+v", file, c.Sizes, c.Inertia, want.KMeans)
		}
	}
}
