//go:build !((linux || darwin) && (amd64 || arm64) && !android && !kiln_nonative)

package native

import (
	"errors"

	"github.com/kiln-dsl/kiln/internal/plan"
)

// Unsupported returns why this binary cannot load native code.
func Unsupported() error {
	return errors.New("native code loads only on Linux and macOS, on amd64 and arm64, and without the build tag kiln_nonative")
}

// Open fails, so no kernel is ever called.
func Open(string) (Library, error) { return 0, Unsupported() }

// Kernel fails.
func (Library) Kernel(string) (Kernel, error) { return 0, Unsupported() }

// Close fails.
func (Library) Close() error { return Unsupported() }

// Call panics.
func (Kernel) Call(*plan.Context, int64, int64) { panic(Unsupported()) }

// Callback panics.
func Callback(func(c *plan.Context, site, x, y, z int64) int64) uintptr { panic(Unsupported()) }
