package matmul

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func withShape[T ops.Float](b blocking) func(x, y ops.Rep[[]T], shape ops.Rep[[3]int]) ops.Rep[[]T] {
	return func(x, y ops.Rep[[]T], shape ops.Rep[[3]int]) ops.Rep[[]T] {
		size := func(i int) ops.Rep[int] { return ops.ArrayAt[int](shape, ops.Const(i)) }
		return productWith(b, x, y, size(0), size(1), size(2))
	}
}

func operands(m, k, n int) (a, b, product []float64) {
	r := rand.New(rand.NewPCG(uint64(m), uint64(n)))
	a, b, product = make([]float64, m*k), make([]float64, k*n), make([]float64, m*n)
	for _, cells := range [][]float64{a, b} {
		for i := range cells {
			cells[i] = r.NormFloat64()
		}
	}
	if m > 2 && k > 0 && n > 0 {
		a[k], b[0] = math.Inf(1), 1e-300
		clear(a[:k])
		a[0] = -1e-300 // which underflows to -0
	}
	for c := range product {
		for p := range k {
			product[c] = math.FMA(a[c/n*k+p], b[p*n+c%n], product[c])
		}
	}
	return a, b, product
}

func sameBits(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || x != x && y != y
}

func TestAnyShapeOnEveryTarget(t *testing.T) {
	f := kilntest.Compile3(t, withShape[float64](blocking{Rows: 3, Vectors: 2, Depth: 8, Down: 2, Across: 2}))
	for _, s := range [][3]int{{0, 0, 0}, {0, 3, 2}, {2, 0, 3}, {3, 2, 0}, {1, 1, 1}, {3, 1, 1}, {6, 8, 16}, {7, 9, 17}, {13, 21, 35}, {1, 40, 1}} {
		a, b, want := operands(s[0], s[1], s[2])
		if got, err := f.Call(a, b, s); err != nil || !slices.EqualFunc(got, want, sameBits) {
			t.Errorf("shape %v gives %v, %v; want %v", s, got, err, want)
		}
	}
	for message, s := range map[string][3]int{
		"0 elements do not make a 2×3 matrix": {2, 3, 0}, "0 elements do not make a 3×2 matrix": {0, 3, 2},
		"do not make a -1×0": {-1, 0, 0}, "there can be no": {1 << 40, 0, 1 << 40}, "do not make a 4294967296×": {1 << 32, 1 << 32, 0},
	} {
		_, err := f.Call(nil, nil, s)
		if trap, ok := errors.AsType[*kiln.Trap](err); !ok || !strings.Contains(trap.Message, message) || !strings.HasSuffix(trap.Pos.File, "_test.go") {
			t.Errorf("shape %v gives the error %v, want %q", s, err, message)
		}
	}
}

func TestOperandsInAnotherLayout(t *testing.T) {
	const m, k, n = 203, 1030, 70 // more than one block deep, and than one tile wide
	a, b, want := operands(m, k, n)
	transposed := make([]float64, len(a))
	for i, x := range a {
		transposed[i%k*m+i/k] = x
	}
	f, err := kiln.Compile2(t.Context(), func(a, b ops.Rep[[]float64]) ops.Rep[[]float64] {
		return ProductOf(func(i, j integer) ops.Rep[float64] { return ops.At(a, ops.Add(ops.MulC(j, m), i)) },
			func(i, j integer) ops.Rep[float64] { return ops.At(b, ops.Add(ops.MulC(i, n), j)) }, ops.Const(m), ops.Const(k), ops.Const(n))
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := f.Call(t.Context(), transposed, b); err != nil || !slices.EqualFunc(got, want, sameBits) {
		t.Errorf("the bits differ, or there is the error %v", err)
	}
}

func TestNegativeDepth(t *testing.T) {
	one := func(_, _ integer) ops.Rep[float64] { return ops.Const(1.0) }
	_, err := kilntest.Compile1(t, func(k integer) ops.Rep[[]float64] { return ProductOf(one, one, ops.Const(2), k, ops.Const(3)) }).Call(-1)
	if err == nil || !strings.Contains(err.Error(), "there can be no 2×-1 matrix") {
		t.Errorf("got %v", err)
	}
}

func TestSinglePrecision(t *testing.T) {
	got, err := kilntest.Compile3(t, withShape[float32](tuned[float32](8))).Call([]float32{1, 2, 3, 4}, []float32{5, 6}, [3]int{2, 2, 1})
	if err != nil || !slices.Equal(got, []float32{17, 39}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTuningNeverChangesTheBits(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles every candidate")
	if testing.Short() {
		t.Skip("it compiles every candidate")
	}
	a, b, want := operands(200, 530, 301)
	for _, plan := range candidates[float64](ownCache(), 8) {
		f, err := kiln.Compile3(t.Context(), withShape[float64](plan))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := f.Call(t.Context(), a, b, [3]int{200, 530, 301}); err != nil || !slices.EqualFunc(got, want, sameBits) {
			t.Errorf("%+v gives other bits, or the error %v", plan, err)
		}
	}
	t.Setenv("KILN_CACHE", t.TempDir())
	best, err := Tune[float64](t.Context(), 64)
	if err != nil {
		t.Fatal(err)
	}
	var kept choice
	path, _ := choicePath[float64]()
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &kept); err != nil || fmt.Sprintf("%+v", tuned[float64](kept.Lanes)) != best {
		t.Errorf("tuning gave %s, but %s is kept", best, text)
	}
}

func TestTheChoiceIsKept(t *testing.T) {
	t.Setenv("KILN_CACHE", t.TempDir())
	fallback, chosen := tuned[float64](4), blocking{2, 2, 8, 1, 1}
	err := keep[float64](choice{cpuid.CPU.BrandName, 4, chosen})
	if err != nil || tuned[float64](4) != chosen || tuned[float64](8) == chosen || tuned[float32](4) == chosen {
		t.Fatalf("got %+v, %v", tuned[float64](4), err)
	}
	path, _ := choicePath[float64]()
	good, _ := os.ReadFile(path)
	for _, bad := range []string{"", string(good[:20]), strings.Replace(string(good), `"CPU":"`, `"CPU":"another `, 1), strings.Replace(string(good), ":8", ":0", 1)} {
		if err := os.WriteFile(path, []byte(bad), 0o600); err != nil || tuned[float64](4) != fallback {
			t.Errorf("%q gives %+v, %v", bad, tuned[float64](4), err)
		}
	}
}

func TestAnExportIgnoresTheChoice(t *testing.T) {
	t.Setenv("KILN_CACHE", t.TempDir())
	export := func() string {
		files, err := kiln.GenerateC(t.Context(), "m", []kiln.Export{{Name: "Square", Staged: func(a ops.Rep[[]float64], n ops.Rep[int]) ops.Rep[[]float64] {
			return Product(a, a, n, n, n)
		}}})
		if err != nil {
			t.Fatal(err)
		}
		return string(files["m.c"])
	}
	var sources []string
	for _, depth := range []int{8, 16} {
		if err := keep[float64](choice{cpuid.CPU.BrandName, 4, blocking{2, 2, depth, 1, 1}}); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, export())
	}
	if sources[0] != sources[1] || sources[0] == "" {
		t.Error("the source depends on the tuning")
	}
}
