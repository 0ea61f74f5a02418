package ops

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Go cannot express "an array of T of any length", so these functions check A at staging.

func checkArray[A, T any](b stage.Builder) reflect.Type {
	t := reflect.TypeFor[A]()
	if t.Kind() != reflect.Array || t.Elem() != reflect.TypeFor[T]() {
		b.Fail("%v is not an array of %v", t, reflect.TypeFor[T]())
	}
	return t
}

// Array returns the Go array A that has the given elements:
//
//	p := ops.Array[[3]float64](x, y, z)
//
// An array that is built has at most 64 numbers, bools or slices in it. A string counts twice.
func Array[A, T any](elems ...Rep[T]) Rep[A] {
	b, args := begin(untypedAll(elems)...)
	switch t := checkArray[A, T](b); {
	case t.Len() != len(elems):
		b.Fail("%v needs %d elements, not %d", t, t.Len(), len(elems))
	case typeOf[A]().Kind() != ir.Struct:
		b.Fail("%v is too long to be built: the limit is 64 numbers; use a slice", t)
	}
	return result[A](b, b.Struct(typeOf[A](), args...))
}

// ArrayAt returns a[i] for a Go array of T. An index out of range is an error.
func ArrayAt[T, A any](a Rep[A], i Rep[int]) Rep[T] { return At(Elements[T](a), i) }

// Elements returns a[:] for a Go array of T, so that the patterns apply to it. Either type may be lms.Dynamic.
func Elements[T, A any](a Rep[A]) Rep[[]T] {
	b, args := begin(untyped(a))
	if !stage.IsDynamic(typeOf[A]()) && !stage.IsDynamic(typeOf[T]()) {
		checkArray[A, T](b)
		return result[[]T](b, elements(b, args[0]))
	}
	if t := args[0].Type(); !t.IsArray() || !stage.Fits(ir.TypeOf(t.GoType().Elem()), typeOf[T]()) {
		b.Fail("%v is not an array of %v", t, reflect.TypeFor[T]())
	}
	return typed[[]T](b.Unchecked(elements(b, args[0])))
}

func elements(b stage.Builder, a *ir.Node) *ir.Node {
	return b.New(ir.OpElements, ir.SliceOf(ir.TypeOf(a.Type().GoType().Elem())), 0, a)
}
