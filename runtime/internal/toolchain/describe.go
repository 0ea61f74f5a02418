package toolchain

import (
	"context"
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kiln-dsl/kiln/runtime/internal/cache"
)

// Describe compiles C that follows a header, and returns its debugging information.
func (c *Compiler) Describe(ctx context.Context, header, source string) (data *dwarf.Data, err error) {
	dir, err := cache.TempDir("")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "probe.o")
	if _, err := c.run(ctx, dir, source, "-g", "-D_GNU_SOURCE", "-include", header, "-c", "-o", path, "-x", "c", "-"); err != nil {
		return nil, err
	}
	var object interface {
		io.Closer
		DWARF() (*dwarf.Data, error)
	}
	if runtime.GOOS == "darwin" {
		object, err = macho.Open(path)
	} else {
		object, err = elf.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading what %s wrote: %w", c.Path, err)
	}
	data, err = object.DWARF()
	return data, errors.Join(err, object.Close())
}
