package ops

import (
	"iter"
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Func returns a function like f that is compiled once and called, where f itself would be staged
// again at every use. Its parameters and results are Reps or other staged types, but not Buffers.
// It may call itself:
//
//	var fib func(n ops.Rep[int]) ops.Rep[int]
//	fib = ops.Func(func(n ops.Rep[int]) ops.Rep[int] { ... fib(ops.SubC(n, 1)) ... })
//
// f may use Reps from outside it, but no Var or Buffer. The patterns in it run on the thread that
// calls it. Calls that nest too deeply for the stack are an error. Func may be called outside any
// program, and its result used in many.
func Func[F any](f F) F {
	fn, c := reflect.ValueOf(f), new(stage.Callable)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().IsVariadic() {
		panic("ops.Func needs a function that is neither nil nor variadic")
	}
	t := fn.Type()
	c.Params, c.Results = carriedTypes(t.Ins()), carriedTypes(t.Outs())
	c.Body = func(params []stage.Value) []stage.Value { return stage.UnwrapAll(fn.Call(stage.WrapAll(t.In, params))) }
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		args := stage.UnwrapAll(in)
		return stage.WrapAll(t.Out, stage.Begin(args...).Call(c, args))
	}).Interface().(F)
}

func carriedTypes(staged iter.Seq[reflect.Type]) (types []*ir.Type) {
	for t := range staged {
		carried, ok := stage.Carried(t)
		if !ok || stage.IsDynamic(ir.TypeOf(carried)) {
			panic("ops.Func: " + t.String() + " in the signature is not a Rep or another lms.Staged type, or is a Vec or has lms.Dynamic in it")
		}
		types = append(types, ir.TypeOf(carried))
	}
	return types
}
