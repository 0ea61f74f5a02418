// Package mpi moves bytes between the ranks of a job through MPI, without cgo. It calls a small shim
// in C, which the compiler wrapper of the machine's own MPI builds.
package mpi

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/kiln-dsl/kiln/runtime/internal/native"
	"github.com/kiln-dsl/kiln/runtime/internal/signals"
)

// Shim is the source of a [Library].
//
//go:embed src/shim.c
var Shim string

// Trivial is a source that the wrapper of any MPI which is recent enough can build.
const Trivial = "#include <mpi.h>\nint probe(MPI_Request *r) { return MPI_Ibarrier(MPI_COMM_WORLD, r); }\n"

// Advice says how to get an MPI.
const Advice = "install MPI 3 or later with its headers (on Debian, mpich and libmpich-dev, or openmpi-bin and libopenmpi-dev), " +
	"or name its compiler wrapper in MPICC"

// A Library is a file that is linked with MPI, loaded.
type Library struct {
	handle  native.Library
	Version string // the name and the release of the implementation
}

// Open loads a library for good. Open MPI's plugins need its symbols to be global, and UCX sets signal handlers as it loads.
func Open(path string) (l Library, err error) {
	signals.Freeze(func() { l.handle, err = native.OpenGlobal(path) })
	if err == nil {
		l.Version = l.version()
	}
	return l, err
}

// Close does nothing, since MPI cannot be unloaded.
func (Library) Close() error { return nil }

func (l Library) version() string {
	api, err := l.handle.Bind("kiln_library")
	if err != nil {
		return ""
	}
	line, _, _ := strings.Cut(api.Text("kiln_library"), "\n")
	line, _, _ = strings.Cut(line, ",")
	return strings.Join(strings.Fields(strings.Replace(line, "Version:", "", 1)), " ")
}

// A shim is the functions of [Shim].
type shim struct{ native.API }

func (l Library) bind() (shim, error) {
	api, err := l.handle.Bind("kiln_error", "kiln_started", "kiln_init", "kiln_reserve", "kiln_send", "kiln_receive",
		"kiln_all_gather", "kiln_poll", "kiln_received", "kiln_rest", "kiln_alarm", "kiln_listen", "kiln_finalize")
	return shim{api}, err
}

// try calls a function that returns an error code.
func (s shim) try(name string, args ...any) error {
	if code := s.Call(name, args...); code != 0 {
		return fmt.Errorf("MPI: %s", strings.Join(strings.Fields(s.Text("kiln_error", code)), " "))
	}
	return nil
}
