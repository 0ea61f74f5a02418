//go:build (linux || darwin) && (amd64 || arm64) && !android && !kiln_nonative

package native

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kiln-dsl/kiln/internal/plan"
)

// Unsupported returns why this binary cannot load native code, or nil.
func Unsupported() error { return nil }

// Open loads the library at path.
func Open(path string) (Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Kernel looks up a symbol.
func (l Library) Kernel(name string) (Kernel, error) {
	address, err := purego.Dlsym(uintptr(l), name)
	return Kernel(address), err
}

// Close unloads the library.
func (l Library) Close() error { return purego.Dlclose(uintptr(l)) }

// Call runs the kernel. The context, and all it leads to, must be on the heap, which does not move.
func (k Kernel) Call(c *plan.Context, lo, hi int64) {
	purego.SyscallN(uintptr(k), uintptr(unsafe.Pointer(c)), uintptr(lo), uintptr(hi))
}

// Callback returns a C function pointer for [plan.Context.Host]. It is never freed.
func Callback(host func(c *plan.Context, site, x, y, z int64) int64) uintptr {
	return purego.NewCallback(host)
}
