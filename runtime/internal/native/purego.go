//go:build (linux || darwin) && (amd64 || arm64) && !android && !kiln_nonative

package native

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/pool"
)

// Unsupported returns why this binary cannot load native code, or nil.
func Unsupported() error { return nil }

// Open loads the library at path.
func Open(path string) (Library, error) { return open(path, purego.RTLD_LOCAL) }

// OpenGlobal is like Open, and lets the libraries that are loaded later use the symbols.
func OpenGlobal(path string) (Library, error) { return open(path, purego.RTLD_GLOBAL) }

func open(path string, scope int) (Library, error) {
	runtime.LockOSThread() // dlerror speaks of the calling thread
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|scope)
	return Library(handle), err
}

// Kernel looks up a symbol. The context of a call, and all it leads to, must be on the heap, which
// does not move.
func (l Library) Kernel(name string) (engine.Kernel, error) {
	address, err := purego.Dlsym(uintptr(l), name)
	callback := callback()
	return func(c *engine.Context, lo, hi int64) {
		c.Callback = callback
		purego.SyscallN(address, uintptr(unsafe.Pointer(c)), uintptr(lo), uintptr(hi))
	}, err
}

// Drain looks up a function that drains spans, and a kernel for it to run.
func (l Library) Drain(name, kernel string) (engine.Drain, error) {
	address, err1 := l.symbol(name)
	kernelAddress, err2 := l.symbol(kernel)
	callback := callback()
	return func(c *engine.Context, span *pool.Span, fromEnd bool, starts []int64, words int) int64 {
		var end uintptr
		if fromEnd {
			end = 1
		}
		c.Callback = callback
		taken, _, _ := purego.SyscallN(address, uintptr(unsafe.Pointer(c)), kernelAddress,
			uintptr(unsafe.Pointer(span)), end, uintptr(unsafe.Pointer(&starts[0])), uintptr(words))
		return int64(taken)
	}, errors.Join(err1, err2)
}

// callback returns the C function through which kernels make requests. It is never freed.
var callback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(kernel *engine.Context, site, a, b, c, d int64) int64 {
		if kernel.Request(site, a, b, c, d) {
			return 1
		}
		return 0
	})
})

func (l Library) symbol(name string) (uintptr, error) { return purego.Dlsym(uintptr(l), name) }

func call(function uintptr, words []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, words...)
	return result
}

// Close unloads the library.
func (l Library) Close() error { return purego.Dlclose(uintptr(l)) }
