package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// A Wrapper is a command such as mpicc, which runs a C compiler with the headers and libraries of one MPI.
type Wrapper struct {
	Path  string
	Shown string // the command that it would run, if it can say

	compiler *Compiler
}

// FindWrapper looks up a command, which may have arguments.
func FindWrapper(ctx context.Context, command string) (*Wrapper, error) {
	c, err := Find(command)
	if err != nil {
		return nil, fmt.Errorf("the compiler wrapper %q was not found", command)
	}
	shown, err := c.run(ctx, "", "", "-show")
	if err != nil {
		shown = ""
	}
	return &Wrapper{c.Path, shown, c}, ctx.Err()
}

// Key names the library that Build would make of the source. It does not depend on the processor or on
// the compiler, so a library from a cluster's login node serves the nodes that have no compiler.
func (w *Wrapper) Key(source string) string {
	facts := []string{runtime.GOOS, runtime.GOARCH, w.Path, fmt.Sprint(w.compiler.args), w.Shown, source}
	if w.Shown == "" { // Cray's wrapper chooses by these
		facts = append(facts, os.Getenv("LOADEDMODULES"), os.Getenv("LD_LIBRARY_PATH"))
	}
	for _, path := range append(w.inputs(), w.Path) {
		if info, err := os.Stat(path); err == nil {
			facts = append(facts, fmt.Sprint(path, info.Size(), info.ModTime().Unix()))
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", facts)))
}

// inputs returns where the header and the libraries of MPI may be.
func (w *Wrapper) inputs() (paths []string) {
	flags := map[string][]string{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(w.Shown, `"`, "")) {
		if len(word) > 2 {
			flags[word[:2]] = append(flags[word[:2]], word[2:])
		}
	}
	for _, dir := range flags["-I"] {
		paths = append(paths, filepath.Join(dir, "mpi.h"))
	}
	for _, dir := range flags["-L"] {
		for _, name := range flags["-l"] {
			paths = append(paths, filepath.Join(dir, "lib"+name+".so"), filepath.Join(dir, "lib"+name+".dylib"))
		}
	}
	return paths
}

// Build compiles the source in an empty directory, and returns the shared library.
func (w *Wrapper) Build(ctx context.Context, dir, source string) ([]byte, error) {
	file, library := filepath.Join(dir, "shim.c"), filepath.Join(dir, "shim.so")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		return nil, err
	}
	if _, err := w.compiler.run(ctx, dir, "", "-O1", "-fPIC", "-shared", "-o", library, file); err != nil {
		return nil, err
	}
	return os.ReadFile(library)
}
