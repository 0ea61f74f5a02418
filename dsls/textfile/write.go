package textfile

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// WriteCSV writes a table with a header, in UTF-8 with commas and LF. A null is an empty cell, and
// an empty string is "". A row of nothing but nulls starts with \N, so that it is not a blank line.
//
// The file reads back as the same values. CSV does not record types, though: strings that all look
// like numbers, for one, stay strings only if [Options.Types] says so.
// It is an error if a string is not valid UTF-8.
func WriteCSV(w io.Writer, t *table.Table) error {
	out, columns := bufio.NewWriterSize(w, 64<<10), t.Columns()
	cells := make([]string, len(columns))
	for col, c := range columns {
		cells[col] = quote(c.Name())
	}
	if err := writeRow(out, cells); err != nil {
		return err
	}
	for row := range t.Len() {
		for col, c := range columns {
			if cells[col] = cellText(c, row); !utf8.ValidString(cells[col]) {
				return fmt.Errorf("the column %q has %.40q at index %d, which is not UTF-8", c.Name(), c.Text(row), row)
			}
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			cells[0] = nullMark
		}
		if err := writeRow(out, cells); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeRow(out *bufio.Writer, cells []string) error {
	line := out.AvailableBuffer()
	for _, cell := range cells {
		line = append(append(line, cell...), ',')
	}
	line[len(line)-1] = '\n'
	_, err := out.Write(line)
	return err
}

func cellText(c *table.Column, row int) string {
	switch v := c.Value(row).(type) {
	case string:
		return quote(v)
	case float64:
		if v == 0 && math.Signbit(v) {
			return "-0e0" // an exponent makes the column one of floats, which alone keep this sign
		}
	}
	return c.Text(row)
}

// quote also protects what a reader might trim, take for a null or guess to be the separator.
func quote(s string) string {
	if csv.IsMissing(s) || s != strings.TrimSpace(s) || strings.ContainsAny(s, ",;|\t\"\r\n\x1a\ufeff") {
		return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return s
}
