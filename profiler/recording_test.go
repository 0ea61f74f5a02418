package profiler

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
)

func scaleAndShift(xs Reals) Reals {
	return ops.Map(xs, func(x Real) Real { return ops.AddC(ops.MulC(x, 3), 1) })
}

func TestCounts(t *testing.T) {
	const n, calls = 300_000, 5
	type counts struct {
		Target                                                        string
		Runs, Elements, Allocated, Moved, Flops, Uploaded, Downloaded float64
	}
	for _, target := range []string{"c", "go", "cuda"} {
		t.Run(target, func(t *testing.T) {
			expected := counts{target, calls, calls * n, calls * 8 * n, calls * 16 * n, calls * 2 * n, 0, 0}
			if target == "cuda" {
				testenv.StandIn(t)
				expected.Uploaded = calls * 8 * n
			}
			a := record(t, scaleAndShift, waves(n), calls, kiln.Target(target)).analyse()
			k, p := a.hotKernels()[0], a.Programs[0]
			got := counts{k.Target, k.Runs, k.Elements, k.Allocated, k.Moved, k.counts[recording.Flops64], k.Uploaded, k.Downloaded}
			if diff := cmp.Diff(expected, got); diff != "" || k.Kind != "parallel" || k.Estimated || p.Calls != calls {
				t.Errorf("after %v calls, the kernel is %+v:\n%s", p.Calls, k, diff)
			}

			// Each thread is either busy or waiting, but for what the caller does alone.
			if spent := k.Busy[0] + k.Busy[1] + k.Waiting; target != "cuda" && (spent < k.Time || spent > 2.001*k.Time) || k.Time > p.run.Total.Counts[recording.Time] {
				t.Errorf("in %v ns of %v, the threads were busy for %v and waited for %v", k.Time, p.Time, k.Busy, k.Waiting)
			}
			kinds := map[string]int{}
			tracks, _ := a.timeline()
			for _, track := range tracks {
				for _, s := range track.spans {
					kinds[track.name[:4]+" "+s.kind]++
				}
			}
			if onDevice := kinds["devi kernel"] >= calls && kinds["devi upload"] == calls && kinds["devi download"] == calls; onDevice != (target == "cuda") ||
				kinds["call call"] != calls || kinds["comp phase"] != len(p.Phases) || !onDevice && kinds["thre kernel"] < calls {
				t.Errorf("the timeline has %v", kinds)
			}
		})
	}
}

func TestLoopsThatTheDataDecideAreCounted(t *testing.T) {
	t.Parallel()
	halvings := func(xs Reals) Reals {
		return ops.Map(xs, func(x Real) Real {
			v := ops.NewVar(x)
			ops.While(func() ops.Rep[bool] { return ops.Gt(v.Get(), ops.Const(1.0)) }, func() { v.Set(ops.MulC(v.Get(), 0.5)) })
			return v.Get()
		})
	}
	const n, turns, calls = 100_003, 200, 2
	xs := slices.Repeat([]float64{math.Ldexp(1, turns)}, n)
	for name, opt := range map[string]kiln.Option{"vectors": nil, "scalars": kiln.NoVectors(), "go": kiln.Target("go")} {
		// A short loop in vectors may run once more after its last lane has left.
		if got := record(t, halvings, xs, calls, opt).analyse().hotKernels()[0].counts[recording.Flops64]; got < calls*n*turns || got > calls*n*(turns+1) {
			t.Errorf("with %s, %v multiplications were counted, of %d", name, got, calls*n*turns)
		}
	}
}

func TestWhyAKernelIsNotOnTheGPU(t *testing.T) {
	testenv.StandIn(t)
	called := func(xs Reals) Reals { return ops.Map(xs, ops.Func(ops.Exp[float64])) } // applies
	wantText(t, written(t, record(t, called, waves(100_000), 1, kiln.Target("cuda")).WriteTable),
		fmt.Sprintf("It cannot run on the GPU, since at recording_test.go:%d it calls a Func", lineOf("applies")))
	wantText(t, written(t, record(t, scaleAndShift, waves(100_000), 2, kiln.Target("")).WriteTable), "A GPU can run it, but 2 of 2 runs were on the CPU")
}

func TestCompilesAreRecordedAndUnchanged(t *testing.T) {
	t.Parallel()
	cache := kiln.CacheDir(t.TempDir())
	cold := record(t, planted, waves(10), 1, cache).analyse().Programs[0]
	var phases []string
	for _, phase := range cold.Phases {
		phases = append(phases, phase.Name)
	}
	if phases[0] != "stage" || !slices.Contains(phases, "fuse") || phases[len(phases)-1] != "generate" || cold.Builds != 1 || cold.CacheHits != 0 || cold.BuildTime == 0 {
		t.Errorf("the first compile is %+v", cold)
	}
	cache = kiln.CacheDir(t.TempDir())
	check(t, must(kiln.Compile1(t.Context(), scaleAndShift, cache, kiln.Target("c"))).Close())
	if warm := record(t, scaleAndShift, waves(10), 1, cache).analyse().Programs[0]; warm.CacheHits != 1 {
		t.Error("a profile has changed code that has nothing to count")
	}
}

func TestRegions(t *testing.T) { // which is not parallel, since a region goes into every recording
	program := func(xs Reals) (sum Real) {
		ops.Region("all", func() {
			f := ops.Func(damped) // which is staged where it is first called
			first := f(ops.At(xs, ops.Const(0)))
			ops.Region("costly", func() { xs = ops.Map(xs, f) })
			sum = ops.Add(first, ops.Sum(xs))
		})
		return sum
	}
	a := must(Open(recordIn(t, func(profile kiln.Option) {
		f, err := kiln.Compile1(t.Context(), program, profile, kiln.Target("c"))
		check(t, err)
		if loops := f.Explain().Loops; len(loops) != 1 {
			t.Errorf("the region has kept loops apart: %v", loops)
		}
		for range 3 {
			end := kiln.Region("solve")
			must(f.Call(t.Context(), waves(100_000)))
			end()
			end()
		}
		for i := range recording.MaxRegions + 1 {
			kiln.Region(fmt.Sprint("request ", i))()
		}
	}))).analyse()
	named := func(name string) *region {
		return a.Regions[slices.IndexFunc(a.Regions, func(r *region) bool { return r.Name == name })]
	}
	solve, all, costly, kernels := named("solve"), named("all"), named("all / costly"), a.Time-a.Programs[0].Outside
	if solve.Runs != 3 || solve.Time < a.Time || math.Abs(all.Time/kernels-1) > 0.1 || costly.Time >= all.Time || costly.Time < 0.9*all.Time {
		t.Errorf("in %v ns of kernels, the regions are %+v, %+v and %+v", kernels, solve, all, costly)
	}
	wantText(t, fmt.Sprint(a.Warnings), "2 runs of regions were left out")
}

func TestFailedCallsAreRecorded(t *testing.T) {
	t.Parallel()
	p := must(Open(recordIn(t, func(profile kiln.Option) {
		f, err := kiln.Compile1(t.Context(), func(xs Ints) Ints {
			return ops.Map(xs, func(x Int) Int { return ops.Div(ops.Const(1), x) }) // traps
		}, profile, kiln.Target("c"))
		check(t, err)
		if _, err := f.Call(t.Context(), make([]int, 100_000)); !errors.As(err, new(*kiln.Trap)) {
			t.Errorf("the call ended with %v", err)
		}
	})))
	if wantText(t, written(t, p.WriteTable), "1 of its 1 calls failed"); p.Lines()[0].Line != lineOf("traps") {
		t.Errorf("the lines are %v", p.Lines())
	}
}

// A program that is killed in a long call has to leave something.
func TestKernelsAreRecordedDuringACall(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "run.kiln")
	r := must(kiln.NewRecorder(path))
	seen := errors.New("a kernel is in the file")
	look := func(context.Context, float64) (int, error) {
		if a := must(Open(path)).analyse(); a.Programs[0].Calls == 0 && len(a.hotLines()) > 0 {
			wantText(t, fmt.Sprint(a.Warnings), "had not returned")
			return 0, seen
		}
		return 0, nil
	}
	f, err := kiln.Compile1(t.Context(), func(xs Reals) Int {
		ops.For(ops.Const(1<<20), func(i Int) {
			ops.External("look", look, ops.Sum(ops.Map(xs, func(x Real) Real { return ops.Pow(x, ops.Convert[float64](i)) })))
		})
		return ops.Const(0)
	}, kiln.Profile(r), kiln.Target("c"))
	check(t, err)
	if _, err := f.Call(t.Context(), waves(100_000)); !errors.Is(err, seen) {
		t.Errorf("the call ended with %v", err)
	}
	check(t, r.Close())
}

func TestAMillionCallsTakeBoundedRoom(t *testing.T) { // which is not parallel, since it measures the heap
	testenv.SkipIfQuick(t, "it is slow")
	if testing.Short() {
		t.Skip("it is slow, and has no concurrency")
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const calls = 1_000_000
	path := recordIn(t, func(profile kiln.Option) {
		f, err := kiln.Compile1(t.Context(), ops.Sum[[]float64, float64], profile, kiln.Target("c"))
		check(t, err)
		xs, before := waves(10), heap()
		for range calls {
			must(f.Call(t.Context(), xs))
		}
		if grown := heap() - before; grown > 1<<20 {
			t.Errorf("the heap has grown by %d bytes", grown)
		}
		check(t, f.Close())
	})
	p := must(Open(path))
	last := p.run.Spans[len(p.run.Spans)-1]
	if a := p.analyse(); must(os.Stat(path)).Size() > 3<<20 || a.Programs[0].Calls != calls || a.hotKernels()[0].Elements != 10*calls ||
		p.run.SpansOmitted < calls || float64(last.End) < a.Time {
		t.Errorf("the file has %d bytes, %v calls, and %d spans up to %v", p.run.Bytes, a.Programs[0].Calls, len(p.run.Spans), last.End)
	}
}

func TestARecordingReplacesOnlyARecording(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes, path := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "run.kiln")
	check(t, os.WriteFile(notes, []byte("mine"), 0o600))
	for bad, cause := range map[string]string{notes: "is not a recording", dir: "not a regular file", filepath.Join(dir, "absent", "x"): "no such file"} {
		_, err := kiln.NewRecorder(bad)
		wantError(t, err, bad, cause)
	}
	wantText(t, string(must(os.ReadFile(notes))), "mine")

	first, second := must(kiln.NewRecorder(path)), must(kiln.NewRecorder(path))
	f, err := kiln.Compile1(t.Context(), scaleAndShift, kiln.Profile(first), kiln.Target("c"))
	check(t, err)
	must(f.Call(t.Context(), waves(10)))
	wantText(t, fmt.Sprint(must(Open(path)).Warnings()), "No compiled function")
	check(t, errors.Join(first.Close(), second.Close(), second.Close()))
	must(f.Call(t.Context(), waves(10)))
	if left := must(os.ReadDir(dir)); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
}

func TestTruncatingALiveRecordingHarmsNoCall(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "run.kiln")
	r := must(kiln.NewRecorder(path))
	f, err := kiln.Compile1(t.Context(), scaleAndShift, kiln.Profile(r), kiln.Target("c"))
	check(t, err)
	check(t, os.Truncate(path, 0))
	if got, err := f.Call(t.Context(), []float64{1}); err != nil || got[0] != 4 {
		t.Errorf("got %v, %v", got, err)
	}
	wantError(t, r.Close(), path, "truncated")
}

func TestMeasureMachine(t *testing.T) {
	testenv.SkipIfQuick(t, "it runs for seconds")
	t.Parallel()
	p := record(t, scaleAndShift, waves(300_000), 1)
	check(t, p.MeasureMachine(t.Context()))
	a := p.analyse()
	k, l := a.hotKernels()[0], a.Limits
	if l.Bytes <= 0 || l.Flops <= 0 || math.Abs(k.Bandwidth.OfLimit*l.Bytes*k.Time/1e9-16*300_000) > 1 || math.Abs(k.Arithmetic.OfLimit*l.Flops*k.Time/1e9-2*300_000) > 1 {
		t.Errorf("against the limits %+v, the rates are %+v and %+v", l, k.Bandwidth, k.Arithmetic)
	}
	p.run.Limits, p.run.CPU = nil, "Z80"
	wantError(t, p.MeasureMachine(t.Context()), "another kind of machine")
}
