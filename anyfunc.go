package kiln

import (
	"context"
	"fmt"
	"reflect"
	"slices"
)

// Compile is [Compile1] for a staging function with any number of parameters and results. F is the
// plain Go function that it stands for, with a context first and an error last:
//
//	minMax, err := kiln.Compile[func(context.Context, []int) (int, int, error)](ctx,
//		func(xs ops.Rep[[]int]) (lo, hi ops.Rep[int]) { return ops.Minimum(xs), ops.Maximum(xs) })
//
// If F is any, the result is such a function all the same. Use the option [Handle] to explain or close it.
func Compile[F any](ctx context.Context, staged any, opts ...Option) (f F, err error) {
	src, err := newSource(staged)
	if err != nil {
		return f, err
	}
	got := reflect.TypeFor[F]()
	ins := slices.Concat([]reflect.Type{reflect.TypeFor[context.Context]()}, src.params)
	outs := slices.Concat(src.results, []reflect.Type{reflect.TypeFor[error]()})
	if got == reflect.TypeFor[any]() {
		got = reflect.FuncOf(ins, outs, false)
	}
	if got.Kind() != reflect.Func || !slices.Equal(slices.Collect(got.Ins()), ins) || !slices.Equal(slices.Collect(got.Outs()), outs) {
		return f, fmt.Errorf("kiln: the staging function compiles to a %v, not to a %v", reflect.FuncOf(ins, outs, false), got)
	}
	p, err := compile(ctx, src, opts)
	if err != nil {
		return f, err
	}
	return reflect.MakeFunc(got, func(in []reflect.Value) []reflect.Value {
		out, err := p.callValues(in[0].Interface().(context.Context), in[1:], src.results)
		return append(out, reflect.ValueOf(&err).Elem())
	}).Interface().(F), nil
}
