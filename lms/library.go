package lms

import (
	"runtime"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Library marks the package that calls it as a DSL. Errors, traps and reports then skip its lines,
// apart from those of its tests, and name the line that called it. Call it from an init function.
func Library() {
	_, file, _, _ := runtime.Caller(1)
	callsite.MarkLibrary(file)
}

// At runs f, and attributes what a library stages in it to a line of the user's. It is for a DSL
// that builds a description first, and stages it later. Code of the user's in f keeps its own lines.
func At(file string, line int, f func()) { stage.Begin().Stating(ir.Pos{File: file, Line: line}, f) }

// Fail ends staging with a [StagingError] at the user's line.
func Fail(format string, args ...any) { stage.Begin().Fail(format, args...) }
