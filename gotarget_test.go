package kiln_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/klauspost/cpuid/v2"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

var onGo = kiln.Target("go")

func exactFMA(x, y, z float32) float32 {
	exact := func(v float32) *big.Float { return big.NewFloat(float64(v)).SetPrec(1000) }
	product := exact(x)
	sum, _ := product.Add(product.Mul(product, exact(y)), exact(z)).Float32()
	return sum
}

func TestGoRoundsAsTheInterpreterDoes(t *testing.T) {
	type single = Rep[float32]
	type singles = Rep[[]float32]
	// The first sums are within a float64's rounding of half way between two float32s.
	const up, down, huge, tiny = 1 + 0x1p-23, 1 - 0x1p-23, math.MaxFloat32, math.SmallestNonzeroFloat32
	xs, ys, zs := []float32{up, -up, up * 0x1p-75, huge, tiny}, []float32{down, down, down * 0x1p-75, 2, 0.5}, []float32{1<<24 + 2, 1<<24 + 2, 4097 * tiny, -huge, tiny}
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		x, y := r.Float32(), r.Float32()
		xs, ys, zs = append(xs, x), append(ys, y), append(zs, -x*y*float32(r.IntN(3)))
	}
	staged := func(xs, ys, zs singles) Rep[[][]float32] {
		return Tabulate(Len(xs), func(i Int) singles {
			x, y, z := At(xs, i), At(ys, i), At(zs, i)
			wide := func(v single) Real { return DivC(Convert[float64](v), 3) }
			results := []single{
				FMA(x, y, z), FMA(x, y, Neg(z)), FMA(x, Const[float32](2), z), FMA(Const[float32](up), Const[float32](down), z),
				Add(Mul(x, y), z), Sub(z, Mul(x, y)), Add(DivC(x, 2), z), Convert[float32](Add(Mul(wide(x), wide(y)), DivC(wide(z), 3))),
			}
			b := NewBuffer[float32](Const(len(results)))
			for k, result := range results {
				b.Set(Const(k), result)
			}
			return b.Freeze()
		})
	}
	expected := must(must(kiln.Compile3(t.Context(), staged, kiln.Target("interp"))).Call(t.Context(), xs, ys, zs))
	for i, row := range expected {
		want(t, exactFMA(xs[i], ys[i], zs[i]))(row[0], nil)
	}
	for level := 1; level <= 3; level += 2 {
		t.Run(fmt.Sprint("v", level), func(t *testing.T) {
			testenv.QuickCases(t, "v3")
			if runtime.GOARCH == "amd64" && cpuid.CPU.X64Level() < level {
				t.Skip("this processor cannot run that level")
			}
			t.Setenv("GOAMD64", fmt.Sprint("v", level))
			want(t, expected)(must(kiln.Compile3(t.Context(), staged, onGo)).Call(t.Context(), xs, ys, zs))
		})
	}
}

func TestGoSumsSinglePrecisionInBlocks(t *testing.T) {
	t.Parallel()
	f := must(kiln.Compile1(t.Context(), Sum[[]float32, float32], onGo))
	xs := slices.Repeat([]float32{1}, 1024)
	xs[0] = 1 << 24 // to which adding 1 does nothing
	if got := must(f.Call(t.Context(), xs)); got < 1<<24+768 {
		t.Errorf("the sum is %v, so the terms after the first block were lost", got)
	}
}

func TestGoWorkerReturnsTheOriginals(t *testing.T) {
	t.Setenv("GOGC", "1")
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	own := makeRows(8)[6:]
	f := must(kiln.Compile1(t.Context(), func(rows Rep[[]row]) Rep[Pair[[]row, []row]] {
		return MakePair(Filter(rows, rowFlag.Get), Filter(Const(own), rowFlag.Get))
	}, onGo, kiln.Threads(3)))
	for _, n := range []int{4, 30_000, 0, 100} {
		rows := makeRows(n)
		for i := range rows {
			rows[i].Name = strconv.Itoa(1000 + i)
		}
		got := must(f.Call(t.Context(), rows))
		runtime.GC()
		want(t, (n+2)/3)(len(got.First), nil)
		for i, r := range append(got.First, got.Second...) {
			original := own[0]
			if i < len(got.First) {
				original = rows[3*i]
			}
			if r.When != original.When || r.Extra != original.Extra || unsafe.StringData(r.Name) != unsafe.StringData(original.Name) {
				t.Fatalf("row %d is %v, want %v itself", i, r, original)
			}
		}
	}
	if f.CopyTime() <= 0 {
		t.Error("no time was counted for copying")
	}
}

func TestBufferIsWrittenBeforeATrap(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile2(t.Context(), func(b Buffer[int16], n Int) Int {
			For(b.Len(), func(i Int) { Assert(Lt(i, n), "enough"); b.Set(i, Const[int16](7)) })
			return n
		}, target))
		cells := make([]int16, 5)
		wantTrap(t, failure(f.Call(t.Context(), cells[1:], 2)), kiln.AssertFailed)
		want(t, []int16{0, 7, 7, 0, 0})(cells, nil)
	})
}

// A writerFunc is told of each line that is printed.
type writerFunc func()

func (f writerFunc) Write(line []byte) (int, error) { f(); return len(line), nil }

// startWorker compiles a function that prints, and then never returns if its argument is odd.
func startWorker(t *testing.T, printed writerFunc) (f *kiln.Func1[int, int], worker func() int) {
	core, logs := observer.New(zap.DebugLevel)
	staged := func(x Int) Int {
		Print(x)
		Assert(Le(Const(0), x), "natural")
		return At(Const([]int{4, 5, 6}), spin(x))
	}
	return must(kiln.Compile1(t.Context(), staged, onGo, kiln.Output(printed), kiln.Logger(zap.New(core)))), func() int {
		started := logs.FilterMessage("started a worker").All()
		return int(started[len(started)-1].Context[0].Integer)
	}
}

func alive(pid int) bool { return must(os.FindProcess(pid)).Signal(syscall.Signal(0)) == nil }

func TestGoWorkerIsRestarted(t *testing.T) {
	t.Parallel()
	running := make(chan struct{}, 9)
	f, worker := startWorker(t, func() { running <- struct{}{} })
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() { wantError(t, failure(f.Call(t.Context(), 1)), "the worker process died", "killed") })
		<-running
	}
	want(t, 6)(f.Call(t.Context(), 2)) // it does not wait for the others
	wantIs(t, must(os.FindProcess(worker())).Kill(), nil)
	calls.Wait()
	want(t, 4)(f.Call(t.Context(), 0))

	want(t, true)(alive(worker()), nil)
	wantIs(t, f.Close(), nil)
	want(t, false)(alive(worker()), nil)
}

func TestGoWorkerEndsWithItsParent(t *testing.T) {
	t.Parallel()
	if os.Getenv("KILN_TEST_PARENT") != "" {
		var worker func() int
		var f *kiln.Func1[int, int]
		f, worker = startWorker(t, func() { fmt.Println(worker()) })
		t.Fatal(f.Call(context.Background(), 1))
	}
	// The worker inherits this pipe through its parent, so it ends when both have.
	lifeline, held, err := os.Pipe()
	wantIs(t, err, nil)
	temp := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.ExtraFiles = append(os.Environ(), "KILN_TEST_PARENT=1", "TMPDIR="+temp), []*os.File{nil, held}
	output := bufio.NewScanner(must(parent.StdoutPipe()))
	wantIs(t, parent.Start(), nil)
	wantIs(t, held.Close(), nil)
	output.Scan()
	want(t, true)(alive(must(strconv.Atoi(output.Text()))), nil)

	wantIs(t, parent.Process.Kill(), nil)
	wantError(t, parent.Wait(), "killed")
	wantIs(t, lifeline.SetReadDeadline(time.Now().Add(time.Minute)), nil)
	wantIs(t, failure(lifeline.Read(make([]byte, 1))), io.EOF)
	left := must(filepath.Glob(filepath.Join(temp, "*")))
	want(t, []string{})(slices.DeleteFunc(left, func(path string) bool { return strings.Contains(path, "kiln-test-") }), lifeline.Close())
}

func TestGoBuildIgnoresTheUsersSettings(t *testing.T) {
	for name, value := range map[string]string{
		"GOFLAGS": "-mod=vendor -no-such-flag", "GOWORK": filepath.Join(t.TempDir(), "go.work"), "GOTOOLCHAIN": "no-such-go",
		"GOOS": "plan9", "GOARCH": "386", "GO111MODULE": "off", "GOEXPERIMENT": "nonesuch", "CGO_ENABLED": "1",
	} {
		t.Setenv(name, value)
	}
	// Under another name the toolchain is new to this process, so every step is run.
	bin := t.TempDir()
	wantIs(t, os.Symlink(must(exec.LookPath("go")), filepath.Join(bin, "go")), nil)
	t.Setenv("PATH", bin)
	compileAndCheck(t, onGo)
}

func TestGoWithoutABuildCacheCompilesTheLibraryOnce(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles a part of the standard library")
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho \"$@\" >>%q\nexec %q \"$@\"\n", filepath.Join(bin, "runs"), must(exec.LookPath("go")))
	wantIs(t, os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700), nil)
	t.Setenv("PATH", bin)
	t.Setenv("GOCACHE", "off")
	var runs [2]string
	for i := range runs {
		_, logs := compileAndCheck(t, onGo, kiln.CacheDir(t.TempDir()))
		wantLogged(t, logs, "compiled")
		runs[i] = string(must(os.ReadFile(filepath.Join(bin, "runs"))))
	}
	if runs[0] != runs[1] {
		t.Errorf("the second build ran the go command again:\n%s", runs[1])
	}
}

func TestGoCache(t *testing.T) {
	if runtime.GOARCH != "amd64" || cpuid.CPU.X64Level() < 3 {
		t.Skip("it needs a processor for GOAMD64=v3")
	}
	dir := kiln.CacheDir(t.TempDir())
	for _, step := range []struct{ level, message string }{{"", "compiled"}, {"v3", "cache hit"}, {"v1", "compiled"}, {"v1", "cache hit"}} {
		t.Setenv("GOAMD64", step.level)
		_, logs := compileAndCheck(t, onGo, dir)
		wantLogged(t, logs, step.message)
	}
	t.Setenv("GOAMD64", "v9")
	wantError(t, failure(kiln.Compile1(t.Context(), square, onGo)), "the go target is unavailable", "GOAMD64")
}

func TestFindingGo(t *testing.T) {
	root := strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output())))
	t.Setenv("PATH", t.TempDir())
	t.Setenv("GOROOT", root)
	f, _ := compileAndCheck(t, kiln.CC("no-such-cc"))
	want(t, "go")(f.Target(), nil)

	t.Setenv("GOROOT", t.TempDir())
	_, err := kiln.Compile1(t.Context(), square, onGo)
	wantIs(t, err, kiln.ErrUnavailable)
	wantError(t, err, "the go target", "install Go")
	f, _ = compileAndCheck(t, kiln.CC("no-such-cc"))
	want(t, "interp")(f.Target(), nil)
}
