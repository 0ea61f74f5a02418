// Package rowcut lets several processes each read a stretch of delimited text. Package csv does
// the work, and lends it through this one so that it is no part of its API.
package rowcut

import (
	"context"
	"io"
	"iter"
)

// A Divider cuts a file between rows. Its parts are those of package csv.
//
// Whether a line starts a row depends on all the quotes before it. So each process first makes a
// [Trace] of its share of the bytes. From the traces of those before it, it then finds its [Cut].
type Divider[Part any] interface {
	// Trace reads the bytes of a file from lo to hi.
	Trace(ctx context.Context, file *io.SectionReader, lo, hi int64) (Trace, error)
	// Cut returns the start of a row soon after some traces, which cover the file from its start, in order.
	// Where few rows follow, it returns the end of the file, so that one stretch has all that may be notes.
	Cut(ctx context.Context, file *io.SectionReader, before []Trace) (Cut, error)
	// Parts is as csv.Parts, for the stretch that r has. That runs from a cut to the next one, or if it is the last, to the end.
	Parts(ctx context.Context, r io.Reader, from Cut, last bool) iter.Seq2[Part, error]
}

// A Trace is what a [Divider] must know of some bytes to read on after them, whatever came before.
// It is plain data, which kiln.AllGather can send.
type Trace struct {
	End      int64
	Lines    int
	Quotings uint8 // how the bytes change each state of the scanner
	Script   Script
}

// A Cut is the start of a stretch. The zero value is the start of the file.
type Cut struct {
	Offset int64
	Lines  int // before it
	Script Script
}

// A Script is what the first character beyond ASCII says of the encoding.
type Script uint8

// The values of a Script.
const (
	ASCII Script = iota
	UTF8
	Western
)

// lent is csv's function for [New]. Its type cannot be written here, since csv imports this package.
var lent any

// Lend is called by package csv as it is initialised.
func Lend[Part, Options any](f func(context.Context, string, *io.SectionReader, Options) (Divider[Part], error)) {
	lent = f
}

// New reads the layout at the start of a file, by csv.Options. The error wraps [errors.ErrUnsupported] if the
// file is compressed, or in an encoding other than UTF-8 and those of one byte.
func New[Part, Options any](ctx context.Context, name string, file *io.SectionReader, opts Options) (Divider[Part], error) {
	return lent.(func(context.Context, string, *io.SectionReader, Options) (Divider[Part], error))(ctx, name, file, opts)
}
