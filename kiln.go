// Package kiln compiles Go functions over staged values into fused, vectorised, parallel code.
//
// Write a function with the operations of package ops, compile it once, and call it like any
// other:
//
//	f, err := kiln.Compile1(ctx, func(xs ops.Rep[[]float64]) ops.Rep[float64] {
//		return ops.Sum(ops.Map(xs, ops.Exp))
//	})
//	...
//	total, err := f.Call(ctx, []float64{1, 2, 3})
//
// Compiling fails with a [*StagingError] if the function is at fault. A call fails with a [*Trap]
// where Go would have panicked, or with the error of its context.
//
// # What is here
//
//   - Compiling: [Compile1] to [Compile4], [Compile] for any signature, and [CompileDynamic] for one
//     that is made at run time. Each takes [Option] values, such as [Target] and [Threads].
//   - Seeing what was made: [Show], [Program.Explain], and a [Recorder] for package profiler.
//   - Memory: [Make], [Func1.CallInto], and [Keep] for values that stay on a GPU.
//   - Ahead of time: [GenerateGo] and [GenerateC], which the command kiln gen calls.
//   - Several processes: [Join], [Across] and [SaveCheckpoint].
//   - For the authors of domain languages: [Rules], [Passes] and [Lower], with package lms.
//
// The file docs/compatibility.md says what later releases keep.
package kiln

import (
	"errors"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/runtime"
)

// A StagingError is a mistake in a staging function, or a panic in one. Its field Pos is the line
// at which it was found.
type StagingError = lms.StagingError

// A Trap is a check that failed during a call. Its fields are the Kind of check, the Pos of the
// operation, and a Message. The function can be called again.
type Trap = ir.Trap

// A TrapKind says which check failed.
type TrapKind = ir.TrapKind

// The kinds of [Trap]. Later releases may have more.
const (
	IndexOutOfRange = ir.IndexOutOfRange
	SliceOutOfRange = ir.SliceOutOfRange
	DivideByZero    = ir.DivideByZero
	NegativeShift   = ir.NegativeShift
	NegativeLength  = ir.NegativeLength
	LengthMismatch  = ir.LengthMismatch
	UnevenRows      = ir.UnevenRows
	EmptyInput      = ir.EmptyInput
	AssertFailed    = ir.AssertFailed
	OutOfMemory     = ir.OutOfMemory
	StackOverflow   = ir.StackOverflow
	CheckFailed     = ir.CheckFailed
)

// Errors that others wrap, for [errors.Is].
var (
	// ErrUnavailable means that the target that was named cannot work on this machine.
	ErrUnavailable = runtime.ErrUnavailable
	// ErrDevice means that a GPU failed.
	ErrDevice = runtime.ErrDevice
	// ErrClosed means that a function or a resident value was used after Close.
	ErrClosed = ranks.ErrClosed
	// ErrOverlap means that memory which a call would write is shared with an argument or
	// another destination.
	ErrOverlap = errors.New("kiln: overlapping memory")
)
