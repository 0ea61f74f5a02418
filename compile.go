package kiln

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/fusion"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/runtime"
)

func compile(ctx context.Context, src *source, opts []Option) (*Program, error) {
	c := optioned(opts)
	if c.across.asked {
		return c.compileAcross(ctx, src)
	}
	return c.compileHere(ctx, src)
}

// compileHere compiles for the target that was named, or else for the best that works.
func (c *config) compileHere(ctx context.Context, src *source) (p *Program, err error) {
	if err := c.complete(); err != nil {
		return nil, err
	}
	candidates := preferred
	if c.target != "" {
		candidates = []string{c.target}
	}
	var passedOver []string // why the better targets cannot be used
	for _, c.target = range candidates {
		if c.target == targetInterp {
			p, err = c.compileInterpreted(ctx, src)
		} else {
			p, err = c.compileGenerated(ctx, src)
		}
		if !errors.Is(err, ErrUnavailable) {
			break
		}
		if codegen.Target(c.target).HasDevices() { // most machines have none
			c.Logger.Debug("no GPU is used", zap.Error(err))
		} else {
			passedOver = append(passedOver, strings.TrimPrefix(err.Error(), "kiln: "))
		}
	}
	if err != nil {
		return nil, err
	}
	if len(passedOver) > 0 {
		warnSlow(c.Logger, c.target, passedOver)
	}
	if c.handle != nil {
		*c.handle = p
	}
	return p, nil
}

func (c *config) compileGenerated(ctx context.Context, src *source) (*Program, error) {
	if err := c.services().Available(codegen.Target(c.target)); err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	d := c.describe()
	staged, err := c.stageForTarget(ctx, src, ir.NewGraph())
	if err != nil {
		return nil, err
	}
	usual, err := c.load(ctx, src, staged, d)
	if err != nil {
		return nil, err
	}
	return newProgram(src, c, staged, usual, func(ctx context.Context) (executable, error) {
		c := *c
		if c.overlapping = true; codegen.Target(c.target).HasDevices() {
			c.target, c.ForceDevice = string(codegen.C), false // a device would have a copy of each argument
		}
		return c.load(ctx, src, staged, c.describe())
	}), nil
}

// load optimises a staged program, generates its code and builds that.
func (c *config) load(ctx context.Context, src *source, staged stage.Program, d *description) (executable, error) {
	g, err := c.optimize(ctx, staged.Graph, d.phase)
	if err != nil {
		return nil, err
	}
	if c.across.asked {
		c.across.steps = communications(g)
	}
	code := c.generate(g, d.program())
	d.phase("generate", g)
	d.record()
	signature := runtime.Signature{Params: irTypes(src.params), Results: irTypes(src.results), Mutable: staged.Mutable}
	loaded, err := runtime.Load(ctx, code, signature, c.Config)
	if err != nil {
		return nil, fmt.Errorf("kiln: %w%s", err, c.emitters(staged.Graph, err))
	}
	return loaded, nil
}

// generate also describes the code, unless d is nil.
func (c *config) generate(g *ir.Graph, d *recording.Program) *codegen.Program {
	description := recording.Description{Program: d}
	description.Unfused = func(visit func(first, second *ir.Node, at [2]ir.Pos, reason string)) {
		if c.fuse {
			for r, loops := range fusion.Refusals(g) {
				visit(loops[0], loops[1], [2]ir.Pos{r.First, r.Second}, r.Reason)
			}
		}
	}
	return codegen.Generate(g, codegen.Options{
		Target: codegen.Target(c.target), VectorBytes: c.vectorBytes, StackBytes: c.stackBytes, ForceDevice: c.ForceDevice, Preemptible: c.preemptible,
		Description: sealed.New(description),
	})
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
