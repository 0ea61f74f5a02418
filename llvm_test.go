package kiln_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

func onLLVM(t *testing.T, opts ...kiln.Option) []kiln.Option {
	testenv.NeedLLVM(t)
	return append(opts, kiln.Target("llvm"), kiln.CC(testenv.Clang))
}

func TestLLVMIsCached(t *testing.T) {
	t.Parallel()
	opts := onLLVM(t, kiln.CacheDir(t.TempDir()))
	for _, message := range []string{"compiled", "cache hit"} {
		f, logs := compileAndCheck(t, opts...)
		wantLogged(t, logs, message)
		if e := f.Explain(); e.Target != "llvm" || !strings.Contains(e.Code, " x i64>") || !strings.Contains(e.Code, "; toolchain_test.go:") {
			t.Errorf("%s lacks vectors or source lines:\n%s", e.Target, e.Code)
		}
	}
}

func TestLLVMNeedsARecentClang(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	old := filepath.Join(t.TempDir(), "clang-14")
	wantIs(t, os.WriteFile(old, []byte("echo expected type; exit 1\n"), 0o600), nil)
	for cc, cause := range map[string]string{"no-such-clang": "was not found", "sh " + old: "expected type"} {
		_, err := kiln.Compile1(t.Context(), sumOfSquares, kiln.Target("llvm"), kiln.CC(cc))
		wantIs(t, err, kiln.ErrUnavailable)
		wantError(t, err, cause, "install clang 15 or later")
	}
}

func TestLLVMUsesLoweringsRatherThanEmitters(t *testing.T) {
	t.Parallel()
	f := must(kiln.Compile1(t.Context(), func(x Rep[uint64]) Int { return lms.New(popCount{x}) }, onLLVM(t)...))
	want(t, 3)(f.Call(t.Context(), 0b10101))
}

func TestLLVMBoundsStackFrames(t *testing.T) {
	t.Parallel()
	f, _ := compileAndCheck(t, onLLVM(t)...)
	const kernel = "define void @f(ptr %g) #0 {\n %room = alloca [BYTES x i8]\n call void %g(ptr %room)\n ret void\n}\n"
	for bytes, allowed := range map[string]bool{"1000": true, "2000000": false} {
		module := f.Explain().Code + strings.Replace(kernel, "BYTES", bytes, 1)
		output, err := newCProject(t).try(t, []byte(module), testenv.Clang, "-Werror=frame-larger-than", "-c", "-o", "f.o", "-x", "ir", "-")
		if allowed != (err == nil) || err != nil && !strings.Contains(output, "frame") {
			t.Errorf("a frame of %s bytes gave the error %v\n%s", bytes, err, output)
		}
	}
}

func TestCLibraryInLLVM(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("one of the files is for x86-64")
	}
	cases := cCases()
	files := must(kiln.GenerateC(t.Context(), "demo", cExports(cases), onLLVM(t)...))
	if bytes.Contains(files["demo.c"], []byte("check_stop();")) {
		t.Error("there are kernels in C")
	}
	p := newCProject(t, files, map[string][]byte{"driver.c": cDriver(files["demo.h"], cases)})
	for _, name := range []string{"demo_portable.ll", "demo_avx2.ll"} {
		wantIs(t, testenv.VerifyLLVM(t.Context(), string(files[name])), nil)
		p.run(t, nil, testenv.Clang, "-O1", "-fPIC", "-Werror", "-Wno-override-module", "-c", name)
	}
	p.cc(t, "-c", "demo.c")
	p.compareWithTarget(t, cases, "demo.o", "demo_portable.o", "demo_avx2.o")

	t.Run("builds for arm64", func(t *testing.T) {
		p.run(t, nil, testenv.Clang, "--target=aarch64-linux-gnu", "-Werror", "-Wno-override-module", "-c", "-o", "arm64.o", "demo_portable.ll")
	})
}
