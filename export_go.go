package kiln

import (
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln/codegen"
)

// GenerateGo compiles functions ahead of time into a Go package that needs only the standard library.
// Pkg is the import path that it will have. The files are keyed by their paths within its folder, with slashes.
//
// Beside kernels in Go, the package has vectorised ones for linux/amd64, which take a C compiler to
// generate but none to build. With Target("go") it has only the former. Options that concern
// running, such as [Threads], have no effect: the package has settings of its own.
func GenerateGo(ctx context.Context, pkg string, exports []Export, opts ...Option) (map[string][]byte, error) {
	staged, c, err := stageExports(ctx, exports, opts)
	if err != nil {
		return nil, err
	}
	files, err := c.services().ExportGo(ctx, pkg, staged, codegen.Target(c.target) != codegen.Go)
	if err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	return files, nil
}
