package csv

import "github.com/kiln-dsl/kiln/dsls/internal/delimited"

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
const None = delimited.None

// A Header says whether the first row of a table names its columns.
type Header = delimited.Header

// The values of [Options.Header].
const (
	DetectHeader Header = delimited.DetectHeader
	WithHeader   Header = delimited.WithHeader
	NoHeader     Header = delimited.NoHeader
)
