package benchmarks

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/matmul"
	. "github.com/kiln-dsl/kiln/ops"
)

// These benchmarks time what speeds up the apps on programs with other formulas, types and sizes.

// reportGain takes turns between two ways, and reports the median ratio of their times.
func reportGain(b *testing.B, with, without func()) {
	timed := func(f func()) float64 {
		start := time.Now()
		f()
		return time.Since(start).Seconds()
	}
	with()
	without()
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, timed(without)/timed(with))
	}
	b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "times-as-fast")
}

func noise[T Float](n int) []T {
	xs := kiln.Make[T](n)
	for i := range xs {
		xs[i] = T(rand.Float64())
	}
	return xs
}

func benchmarkWidth[T Float](b *testing.B, name string, n int, staged func(Rep[[]T]) Rep[[]T]) {
	b.Run(name, func(b *testing.B) {
		xs, ys := noise[T](n), []T(nil)
		call := func(opts ...kiln.Option) func() {
			f := must(kiln.Compile1(b.Context(), staged, opts...))
			return func() {
				if err := f.CallInto(b.Context(), &ys, xs); err != nil {
					b.Fatal(err)
				}
			}
		}
		reportGain(b, call(), call(kiln.MaxVectorBytes(32)))
	})
}

func BenchmarkWideVectors(b *testing.B) {
	benchmarkWidth(b, "gelu", 3e6, func(xs Rep[[]float32]) Rep[[]float32] {
		return Map(xs, func(x Rep[float32]) Rep[float32] {
			return Mul(MulC(x, 0.5), AddC(Tanh(MulC(Add(x, MulC(Mul(x, Mul(x, x)), 0.044715)), 0.797885)), 1))
		})
	})
	benchmarkWidth(b, "newton", 1e6, func(xs Rep[[]float64]) Rep[[]float64] {
		return Map(xs, func(x Rep[float64]) Rep[float64] {
			root := NewVar(Const(1.0))
			excess := func() Rep[float64] { return Sub(Mul(root.Get(), Mul(root.Get(), root.Get())), x) }
			While(func() Rep[bool] { return Gt(excess(), Const(1e-12)) }, func() {
				root.Set(Sub(root.Get(), Div(excess(), MulC(Mul(root.Get(), root.Get()), 3))))
			})
			return root.Get()
		})
	})
	benchmarkWidth(b, "product", 1500*700, func(xs Rep[[]float32]) Rep[[]float32] {
		return matmul.Product(xs, xs, Const(1500), Const(700), Const(1500))
	})
}

// benchmarkTiling compares many steps in one call with a call for each, which leaves nothing to tile.
func benchmarkTiling[T Float](b *testing.B, name string, n, steps int, cell func(at func(offset int) Rep[T]) Rep[T]) {
	b.Run(name, func(b *testing.B) {
		f := must(kiln.Compile2(b.Context(), func(start Rep[[]T], steps Rep[int]) Rep[[]T] {
			u := NewVar(start)
			For(steps, func(Rep[int]) {
				old := u.Get()
				u.Set(Tabulate(Len(old), func(i Rep[int]) Rep[T] {
					return cell(func(offset int) Rep[T] { return At(old, Max(Min(AddC(i, offset), SubC(Len(old), 1)), Const(0))) })
				}))
			})
			return u.Get()
		}))
		start, next, last := noise[T](n), kiln.Make[T](n), kiln.Make[T](n)
		advance := func(from []T, steps int) {
			if err := f.CallInto(b.Context(), &next, from, steps); err != nil {
				b.Fatal(err)
			}
			next, last = last, next
		}
		reportGain(b, func() { advance(start, steps) }, func() {
			advance(start, 1)
			for range steps - 1 {
				advance(last, 1)
			}
		})
	})
}

func BenchmarkTiling(b *testing.B) {
	benchmarkTiling(b, "blur", 3000*3000, 12, func(at func(int) Rep[float32]) Rep[float32] {
		row := func(k int) Rep[float32] { return Add(Add(at(k-1), at(k+1)), MulC(at(k), 2)) }
		return MulC(Add(Add(row(-3000), row(3000)), MulC(row(0), 2)), 1.0/16)
	})
	benchmarkTiling(b, "burgers", 1e7, 50, func(at func(int) Rep[float64]) Rep[float64] {
		return Sub(at(0), MulC(Mul(at(0), Sub(at(0), at(-1))), 0.4))
	})
}
