package staging

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/ops"
)

// The matrix of the challenge.
var adjacency = [][]float64{{1, 0, 0, 1, 0}, {0, 0, 1, 0, 0}, {0, 1, 0, 0, 0}, {0, 0, 1, 1, 1}, {0, 0, 1, 0, 1}}

func ExampleSparseProduct() {
	fmt.Println(must(kiln.Show(context.Background(), func(v Reals) Reals { return SparseProduct(adjacency, 3, v) })))
	// Output:
	// func(x1 []float64) []float64 {
	// 	assert("the vector does not fit the matrix", len(x1) == 5)
	// 	v1 := make([]float64, 5)
	// 	v2 := x1[3]
	// 	v1[0] = x1[0] + v2
	// 	v3 := x1[2]
	// 	v1[1] = v3
	// 	v1[2] = x1[1]
	// 	v4 := x1[4]
	// 	v1[3] = v2 + v3 + v4
	// 	v1[4] = v3 + v4
	// 	return freeze(v1, 0, 5)
	// }
}

func denseProduct(a [][]float64, v []float64) []float64 {
	product := make([]float64, len(a))
	for i, row := range a {
		for j, x := range row {
			product[i] += x * v[j]
		}
	}
	return product
}

func TestSparseProduct(t *testing.T) {
	t.Parallel()
	a := append([][]float64{{0, 0, 0, 0, 0}, {0, -2, 0, 0, 0.5}}, adjacency...)
	staged, v := func(v Reals) Reals { return SparseProduct(a, 2, v) }, smallNumbers(1, 5)
	wantCount(t, staged, 2, " * ")
	f := kilntest.Compile1(t, staged)
	f.WantLoops(1) // for the row of three
	wantEqual(t, must(f.Call(v)), denseProduct(a, v))
	if _, err := f.Call(append(v, 1)); err == nil {
		t.Error("a vector that is too long is taken")
	}
}

// An entry is one of a general sparse matrix, which is a slice of rows of those.
type entry = ops.Pair[int, float64]

// BenchmarkSparseProduct takes 1,000 steps of a Markov chain that has 64 states, and 3 ways into each.
func BenchmarkSparseProduct(b *testing.B) {
	const n, steps = 64, 1000
	random, start := rand.New(rand.NewPCG(1, 2)), smallNumbers(1, n)
	a, rows := make([][]float64, n), make([][]entry, n)
	for i := range a {
		a[i] = make([]float64, n)
		for k, j := range random.Perm(n)[:3] {
			a[i][j] = []float64{0.5, 0.3, 0.2}[k]
			rows[i] = append(rows[i], entry{First: j, Second: a[i][j]})
		}
	}
	want := start
	for range steps {
		want = denseProduct(a, want)
	}
	run := func(name string, chain func() []float64) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := chain(); !(math.Abs(got[0]-want[0]) < 1e-9) {
					b.Fatalf("got %v, want %v", got[0], want[0])
				}
			}
		})
	}
	repeat := func(v Reals, step func(Reals) Reals) Reals {
		state := ops.NewVar(v)
		ops.For(ops.Const(steps), func(Int) { state.Set(step(state.Get())) })
		return state.Get()
	}

	run("go", func() []float64 {
		v, next := append([]float64(nil), start...), make([]float64, n)
		for range steps {
			for i, row := range rows {
				total := 0.0
				for _, e := range row {
					total += e.Second * v[e.First]
				}
				next[i] = total
			}
			v, next = next, v
		}
		return v
	})
	general := must(kiln.Compile2(b.Context(), func(rows ops.Rep[[][]entry], v Reals) Reals {
		return repeat(v, func(v Reals) Reals {
			product := ops.NewBuffer[float64](ops.Len(rows))
			ops.For(ops.Len(rows), func(i Int) {
				row, total := ops.At(rows, i), ops.NewVar(ops.Const(0.0))
				ops.For(ops.Len(row), func(k Int) {
					j, x := ops.Unpair(ops.At(row, k))
					total.Set(ops.Add(total.Get(), ops.Mul(x, ops.At(v, j))))
				})
				product.Set(i, total.Get())
			})
			return product.Freeze()
		})
	}, kiln.Threads(1)))
	run("general", func() []float64 { return must(general.Call(b.Context(), rows, start)) })
	specialised := must(kiln.Compile1(b.Context(), func(v Reals) Reals {
		return repeat(v, func(v Reals) Reals { return SparseProduct(a, 3, v) })
	}, kiln.Threads(1)))
	run("specialised", func() []float64 { return must(specialised.Call(b.Context(), start)) })
}
