package kiln_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

func BenchmarkCallInto100(b *testing.B) {
	xs := kiln.Make[float64](100)
	scale := must(kiln.Compile1(b.Context(), func(xs Reals) Reals { return Map(xs, Exp) }, kiln.Target("c")))
	dot := must(kiln.Compile2(b.Context(), func(xs, ys Reals) Real { return Sum(Zip(xs, ys, Mul)) }, kiln.Target("c")))
	var ys []float64
	var total float64
	for name, ctx := range map[string]context.Context{"background": context.Background(), "cancellable": b.Context()} {
		for what, call := range map[string]func() error{
			"map": func() error { return scale.CallInto(ctx, &ys, xs) },
			"dot": func() error { return dot.CallInto(ctx, &total, xs, xs) },
		} {
			b.Run(what+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := call(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// manyNodes stages about n nodes: arithmetic, variables, stores, branches, loops and output.
func manyNodes(n int) func(Buffer[int], Ints) Int {
	return func(b Buffer[int], xs Ints) Int {
		v := NewVar(Len(xs))
		for i := range n * 2 / 45 {
			x := BitXor(MulC(v.Get(), 3), b.Get(v.Get()))
			own := NewVar(x)
			When(Lt(x, Len(xs)), func() { b.Set(x, own.Get()); own.Set(Neg(x)) })
			switch i % 4 {
			case 0:
				For(x, func(j Int) { own.Set(Add(own.Get(), j)) })
			case 1:
				own.Set(Sum(Map(xs, func(y Int) Int { return Mul(x, y) })))
			case 2:
				Assert(Ne(x, v.Get()), "differs")
			default:
				Print(x)
			}
			v.Set(Add(v.Get(), own.Get()))
		}
		return v.Get()
	}
}

// BenchmarkOptimize stages a graph and runs the passes, but generates no code.
func BenchmarkOptimize(b *testing.B) {
	for _, n := range []int{20_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			nodes := 0
			for b.Loop() {
				nodes = must(kiln.StageAndOptimize(b.Context(), manyNodes(n)))
			}
			b.ReportMetric(float64(nodes), "nodes")
		})
	}
}

func TestLongProgram(t *testing.T) {
	testenv.SkipIfQuick(t, "it works at a large scale")
	t.Parallel()
	var results [][]int
	for _, target := range targets {
		f := must(kiln.Compile2(t.Context(), func(b Buffer[int], xs Ints) Int {
			x := Const(0)
			for i := range 2000 { // each choice could sink into the next
				x = Select(Lt(At(xs, Const(i%7)), Const(i%5)), AddC(MulC(x, 3), i), Const(i))
				When(Const(i%100 == 0), func() { b.Set(Const(i/100), x) })
			}
			return x
		}, kiln.Target(target), kiln.Verify(), kiln.Output(io.Discard)))
		cells := make([]int, 20)
		results = append(results, append(cells, must(f.Call(t.Context(), cells, []int{-1, -1, -1, 0, -1, -1, -1}))))
	}
	want(t, results[0])(results[1], nil)
}

// BenchmarkAwkwardKeys shows what skewed and patterned keys cost beside uniform ones.
func BenchmarkAwkwardKeys(b *testing.B) {
	const n = 10_000_000
	sums := func(keys Ints) Rep[[]Pair[int, float64]] { return GroupReduce(keys, itself, Convert[float64], Add) }
	denseSums := func(keys Ints, size Int) Reals {
		return GroupReduceDense(keys, size, itself, Convert[float64], Const(0.0), Add)
	}
	sorter, hashed := must(kiln.Compile1(b.Context(), Sort[[]int, int])), must(kiln.Compile1(b.Context(), sums))
	dense := must(kiln.Compile2(b.Context(), denseSums))
	for _, work := range []struct {
		name     string
		distinct int
		run      func(keys []int) error
	}{
		{"sort", math.MaxInt, func(keys []int) error { return failure(sorter.Call(b.Context(), keys)) }},
		{"hashed_100", 100, func(keys []int) error { return failure(hashed.Call(b.Context(), keys)) }},
		{"hashed_1m", 1e6, func(keys []int) error { return failure(hashed.Call(b.Context(), keys)) }},
		{"dense_100", 100, func(keys []int) error { return failure(dense.Call(b.Context(), keys, 100)) }},
		{"dense_1m", 1e6, func(keys []int) error { return failure(dense.Call(b.Context(), keys, 1e6)) }},
	} {
		uniform := randomInts(n, work.distinct)
		sorted := slices.Sorted(slices.Values(uniform))
		for _, shape := range []struct {
			name string
			key  func(i int) int
		}{
			{"uniform", func(i int) int { return uniform[i] }},
			{"multiples", func(i int) int { return uniform[i] << 32 }},
			{"hot", func(i int) int { return uniform[i*min(uniform[n-1-i]%10/9, 1)] }}, // nine in ten
			{"sorted", func(i int) int { return sorted[i] }},
			{"equal", func(int) int { return uniform[0] }},
		} {
			if shape.name == "multiples" && strings.HasPrefix(work.name, "dense") {
				continue
			}
			b.Run(work.name+"/"+shape.name, func(b *testing.B) {
				keys := kiln.Make[int](n)
				copy(keys, tabulate(n, shape.key))
				for b.Loop() {
					must(0, work.run(keys))
				}
			})
		}
	}
}
