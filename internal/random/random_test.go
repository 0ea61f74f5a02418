package random

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	. "github.com/kiln-dsl/kiln/ops"
)

var (
	firstSeed = flag.Int("seed", 0, "the seed of the first program")
	count     = flag.Int("programs", testenv.ByDepth(6, 50), "how many programs to run")
	largest   = flag.Int("size", 45, "about how many terms the largest program has")
	targets   = flag.String("targets", "c,go,llvm", "what to compare with the interpreter")
	shrinking = flag.Bool("shrink", true, "shrink a program that fails")
	patience  = flag.Duration("patience", time.Minute, "how long a call may take before it counts as endless")
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A trial is a program and the seed of its inputs.
type trial struct {
	program *term
	seed    int
}

// A variant is some programs as one function, since starting a compiler takes as long as compiling one.
type variant struct {
	*kiln.Func2[int, input, result]
	output bytes.Buffer
}

func compile(ctx context.Context, trials []trial, opts ...kiln.Option) (v *variant, err error) {
	v = new(variant)
	v.Func2, err = kiln.Compile2(ctx, func(which Int, in Rep[input]) Result {
		var choose func(lo, hi int) Result
		choose = func(lo, hi int) Result {
			if hi-lo == 1 {
				return trials[lo].program.stage(arguments(in)).Interface().(Result)
			}
			mid := (lo + hi) / 2
			return If(Lt(which, Const(mid)), func() Result { return choose(lo, mid) }, func() Result { return choose(mid, hi) })
		}
		return choose(0, len(trials))
	}, append(opts, kiln.Output(&v.output), kiln.MemoryLimit(1<<30))...)
	return v, err
}

// An outcome is what one call showed.
type outcome struct {
	which  int
	in     input
	result result
	output string
	err    error
}

func (v *variant) run(ctx context.Context, which int, in input) outcome {
	ctx, cancel := context.WithTimeout(ctx, *patience)
	defer cancel()
	v.output.Reset()
	r, err := v.Call(ctx, which, in)
	return outcome{which, in, r, v.output.String(), err}
}

func sameFloat(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func sameRecord(a, b record) bool {
	return a.Number == b.Number && a.Name == b.Name && a.Pair == b.Pair && sameFloat(float64(a.Weight), float64(b.Weight))
}

func (r result) same(s result) bool {
	return r.Number == s.Number && sameFloat(r.Float, s.Float) && slices.Equal(r.Ints, s.Ints) && slices.Equal(r.Texts, s.Texts) &&
		slices.EqualFunc(r.Floats, s.Floats, sameFloat) && slices.EqualFunc(r.Records, s.Records, sameRecord) &&
		slices.EqualFunc(r.Rows, s.Rows, slices.Equal)
}

func mustFail(err error) bool {
	trap, ok := errors.AsType[*kiln.Trap](err)
	return ok && (trap.Kind == kiln.AssertFailed || filepath.Base(trap.Pos.File) == "strict_test.go" && trap.Kind != kiln.OutOfMemory)
}

func isTrap(err error, kinds ...ir.TrapKind) bool {
	trap, ok := errors.AsType[*kiln.Trap](err)
	return ok && (kinds == nil || slices.Contains(kinds, trap.Kind))
}

func disagreement(got, want outcome) error {
	switch {
	case len(got.in.Ints) > 1000 && isTrap(got.err, kiln.OutOfMemory): // a slice of slices has copies where the interpreter shares
		return nil
	case got.err != nil && (want.err == nil || !isTrap(got.err)), got.err == nil && mustFail(want.err):
		return fmt.Errorf("the error is %v, but the interpreter's is %v", got.err, want.err) //nolint:errorlint // either may be nil
	case want.err != nil || got.result.same(want.result) && got.output == want.output:
		return nil
	}
	x, y, at := fmt.Sprintf("%+v\n%s", got.result, got.output), fmt.Sprintf("%+v\n%s", want.result, want.output), 0
	for at < min(len(x), len(y)) && x[at] == y[at] {
		at++
	}
	at = max(at-40, 0)
	return fmt.Errorf("from byte %d it gives\n%.200s\nbut the interpreter gives\n%.200s", at, x[at:], y[at:])
}

type statistics struct{ calls, traps, kernels, retreats int }

// comparedTargets leaves out llvm if it cannot be tested here, which TestRandomPrograms reports.
var comparedTargets = sync.OnceValue(func() []string {
	names := strings.Split(cmp.Or(testenv.Device(), *targets), ",")
	return slices.DeleteFunc(names, func(name string) bool { return name == "llvm" && (testenv.Quick() || testenv.FindLLVM() != nil) })
})

// check runs the trials in every way, and returns the first disagreement.
func check(t *testing.T, trials []trial, stats *statistics) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the compiler panicked: %v", value)
		}
	}()
	reference, err := compile(t.Context(), trials, kiln.Target("interp"))
	if err != nil {
		return err
	}
	var expected []outcome
	for which, tr := range trials {
		for _, length := range lengths(tr.seed, tr.program.nesting()) {
			o := reference.run(t.Context(), which, newInput(tr.seed, length))
			if stats.calls++; o.err != nil {
				stats.traps++
			}
			if !isTrap(o.err, kiln.OutOfMemory) {
				expected = append(expected, o)
			}
		}
	}
	for _, target := range comparedTargets() {
		fusions, threadCounts := []kiln.Option{nil, kiln.NoFusion()}, []int{1, 2, 7}
		if testenv.Device() != "" { // its compiler is slow, and threads mean nothing to it
			fusions, threadCounts = fusions[:1], threadCounts[:1]
		} else if target == "llvm" { // it differs from c in the printer alone
			fusions, threadCounts = fusions[:1], threadCounts[1:2]
		}
		for _, fusion := range fusions {
			for _, threads := range threadCounts {
				opts := []kiln.Option{kiln.Target(target), fusion, kiln.Threads(threads)}
				if fusion != nil { // so that a machine with wide vectors tests the others too
					opts = append(opts, kiln.MaxVectorBytes(16<<(trials[0].seed%2)))
				}
				if threads == 1 {
					opts = append(opts, kiln.Verify())
				} else if threads == 2 && target != "go" && fusion == nil {
					opts = append(opts, kiln.Profile(recorder()))
				}
				if target == "llvm" {
					opts = append(opts, kiln.CC(testenv.Clang))
				}
				if err := compare(t, trials, expected, opts, stats); err != nil {
					return fmt.Errorf("%s on %d threads, fusion %v: %w", target, threads, fusion == nil, err)
				}
			}
		}
	}
	return nil
}

func compare(t *testing.T, trials []trial, expected []outcome, opts []kiln.Option, stats *statistics) (err error) {
	v, err := compile(t.Context(), trials, opts...)
	if errors.Is(err, kiln.ErrUnavailable) && os.Getenv("KILN_CI") == "" && testenv.Device() == "" {
		t.Skip(err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	if v.Target() == "llvm" {
		if err := testenv.VerifyLLVM(t.Context(), v.Explain().Code); err != nil {
			return err
		}
	}
	for _, want := range expected {
		if err := disagreement(v.run(t.Context(), want.which, want.in), want); err != nil {
			return fmt.Errorf("at length %d %w", len(want.in.Ints), err)
		}
	}
	stats.kernels, stats.retreats = stats.kernels+len(v.DeviceStats().Kernels), stats.retreats+v.DeviceStats().Retreats
	return nil
}

// report finds a trial that fails alone, and shrinks it.
func report(t *testing.T, trials []trial, failure error) {
	fails := func(trials ...trial) bool { return check(t, trials, new(statistics)) != nil }
	for len(trials) > 1 {
		switch half := len(trials) / 2; {
		case fails(trials[:half]...):
			trials = trials[:half]
		case fails(trials[half:]...):
			trials = trials[half:]
		default:
			t.Fatalf("the %d programs from seed %d on fail only together: %v", len(trials), trials[0].seed, failure)
		}
	}
	tr := trials[0]
	if *shrinking {
		tr.program = shrink(tr.program, func(less *term) bool { return fails(trial{less, tr.seed}) })
	}
	t.Errorf("%v\nTo keep this case, add the next line to testdata/failures.txt.\n%d %v", check(t, []trial{tr}, new(statistics)), tr.seed, tr.program)
}

func TestRandomPrograms(t *testing.T) {
	const together = 25
	if testing.Short() {
		*count = min(*count, together)
	}
	t.Run("has llvm", func(t *testing.T) { testenv.NeedLLVM(t) })
	for first := *firstSeed; first < *firstSeed+*count; first += together {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			t.Parallel()
			var trials []trial
			for seed := first; seed < min(first+together, *firstSeed+*count); seed++ {
				trials = append(trials, trial{programs.Example(seed), seed})
			}
			var stats statistics
			if err := check(t, trials, &stats); err != nil {
				report(t, trials, err)
			} else if codegen.Target(testenv.Device()).HasDevices() && stats.kernels < len(trials)/2 {
				t.Errorf("only %d kernels ran on the device", stats.kernels)
			}
			t.Logf("%d programs: %+v", len(trials), stats)
		})
	}
}

func TestPastFailures(t *testing.T) {
	text, err := os.ReadFile("testdata/failures.txt")
	if err != nil {
		t.Fatal(err)
	}
	var trials []trial
	for line := range strings.Lines(string(text)) {
		var tr trial
		if _, err := fmt.Sscan(line, &tr.seed); err == nil {
			_, program, _ := strings.Cut(line, " ")
			trials = append(trials, trial{parse(program), tr.seed})
		}
	}
	if err := check(t, trials, new(statistics)); err != nil {
		report(t, trials, err)
	}
}

// A rule that the generator never reaches would test nothing.
func TestEveryFamilyOfRulesIsUsed(t *testing.T) {
	used := map[string]bool{}
	var note func(*term)
	note = func(t *term) {
		family, _, _ := strings.Cut(t.head, ".")
		used[family] = true
		for _, arg := range t.args {
			note(arg)
		}
	}
	for seed := range 3000 {
		program := programs.Example(seed)
		if note(program); parse(program.String()).String() != program.String() {
			t.Fatalf("%v does not read back", program)
		}
	}
	for name := range ruleNamed {
		if family, _, _ := strings.Cut(name, "."); !used[family] {
			t.Errorf("no program uses %s", family)
		}
	}
}

var recorder = sync.OnceValue(func() *kiln.Recorder {
	r, err := kiln.NewRecorder(filepath.Join(os.Getenv("KILN_CACHE"), "random.kiln"))
	if err != nil {
		panic(err)
	}
	return r
})
