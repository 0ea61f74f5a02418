package runtime

import (
	"context"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/runtime/internal/cache"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// A Machine describes this computer.
type Machine struct {
	CPU         string
	VectorBytes int   // the width of the vectors to generate
	MemoryLimit int64 // the bytes that all running calls together may hold
}

// ThisMachine returns the description.
func ThisMachine() Machine {
	m := Machine{CPU: cpuid.CPU.BrandName, VectorBytes: 16, MemoryLimit: memory.MachineLimit()}
	if cpuid.CPU.Supports(cpuid.AVX2) {
		m.VectorBytes = 32 // also with AVX-512, as gcc and clang prefer by default
	}
	return m
}

// Allocate returns uninitialised memory for scalars, which the collector frees.
func Allocate(bytes int) unsafe.Pointer { return memory.Uninitialized(bytes) }

// Compiler returns the path and the version of the C compiler that the configuration leads to.
func Compiler(ctx context.Context, config Config) (path, version string, err error) {
	cc, err := toolchain.Find(config.Compiler)
	if err != nil {
		return "", "", err
	}
	version, err = cc.Version(ctx)
	return cc.Path, version, err
}

// CacheUsage describes the cache of compiled kernels.
type CacheUsage struct {
	Dir             string
	Entries         int
	Bytes, MaxBytes int64
}

// InspectCache measures the cache under dir, which may be empty for the default. It fails if the
// cache cannot be written.
func InspectCache(dir string) (CacheUsage, error) {
	c, err := cache.Open(dir)
	if err != nil {
		return CacheUsage{}, err
	}
	entries, err := c.Entries()
	usage := CacheUsage{Dir: c.Dir, Entries: len(entries), MaxBytes: cache.MaxBytes}
	for _, e := range entries {
		usage.Bytes += e.Size()
	}
	if err == nil {
		err = c.Writable()
	}
	return usage, err
}

// ClearCache empties the cache under dir. Programs that are loaded go on working.
func ClearCache(dir string) error {
	c, err := cache.Open(dir)
	if err != nil {
		return err
	}
	return c.Clear()
}
