package kiln

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A DynamicFunc is a compiled function whose signature was made at run time.
type DynamicFunc struct {
	*Program
	params, results []reflect.Type
}

// CompileDynamic is [Compile] for a function whose parameters and results have the given types,
// such as slices of those from ops.RecordOf.
func CompileDynamic(
	ctx context.Context, params, results []reflect.Type, f func(args []lms.Rep[lms.Dynamic]) []lms.Rep[lms.Dynamic], opts ...Option,
) (*DynamicFunc, error) {
	if slices.ContainsFunc(slices.Concat(params, results), func(t reflect.Type) bool { return t == nil || stage.IsDynamic(ir.TypeOf(t)) }) {
		return nil, errors.New("kiln: a type of a parameter or a result is nil, or has lms.Dynamic in it")
	}
	src := &source{params: slices.Clone(params), results: slices.Clone(results)}
	src.bind = func(values []stage.Value) func() []stage.Value {
		var args []lms.Rep[lms.Dynamic]
		for _, v := range values {
			args = append(args, lms.Cast[lms.Dynamic](lms.Rep[lms.Dynamic](stage.Typed[lms.Dynamic](v))))
		}
		return func() (values []stage.Value) {
			for _, r := range f(args) {
				values = append(values, stage.Untyped(stage.Rep[lms.Dynamic](r)))
			}
			return values
		}
	}
	p, err := compile(ctx, src, opts)
	if err != nil {
		return nil, err
	}
	return &DynamicFunc{p, src.params, src.results}, nil
}

// Call is like [Func1.Call]. Each argument must have exactly the type of its parameter.
func (f *DynamicFunc) Call(ctx context.Context, args ...any) (results []any, err error) {
	var in []reflect.Value
	var types []reflect.Type
	for _, arg := range args {
		in, types = append(in, reflect.ValueOf(arg)), append(types, reflect.TypeOf(arg))
	}
	if !slices.Equal(types, f.params) {
		return nil, fmt.Errorf("kiln: the function takes %v, but is given %v", f.params, types)
	}
	out, err := f.callValues(ctx, in, f.results)
	if err != nil {
		return nil, err
	}
	for _, r := range out {
		results = append(results, r.Interface())
	}
	return results, nil
}

// callValues calls p on values that need not be addressable.
func (p *Program) callValues(ctx context.Context, in []reflect.Value, resultTypes []reflect.Type) (out []reflect.Value, err error) {
	var args, results []unsafe.Pointer
	for _, arg := range in {
		boxed := reflect.New(arg.Type())
		boxed.Elem().Set(arg)
		args = append(args, boxed.UnsafePointer())
	}
	for _, t := range resultTypes {
		boxed := reflect.New(t)
		out, results = append(out, boxed.Elem()), append(results, boxed.UnsafePointer())
	}
	return out, p.call(ctx, args, results, false)
}
