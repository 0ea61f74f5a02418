package kiln

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/fusion"
	"github.com/kiln-dsl/kiln/internal/distribute"
	"github.com/kiln-dsl/kiln/internal/prelude"
	"github.com/kiln-dsl/kiln/internal/tile"
	"github.com/kiln-dsl/kiln/ir"
)

// A pass builds the next graph from the one before.
type pass struct {
	name string
	run  func(*ir.Graph) (*ir.Graph, error)
	skip bool
}

// passes lead from a staged graph to one that code can be generated for.
func (c *config) passes() []pass {
	target := codegen.Target(c.target)
	machine := prelude.Machine{Threads: c.Threads, Prefetches: target != codegen.Go, Devices: target.HasDevices()}
	machine.FloatAtomics = c.floatAtomics && target == codegen.CUDA // OpenCL would need a loop, which a frequent key stalls
	rows, columns := fusion.Passes(fusion.Options{
		Target: c.target, Devices: machine.Devices, CallsC: c.callsC(), NoFusion: !c.fuse, Overlapping: c.overlapping,
	})
	return slices.Concat(
		infallible(rows),
		[]pass{
			{name: "distribute", run: c.distribute, skip: !c.across.asked},
			{name: "algorithms", run: perFunction(func(g *ir.Graph) *ir.Graph { return prelude.Algorithms(g, machine, fusion.Lower) })},
		},
		infallible(columns),
		[]pass{
			{name: "tile", run: perFunction(func(g *ir.Graph) *ir.Graph { return tile.Run(g, c.Threads, c.MemoryLimit) }), skip: !c.fuse || machine.Devices},
			{name: "sequence", run: perFunction(distribute.Sequence), skip: !c.across.asked},
			{name: "expand", run: perFunction(func(g *ir.Graph) *ir.Graph { return codegen.Expand(g, prelude.Expand) })},
		},
	)
}

func infallible(series []fusion.Pass) (passes []pass) {
	for _, p := range series {
		passes = append(passes, pass{name: p.Name, run: func(g *ir.Graph) (*ir.Graph, error) { return p.Run(g), nil }})
	}
	return passes
}

func perFunction(run func(*ir.Graph) *ir.Graph) func(*ir.Graph) (*ir.Graph, error) {
	return func(g *ir.Graph) (*ir.Graph, error) { return g.Transform(run), nil }
}

// optimize runs the passes, and shows each graph to observe, the staged one first.
func (c *config) optimize(ctx context.Context, g *ir.Graph, observe func(pass string, g *ir.Graph)) (*ir.Graph, error) {
	finish := func(name string) error {
		if c.verify {
			if err := ir.Verify(g); err != nil {
				return fmt.Errorf("kiln: internal error after pass %s: %w", name, err)
			}
		}
		observe(name, g)
		return ctx.Err()
	}
	err := finish("stage")
	for _, p := range c.passes() {
		if err != nil || p.skip {
			continue
		}
		start := time.Now()
		if g, err = p.run(g); err != nil {
			return nil, err
		}
		c.Logger.Debug("pass", zap.String("name", p.name), zap.Int("nodes", len(g.Nodes())), zap.Duration("took", time.Since(start)))
		err = finish(p.name)
	}
	return g, err
}
