package kiln

import (
	"context"

	"github.com/kiln-dsl/kiln/ir"
)

// StageAndOptimize runs all of a compile that comes before code generation, and returns the
// number of nodes that were staged.
func StageAndOptimize(ctx context.Context, f any) (nodes int, err error) {
	src, err := newSource(f)
	if err != nil {
		return 0, err
	}
	c, err := newConfigAlone(nil)
	if err != nil {
		return 0, err
	}
	staged, err := c.stage(ctx, src, ir.NewGraph())
	if err != nil {
		return 0, err
	}
	_, err = c.optimize(ctx, staged.Graph, func(string, *ir.Graph) {})
	return len(staged.Graph.Nodes()), err
}
