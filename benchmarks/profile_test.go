package benchmarks

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
)

// BenchmarkProfile reports what a recording adds to the time of each app.
func BenchmarkProfile(b *testing.B) {
	eachApp(b, func(b *testing.B, name string) {
		recorder := must(kiln.NewRecorder(filepath.Join(b.TempDir(), "run.kiln")))
		b.ReportMetric(100*(inTurns(b, name, nil, kiln.Profile(recorder))-1), "%more")
		if err := recorder.Close(); err != nil {
			b.Error(err)
		}
	})
}

// BenchmarkLLVM reports the time of each app on the llvm target over that on the c target.
func BenchmarkLLVM(b *testing.B) {
	eachApp(b, func(b *testing.B, name string) {
		b.ReportMetric(inTurns(b, name, kiln.Target("c"), kiln.Target("llvm")), "llvm/c")
	})
}

func eachApp(b *testing.B, f func(b *testing.B, name string)) {
	for _, name := range slices.DeleteFunc(Names(), func(name string) bool { return name == "tpch_all" }) {
		b.Run(name, func(b *testing.B) { f(b, name) })
	}
}

// inTurns calls an app with one option and with another, in turns, and returns the median of the ratios of the
// second's time to the first's. KILN_BENCH_DATA may name a folder of inputs, as for kiln bench.
func inTurns(b *testing.B, name string, first, second kiln.Option) float64 {
	a := must(find(b.Context(), name, Data{Dir: os.Getenv("KILN_BENCH_DATA"), Scale: 1, unchecked: true}))
	var calls []func() (any, error)
	for _, opt := range []kiln.Option{first, second} {
		_, bind, err := a.compile(b.Context(), []kiln.Option{opt})
		if err != nil {
			b.Fatal(err)
		}
		calls = append(calls, bind(newInputs(name, Data{Dir: os.Getenv("KILN_BENCH_DATA"), Scale: 1})).kiln)
	}
	var ratios []float64
	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		var took [2]time.Duration
		order := []int{0, 0, 1, 1}
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] }) // the collector has a rhythm
		for _, i := range order {
			start := time.Now()
			must(calls[i]())
			took[i] += time.Since(start)
		}
		ratios = append(ratios, float64(took[1])/float64(took[0]))
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}
