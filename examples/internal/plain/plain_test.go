package plain

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func uniform[T float32 | float64](n int, least, greatest float64) []T {
	r, xs := rand.New(rand.NewPCG(uint64(n), uint64(greatest))), kiln.Make[T](n)
	for i := range xs {
		xs[i] = T(least + (greatest-least)*r.Float64())
	}
	return xs
}

// A program has three forms. Its arguments are of the size for timing, divided by a number along each side.
var programs = []struct {
	name               string
	plain, lifted, own any
	args               func(divisor int) []any
}{
	{"Prices", Prices, StagedPrices, handPrices, func(d int) []any {
		n := 5_000_000 / d / d
		return []any{uniform[float64](n, 5, 30), uniform[float64](n, 1, 100), uniform[float64](n, 0.25, 10)}
	}},
	{"Mandelbrot", Mandelbrot, StagedMandelbrot, handMandelbrot, func(d int) []any { return []any{1024 / d} }},
	{"Step", Step, StagedStep, handStep, func(d int) []any {
		bodies := make([]Body, 4096/d)
		for i, x := range slices.Collect(slices.Chunk(uniform[float64](7*len(bodies), 0, 1), 7)) {
			bodies[i] = Body{Vector{x[0], x[1], x[2]}, Vector{x[3], x[4], x[5]}, x[6]}
		}
		return []any{bodies, 1e-6}
	}},
	{"Blur", Blur, StagedBlur, handBlur, func(d int) []any { return []any{uniform[float32](4000/d*(3000/d), 0, 1), 4000 / d, 3000 / d} }},
}

// bind returns a function that calls a plain function, or a staged one once it is compiled, and returns its results and arguments.
func bind(t testing.TB, f any, staged bool, args []any) (call func() []any, p *kiln.Program) {
	var in []reflect.Value
	if staged {
		var err error
		if f, err = kiln.Compile[any](t.Context(), f, kiln.Handle(&p)); err != nil {
			t.Fatal(err)
		}
		in = append(in, reflect.ValueOf(t.Context()))
	}
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	return func() []any {
		all := slices.Clone(args)
		for _, result := range reflect.ValueOf(f).Call(in) {
			if err, failed := result.Interface().(error); failed {
				t.Fatal(err)
			} else if result.Kind() != reflect.Interface {
				all = append(all, result.Interface())
			}
		}
		return all
	}, p
}

func TestFormsAgree(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			plain, _ := bind(t, p.plain, false, p.args(31))
			want := plain()
			for _, staged := range []any{p.lifted, p.own} {
				call, program := bind(t, staged, true, p.args(31))
				if diff := cmp.Diff(want, call(), cmpopts.EquateApprox(1e-9, 1e-12)); diff != "" {
					t.Errorf("%.1000s", diff)
				}
				if e := program.Explain(); !e.Loops[0].Parallel {
					t.Errorf("the first loop is not parallel:\n%v", e)
				}
			}
		})
	}
}

// BenchmarkForms calls the forms in turn, and reports the median of each time and of each ratio.
func BenchmarkForms(b *testing.B) {
	for _, p := range programs {
		b.Run(p.name, func(b *testing.B) {
			args := p.args(1)
			plain, _ := bind(b, p.plain, false, args)
			lifted, program := bind(b, p.lifted, true, args)
			own, _ := bind(b, p.own, true, args)
			if testing.Verbose() {
				fmt.Print(program.Explain())
			}
			timed := func(call func() []any) float64 {
				start := time.Now()
				call()
				return time.Since(start).Seconds() * 1000
			}
			figures := map[string][]float64{}
			for b.Loop() {
				ms := map[string]float64{"go-ms": timed(plain)}
				for range 4 { // so that each follows the other as often
					ms["lifted-ms"], ms["hand-ms"] = timed(lifted), timed(own)
					ms["lifted/hand"], ms["go/lifted"] = ms["lifted-ms"]/ms["hand-ms"], ms["go-ms"]/ms["lifted-ms"]
					for unit, x := range ms {
						figures[unit] = append(figures[unit], x)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, xs := range figures {
				slices.Sort(xs)
				b.ReportMetric(xs[len(xs)/2], unit)
			}
		})
	}
}

func TestREADMEShowsPrices(t *testing.T) {
	source, err := os.ReadFile("plain.go")
	if err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile("../../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	if function := regexp.MustCompile(`(?s)func Prices.*?\n}`).Find(source); function == nil || !bytes.Contains(readme, function) {
		t.Error("the README's function differs from plain.go")
	}
}
