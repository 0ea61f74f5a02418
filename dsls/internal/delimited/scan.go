package delimited

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// A dialect is how records divide into cells.
type dialect struct {
	separator          byte
	quotes, keepSpaces bool
	quotedIsFilled     bool      // a row with a "" is not blank
	ends, pads         [256]bool // the bytes that end a bare cell, and that may surround any cell
}

func newDialect(separator byte, opts Options) *dialect {
	d := &dialect{separator: separator, quotes: !opts.NoQuotes, keepSpaces: opts.KeepSpaces && separator != ' '}
	d.pads[' '], d.pads['\t'] = true, separator != '\t'
	d.ends['\t'] = separator == ' '
	d.ends[separator], d.ends['\r'], d.ends['\n'] = true, true, true
	return d
}

var errOpenQuote = errors.New("this quote is never closed; if quotes are ordinary text here, set the no-quotes option")

// scan reads the record at text[at:]. It appends the start of each cell and then one past the end
// of the last, all less base, so that cell i is text[base+bounds[i] : base+bounds[i+1]-1].
// It also returns the start of the next record, and how many lines this one has.
func (d *dialect) scan(text string, at, base int, bounds []uint32) (_ []uint32, next, lines int, _ *fault) {
	bounds = append(bounds, uint32(at-base))
	for column := 1; ; column++ {
		at = d.skipPadding(text, at)
		if d.quotes && at < len(text) && text[at] == '"' {
			end := closingQuote(text, at+1)
			if end < 0 {
				return bounds, 0, 0, &fault{at, column, errOpenQuote}
			}
			lines += countLines(text[at:end])
			after := end + 1
			if d.separator != ' ' {
				after = d.skipPadding(text, after)
			}
			if after < len(text) && !d.ends[text[after]] {
				return bounds, 0, 0, faultf(at, column, "text follows the closing quote of %s; double a quote inside quotes, or set the no-quotes option", excerpt(text[at+1:end]))
			}
			at = after
		}
		for at < len(text) && !d.ends[text[at]] {
			at++
		}
		if uint64(at-base) >= math.MaxUint32 {
			return bounds, 0, 0, faultf(at, column, "the row is longer than the limit of 4 GiB")
		}
		bounds = append(bounds, uint32(at+1-base))
		end := at
		if d.separator == ' ' {
			end = d.skipPadding(text, at)
		}
		if atLineEnd(text, end) {
			return bounds, nextLine(text, end), lines + 1, nil
		}
		at++
	}
}

// scanBare is the fast path of scan, which looks at eight bytes at a time. It returns nil for a
// record that has a quote or ends among the last bytes of the text.
func (d *dialect) scanBare(text string, at, base int, bounds []uint32) (_ []uint32, next int) {
	if d.separator == ' ' {
		return nil, 0
	}
	const ones = 0x0101010101010101
	separators := ones * uint64(d.separator)
	data := asBytes(text[:base+min(len(text)-base, math.MaxInt32)])
	bounds = append(bounds, uint32(at-base))
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		stops := zeroBytes(word^ones*'\n') | zeroBytes(word^ones*'\r') | zeroBytes(word^ones*'"')
		beforeStops := (stops - 1) &^ stops
		for found := zeroBytes(word^separators) & beforeStops; found != 0; found &= found - 1 {
			bounds = append(bounds, uint32(at+bits.TrailingZeros64(found)/8+1-base))
		}
		if stops != 0 {
			end := at + bits.TrailingZeros64(stops)/8
			if data[end] == '"' {
				break
			}
			return append(bounds, uint32(end+1-base)), nextLine(text, end)
		}
	}
	return nil, 0
}

// zeroBytes returns a word with the top bit of those bytes that are zero in x.
func zeroBytes(x uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return ^(x&low + low | x | low)
}

func (d *dialect) skipPadding(text string, at int) int {
	for at < len(text) && d.pads[text[at]] {
		at++
	}
	return at
}

// isBlank reports whether the line at text[at:] has only empty cells. A lone "" does not count,
// since that is how a table of one column writes an empty cell.
func (d *dialect) isBlank(text string, at int) bool {
	for first := true; ; first, at = false, at+1 {
		at = d.skipPadding(text, at)
		quoted := d.quotes && strings.HasPrefix(text[at:], `""`)
		if quoted {
			if d.quotedIsFilled {
				return false
			}
			at = d.skipPadding(text, at+2)
		}
		if atLineEnd(text, at) {
			return !first || !quoted
		}
		if text[at] != d.separator {
			return false
		}
	}
}

// quotesSparingly reports whether a header has quotes only where it needs them. A "" below it was
// then written on purpose, and not for every empty cell.
func quotesSparingly(header string, labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool {
		return !strings.ContainsAny(label, ",;|\t\"\r\n") && strings.Contains(header, `"`+label+`"`)
	})
}

// unquote returns the value of a cell that scan has accepted.
func (d *dialect) unquote(cell string) string {
	value := cell[d.skipPadding(cell, 0):]
	for value != "" && d.pads[value[len(value)-1]] {
		value = value[:len(value)-1]
	}
	switch {
	case d.quotes && value != "" && value[0] == '"':
		return strings.ReplaceAll(value[1:len(value)-1], `""`, `"`)
	case d.keepSpaces:
		return cell
	}
	return value
}

// closingQuote returns the offset of the first quote from at that is not doubled, or -1.
func closingQuote(text string, at int) int {
	for {
		i := strings.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i + 1; at == len(text) || text[at] != '"' {
			return at - 1
		}
		at++
	}
}

func atLineEnd(text string, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r'
}

// nextLine returns the offset after the first LF, CRLF or CR from at.
func nextLine(text string, at int) int {
	for !atLineEnd(text, at) {
		at++
	}
	if strings.HasPrefix(text[at:], "\r\n") {
		return at + 2
	}
	return min(at+1, len(text))
}

func countLines(text string) int { return plaintext.CountLines(asBytes(text)) }
