package exporter

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/tools/go/packages"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/testdata/ahead/programs"
)

var hasNative = runtime.GOOS == "linux" && cpuid.CPU.X64Level() >= 3

// compile returns one of the programs as the C target runs it.
func compile(name string, opts ...kiln.Option) any {
	type (
		ctx    = context.Context
		floats = []float64
		body   = programs.Body
	)
	return map[string]func([]kiln.Option) any{
		"BlackScholes": as[func(ctx, floats, floats, floats) (floats, error)](programs.BlackScholes),
		"Mandelbrot":   as[func(ctx, int) ([][]int32, error)](programs.Mandelbrot),
		"Above":        as[func(ctx, floats, float64) (floats, error)](programs.Above),
		"SumsByKey":    as[func(ctx, []int64, floats) ([]ops.Pair[int64, float64], error)](programs.SumsByKey),
		"SumOfSquares": as[func(ctx, floats) (float64, error)](programs.SumOfSquares),
		"Sorted":       as[func(ctx, floats) (floats, error)](programs.Sorted),
		"Heavy":        as[func(ctx, []body, programs.Mass) ([]body, body, string, error)](programs.Heavy),
		"Planet":       as[func(ctx, int) (body, float64, error)](programs.Planet),
		"Triangle":     as[func(ctx, int) (int, error)](programs.Triangle),
		"Tally":        as[func(ctx, []int, []int) error](programs.Tally),
		"Report":       as[func(ctx, string, []float32, int8) error](programs.Report),
		"Zeros":        as[func(ctx, int, int) ([]int, error)](programs.Zeros),
	}[name](append(opts, kiln.Target("c"), kiln.MaxVectorBytes(32)))
}

func as[F any](staged any) func([]kiln.Option) any {
	return func(opts []kiln.Option) any { return must(kiln.Compile[F](context.Background(), staged, opts...)) }
}

// eachWay runs a test with the native kernels, also while they are being interrupted, and with those in Go.
func eachWay(t *testing.T, test func(t *testing.T, env ...string)) {
	t.Run("native", func(t *testing.T) { test(t) })
	t.Run("interrupted", func(t *testing.T) { test(t, "GOGC=1", "PROFILE="+filepath.Join(t.TempDir(), "profile")) })
	t.Run("go", func(t *testing.T) { test(t, "NO_NATIVE=1") })
}

func TestAgreesWithTheCTarget(t *testing.T) {
	t.Parallel()
	var b bytes.Buffer
	compiled := map[string]any{}
	for _, c := range programs.Cases() {
		if compiled[c.Name] == nil {
			compiled[c.Name] = compile(c.Name, kiln.Output(&b))
		}
		b.WriteString(c.Run(compiled[c.Name]))
	}
	// The stack of a thread, and so the limit on calls, depends on the machine.
	limit := regexp.MustCompile(`stack of \d+`)
	want := limit.ReplaceAllString(strings.ReplaceAll(b.String(), must(filepath.Abs(appSource))+"/", ""), "stack of 4194304")
	a := theApp(t)
	eachWay(t, func(t *testing.T, env ...string) {
		if diff := cmp.Diff(want, a.run(t, "cases", env...)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestCalls(t *testing.T) {
	t.Parallel()
	a := theApp(t)
	eachWay(t, func(t *testing.T, env ...string) {
		for mode, want := range map[string]string{
			"own":        "[5] [0.5 1.5] <nil> false\n<nil> 99 <nil> 100\n[1] [[2]]\n[1] [[2]]\n",
			"endless":    "context canceled\n",
			"concurrent": "same\n",
			"errors": `[] true true programs/programs.go 1048576 elements of 8 bytes, with the arrays in use, would pass the memory limit of 1048576 bytes
printing: the writer panicked: full
1048576 <nil>
true Tally: overlapping memory: bins is written, and shares memory with xs
<nil> [2 0]
Heavy: call is a []struct { Name string }, but was compiled as a []str
0 context canceled
`,
		} {
			if diff := cmp.Diff(want, a.run(t, mode, env...)); diff != "" {
				t.Errorf("%s: %s", mode, diff)
			}
		}
	})
}

func TestNativeKernelsRunWithoutALoader(t *testing.T) {
	t.Parallel()
	a := theApp(t)
	if got, want := a.run(t, "native")+a.run(t, "native", "NO_NATIVE=1"), fmt.Sprint(hasNative, "\nfalse\n"); got != want {
		t.Errorf("Native returns %q, want %q", got, want)
	}
	if !hasNative {
		t.Skip("it needs Linux and x86-64-v3")
	}
	binary := must(elf.Open(a.binary))
	defer func() { check(binary.Close()) }()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary is not static")
	}
	path := filepath.Join(t.TempDir(), "profile")
	for range 10 { // samples fall by chance
		a.run(t, "concurrent", "PROFILE="+path)
		functions := must(profile.ParseData(must(os.ReadFile(path)))).Function
		if slices.ContainsFunc(functions, func(f *profile.Function) bool { return strings.HasPrefix(f.Name, "native_") }) {
			return
		}
	}
	t.Error("no profile has a native kernel")
}

func TestOutputIsTidy(t *testing.T) {
	t.Parallel()
	a := theApp(t)
	if err := goCommand(a.dir, nil, "vet", "./programs/fast/...", "./plain/..."); err != nil {
		t.Error(err)
	}
	check(filepath.WalkDir(filepath.Join(a.dir, "programs", "fast"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) != ".go" {
			return err
		}
		text := must(os.ReadFile(path))
		file := must(parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments))
		if !ast.IsGenerated(file) || !bytes.Equal(text, must(format.Source(text))) {
			t.Errorf("%s is not marked as generated, or not formatted", path)
		}
		for _, spec := range file.Imports {
			if strings.Contains(spec.Path.Value, ".") && !strings.HasPrefix(spec.Path.Value, `"example.com/app/programs/fast/`) {
				t.Errorf("%s imports %s", path, spec.Path.Value)
			}
		}
		return nil
	}))
	if header := a.files[filepath.Join(a.dir, "clib", "app.h")]; !bytes.Contains(header, []byte("app_stretch_all(")) {
		t.Errorf("the C library has the header:\n%s", header)
	}
}

// To compile the standard library for each platform would take minutes.
func TestOtherPlatformsTypeCheck(t *testing.T) {
	testenv.SkipIfQuick(t, "it loads the standard library for four platforms")
	t.Parallel()
	a := theApp(t)
	parse := func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
		if err == nil && !strings.HasPrefix(name, a.dir) {
			for _, d := range file.Decls {
				if f, ok := d.(*ast.FuncDecl); ok {
					f.Body = nil
				}
			}
		}
		return file, err
	}
	for platform, want := range map[string]int{"windows/amd64": 0, "darwin/arm64": 0, "wasip1/wasm": 0, "linux/386": 1} {
		goos, goarch, _ := strings.Cut(platform, "/")
		config := &packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes,
			Env:  append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch), Dir: a.dir, ParseFile: parse,
		}
		var errs []packages.Error
		for p := range packages.Postorder(must(packages.Load(config, "./programs/fast"))) {
			if strings.HasPrefix(p.PkgPath, "example.com") { // the others have lost their bodies
				errs = append(errs, p.Errors...)
			}
		}
		if len(errs) != want {
			t.Errorf("%s: %v", platform, errs)
		}
	}
}

// TestOutputIsRepeatable generates a copy elsewhere, in which the old output is out of date.
func TestOutputIsRepeatable(t *testing.T) {
	t.Parallel()
	a, dir := theApp(t), t.TempDir()
	check(os.CopyFS(dir, os.DirFS(a.dir)))
	write(dir, map[string]string{
		"internal/quick/kiln.go": generatedLine + "\npackage quick\nfunc Stretch(",
		"gone/kiln.go":           generatedLine + "\npackage gone\n",
		manifestName:             generatedLine + "\ngone/kiln.go\ninternal/quick/kiln.go\n",
		"deleted.go":             "package main\nfunc runOwn() {}\n",
	})
	files, stale, err := Generate(t.Context(), dir, map[string][]byte{filepath.Join(dir, "deleted.go"): nil})
	if want := []string{filepath.Join(dir, "gone", "kiln.go")}; err != nil || !slices.Equal(stale, want) || len(files) != len(a.files) {
		t.Fatalf("got %d files, the stale ones %v and the error %v; want %d and %v", len(files), stale, err, len(a.files), want)
	}
	for path, content := range files {
		if name := strings.TrimPrefix(path, dir); !bytes.Equal(content, a.files[a.dir+name]) {
			t.Errorf("%s differs", name)
		}
	}
}

// BenchmarkAheadOfTime takes turns between the static binary and the C target, and reports the median of each.
func BenchmarkAheadOfTime(b *testing.B) {
	cmd := exec.CommandContext(b.Context(), theApp(b).binary, "time")
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	for i, c := range programs.Timed(5e6, 1024) {
		b.Run(c.Name, func(b *testing.B) {
			f := compile(c.Name)
			var ahead, target []time.Duration
			for b.Loop() {
				_, took := c.Call(f)
				target = append(target, took)
				must(fmt.Fprintln(in, i))
				must(fmt.Fscanln(out, &took))
				ahead = append(ahead, took)
			}
			median := func(times []time.Duration) float64 {
				return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1e3
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ahead), "ahead-ms")
			b.ReportMetric(median(target), "c-ms")
			b.ReportMetric(median(ahead)/median(target), "ratio")
		})
	}
	check(errors.Join(in.Close(), cmd.Wait()))
}
