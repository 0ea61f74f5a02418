package lms

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Dynamic stands for a type that Go does not know, but staging does. A Rep[Dynamic] is a value of
// any one type, and a Rep[[]Dynamic] any slice. They work in control flow and in the patterns, as
// keys too. Where two of them must have one type and do not, that is a [StagingError].
type Dynamic = stage.Dynamic

// Cast returns x as a Rep[T]. It is a staging error unless x has the type T, in which Dynamic stands
// for any type. Types that differ only in the names of numbers, strings and slices count as one.
func Cast[T, U any](x Rep[U]) Rep[T] {
	b := stage.Begin(untyped(x))
	n := b.Node(untyped(x))
	if !stage.Fits(n.Type(), typeOf[T]()) {
		b.Fail("a value of type %v is used as a %v", n.Type(), typeOf[T]())
	}
	return typed[T](b.Unchecked(n))
}

// TypeOf returns a Go type that has the layout of x. A vector has none.
func TypeOf[T any](x Rep[T]) reflect.Type { return NodeOf(x).Type().GoType() }

// ConstOf is [Const] for the value that is in an interface.
func ConstOf(v any) Rep[Dynamic] {
	if v == nil {
		Fail("nil has no type, so it cannot be a constant")
	}
	p := reflect.New(reflect.TypeOf(v))
	p.Elem().Set(reflect.ValueOf(v))
	return Cast[Dynamic](typed[Dynamic](stage.Const(p.Interface())))
}

// NodeOf returns the node of x, which shows how it is computed.
func NodeOf[T any](x Rep[T]) *ir.Node { return stage.Begin(untyped(x)).Node(untyped(x)) }

// Operand returns operand i of the node of x, which must have no effects. Package ir lists the
// operands of each op. With [NodeOf], it matches any built-in operation.
func Operand[T any](x Rep[T], i int) Rep[Dynamic] {
	b := stage.Begin(untyped(x))
	n := b.Node(untyped(x))
	if n.HasEffects() || i < 0 || i >= len(n.Args()) || n.Arg(i).Kind() == ir.Void || n.Arg(i).Op().Allocates() {
		b.Fail("a %v has no operand %d that can be used", n.Op(), i)
	}
	return typed[Dynamic](b.Unchecked(n.Arg(i)))
}
