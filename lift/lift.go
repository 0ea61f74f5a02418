// Package lift is what the staged twins that kiln gen writes are made of. The file docs/lifting.md
// says how to mark a function, and what can be lifted.
//
// Code that is written by hand needs little of it: [As] and [Of], to reach the meaning that a type
// has brought. The rest stands for the constructs of Go one by one, and relies on their having
// been type-checked.
//
// Twins are kept in users' repositories, so those that one release wrote work with all later ones.
package lift

import (
	"path"
	"reflect"
	"runtime"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lift/internal/flow"
	"github.com/kiln-dsl/kiln/lms"
)

// Version1 is named by each file of twins that relies on this package as it was first released. If kiln gen
// comes to need more, it will name a later constant, so that its twins cannot compile with an older Kiln.
const Version1 = true

func untyped[T any](x lms.Rep[T]) stage.Value { return stage.Untyped(stage.Rep[T](x)) }

// begin starts an operation, and returns the value of its first operand.
func begin[T any](x lms.Rep[T]) (flow.Op, flow.Value) {
	o := flow.Begin(untyped(x))
	return o, open(o, x)
}

func open[T any](o flow.Op, x lms.Rep[T]) flow.Value { return o.Open(reflect.TypeFor[T](), untyped(x)) }

// node returns the node of a number or a bool.
func node[T any](o flow.Op, x lms.Rep[T]) *ir.Node { return o.Resume(untyped(x)) }

func rep[T any](o flow.Op, x flow.Value) lms.Rep[T] {
	return lms.Rep[T](stage.Typed[T](o.Close(reflect.TypeFor[T](), x)))
}

// Lines begins a twin. For each line of that, from this one on, it gives the line of the original, whose file is beside the twin's.
func Lines(original string, lines ...int) {
	_, file, first, _ := runtime.Caller(1)
	original = path.Join(path.Dir(file), original)
	for i, line := range lines {
		callsite.MarkGenerated(ir.Pos{File: file, Line: first + i}, ir.Pos{File: original, Line: line})
	}
}

// Const stages a literal, by the meaning of its type if that has one.
func Const[T any](v T) lms.Rep[T] {
	o := flow.Begin()
	return rep[T](o, o.Constant(&v))
}

// Zero returns the zero value.
func Zero[T any]() lms.Rep[T] {
	o := flow.Begin()
	return rep[T](o, o.ZeroOf(reflect.TypeFor[T]()))
}

// Param returns a parameter. If its elements have a meaning, they are converted here rather than at each use.
func Param[T any](x lms.Rep[T]) lms.Rep[T] { return rep[T](begin(x)) }

// As returns x as S, which is the meaning of T or another type that wraps a Rep[T].
func As[S, T any](x lms.Rep[T]) S {
	o, v := begin(x)
	return o.As(reflect.TypeFor[S](), flow.Operand{Type: reflect.TypeFor[T](), Value: v}).Interface().(S)
}

// Of is the inverse of [As]. Lifted code sees all that s has, and other code sees a plain T.
func Of[T, S any](s S) lms.Rep[T] {
	o := flow.Begin()
	return rep[T](o, o.Of(reflect.TypeFor[T](), reflect.ValueOf(s)))
}

// Op returns x op y, where op is an arithmetic operator of Go's other than a shift, or "min" or "max".
func Op[T any](x lms.Rep[T], op string, y lms.Rep[T]) lms.Rep[T] {
	o, v := begin(x)
	return rep[T](o, o.Binary(reflect.TypeFor[T](), v, op, open(o, y)))
}

// Shift returns x << n or x >> n.
func Shift[T, N any](x lms.Rep[T], op string, n lms.Rep[N]) lms.Rep[T] {
	o, v := begin(x)
	return rep[T](o, o.Shift(reflect.TypeFor[T](), v, op, node(o, n)))
}

// Compare returns x op y, where op is a comparison.
func Compare[T any](x lms.Rep[T], op string, y lms.Rep[T]) lms.Rep[bool] {
	o, v := begin(x)
	return rep[bool](o, o.Compare(reflect.TypeFor[T](), v, op, open(o, y)))
}

// Unary returns -x, ^x or !x.
func Unary[T any](op string, x lms.Rep[T]) lms.Rep[T] {
	o, v := begin(x)
	return rep[T](o, o.Unary(reflect.TypeFor[T](), op, v))
}

// Convert returns U(x).
func Convert[U, T any](x lms.Rep[T]) lms.Rep[U] {
	o, v := begin(x)
	return rep[U](o, o.Convert(reflect.TypeFor[U](), reflect.TypeFor[T](), v))
}

// Compose returns a composite literal. Each part is a Rep, or the name or the index that the next one has.
func Compose[T any](parts ...any) lms.Rep[T] {
	o, t := flow.Begin(), reflect.TypeFor[T]()
	var values []flow.Value
	at := 0
	for i, part := range parts {
		switch part := part.(type) {
		case int:
			at = part
		case string:
			want, _ := stage.Carried(reflect.TypeOf(parts[i+1]))
			at = fieldNumber(t, part, want)
		default:
			v, _ := stage.Unwrap(part)
			values = append(values, make([]flow.Value, max(at+1-len(values), 0))...)
			values[at] = o.Open(flow.PartType(t, at), v)
			at++
		}
	}
	return rep[T](o, o.Compose(t, values))
}

// Recursive returns f as a function that may call itself. Those with equal keys must be the same function.
// It may append to the parameters whose numbers are given.
func Recursive[F any](key any, f F, grown ...int) F {
	fn := reflect.ValueOf(f)
	t, function := fn.Type(), flow.Function{Key: key, Grown: grown}
	for staged := range t.Ins() {
		carried, _ := stage.Carried(staged)
		function.Params = append(function.Params, carried)
	}
	for staged := range t.Outs() {
		carried, _ := stage.Carried(staged)
		function.Results = append(function.Results, carried)
	}
	function.Body = func(args []stage.Value) []stage.Value { return stage.UnwrapAll(fn.Call(stage.WrapAll(t.In, args))) }
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		return stage.WrapAll(t.Out, flow.Begin().Call(function, stage.UnwrapAll(in)))
	}).Interface().(F)
}
