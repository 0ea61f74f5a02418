package kiln

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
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
	ctx = stage.For(ctx, stage.Destination{RegisterBytes: c.registerBytes, Distributed: c.across.asked, Exported: c.exported})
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

// stageForTarget also refuses a call of a C function that the target has no way to make.
func (c *config) stageForTarget(ctx context.Context, s *source, g *ir.Graph) (stage.Program, error) {
	staged, err := c.stage(ctx, s, g)
	if err != nil || c.callsC() {
		return staged, err
	}
	for n := range lms.Nodes(staged.Graph) {
		if n.Op() == ir.OpExternal && n.External().Call == nil {
			return staged, fmt.Errorf("kiln: %v: the C function %s has no Go equivalent, which the go target and the interpreter need; "+
				"give it one, or use the c target", n.Pos(), n.External().Name)
		}
	}
	return staged, nil
}
