// Package ops has the operations of staged programs: arithmetic, control flow, slices, structs
// and the parallel patterns.
//
// Operations behave as their Go counterparts do. Where Go would panic, the compiled function
// returns an error that names the line of the operation. The file docs/semantics.md has the rules.
//
// # What is here
//
//   - Numbers: [Const], [Add], [AddC], [Convert], [Lt], [Exp], [RandomUniform].
//   - Control flow: [If], [Select], [For], [While], [Assert], and [Func] for recursion.
//   - Slices, which never change: [Len], [At], [Slice], [Rows]; and strings: [Substring], [Contains].
//   - Patterns, which are fused and run in parallel: [Tabulate], [Map], [Zip], [Filter], [FlatMap],
//     [Reduce], [Scan], [SortBy], [GroupReduce], [Join], [Foreach].
//   - Structs: [FieldOf], [Struct], [Pair], [Array]; and [RecordOf] for types that are made at staging.
//   - What changes: [Var] and [Buffer].
//   - Other code: [Print], [External] for Go, and [Foreign] for C.
//   - For what no pattern expresses: [Vec], [Unrolled], [ForeachTile], [LoadWord], [Prefetch].
//
// Of two like operations, Load reads a slice, and Get and Set use a Buffer.
package ops

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A Rep is a value of type T that will be known when the compiled program runs.
type Rep[T any] = lms.Rep[T]

// Const stages a Go value. All that a program can read of it is copied now; see [lms.Const].
func Const[T any](v T) Rep[T] { return lms.Const(v) }

// Integer is any of Go's integer types.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any of Go's floating-point types.
type Float interface{ ~float32 | ~float64 }

// Number is any [Integer] or [Float].
type Number interface{ Integer | Float }

func untyped[T any](r Rep[T]) stage.Value { return stage.Untyped(stage.Rep[T](r)) }

func typed[T any](v stage.Value) Rep[T] { return Rep[T](stage.Typed[T](v)) }

func typeOf[T any]() *ir.Type { return ir.TypeOf(reflect.TypeFor[T]()) }

// result stamps n as the value of the operation that b is building.
func result[T any](b stage.Builder, n *ir.Node) Rep[T] { return typed[T](b.Value(n)) }

// begin starts an operation, and returns its operands' nodes.
func begin(operands ...stage.Value) (stage.Builder, []*ir.Node) {
	b := stage.Begin(operands...)
	return b, b.Nodes(operands...)
}

// apply stages an operation that is a single node.
func apply[T any](op ir.Op, operands ...stage.Value) Rep[T] {
	b, args := begin(operands...)
	return result[T](b, b.Apply(op, args...))
}

func wrap[S lms.Staged[S, T], T any](r Rep[T]) S {
	var zero S
	return zero.Wrap(r)
}

func one[T any](r Rep[T]) []stage.Value { return []stage.Value{untyped(r)} }

// yield returns the body of a branch whose results are known already.
func yield(results ...*ir.Node) ir.Body { return func([]*ir.Node) []*ir.Node { return results } }

// pattern stages a pattern with one region.
func pattern[R any](b stage.Builder, op ir.Op, body ir.Body, args ...*ir.Node) Rep[R] {
	return result[R](b, b.Pattern(op, typeOf[R](), 0, []ir.Body{body}, args...))
}

// over returns the operands of a pattern over the slice args[0].
func over(b stage.Builder, args []*ir.Node) []*ir.Node {
	return append([]*ir.Node{b.Apply(ir.OpLen, args[0])}, args...)
}

func untypedAll[T any](reps []Rep[T]) []stage.Value {
	values := make([]stage.Value, len(reps))
	for i, r := range reps {
		values[i] = untyped(r)
	}
	return values
}
