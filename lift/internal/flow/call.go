package flow

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// maxInlined bounds the calls that one call of a recursive function is unfolded into.
const maxInlined = 256

// A recursion is the state of a recursive function in one program.
type recursion struct {
	callable *stage.Callable
	session  *session // that it is being unfolded in, or nil
	open     int      // the blocks around the outermost call
	inlined  int
}

// A Function is the body of a recursive function. Functions with equal keys are one.
type Function struct {
	Key             any
	Params, Results []reflect.Type
	Grown           []int // the parameters that it may append to
	Body            func(args []stage.Value) []stage.Value
}

// Call stages a call. It is unfolded for as long as what is known decides whether it recurs.
func (o Op) Call(f Function, args []stage.Value) []stage.Value {
	for _, i := range f.Grown {
		o.checkEnds(o.Elements(f.Params[i], o.Open(f.Params[i], args[i])))
	}
	all := o.program().recursions
	if all[f.Key] == nil {
		all[f.Key] = &recursion{callable: f.callable()}
	}
	switch r := all[f.Key]; {
	case r.session == nil:
		r.session, r.open, r.inlined = o.session, o.open, 0
		defer func() { r.session = nil }()
		return f.Body(args)
	case r.session == o.session && r.open == o.open && r.inlined < maxInlined && !o.Verbatim():
		r.inlined++
		return f.Body(args)
	default:
		return o.closeAll(f.Results, o.Builder.Call(r.callable, nil, o.openAll(f.Params, args, f.Results)))
	}
}

func (f Function) callable() *stage.Callable {
	typesOf := func(goTypes []reflect.Type) (types []*ir.Type) {
		for _, t := range goTypes {
			types = append(types, FormOf(t).Type)
		}
		return types
	}
	return &stage.Callable{Params: typesOf(f.Params), Results: typesOf(f.Results), Body: func(_ []reflect.Value, params []stage.Value) []stage.Value {
		o := Begin()
		return o.openAll(f.Results, f.Body(o.closeAll(f.Params, params)), nil)
	}}
}

// openAll returns Reps as nodes in the form of lifted code, for a function with the given results.
func (o Op) openAll(types []reflect.Type, reps []stage.Value, results []reflect.Type) (values []stage.Value) {
	snapshot := o.snapshotAs
	for _, t := range results {
		if FormOf(t).Type.Has(ir.Slice) { // which may be one of the arguments
			snapshot = o.keep
		}
	}
	for i, t := range types {
		values = append(values, o.Value(snapshot(FormOf(t).Type, o.Open(t, reps[i]))))
	}
	return values
}

func (o Op) closeAll(types []reflect.Type, values []stage.Value) (reps []stage.Value) {
	for i, t := range types {
		reps = append(reps, o.Close(t, o.Node(values[i])))
	}
	return reps
}
