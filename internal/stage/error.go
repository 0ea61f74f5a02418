package stage

import (
	"fmt"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// An Error is a mistake found while a program was staged.
type Error struct {
	Pos     ir.Pos // where it was found
	Message string
	Cause   error // what the staging function panicked with, if that was an error

	attributed bool // the message names an operation of a DSL
}

// Error returns the position and the message.
func (e *Error) Error() string { return fmt.Sprintf("%v: %s", e.Pos, e.Message) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

func errorAt(site *ir.Site, format string, args ...any) *Error {
	return &Error{Pos: site.Pos(), Message: fmt.Sprintf(format, args...)}
}

// recovered turns a panic into an Error. It must be called while the panic unwinds, so that the
// stack still leads to the line that panicked.
func recovered(value any) *Error {
	if e, ok := value.(*Error); ok {
		return e
	}
	e := errorAt(callsite.Caller(), "the staging function panicked: %v", value)
	e.Cause, _ = value.(error)
	return e
}
