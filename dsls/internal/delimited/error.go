package delimited

import (
	"errors"
	"fmt"
)

// An Error says where and why a file could not be read.
type Error struct {
	File   string
	Line   int // from 1, or 0 if the cause is not in one place
	Column int // the cell in its row, from 1, or 0 along with Line
	Err    error
}

// Error returns the place and the cause.
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s: line %d, column %d: %v", e.File, e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A fault is an error at an offset in the text. Most are met while guessing, and never need a line.
type fault struct {
	offset, column int
	err            error
}

func faultf(offset, column int, format string, args ...any) *fault {
	return &fault{offset, column, fmt.Errorf(format, args...)}
}

// isOpenQuote reports whether more text could clear f, which may be nil.
func (f *fault) isOpenQuote() bool { return f != nil && errors.Is(f.err, errOpenQuote) }

func (t *Table) locate(f *fault) error {
	return &Error{File: t.file, Line: t.lineAt(f.offset), Column: f.column, Err: f.err}
}

// excerpt quotes text for a message.
func excerpt(text string) string {
	if short := fmt.Sprintf("%.40s", text); short != text {
		text = short + "…"
	}
	return fmt.Sprintf("%q", text)
}
