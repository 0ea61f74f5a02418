package lms

import (
	"runtime"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Library marks the package that calls it as a DSL. Errors, traps and reports then skip its lines,
// apart from those of its tests, and name the line that called it. Call it from an init function.
func Library() {
	_, file, _, _ := runtime.Caller(1)
	ir.MarkLibrary(file)
}

// Fail ends staging with a [StagingError] at the user's line.
func Fail(format string, args ...any) { stage.Begin().Fail(format, args...) }
