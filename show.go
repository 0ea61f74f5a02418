package kiln

import (
	"context"

	"github.com/kiln-dsl/kiln/ir"
)

// Show stages a function as [Compile] does, and returns its code without compiling it. The notation
// is that in which a Rep prints. To see an expression outside any program, show a function that has
// no parameters and returns it.
func Show(ctx context.Context, staged any) (string, error) {
	src, err := newSource(staged)
	if err != nil {
		return "", err
	}
	program, err := new(config).stage(ctx, src, ir.NewGraph())
	if err != nil {
		return "", err
	}
	return program.Graph.Code(), nil
}

// Lower stages a function as [Compile] does, runs all the passes, and returns the graph that Kiln's
// own back ends start from, for a back end of another package. Package ir describes its ops; the file
// docs/writing-a-dsl.md says which of them are left. Emitters are not used.
func Lower(ctx context.Context, staged any, opts ...Option) (*ir.Graph, error) {
	src, err := newSource(staged)
	if err != nil {
		return nil, err
	}
	c, err := newConfigAlone(opts)
	if err != nil {
		return nil, err
	}
	c.target = ""
	program, err := c.stageForTarget(ctx, src, ir.NewGraph())
	if err != nil {
		return nil, err
	}
	return c.optimize(ctx, program.Graph, func(string, *ir.Graph) {})
}
