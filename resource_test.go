package kiln_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

// The limit counts the arrays that are alive at once, so a program that stays under it has a bounded peak.
func TestPeakMemoryDoesNotGrowWithIterations(t *testing.T) {
	testenv.SkipIfQuick(t, "it works at a large scale")
	const n = 40_000
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), func(iterations Int) Int {
			state := NewVar(Tabulate(Const(n), itself))
			For(iterations, func(Int) {
				counts := GroupReduce(state.Get(), itself, one, Add)
				kept := Filter(Scan(Map(counts, Second), Const(0), Add), func(x Int) Truth { return Gt(x, Const(0)) })
				state.Set(Sort(Map(kept, func(x Int) Int { return Sub(Const(n), x) })))
			})
			return Sum(state.Get())
		}, target, kiln.MemoryLimit(100*8*n), kiln.Threads(2)))
		iterations := 1000
		if f.Target() == "interp" {
			iterations = 10
		}
		heap := func(iterations int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			want(t, n*(n-1)/2)(f.Call(t.Context(), iterations))
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		// The race detector makes pools drop blocks, and the interpreter reuses none.
		if few, many := heap(5), heap(iterations); f.Target() == "c" && !testing.Short() && many > few+50*8*n {
			t.Errorf("%d iterations allocate %d bytes, and 5 allocate %d", iterations, many, few)
		}
	})
}

type usage struct{ heap, goroutines, mappings, files int }

func currentUsage(t *testing.T) usage {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip("the mappings cannot be counted here:", err)
	}
	runtime.GC()
	runtime.GC() // for what pools and cleanups held
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return usage{int(stats.HeapAlloc), runtime.NumGoroutine(), strings.Count(string(maps), "\n"), len(must(os.ReadDir("/proc/self/fd")))}
}

func TestCyclesLeakNothing(t *testing.T) {
	testenv.SkipIfQuick(t, "it works at a large scale")
	skipIfShort(t)
	xs := upTo(large)
	run := func(times int) usage {
		for range times {
			f := must(kiln.Compile1(t.Context(), func(xs Ints) Int { return Len(Filter(Filter(xs, odd), odd)) }, kiln.Target("c"), kiln.Threads(2)))
			want(t, large/2)(f.Call(t.Context(), xs))
			must(0, f.Close())
		}
		return currentUsage(t)
	}
	before := run(200)
	after := run(10_000)
	t.Logf("before %+v, after %+v", before, after)
	// The Go runtime may start a few more threads, each of which maps a stack and an arena.
	if after.heap > before.heap+64<<10 || after.goroutines > before.goroutines || after.mappings > before.mappings+40 || after.files > before.files {
		t.Error("the usage has grown")
	}
}
