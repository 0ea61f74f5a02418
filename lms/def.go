package lms

import (
	"fmt"
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Def is an operation of a DSL that gives a T. It is a struct, whose Reps, Vars, Buffers and
// Lambdas are its operands, also inside slices, structs and interfaces. Its other fields are
// attributes; they may not be funcs or maps, and a pointer counts by its address and may not lead
// to Reps. Two pure operations with equal operands and
// attributes are one.
//
// A Def may also be a [Rewriter], be [Effectful], and be an [Emitter].
type Def[T any] interface {
	// Lower stages the operation in simpler ones, and so defines what it means.
	Lower() Rep[T]
}

// A Rewriter is a [Def] that may have a better form, which it finds by calling [Match] on its
// operands. Rewrite runs as the operation is staged, except for the interpreter.
type Rewriter[T any] interface {
	Rewrite() (better Rep[T], ok bool)
}

// An Effectful is a [Def] that is not pure. It is a staging error for its lowering to have an effect
// that it has not declared.
type Effectful interface{ Effects() Effects }

// Effects says what an operation does beside computing its result.
type Effects struct {
	_ struct{}

	Generic       bool    // it prints, asserts or calls Go code, so it always runs and keeps its order with those
	Allocates     bool    // its result is new each time, so it is never shared with an equal operation
	Reads, Writes []State // what it writes it may also read
}

// A State is an ops.Var or an ops.Buffer. No other type can be one.
type State = stage.State

// An Emitter is a pure [Def] from up to ten numbers or bools to one, that has code of its own for some
// targets. Elsewhere, as in the interpreter, it is lowered.
type Emitter interface {
	// Emit returns one expression in the language of the target, "c" or "go", in which $0 stands for the first
	// operand. It must give what the lowering gives, for any operands, and never trap. Go code may use the packages math
	// and bits. Kiln pastes the text as it is, so it must never come from the DSL's users.
	Emit(target string) (code string, ok bool)
}

// New stages an operation. It keeps its identity, for [Match] and for passes, until those have run.
func New[T any](d Def[T]) Rep[T] {
	b := stage.Begin()
	if t := reflect.TypeOf(d); t == nil || t.Kind() != reflect.Struct {
		b.Fail("an operation is a struct, but %T is not", d)
	}
	def := stage.Def{Struct: d, Dynamic: stage.IsDynamic(typeOf[T]()), Lower: func() stage.Value { return untyped(d.Lower()) }}
	if r, ok := optional[Rewriter[T]](b, d); ok {
		def.Rewrite = func() (stage.Value, bool) {
			y, ok := r.Rewrite()
			return untyped(y), ok
		}
	}
	if e, ok := optional[Effectful](b, d); ok {
		b.Within(fmt.Sprintf("the effects of %T", d), func() {
			declared := e.Effects()
			def.Effects = stage.Effects{Generic: declared.Generic, Allocates: declared.Allocates, Reads: cells(declared.Reads), Writes: cells(declared.Writes)}
		})
	}
	if e, ok := optional[Emitter](b, d); ok {
		def.Emit = e.Emit
	}
	return typed[T](b.Define(def))
}

// optional returns d as the interface I, which has one method. It is an error if d has a method of
// that name that does not fit, since that would be ignored in silence.
func optional[I any](b stage.Builder, d any) (I, bool) {
	i, ok := d.(I)
	want := reflect.TypeFor[I]().Method(0)
	if _, has := reflect.PointerTo(reflect.TypeOf(d)).MethodByName(want.Name); has && !ok {
		b.Fail("the method %s of %T must have the type %v, and a receiver that is not a pointer", want.Name, d, want.Type)
	}
	return i, ok
}

func cells(states []State) (values []stage.Value) {
	for _, s := range states {
		values = append(values, stage.CellOf(s))
	}
	return values
}

// Match reports whether x is the result of an operation of type D, and returns that. D may also
// be [Binary], [Unary] or [Constant]. An operation that has effects never matches, since what it
// read may have changed since.
func Match[D Def[T], T any](x Rep[T]) (d D, ok bool) {
	b := stage.Begin(untyped(x))
	n := b.Node(untyped(x))
	if n.HasEffects() {
		return d, false
	}
	return recall[D](b, n, n.Args())
}

// Local reports whether x is computed in the current block, rather than outside some loop or branch
// that is being staged. A rewrite that computes x afresh asks this, so as not to move work into a loop.
func Local[T any](x Rep[T]) bool {
	b := stage.Begin(untyped(x))
	return b.Node(untyped(x)).Home() == b.Current()
}

// recall returns the node n as a D, with the given operands.
func recall[D any](b stage.Builder, n *ir.Node, operands []*ir.Node) (d D, ok bool) {
	if builtin, is := any(&d).(builtin); is {
		return d, builtin.match(b, n, operands)
	}
	if !Is[D](n) {
		return d, false
	}
	return b.Recall(n, operands).(D), true
}

// A Lambda is a function from A to R that has been staged, so that it can be an operand. For more
// parameters, use a struct.
type Lambda[A, R any] struct{ lambda stage.Lambda }

// NewLambda stages f at once. It may use Reps from outside it, but no Var or Buffer.
func NewLambda[A, R any](f func(Rep[A]) Rep[R]) Lambda[A, R] {
	return NewLambdaOf(reflect.TypeFor[A](), f)
}

// NewLambdaOf is [NewLambda] for a parameter whose type is made at staging.
func NewLambdaOf[A, R any](param reflect.Type, f func(Rep[A]) Rep[R]) Lambda[A, R] {
	b, t := stage.Begin(), ir.TypeOf(param)
	if stage.IsDynamic(t) || !stage.Fits(t, typeOf[A]()) {
		b.Fail("the parameter of a lambda of %v cannot have the type %v; give its real type to NewLambdaOf", typeOf[A](), t)
	}
	return Lambda[A, R]{b.NewLambda([]*ir.Type{t}, func(params []stage.Value) []stage.Value {
		return []stage.Value{untyped(f(typed[A](params[0])))}
	})}
}

// Apply stages a copy of the function's body for x.
func (l Lambda[A, R]) Apply(x Rep[A]) Rep[R] {
	return typed[R](stage.Begin(untyped(x)).Inline(l.lambda, untyped(x))[0])
}
