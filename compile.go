package kiln

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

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

// A source is a staging function, with the Go types that its parameters and results stand for.
type source struct {
	bind            stage.Function
	params, results []reflect.Type
}

func newSource(staged any) (*source, error) {
	fn := reflect.ValueOf(staged)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().IsVariadic() {
		return nil, fmt.Errorf("kiln: cannot compile a value of type %T; want a function that is neither nil nor variadic", staged)
	}
	s := &source{bind: func(params []stage.Value) func() []stage.Value {
		args := stage.WrapAll(fn.Type().In, params)
		return func() []stage.Value { return stage.UnwrapAll(fn.Call(args)) }
	}}
	var err error
	carried := func(t reflect.Type) reflect.Type {
		goType, ok := stage.Carried(t)
		if !ok {
			err = fmt.Errorf("kiln: %v in the signature of the staging function is not a Rep, a Buffer or another lms.Staged type; "+
				"if the function is plain Go, mark it //kiln:lift, run kiln gen, and compile its twin", t)
		} else if stage.IsDynamic(ir.TypeOf(goType)) {
			err = fmt.Errorf("kiln: Go does not know the type of %v in the signature of the staging function; use CompileDynamic", t)
		}
		return goType
	}
	for t := range fn.Type().Ins() {
		s.params = append(s.params, carried(t))
	}
	for t := range fn.Type().Outs() {
		s.results = append(s.results, carried(t))
	}
	return s, err
}

func irTypes(goTypes []reflect.Type) []*ir.Type {
	types := make([]*ir.Type, len(goTypes))
	for i, t := range goTypes {
		types[i] = ir.TypeOf(t)
	}
	return types
}

// stage runs the staging function, and then the rules and the passes of the compile.
func (c *config) stage(ctx context.Context, s *source, g *ir.Graph) (stage.Program, error) {
	ctx = stage.WithRegisterBytes(ctx, c.registerBytes)
	if c.across.asked {
		ctx = stage.Distributing(ctx)
	}
	staged, err := stage.Run(ctx, g, irTypes(s.params), irTypes(s.results), s.bind)
	if err == nil && len(c.rules) > 0 && !g.Verbatim() {
		staged.Graph, err = lms.Rewrite(ctx, staged.Graph, c.rules...)
	}
	for _, pass := range c.own {
		if err == nil {
			staged.Graph, err = runPass(ctx, pass, staged.Graph)
		}
	}
	return staged, err
}

func compile(ctx context.Context, src *source, opts []Option) (*Program, error) {
	if a := optioned(new(config), opts).across; a.asked {
		return compileAcross(ctx, src, opts, a.world)
	}
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	return compileWith(ctx, src, c)
}

func compileWith(ctx context.Context, src *source, c *config) (p *Program, err error) {
	candidates := preferred
	if c.target != "" {
		candidates = []string{c.target}
	}
	var passedOver []string // why the better targets cannot be used
	for _, c.target = range candidates {
		if c.target == targetInterp {
			p, err = compileInterpreted(ctx, src, c)
		} else {
			p, err = compileGenerated(ctx, src, c)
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

var warnedSlow sync.Once

// warnSlow writes its message even if there is no log.
func warnSlow(log *zap.Logger, target string, causes []string) {
	warnedSlow.Do(func() {
		if !log.Core().Enabled(zap.FatalLevel) {
			log = stderrLogger(zap.WarnLevel)
		}
		choice := "using the go target, which is slower: "
		if target == targetInterp {
			choice = "using the interpreter, which is far slower: "
		}
		log.Warn(choice + strings.Join(causes, "; and "))
	})
}

func compileGenerated(ctx context.Context, src *source, c *config) (*Program, error) {
	if err := c.services().Available(codegen.Target(c.target)); err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	d := c.describe()
	staged, err := c.stage(ctx, src, ir.NewGraph())
	if err == nil {
		err = c.checkEquivalents(staged.Graph)
	}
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

func compileInterpreted(ctx context.Context, src *source, c *config) (*Program, error) {
	d := c.describe()
	staged, err := c.stage(ctx, src, ir.NewVerbatimGraph())
	if err == nil {
		err = c.checkEquivalents(staged.Graph)
	}
	if err == nil && c.verify {
		err = ir.Verify(staged.Graph)
	}
	if err != nil {
		return nil, err
	}
	d.phase("stage", staged.Graph)
	d.record()
	return newProgram(src, c, staged, &interpreted{src, c, staged.Graph}, nil), nil
}
