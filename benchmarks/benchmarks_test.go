package benchmarks

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func compileAndCheck(t *testing.T, a app, opts ...kiln.Option) *kiln.Program {
	p, bind, err := a.compile(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	trial := bind(newInputs(a.name, Data{Scale: 1.0 / 101}))
	got, err := trial.kiln()
	if err == nil {
		_, err = alone().check(got, trial.plain(), a.tolerance)
	}
	if err != nil {
		t.Error(err)
	}
	return p
}

func TestAppsAreRightAndFused(t *testing.T) {
	// For each loop, whether it is vectorised.
	shapes := map[string][]bool{
		"pipeline": {true}, "blackscholes": {true}, "softmax": {false, true, true, true}, "mandelbrot": {false, true},
		"jacobi":   {false, true, false, true}, // tiled through time, and not
		"pagerank": {true, false, false, true, true, true}, "logreg": {true, true, true, true, true},
		"kmeans": {false, true, true, false, true, true, false, true}, // one pass over the rows, between two over the centres
		"gda":    {true, true, false, true, false, true, false, false, false, false, true, true},
		"gemm":   {true, false, false, false, true, true, true},
	}
	for _, a := range apps {
		t.Run(a.name, func(t *testing.T) {
			if testenv.Drawn(t, 2) {
				testenv.Optimize(t)
			}
			p := compileAndCheck(t, a, kiln.Target("c"), kiln.Verify())
			var shape []bool
			e := p.Explain()
			for _, loop := range e.Loops {
				shape = append(shape, loop.Lanes > 0)
			}
			if !slices.Equal(shape, shapes[a.name]) || !strings.Contains(e.GraphJSON, `"parallel"`) {
				t.Errorf("the loops are\n%v", e)
			}
		})
	}
}

func TestAppsOnLLVM(t *testing.T) {
	testenv.NeedLLVM(t)
	for _, a := range apps {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			p := compileAndCheck(t, a, kiln.Target("llvm"), kiln.CC(testenv.Clang))
			if err := testenv.VerifyLLVM(t.Context(), p.Explain().Code); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	if sum, err := alone().check([]float32{1, 2}, []float32{1, 2.000001}, 1e-5); sum != "5" || err != nil {
		t.Errorf("got %v, %v; want 5", sum, err)
	}
	for _, pair := range [][2]any{
		{1.0, 1.001}, {1.0, math.NaN()}, {math.Inf(1), 1.0}, {[]float64{1}, []float64{1, 1}}, {[][]int32{{1e9}}, [][]int32{{1e9 + 1}}},
		{[]int64{1 << 60}, []int64{1<<60 + 1}}, {[]group{{First: 1}}, []group{{First: 2}}}, {[]group{{Second: 1}}, []group{{Second: 2}}},
	} {
		if _, err := alone().check(pair[0], pair[1], 1e-5); err == nil {
			t.Errorf("%v passes for %v", pair[0], pair[1])
		}
	}
}

func npyFile(descr, order, shape string, cells ...float32) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }   \n", descr, order, shape)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	for _, x := range cells {
		file = binary.LittleEndian.AppendUint32(file, math.Float32bits(x))
	}
	return file
}

func TestReadingInputs(t *testing.T) {
	read := func(file []byte) ([]float32, int, error) {
		in := newInputs("app", Data{Dir: t.TempDir()})
		if err := os.WriteFile(filepath.Join(in.Dir, "app_x.npy"), file, 0o600); err != nil {
			t.Fatal(err)
		}
		cells, width := in.normalMatrix("x", 0, 0, 0)
		return cells, width, in.err
	}
	good := npyFile("<f4", "False", "(1, 2)", 1, 2)
	if cells, width, err := read(good); !slices.Equal(cells, []float32{1, 2}) || width != 2 || err != nil {
		t.Errorf("got %v, %v, %v", cells, width, err)
	}
	bad := [][]byte{
		npyFile(">f4", "False", "(1, 2)", 1, 2), npyFile("<f4", "True", "(1, 2)", 1, 2), npyFile("<f4", "False", "(2,)", 1, 2),
		npyFile("<f4", "False", "(4611686018427387904, 4)"), npyFile("<f4", "False", "(-1, 2)"), []byte("x,y\n1,2\n3,4\n"),
	}
	for n := range good {
		bad = append(bad, good[:n])
	}
	for _, file := range bad {
		if _, _, err := read(file); err == nil || !strings.Contains(err.Error(), "app_x.npy") {
			t.Errorf("%q gave the error %v", file, err)
		}
	}
}

// BenchmarkOddSizes takes turns between round and odd sizes, and reports the ratio of their rates.
// The work is n·d·k for k-means, n·d for logreg, n·d² for GDA, and m·k·n for the product.
func BenchmarkOddSizes(b *testing.B) {
	for _, c := range []struct {
		round, odd app
		work       float64
	}{
		{kmeansApp, kmeansOf(13, 7), 13. * 7 / (16 * 16)}, {logregApp, logregOf(13), 13. / 32},
		{gdaApp, gdaOf(13), 13. * 13 / (32 * 32)}, {gemmApp, gemmOf(1000, 333, 1021), 1000. * 333 * 1021 / (1 << 30)},
	} {
		b.Run(c.round.name, func(b *testing.B) {
			timer := func(a app) func() float64 {
				_, bind, err := a.compile(b.Context(), nil)
				if err != nil {
					b.Fatal(err)
				}
				run := bind(newInputs(a.name, Data{})).kiln
				return func() float64 {
					times, err := alone().measure(3, 3, run)
					if err != nil {
						b.Fatal(err)
					}
					return times[1].Seconds()
				}
			}
			round, odd := timer(c.round), timer(c.odd)
			var ratios, times []float64
			for b.Loop() {
				times = append(times, odd())
				ratios = append(ratios, c.work*round()/times[len(times)-1])
			}
			b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "of-round-rate")
			b.ReportMetric(1e3*slices.Sorted(slices.Values(times))[len(times)/2], "odd-ms")
		})
	}
}
