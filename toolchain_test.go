package kiln_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

func sumOfSquares(xs Ints) Int { return Sum(Map(xs, square)) }

// compileAndCheck compiles and runs a program, and returns the messages that it logged.
func compileAndCheck(t *testing.T, opts ...kiln.Option) (*kiln.Func1[[]int, int], *observer.ObservedLogs) {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	f, err := kiln.Compile1(t.Context(), sumOfSquares, append(opts, kiln.Logger(zap.New(core)))...)
	if err != nil {
		t.Fatal(err)
	}
	want(t, 328350)(f.Call(t.Context(), upTo(100)))
	return f, logs
}

func wantLogged(t *testing.T, logs *observer.ObservedLogs, message string) {
	t.Helper()
	if logs.FilterMessageSnippet(message).Len() != 1 {
		t.Errorf("want %q logged once, got %v", message, logs.All())
	}
}

func script(t *testing.T, body string) kiln.Option {
	testenv.Need(t, "sh")
	path := filepath.Join(t.TempDir(), "fake")
	wantIs(t, os.WriteFile(path, []byte(body+"\n"), 0o600), nil)
	return kiln.CC("sh " + path)
}

func TestBothCompilers(t *testing.T) {
	t.Parallel()
	for _, cc := range []string{"gcc", "clang"} {
		t.Run(cc, func(t *testing.T) {
			testenv.Need(t, cc)
			_, logs := compileAndCheck(t, kiln.Target("c"), kiln.CC(cc), kiln.CacheDir(t.TempDir()))
			wantLogged(t, logs, "compiled")
		})
	}
}

func TestBrokenCompiler(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		cc      kiln.Option
		message string
	}{
		"missing":       {kiln.CC("no-such-cc"), `"no-such-cc" was not found`},
		"fails":         {script(t, "echo out of licences; exit 3"), "out of licences"},
		"makes nothing": {script(t, "exit 0"), "cannot build a trivial library"},
		"makes rubbish": {script(t, `while [ $# -gt 1 ]; do [ "$1" = -o ] && echo rubbish >"$2"; shift; done`), "cannot build a trivial library"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := kiln.Compile1(t.Context(), sumOfSquares, test.cc, kiln.Target("c"))
			wantIs(t, err, kiln.ErrUnavailable)
			wantError(t, err, test.message, "install")
			testenv.Need(t, "go")
			if f, _ := compileAndCheck(t, test.cc); f.Target() != "go" {
				t.Errorf("fell back on %s", f.Target())
			}
		})
	}
}

func TestCompilerComplaintStaysHidden(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cc")
	picky := script(t, `source=$(cat); case $source in *Kiln*) echo "error: expected ';'"; exit 1;; esac; echo "$source" | cc "$@"`)
	_, err := kiln.Compile1(t.Context(), sumOfSquares, picky)
	if wantError(t, err, "bug in Kiln"); strings.Contains(err.Error(), "expected") {
		t.Errorf("the error quotes the compiler: %v", err)
	}
}

func TestHangingCompilerIsCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	wantIs(t, failure(kiln.Compile1(ctx, sumOfSquares, script(t, "sleep 3000"))), context.DeadlineExceeded)
}

func TestCache(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	opts := []kiln.Option{kiln.Target("c"), kiln.CacheDir(dir)}
	loaded, logs := compileAndCheck(t, opts...)
	wantLogged(t, logs, "compiled")
	entries := must(filepath.Glob(filepath.Join(dir, "*", "*")))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v, want one entry", entries)
	}

	whole := must(os.ReadFile(entries[0]))
	flipped := slices.Clone(whole)
	flipped[len(flipped)/3] ^= 1
	for _, damaged := range [][]byte{nil, whole[:10], whole[:len(whole)/2], flipped} {
		wantIs(t, os.WriteFile(entries[0], damaged, 0o600), nil)
		want(t, 5)(loaded.Call(t.Context(), upTo(3)))
		_, logs = compileAndCheck(t, opts...)
		wantLogged(t, logs, "compiled")
		_, logs = compileAndCheck(t, opts...)
		wantLogged(t, logs, "cache hit")
	}

	wantIs(t, os.Chmod(filepath.Dir(entries[0]), 0o777), nil)
	_, logs = compileAndCheck(t, opts...)
	wantLogged(t, logs, "without a cache")

	_, logs = compileAndCheck(t, kiln.Target("c"), kiln.CacheDir(filepath.Join(entries[0], "under a file")))
	wantLogged(t, logs, "without a cache")
}

func TestNowhereToBuild(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("TMPDIR", filepath.Join(cache, "missing"))
	compileAndCheck(t, kiln.Target("c"), kiln.CacheDir(cache))
	_, err := kiln.Compile1(t.Context(), sumOfSquares, kiln.Target("c"), kiln.CacheDir(os.Args[0]))
	wantIs(t, err, kiln.ErrUnavailable)
	wantError(t, err, "set TMPDIR or KILN_CACHE")
}

func TestWarnsOnceOfNoCacheWithoutALog(t *testing.T) {
	t.Parallel()
	if os.Getenv("KILN_TEST_NO_CACHE") != "" {
		for range 2 {
			must(kiln.Compile1(t.Context(), square, kiln.Target("c"), kiln.CacheDir(os.Args[0])))
		}
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "KILN_TEST_NO_CACHE=1", "KILN_LOG=")
	if output, err := cmd.CombinedOutput(); err != nil || strings.Count(string(output), "set KILN_CACHE") != 1 {
		t.Errorf("want one warning, got %v and:\n%s", err, output)
	}
}

func TestSettings(t *testing.T) {
	for _, test := range []struct{ variable, value, message string }{
		{"KILN_TARGET", "fpga", `unknown target "fpga"`},
		{"KILN_THREADS", "many", `KILN_THREADS is "many"`},
		{"KILN_THREADS", "-1", "between 1 and"},
		{"KILN_MEMORY_LIMIT", "1G", "whole number"},
		{"KILN_DEVICES", "0;1", "numbers with commas"},
		{"KILN_LOG", "loud", "use debug"},
	} {
		t.Run(test.variable, func(t *testing.T) {
			t.Setenv(test.variable, test.value)
			wantError(t, failure(kiln.Compile1(t.Context(), square)), test.message)
			overridden := []kiln.Option{kiln.Target("interp"), kiln.Threads(1), kiln.MemoryLimit(1 << 20), kiln.Devices(0), kiln.Logger(zap.NewNop())}
			wantIs(t, failure(kiln.Compile1(t.Context(), square, overridden...)), nil)
		})
	}
}

// oddText would end a string, a comment or a format, in C or in Go.
const oddText = "\"'`%n%!s*/\\\n??/\x00é\ufeff\u2028\xff"

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		var printed strings.Builder
		f := must(kiln.Compile1(t.Context(), func(x Int) Rep[oddRow] {
			Print(oddText, Const(oddText))
			Assert(Lt(x, Const(9)), oddText)
			return Struct(FieldOf(func(r *oddRow) *int { return &r.Größe }).Is(oddlyPlaced(x)),
				FieldOf(func(r *oddRow) *string { return &r.Text }).Is(Const(oddText)))
		}, target, kiln.Output(&printed)))
		want(t, oddRow{3, oddText})(f.Call(t.Context(), 3))
		want(t, oddText+" "+oddText+"\n")(printed.String(), nil)
		wantError(t, failure(f.Call(t.Context(), 9)), oddText)
		for x, place := range []string{`"é%n??\.go:7`, "+build never.go:1", "line other.go:2", `go:embed *\:3`} {
			wantError(t, failure(f.Call(t.Context(), -x)), place+": integer division by zero")
		}
		if directive := regexp.MustCompile(`//(go:|line | ?\+build)`).FindString(f.Explain().Code); directive != "" && f.Target() == "go" {
			t.Errorf("a file name became the directive %s", directive)
		}
	})
}

type oddRow struct {
	Größe int `kiln:"*/\"%n\\"`
	Text  string
}

// oddlyPlaced divides by zero, each time in another file, if x is from 0 down to -3.
func oddlyPlaced(x Int) Int {
	a := /*line "é%n??\.go:7*/ Div(Const(6), x)
	b := /*line +build never.go:1*/ Div(Const(4), AddC(x, 1))
	c := /*line line other.go:2*/ Div(Const(4), AddC(x, 2))
	d := /*line go:embed *\:3*/ Div(Const(4), AddC(x, 3))
	return Add(Add(a, b), Add(c, d))
}
