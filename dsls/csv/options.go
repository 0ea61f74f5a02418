package csv

import (
	"fmt"
	"unicode/utf8"
)

// Options override the reader's guesses. The zero value detects everything.
type Options struct {
	// Separator is the ASCII character between cells. A space stands for any run of spaces and tabs.
	Separator rune
	// Decimal is the decimal mark, '.' or ','. The other one may then separate thousands.
	Decimal rune
	// Header says whether the first row names the columns.
	Header Header
	// Skip is the number of lines above the table, or [None].
	Skip int
	// Footer is the number of lines below the table, not counting blank ones, or [None].
	Footer int
	// Encoding is a name that web browsers know, such as "utf-8", "windows-1251" or "shift_jis".
	Encoding string
	// KeepSpaces keeps the spaces around text that is not in quotes.
	KeepSpaces bool
	// NoQuotes makes the double quote an ordinary character.
	NoQuotes bool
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
