package kiln

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// runPass runs a pass of a DSL's, and trusts nothing that it does.
func runPass(ctx context.Context, pass lms.Pass, g *ir.Graph) (next *ir.Graph, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("it panicked: %v", value)
		}
		if err != nil {
			err = fmt.Errorf("kiln: pass %s: %w", pass.Name, err)
		}
	}()
	same := func(a, b []*ir.Node) bool { return slices.Equal(ir.TypesOf(a), ir.TypesOf(b)) }
	switch next, err = pass.Run(ctx, g); {
	case err != nil || next == g:
		return next, err
	case next == nil || !same(next.Root().Params(), g.Root().Params()) || !same(next.Root().Results(), g.Root().Results()):
		return nil, errors.New("it must return a program with the same parameters and results")
	}
	return next, ir.Verify(next)
}

// emitters names the operations whose own code may be why a build failed.
func (c *config) emitters(g *ir.Graph, failure error) (advice string) {
	for n := range lms.Nodes(g) {
		if n.Op() != ir.OpDef || errors.Is(failure, ErrUnavailable) || strings.Contains(advice, n.Operation().Name) {
			continue
		}
		if code, ok := n.Operation().Code[c.target]; ok {
			advice += fmt.Sprintf("; but first check the code %q that %s emits at %v", code, n.Operation().Name, n.Pos())
		}
	}
	return advice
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
	program, err := c.stage(ctx, src, ir.NewGraph())
	if err == nil {
		err = c.checkEquivalents(program.Graph)
	}
	if err != nil {
		return nil, err
	}
	return c.optimize(ctx, program.Graph, func(string, *ir.Graph) {})
}
