package delimited

import (
	"fmt"
	"unicode/utf8"
)

// Options are those of package csv, which describes them, and convert from them.
type Options struct {
	Separator, Decimal   rune
	Header               Header
	Skip, Footer         int
	Encoding             string
	KeepSpaces, NoQuotes bool
}

// None as [Options.Skip] or [Options.Footer] says that there are no such lines, whereas 0 detects them.
const None = -1

// A Header says whether the first row of a table names its columns.
type Header int

// The values of [Options.Header].
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

func (o Options) check() error {
	switch s := o.Separator; {
	case s < 0 || s >= utf8.RuneSelf || s == '"' || s == '\r' || s == '\n':
		return fmt.Errorf("the separator is %q; want an ASCII character other than a quote or a line end", s)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark is %q; want '.' or ','", o.Decimal)
	case o.Header < DetectHeader || o.Header > NoHeader:
		return fmt.Errorf("the header option is %d; want DetectHeader, WithHeader or NoHeader", o.Header)
	case o.Skip < None || o.Footer < None:
		return fmt.Errorf("cannot skip %d lines", min(o.Skip, o.Footer))
	case o.Encoding != "" && encodingNamed(o.Encoding) == nil:
		return fmt.Errorf("unknown encoding %q; want a name such as utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}
	return nil
}
