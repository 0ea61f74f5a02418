package ops

import (
	"strings"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// If returns the result of then if c holds, and otherwise that of els. Only that branch runs.
func If[S lms.Staged[S, T], T any](c Rep[bool], then, els func() S) S {
	b, args := begin(untyped(c))
	branch := func(f func() S) ir.Body {
		return b.Body(stage.InOrder, func([]stage.Value) []stage.Value { return one(f().Rep()) })
	}
	return wrap[S](result[T](b, b.If(args[0], branch(then), branch(els))[0]))
}

// Offload returns the result of device where a GPU takes the work, and otherwise that of host. The
// two must give the same result, by methods that suit each. Additions estimates the work, so that
// Kiln can weigh it against moving the arrays. Inside a pattern or a [Func], host always runs.
func Offload[S lms.Staged[S, T], T any](additions Rep[float64], device, host func() S) S {
	return If(apply[bool](ir.OpOffload, untyped(additions), untyped(Const(0.0))), device, host)
}

// Select returns a if c holds, and otherwise b. It is [If] for values that are already staged.
// Between numbers, bools and structs of those it has no branch: both are computed, which suits vectors.
func Select[S lms.Staged[S, T], T any](c Rep[bool], a, b S) S {
	if t := typeOf[T](); stage.IsDynamic(t) || t.Has(ir.Slice, ir.String, ir.Opaque, ir.Vector) {
		return If(c, func() S { return a }, func() S { return b })
	}
	builder, args := begin(untyped(c), untyped(a.Rep()), untyped(b.Rep()))
	return wrap[S](result[T](builder, blend(builder, args[0], args[1], args[2])))
}

func blend(b stage.Builder, c, x, y *ir.Node) *ir.Node {
	if x.Kind() != ir.Struct {
		return b.Apply(ir.OpSelect, c, x, y)
	}
	fields := make([]*ir.Node, len(x.Type().Fields()))
	for i := range fields {
		fields[i] = blend(b, c, b.Field(x, i), b.Field(y, i))
	}
	return b.Struct(x.Type(), fields...)
}

// When runs then if c holds.
func When(c Rep[bool], then func()) {
	b, args := begin(untyped(c))
	b.If(args[0], statement(b, then), statement(b, func() {}))
}

// For runs body for i = 0, 1, ... up to n-1, in order. If n is negative it does nothing.
func For(n Rep[int], body func(i Rep[int])) {
	b, args := begin(untyped(n))
	b.For(args[0], nil, b.Body(stage.InOrder, func(params []stage.Value) []stage.Value {
		body(typed[int](params[0]))
		return nil
	}))
}

// While runs body for as long as cond holds. The loop ends early if the call's context does.
func While(cond func() Rep[bool], body func()) {
	b := stage.Begin()
	test := b.Body(stage.InOrder, func([]stage.Value) []stage.Value { return one(cond()) })
	b.While(nil, test, statement(b, body))
}

func statement(b stage.Builder, f func()) ir.Body {
	return b.Body(stage.InOrder, func([]stage.Value) []stage.Value {
		f()
		return nil
	})
}

// Assert makes the call fail with the message unless c holds. It is never optimised away.
func Assert(c Rep[bool], message string) {
	b, args := begin(untyped(c))
	b.Assert(args[0], message)
}

// Check returns x, or makes the call fail unless c holds. The message is the format, in which each
// %d stands for one of up to four details. Unlike [Assert] it is not an effect: it vanishes if
// nothing uses its result, and so does not stand in the way of rewrites.
func Check[S lms.Staged[S, T], T any](x S, c Rep[bool], format string, details ...Rep[int]) S {
	b, args := begin(append([]stage.Value{untyped(x.Rep()), untyped(c)}, untypedAll(details)...)...)
	verbs := strings.ReplaceAll(format, "%%", "")
	if n := len(details); n > 4 || strings.Count(verbs, "%d") != n || strings.Count(verbs, "%") != n {
		b.Fail("the format %q must have a %%d for each of up to four details, and no other verb", format)
	}
	return wrap[S](result[T](b, b.Apply(ir.OpAfter, args[0], b.Check(b.Int(0), args[1], format, args[2:]...))))
}
