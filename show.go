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
