package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sync/errgroup"
)

// A Compiler is gcc, clang, or a command that acts like one of them.
type Compiler struct {
	Path     string
	Language *Language // that it is given
	args     []string
	info     os.FileInfo
}

// A Language is one that kernels are printed in.
type Language struct {
	Trivial string // a source that any compiler which is good enough can build
	Advice  string // on getting such a compiler

	flags     []string // that have it read from standard input
	kernel    string   // what begins each kernel
	verbosity int      // about how many bytes say as much as one of C
}

var languageC = &Language{
	Trivial: "typedef int v __attribute__((vector_size(16)));\nv probe(v x) { return __builtin_convertvector(x, v); }\n",
	Advice:  "install a recent gcc or clang, or name one in CC",
	flags:   []string{"-x", "c", "-"}, kernel: "\n\nvoid ", verbosity: 1,
}

// Find looks up a command, which may have arguments, or else the usual names.
func Find(command string) (*Compiler, error) {
	candidates := [][]string{{"cc"}, {"gcc"}, {"clang"}}
	missing := "none of cc, gcc and clang is on the PATH"
	if words := strings.Fields(command); len(words) > 0 {
		candidates = [][]string{{command}, words} // the first is for a path with spaces in it
		missing = fmt.Sprintf("the C compiler %q was not found", command)
	}
	for _, words := range candidates {
		if path, err := exec.LookPath(words[0]); err == nil {
			info, err := os.Stat(path)
			return &Compiler{path, languageC, words[1:], info}, err
		}
	}
	return nil, errors.New(missing + "; install gcc or clang, or name one in CC")
}

// maxFrame is the bytes of stack that a kernel may use. Overflowing a thread's would end the process.
const maxFrame = "1048576"

// largeSource is the size from which full optimisation would take minutes.
const largeSource = 400 << 10

// size returns the length that the source would have in C.
func (c *Compiler) size(source string) int { return len(source) / c.Language.verbosity }

func (c *Compiler) flags(source string) []string {
	level := "-O2"
	if c.size(source) > largeSource {
		level = "-O1"
	}
	for _, arg := range c.args {
		if slices.Contains([]string{"-O0", "-O1", "-O2", "-O3"}, arg) { // but not -Ofast, which changes results
			level = arg
		}
	}
	return append(cpuFlags(),
		level, "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing",
		"-Wframe-larger-than="+maxFrame, "-pipe", "-fPIC")
}

// Key names the library that Build would make of the source on this machine. It runs nothing.
func (c *Compiler) Key(source string) string {
	h := sha256.New()
	cpu := cpuid.CPU
	fmt.Fprintf(h, "%q\n", []any{
		c.Path, c.args, fmt.Sprint(c.info.Size(), c.info.ModTime().UnixNano()), c.flags(source),
		runtime.GOOS, runtime.GOARCH, cpu.BrandName, fmt.Sprint(cpu.Family, cpu.Model), cpu.FeatureSet(),
	})
	h.Write([]byte(source))
	return fmt.Sprintf("%x", h.Sum(nil))
}

func (c *Compiler) run(ctx context.Context, dir, input string, args ...string) (output string, err error) {
	return run(ctx, command{path: c.Path, args: slices.Concat(c.args, args), temp: dir, input: input})
}

// Version returns the first line of what the compiler says about itself.
func (c *Compiler) Version(ctx context.Context) (string, error) {
	output, err := c.run(ctx, "", "", "--version")
	line, _, _ := strings.Cut(output, "\n")
	return line, err
}

func (c *Compiler) isClang(ctx context.Context) bool {
	if c.Language == languageLLVM {
		return true
	}
	version, _ := c.Version(ctx) // if it cannot say, its failure to compile will tell more
	return strings.Contains(version, "clang")
}

func limits(clang bool) []string {
	if clang {
		// Fusion can nest deeper than clang allows by default.
		return []string{"-Werror=frame-larger-than", "-fbracket-depth=65535"}
	}
	return []string{"-Werror=frame-larger-than=" + maxFrame}
}

// Build compiles the source in an empty directory, and returns the shared library.
func (c *Compiler) Build(ctx context.Context, dir, source string) ([]byte, error) {
	args := append(c.flags(source), limits(c.isClang(ctx))...)
	library := filepath.Join(dir, "kernels.so")
	inputs, units := c.Language.flags, divide(source, c.Language.kernel, min(runtime.GOMAXPROCS(0), c.size(source)/leastUnit))
	if len(units) > 1 {
		inputs, source = make([]string, len(units)), ""
		compilers, ctx := errgroup.WithContext(ctx)
		for i, unit := range units {
			inputs[i] = filepath.Join(dir, fmt.Sprint("unit", i, ".o"))
			compilers.Go(func() error {
				_, err := c.run(ctx, dir, unit, slices.Concat(args, []string{"-c", "-o", inputs[i]}, c.Language.flags)...)
				return err
			})
		}
		if err := compilers.Wait(); err != nil {
			return nil, err
		}
	}
	if _, err := c.run(ctx, dir, source, slices.Concat(args, []string{"-shared", "-o", library}, inputs, []string{"-lm"})...); err != nil {
		return nil, err
	}
	return os.ReadFile(library)
}

// leastUnit is the source that is worth a compiler of its own.
const leastUnit = 32 << 10

// divide shares the kernels among up to n units of like size. They come last in the source, begin
// with start, and need only what is before the first.
func divide(source, start string, n int) (units []string) {
	if n < 2 {
		return []string{source}
	}
	kernels := strings.Split(source, start)
	head, kernels := kernels[0], kernels[1:]
	slices.SortStableFunc(kernels, func(a, b string) int { return len(b) - len(a) })
	units = slices.Repeat([]string{head}, min(n, len(kernels)))
	for _, kernel := range kernels {
		slices.SortStableFunc(units, func(a, b string) int { return len(a) - len(b) })
		units[0] += start + kernel
	}
	return units
}
