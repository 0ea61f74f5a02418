package runtime

import (
	"context"
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/runtime/internal/cache"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// A Machine describes this computer.
type Machine struct {
	CPU         string
	VectorBytes int   // the width of the vectors to generate
	StackBytes  int   // what nested calls may take of the stack of a thread
	MemoryLimit int64 // the bytes that all running calls together may hold

	// The defaults for a call, which are less than the whole if other ranks share the machine.
	ThreadShare int
	MemoryShare int64
}

// ThisMachine returns the description.
func ThisMachine() Machine {
	m := Machine{CPU: cpuid.CPU.BrandName, VectorBytes: 16, StackBytes: threadStack() / 2, MemoryLimit: machineLimit()}
	m.ThreadShare, m.MemoryShare = threadShare(), m.MemoryLimit/int64(seat().OnHost)
	if cpuid.CPU.Supports(cpuid.AVX2) {
		m.VectorBytes = 32 // also with AVX-512, as gcc and clang prefer by default
	}
	return m
}

// machineLimit is three quarters of the memory of the cgroup or the machine, whichever has less.
var machineLimit = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		total = min(total, cgroup)
	}
	return int64(total / 4 * 3)
})

// Allocate returns uninitialised memory for scalars, which the collector frees.
func Allocate(bytes int) unsafe.Pointer { return memory.Uninitialized(bytes) }

// Compiler returns the path and the version of the C compiler that the configuration leads to.
func Compiler(ctx context.Context, config Config) (path, version string, err error) {
	return describeCompiler(ctx, codegen.C, config)
}

// Clang is like [Compiler], for the one that builds the LLVM target's kernels.
func Clang(ctx context.Context, config Config) (path, version string, err error) {
	return describeCompiler(ctx, codegen.LLVM, config)
}

func describeCompiler(ctx context.Context, target codegen.Target, config Config) (path, version string, err error) {
	cc, err := compilerFor(target, config)
	if err != nil {
		return "", "", err
	}
	version, err = cc.Version(ctx)
	return cc.Path, version, err
}

// GoCommand returns the path and the version of the go command that builds the Go target's workers.
func GoCommand(ctx context.Context) (path, version string, err error) {
	g, err := findGo()
	if err != nil {
		return "", "", err
	}
	if version, err = g.Version(ctx); g.Level != "" {
		version += ", GOAMD64=" + g.Level
	}
	return g.Path, version, err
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
