package optiml_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestStatistics(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(x matrix) matrix {
		col := x.Col(Const(0))
		return optiml.MatrixOf(Concat(x.Mean().Rep(), x.Variance().Rep(), x.Covariance().Flatten().Rep(), SliceOf(col.Mean(), col.Variance())), Const(5), Const(2))
	})
	f.Tolerance = 1e-13
	nan, inf := math.NaN(), math.Inf(1)
	for name, c := range map[string]struct {
		x    dense
		want []float64
	}{
		"an offset, and a constant": {
			build(3003, 2, func(i, j int) float64 { return []float64{1e15 + float64(i%3), 0.1}[j] }),
			[]float64{1e15 + 1, 0.1, 2002. / 3002, 0, 2002. / 3002, 0, 0, 0, 1e15 + 1, 2002. / 3002},
		},
		"no rows":     {dense{Cols: 2}, slices.Repeat([]float64{nan}, 10)},
		"one row":     {ones(1, 2), []float64{1, 1, nan, nan, nan, nan, nan, nan, 1, nan}},
		"an infinity": {dense{Rows: 2, Cols: 2, Data: []float64{inf, 1, 0, 3}}, []float64{inf, 2, nan, 2, nan, nan, nan, 2, inf, nan}},
	} {
		got, err := f.Call(c.x)
		if err != nil || differences(got, dense{Rows: 5, Cols: 2, Data: c.want}) != "" {
			t.Errorf("%s: got %v, %v; want %v", name, got.Data, err, c.want)
		}
	}
}

func TestFloat32(t *testing.T) {
	t.Parallel()
	const n, d = 20_000, 3
	r := rand.New(rand.NewPCG(3, 3))
	wide := build(n, d, func(int, int) float64 { return float64(float32(1000 + r.NormFloat64())) })
	x := optiml.Dense[float32]{Rows: n, Cols: d}
	for _, cell := range wide.Data {
		x.Data = append(x.Data, float32(cell))
	}
	f, err := kiln.Compile1(t.Context(), func(x optiml.Matrix[float32]) optiml.Matrix[float32] {
		l := x.WithCols(d).Covariance().Cholesky()
		return l.Times(l.T())
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := f.Call(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	var want mat.SymDense
	stat.CovarianceMatrix(&want, optiml.ToGonum(wide), nil)
	for k, cell := range got.Data {
		if math.Abs(float64(cell)-want.At(k/d, k%d)) > 1e-5 {
			t.Errorf("cell %d is %v, want %v", k, cell, want.At(k/d, k%d))
		}
	}
}

func TestSolvers(t *testing.T) {
	t.Parallel()
	solve := kilntest.Compile2(t, matrix.Solve)
	squares := kilntest.Compile2(t, matrix.LeastSquares)
	cholesky := kilntest.Compile1(t, matrix.Cholesky)
	of := func(cols int, cells ...float64) dense { return dense{Rows: len(cells) / cols, Cols: cols, Data: cells} }

	if x, err := solve.Call(of(2, 0, 1e-200, 1e200, 1e200), []float64{2e-200, 5e200}); err != nil || !floats.EqualApprox(x, []float64{3, 2}, 1e-15) {
		t.Errorf("Solve gives %v, %v", x, err)
	}
	line := build(5000, 2, func(i, j int) float64 { return math.Pow(float64(i/2), float64(j)) })
	noisy := build(5000, 1, func(i, _ int) float64 { return float64(7 + 3*(i/2) + i%2*2 - 1) })
	if x, err := squares.Call(line, noisy.Data); err != nil || !floats.EqualApprox(x, []float64{7, 3}, 1e-11) {
		t.Errorf("LeastSquares gives %v, %v", x, err)
	}
	if l, err := cholesky.Call(of(2, 4, math.NaN(), 2, 10)); err != nil || !slices.Equal(l.Data, []float64{2, 0, 1, 3}) {
		t.Errorf("Cholesky gives %v, %v", l, err)
	}
	if x, err := solve.Call(dense{}, nil); err != nil || len(x) != 0 {
		t.Errorf("an empty system gives %v, %v", x, err)
	}

	failure := func(_ any, err error) error { return err }
	singular, b := of(3, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9), []float64{1, 2, 4}
	for message, err := range map[string]error{
		"Solve: the matrix is singular":      failure(solve.Call(singular, b)),
		"column 2 depends on those before":   failure(squares.Call(singular, b)),
		"column 0 depends on those before":   failure(squares.Call(of(1, 0, 0, 0), b)),
		"1 rows cannot settle 2 columns":     failure(squares.Call(of(2, 1, 2), b[:1])),
		"singular, or not positive definite": failure(cholesky.Call(of(2, 1, 2, 2, 1))),
	} {
		if !errors.Is(err, optiml.ErrSingular) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
	if err := failure(solve.Call(of(1, math.NaN()), b[:1])); err == nil || !strings.Contains(err.Error(), "cell (0, 0) of the matrix is NaN") {
		t.Errorf("NaN gives %v", err)
	}
}

func TestUntilConverged(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(v vector, most Int) Rep[Pair[[]float64, Pair[int, bool]]] {
		v, steps, converged := optiml.UntilConverged(v, Const(1.0), most, func(v vector) vector { return v.Over(two) })
		return MakePair(v.Rep(), MakePair(steps, converged))
	})
	for _, c := range []struct {
		start, end  float64
		most, steps int
		converged   bool
	}{{16, 1, 9, 4, true}, {16, 1, 4, 4, true}, {16, 2, 3, 3, false}, {16, 16, 0, 0, false}, {math.NaN(), math.NaN(), 9, 1, false}} {
		got, err := f.Call([]float64{0, c.start}, c.most)
		if err != nil || !floats.Same(got.First, []float64{0, c.end}) || got.Second.First != c.steps || got.Second.Second != c.converged {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestSparseForms(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	type csr = optiml.CSR[float32]
	f := kilntest.Compile1(t, func(s optiml.Sparse[float32]) optiml.Sparse[float32] { return s.Plus(s.T().Map(Neg)).T() })
	got, err := f.Call(csr{Rows: 3, Cols: 3, Starts: []int{0, 2, 2, 3}, Columns: []int{1, 2, 0}, Values: []float32{1, 2, 5}})
	want := csr{Rows: 3, Cols: 3, Starts: []int{0, 2, 3, 4}, Columns: []int{1, 2, 0, 0}, Values: []float32{-1, 3, 1, -3}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for message, bad := range map[string]csr{
		"row 0 has the column 1, but the matrix is 1×1":      {Rows: 1, Cols: 1, Starts: []int{0, 1}, Columns: []int{1}, Values: []float32{1}},
		"2 rows need one start more than that":               {Rows: 2, Cols: 2, Starts: []int{0, 0}},
		"there are 1 indices for 0 values":                   {Rows: 1, Cols: 1, Starts: []int{0, 1}, Columns: []int{0}},
		"the starts run from 0 to 0, but there are 1 values": {Rows: 1, Cols: 1, Starts: []int{0, 0}, Columns: []int{0}, Values: []float32{1}},
	} {
		if _, err := f.Call(bad); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}

	type entries = optiml.Entries[float64]
	g := kilntest.Compile2(t, func(s optiml.SparseVector[float64], v vector) optiml.SparseVector[float64] {
		return s.Mul(v).Plus(v.Sparse().Scale(s.Dot(v)))
	})
	sum, err := g.Call(entries{Len: 4, Indices: []int{0, 2}, Values: []float64{1, 2}}, []float64{0, 0, 3, 1})
	if want := (entries{Len: 4, Indices: []int{0, 2, 3}, Values: []float64{0, 24, 6}}); err != nil || !reflect.DeepEqual(sum, want) {
		t.Errorf("got %v, %v; want %v", sum, err, want)
	}
}

func TestGonumSharesMemory(t *testing.T) {
	t.Parallel()
	m := mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})
	f, err := kiln.Compile1(t.Context(), func(x matrix) matrix { return x.SliceRows(Const(1), x.Rows()) })
	if err != nil {
		t.Fatal(err)
	}
	view := optiml.FromGonum(m.Slice(1, 3, 1, 3))
	got, err := f.Call(t.Context(), view)
	if err != nil || !mat.Equal(optiml.ToGonum(got), mat.NewDense(1, 2, []float64{8, 9})) {
		t.Fatalf("got %v, %v", got, err)
	}
	optiml.ToGonum(view).Set(0, 0, -1)
	optiml.FromGonum(m.ColView(2)).Row(2)[0] = -2
	if m.At(1, 1) != -1 || m.At(2, 2) != -2 {
		t.Errorf("the views are copies: %v", m)
	}
	if !mat.Equal(optiml.ToGonum(optiml.FromGonum(m.T())), m.T()) || !optiml.ToGonum(dense{Cols: 3}).IsEmpty() {
		t.Error("a transpose or an empty matrix comes back wrong")
	}
}
