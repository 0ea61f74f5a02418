package kiln

import (
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
)

// An Export is a function to compile ahead of time.
type Export struct {
	_ struct{}

	Name   string   // in the generated code
	Staged any      // a staging function, as for [Compile]
	Params []string // the names of its parameters, which may be left out
}

// exportThreads is what the algorithms are sized for, since the machine that will run them is unknown.
const exportThreads = 16

// stageExports stages each function once. Nothing in the result depends on this machine.
func stageExports(ctx context.Context, exports []Export, opts []Option) (staged []service.Export, _ *config, err error) {
	c, err := newConfigAlone(opts)
	if err != nil {
		return nil, nil, err
	}
	c.registerBytes = 32 // AVX2's, since what is exported must not depend on this machine
	for _, e := range exports {
		src, err := newSource(e.Staged)
		if err != nil {
			return nil, nil, fmt.Errorf("%w, so %s cannot be exported", err, e.Name)
		}
		if len(e.Params) == 0 {
			for i := range src.params {
				e.Params = append(e.Params, fmt.Sprint("arg", i+1))
			}
		} else if len(e.Params) != len(src.params) {
			return nil, nil, fmt.Errorf("kiln: %s has %d parameters, but %d names for them", e.Name, len(src.params), len(e.Params))
		}
		p, err := c.stage(ctx, src, ir.NewGraph())
		if err != nil {
			return nil, nil, err
		}
		generate := func(v service.Variant) (*codegen.Program, error) {
			c := *c
			c.target, c.stackBytes, c.preemptible, c.Threads = string(v.Target), v.StackBytes, v.Preemptible, exportThreads
			if c.vectorBytes > 0 { // or NoVectors was given
				c.vectorBytes = v.VectorBytes
			}
			c.overlapping = v.Overlapping
			g, err := c.optimize(ctx, p.Graph, func(string, *ir.Graph) {})
			if err != nil {
				return nil, err
			}
			return c.generate(g, nil), nil
		}
		staged = append(staged, service.Export{
			Name: e.Name, ParamNames: e.Params, Params: src.params, Results: src.results, Mutable: p.Mutable, Shared: p.Shared, Generate: generate,
		})
	}
	return staged, c, nil
}
