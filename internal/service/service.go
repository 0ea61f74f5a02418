// Package service is what package runtime does for Kiln's other packages and its command, beside running
// programs. Users need none of it, so runtime hands it over in a sealed box.
package service

import (
	"context"
	"unsafe"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/internal/recording"
)

// A Runtime works with the compiler, the cache and the logger of one runtime.Config.
type Runtime interface {
	// Available returns an error if it is plain, without running anything, that runtime.Load would fail.
	Available(target codegen.Target) error
	// Allocate returns uninitialised memory for scalars, which the collector frees.
	Allocate(bytes int) unsafe.Pointer

	// ExportC returns the files of a C library, by their names. Its kernels are LLVM IR if that is the target, and otherwise C.
	ExportC(name string, exports []Export, target codegen.Target) (map[string][]byte, error)
	// ExportGo returns the files of a Go package with the given import path, by their paths within it.
	// Only if native is set does it need a C compiler, and have machine code beside the Go kernels.
	ExportGo(ctx context.Context, pkg string, exports []Export, native bool) (map[string][]byte, error)

	// Join returns the transport of this process's job. It loads MPI only if there are other ranks.
	Join(ctx context.Context) (ranks.Transport, error)
	// LaunchedRank returns the rank that a launcher has given this process, or 0. It needs no Join.
	LaunchedRank() int
	// Share returns the defaults for a call, which are less than the whole machine once other ranks of the host have been joined.
	Share() (threads int, bytes int64)
	// MPI returns the path of the compiler wrapper and the version of the MPI that Join has loaded. If there is none,
	// it builds and loads the default one.
	MPI(ctx context.Context) (path, version string, err error)

	// Compiler returns the path and the version of the program that builds the CPU's kernels for a target.
	Compiler(ctx context.Context, target codegen.Target) (path, version string, err error)
	// Devices lists those of a target, by number. Its error says what is missing.
	Devices(target codegen.Target) ([]Device, error)
	// MeasureLimits times this machine's memory and arithmetic, and the memory of the target's first device
	// if it has any. That takes about a second and 512 MiB.
	MeasureLimits(ctx context.Context, target codegen.Target) (recording.Limits, error)

	// InspectCache measures the cache. It fails if that cannot be written.
	InspectCache() (CacheUsage, error)
	// ClearCache empties the cache. Programs that are loaded go on working.
	ClearCache() error
}

// A Device describes a GPU.
type Device struct {
	Name   string
	Units  int   // multiprocessors
	Memory int64 // bytes

	// CopyRate times copies within the device's memory. It returns the bytes read and written in a second.
	CopyRate func() (float64, error)
}

// CacheUsage describes the cache of compiled kernels.
type CacheUsage struct {
	Dir             string
	Entries         int
	Bytes, MaxBytes int64
}
