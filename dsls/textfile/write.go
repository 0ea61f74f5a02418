package textfile

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// WriteCSV writes a table with a header, in UTF-8 with commas and LF. A null is an empty cell, and
// an empty string is "". A row of nothing but nulls starts with \N, so that it is not a blank line.
//
// The file reads back as the same values. CSV does not record types, though: strings that all look
// like numbers, for one, stay strings only if [Options.Types] says so.
// It is an error if a string is not valid UTF-8. One with a NUL reads back only if the encoding is given.
func WriteCSV(w io.Writer, t *table.Table) error {
	out, columns := bufio.NewWriterSize(w, 64<<10), t.Columns()
	var line []byte
	for _, c := range columns {
		line = append(appendString(line, c.Name()), ',')
	}
	if err := writeLine(out, line); err != nil {
		return err
	}
	for row := range t.Len() {
		line = line[:0]
		for _, c := range columns {
			start := len(line)
			if line = append(appendCell(line, c, row), ','); !utf8.Valid(line[start:]) {
				return fmt.Errorf("the column %q has %.40q at index %d, which is not UTF-8", c.Name(), c.Text(row), row)
			}
		}
		if len(line) == len(columns) { // nothing but commas
			line = slices.Insert(line, 0, []byte(nullMark)...)
		}
		if err := writeLine(out, line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeLine puts a line end in place of the last comma.
func writeLine(out *bufio.Writer, line []byte) error {
	line[len(line)-1] = '\n'
	_, err := out.Write(line)
	return err
}

// appendCell has shortcuts to [table.Column.Text] for the commonest kinds.
func appendCell(line []byte, c *table.Column, row int) []byte {
	switch v := c.Value(row).(type) {
	case string:
		return appendString(line, v)
	case int64:
		return strconv.AppendInt(line, v, 10)
	case table.Decimal:
		return append(line, v.String()...)
	case table.Date:
		return v.Time().AppendFormat(line, time.DateOnly)
	case float64:
		if v == 0 && math.Signbit(v) {
			return append(line, "-0e0"...) // an exponent makes the column one of floats, which alone keep this sign
		}
	}
	return append(line, c.Text(row)...)
}

// appendString also quotes what a reader might trim, take for a null or guess to be the separator.
func appendString(line []byte, s string) []byte {
	if !delimited.IsMissing(s) && len(s) == len(strings.TrimSpace(s)) && !strings.ContainsFunc(s, needsQuotes) {
		return append(line, s...)
	}
	return append(append(append(line, '"'), strings.ReplaceAll(s, `"`, `""`)...), '"')
}

func needsQuotes(r rune) bool {
	return r < ' ' || r == '"' || r == ',' || r == ';' || r == '|' || r == '\ufeff'
}
