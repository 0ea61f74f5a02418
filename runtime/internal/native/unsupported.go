//go:build !((linux || darwin) && (amd64 || arm64) && !android && !kiln_nonative)

package native

import (
	"errors"

	"github.com/kiln-dsl/kiln/runtime/internal/engine"
)

// Unsupported returns why this binary cannot load native code.
func Unsupported() error {
	return errors.New("native code loads only on Linux and macOS, on amd64 and arm64, and without the build tag kiln_nonative")
}

// Open fails, so no kernel is ever called.
func Open(string) (Library, error) { return 0, Unsupported() }

// OpenGlobal fails.
func OpenGlobal(string) (Library, error) { return 0, Unsupported() }

// Kernel fails.
func (Library) Kernel(string) (engine.Kernel, error) { return nil, Unsupported() }

// Drain fails.
func (Library) Drain(string, string) (engine.Drain, error) { return nil, Unsupported() }

func (Library) symbol(string) (uintptr, error) { return 0, Unsupported() }

func call(uintptr, []uintptr) uintptr { panic(Unsupported()) }

// Close fails.
func (Library) Close() error { return Unsupported() }
