package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"
)

// A Go is a Go toolchain, which builds programs for this machine on a module of shared packages.
//
// The go command compiles those and the standard library, once, into its build cache. For each
// program the compiler and the linker are then run directly, which takes half as long, and leaves
// nothing in that cache.
type Go struct {
	Path   string
	Level  string // GOAMD64, on that architecture
	module *Module
	info   os.FileInfo
}

// goVersion is the oldest Go that will do.
const goVersion = "1.26"

// GoAdvice says how to get a toolchain that works.
const GoAdvice = "install Go " + goVersion + " or later, and put it on the PATH or name its folder in GOROOT"

// FindGo looks for the go command on the PATH, and then in GOROOT.
func FindGo(module *Module) (*Go, error) {
	level, err := amd64Level()
	if err != nil {
		return nil, err
	}
	candidates := []string{"go"}
	//nolint:staticcheck // Where this binary was built is only a last guess.
	if root := cmp.Or(os.Getenv("GOROOT"), runtime.GOROOT()); root != "" {
		candidates = append(candidates, filepath.Join(root, "bin", "go"))
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			info, err := os.Stat(path)
			return &Go{path, level, module, info}, err
		}
	}
	return nil, errors.New("the go command was not found; " + GoAdvice)
}

// amd64Level prefers v3, below which each fused multiply-add asks whether the processor has it.
func amd64Level() (string, error) {
	switch named := os.Getenv("GOAMD64"); {
	case runtime.GOARCH != "amd64":
		return "", nil
	case slices.Contains([]string{"v1", "v2", "v3", "v4"}, named):
		return named, nil
	case named != "":
		return "", fmt.Errorf("GOAMD64 is %q, but must be v1, v2, v3 or v4", named)
	case cpuid.CPU.X64Level() >= 3:
		return "v3", nil
	}
	return "v1", nil
}

// identity tells apart the toolchains and settings that would compile a package differently.
func (g *Go) identity() string {
	return fmt.Sprintf("%q", []string{g.Path, fmt.Sprint(g.info.Size(), g.info.ModTime().UnixNano()), g.Level, runtime.GOOS, runtime.GOARCH})
}

// Key names the program that Build would make of the files. It runs nothing.
func (g *Go) Key(files map[string]string) string {
	h := sha256.New()
	fmt.Fprintf(h, "%s %q %x\n", g.identity(), linkFlags, g.module.sum)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(h, "%q %d\n%s", name, len(files[name]), files[name])
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// run runs a program of the toolchain, with none of the user's settings that change a build or
// reach the network.
func (g *Go) run(ctx context.Context, dir string, settings []string, path string, args ...string) (string, error) {
	env := []string{
		"GOENV=off", "GOFLAGS=", "GOWORK=off", "GO111MODULE=on", "GOPROXY=off", "GOTOOLCHAIN=local", "GOROOT=",
		"GOEXPERIMENT=", "GOFIPS140=off", "GOCACHEPROG=", "GOTMPDIR=", "CGO_ENABLED=0", "GO_EXTLINK_ENABLED=0",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, "GOAMD64=" + g.Level, "GOARM64=", "GOGC=400",
	}
	return run(ctx, command{path: path, args: args, dir: dir, temp: dir, env: append(env, settings...)})
}

// Version returns what the go command says about itself.
func (g *Go) Version(ctx context.Context) (string, error) {
	return g.run(ctx, "", nil, g.Path, "version")
}

var linkFlags = []string{"-s", "-w"}

// Build compiles the files of a main package in an empty directory, and returns the executable.
func (g *Go) Build(ctx context.Context, dir string, files map[string]string) ([]byte, error) {
	shared, err := g.compileShared(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(writeFiles(dir, files), writeFiles(dir, map[string]string{"importcfg": shared.importConfig()})); err != nil {
		return nil, err
	}
	compile := []string{"-p", "main", "-complete", "-dwarf=false", "-trimpath", dir, "-importcfg", "importcfg", "-pack", "-o", "main.a"}
	link := []string{"-importcfg", "importcfg", "-o", "worker"}
	if runtime.GOOS == "darwin" { // as the go command does there
		compile, link = append(compile, "-shared"), append(link, "-buildmode=pie")
	}
	if _, err := g.run(ctx, dir, nil, filepath.Join(shared.tools, "compile"), append(compile, slices.Sorted(maps.Keys(files))...)...); err != nil {
		return nil, err
	}
	if _, err := g.run(ctx, dir, nil, filepath.Join(shared.tools, "link"), slices.Concat(link, linkFlags, []string{"main.a"})...); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "worker"))
}
