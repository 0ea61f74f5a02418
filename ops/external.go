package ops

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// External calls the Go function f each time the program gets here, with the context of the call.
// A and R are numbers, bools, slices of those, or structs of all these. f gets a copy of x, which
// it may change and keep, and its result is copied too.
//
// If f returns an error or panics, the call fails with an error that wraps that, and has the name
// and the line. Like [Print], the operation keeps its order and is never dropped, and a pattern
// that has it runs on one thread.
func External[A, R any](name string, f func(context.Context, A) (R, error), x Rep[A]) Rep[R] {
	b, args := begin(untyped(x))
	for _, t := range []*ir.Type{typeOf[A](), typeOf[R]()} {
		for _, leaf := range t.Leaves() {
			if stage.IsDynamic(t) || leaf.Text || !leaf.Type.Kind().IsScalar() && !leaf.Type.IsFlat() {
				b.Fail("%s cannot take or return a %v, but only numbers, bools, slices of numbers or bools, and structs of all those", name, t)
			}
		}
	}
	if b.InReduction() {
		b.Fail(stage.NoPrinting)
	}
	e := &ir.External{Name: name, In: reflect.TypeFor[A](), Out: reflect.TypeFor[R]()}
	e.Call = func(ctx context.Context, in, out unsafe.Pointer) (err error) {
		*(*R)(out), err = f(ctx, *(*A)(in))
		return err
	}
	return result[R](b, b.CallExternal(e, []*ir.Type{typeOf[R]()}, args[0])[0])
}
