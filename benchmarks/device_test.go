package benchmarks

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestAppsOnDevices(t *testing.T) {
	// The KiB of each app's inputs and large results. A device must get them all, and only once,
	// however often the app iterates.
	sizes := map[string]int64{
		"pipeline": 3094, "blackscholes": 1547, "softmax": 1280, "mandelbrot": 39, "kmeans": 618, "logreg": 1276, "gda": 1276,
		"gemm": 160, "jacobi": 640, "groupby_100": 3094, "groupby_1m": 3171, "groupby_100_sparse": 3094, "groupby_1m_sparse": 3248,
		"sort": 1547, "pagerank": 593, "tpch_q1": 8, "tpch_q6": 6,
	}
	// These have kernels for the CPU alone: gda's first pass, the rows of a picture, and the four rows of an answer.
	onCPU := map[string]int{"gda": 1, "mandelbrot": 1, "tpch_q1": 3}
	testenv.EachDevice(t, func(t *testing.T, target string) {
		for i, name := range slices.Sorted(maps.Keys(sizes)) {
			if testenv.Sampled() && testenv.Device() == "" && target != []string{"cuda", "opencl"}[i%2] {
				continue // the two differ in the printer and the driver, and package gputest runs each pattern on both
			}
			t.Run(name, func(t *testing.T) {
				testenv.QuickCases(t, "blackscholes", "mandelbrot", "pagerank", "tpch_q6")
				t.Parallel()
				p := runOnDevice(t, name, target)
				stats, size := p.DeviceStats(), sizes[name]
				if moved := (stats.UploadBytes + stats.DownloadBytes) >> 10; moved < size || moved > size+size/10+2 || stats.Retreats > 0 {
					t.Errorf("want %d KiB moved and no retreat, got %+v", size, stats)
				}
				left := slices.DeleteFunc(p.Explain().Placements, func(p codegen.Placement) bool { return p.Mapping != "" })
				if len(left) != onCPU[name] {
					t.Errorf("the kernels on the CPU are %v", left)
				}
			})
		}
	})
}

func runOnDevice(t *testing.T, name, target string) *kiln.Program {
	data := Data{Scale: 1.0 / 101}
	a, err := find(t.Context(), name, data)
	if err != nil {
		t.Fatal(err)
	}
	p, bind, err := a.compile(t.Context(), []kiln.Option{kiln.Target(target), kiln.Verify()})
	if errors.Is(err, kiln.ErrUnavailable) {
		testenv.Require(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
	trial := bind(newInputs(name, data))
	got, err := trial.kiln()
	if err == nil {
		_, err = alone().check(got, trial.plain(), a.tolerance)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}
