package ops

import (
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
//
// Parameters of plain Go types are static. A program stages f once for each set of static arguments,
// and calls that code wherever the same ones come again, even in a cycle:
//
//	var parity func(odd bool, n ops.Rep[int]) ops.Rep[bool]
//	parity = ops.Func(func(odd bool, n ops.Rep[int]) ops.Rep[bool] { ... parity(!odd, ops.SubC(n, 1)) ... })
//
// Static arguments are copied and compared as the attributes of an [lms.Def] are: slices by their
// elements, floats by their bits, and pointers by their addresses. They may not hold funcs, maps
// or Reps. It is a staging error for a program to need more than 1,000 specialisations.
func Func[F any](f F) F {
	fn, c := reflect.ValueOf(f), new(stage.Callable)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().IsVariadic() {
		panic("ops.Func needs a function that is neither nil nor variadic")
	}
	t := fn.Type()
	var static []bool
	for param := range t.Ins() {
		_, staged := stage.Carried(param)
		if static = append(static, !staged); staged {
			c.Params = append(c.Params, carriedType(param))
		}
	}
	for result := range t.Outs() {
		c.Results = append(c.Results, carriedType(result))
	}
	c.Body = func(statics []reflect.Value, params []stage.Value) []stage.Value {
		in := make([]reflect.Value, len(static))
		for i := range in {
			if static[i] {
				in[i], statics = statics[0], statics[1:]
			} else {
				in[i], params = stage.Wrap(t.In(i), params[0]), params[1:]
			}
		}
		return stage.UnwrapAll(fn.Call(in))
	}
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		var statics, staged []reflect.Value
		for i, arg := range in {
			if static[i] {
				statics = append(statics, arg)
			} else {
				staged = append(staged, arg)
			}
		}
		args := stage.UnwrapAll(staged)
		return stage.WrapAll(t.Out, stage.Begin(args...).Call(c, statics, args))
	}).Interface().(F)
}

func carriedType(t reflect.Type) *ir.Type {
	carried, ok := stage.Carried(t)
	if !ok || stage.IsDynamic(ir.TypeOf(carried)) {
		panic("ops.Func: " + t.String() + " in the signature is not a Rep or another lms.Staged type, or is a Vec or has lms.Dynamic in it")
	}
	return ir.TypeOf(carried)
}
