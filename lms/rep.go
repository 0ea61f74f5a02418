// Package lms defines staged values.
//
// A function over [Rep] values computes nothing when it runs. It describes a computation, which
// package kiln compiles. Plain Go in that function runs once, at staging: a Go loop is unrolled
// and a Go if chooses what gets compiled. Package ops has the operations, and repeats [Rep] and
// [Const] so that most programs need not import this package.
//
// The rest is for the authors of domain languages: operations of their own ([Def]), rewrites
// ([Match], [Rule]), passes ([Pass]) and types made at staging ([Dynamic]). The file
// docs/writing-a-dsl.md shows them at work.
package lms

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Rep is a value of type T that will be known when the compiled program runs.
//
// It is valid in the block that made it and the blocks inside that, on the goroutine that is
// staging the program. Any other use of it, and any use of the zero Rep, is a [StagingError].
type Rep[T any] stage.Rep[T]

// Staged is satisfied by a type S that wraps one Rep[T], as a matrix might wrap a struct of its
// shape and cells. Such a type can be a parameter or result of a compiled function, the result of
// a conditional, and the content of a variable. Wrap is called on the zero S.
type Staged[S, T any] interface {
	Rep() Rep[T]
	Wrap(Rep[T]) S
}

// Rep returns r, so that Rep[T] satisfies [Staged].
func (r Rep[T]) Rep() Rep[T] { return r }

// Wrap returns x, so that Rep[T] satisfies [Staged].
func (Rep[T]) Wrap(x Rep[T]) Rep[T] { return x }

// String returns the code that computes r, in a notation close to Go, so that [fmt.Println] shows
// it. Any Rep can be printed, even one that is out of scope, and doing so changes nothing. The
// text is for people: it depends on the target, and changes between releases.
func (r Rep[T]) String() string { return stage.Code(untyped(r)) }

// Const stages a Go value. All that a program can read of it is copied now: numbers, bools,
// strings, and slices, arrays and structs of those. Anything else in it, such as a pointer or a
// map, can only be passed along, and is copied as by assignment. It may not hold Reps.
//
// Slices reach the program as data rather than as source text. A constant made outside any staging
// function may be used in every program.
func Const[T any](v T) Rep[T] { return typed[T](stage.Const(&v)) }

// Same reports whether a and b are known at staging to be the same value. False means only that
// Kiln cannot tell, and the answer may differ between targets.
func Same[T any](a, b Rep[T]) bool {
	x, y := untyped(a), untyped(b)
	builder := stage.Begin(x, y)
	return x == y || builder.Node(x) == builder.Node(y)
}

// A StagingError is a mistake in a staging function, or a panic in one. Its field Pos is the line
// at which it was found.
type StagingError = stage.Error

func untyped[T any](r Rep[T]) stage.Value { return stage.Untyped(stage.Rep[T](r)) }

func typed[T any](v stage.Value) Rep[T] { return Rep[T](stage.Typed[T](v)) }

func typeOf[T any]() *ir.Type { return ir.TypeOf(reflect.TypeFor[T]()) }
