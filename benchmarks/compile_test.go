package benchmarks

import (
	"errors"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func TestGoSourceIsClean(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds every app for the Go target")
	}
	t.Parallel()
	dir := t.TempDir() // a module with no requirements, so only the standard library can be imported
	write := func(path, text string) {
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o700), os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module kernels\n\ngo 1.26\n")
	for _, name := range testenv.ByDepth([]string{"softmax"}, append(Names()[:len(apps)], "tpch_q3")) {
		p := must(Compile(t.Context(), name, kiln.Target("go")))
		code := p.Explain().Code
		if err := p.Close(); err != nil || string(must(format.Source([]byte(code)))) != code {
			t.Errorf("%s is not formatted, or fails to close: %v", name, err)
		}
		write(name+"/kernels.go", code+"\nfunc main() {}\n")
	}
	if out, err := exec.CommandContext(t.Context(), "go", "-C", dir, "vet", "./...").CombinedOutput(); err != nil {
		t.Errorf("go vet: %v\n%s", err, out)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, name := range Names()[:len(apps)] {
		compile := func(dir string) {
			_ = must(Compile(b.Context(), name, kiln.Target("c"), kiln.CacheDir(dir))).Close()
		}
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				compile(b.TempDir())
			}
		})
		b.Run(name+"/cached", func(b *testing.B) {
			dir := b.TempDir()
			for compile(dir); b.Loop(); {
				compile(dir)
			}
		})
	}
}
