package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Text returns a value as text that reads back as the same value, or "" for a null. A time is
// written as in RFC 3339, and a float with the fewest digits that identify it.
func (c *Column) Text(row int) string {
	switch v := c.Value(row).(type) {
	case nil:
		return ""
	case string:
		return v
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case float64:
		if size := math.Abs(v); size >= 1e-6 && size < 1e16 {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
		return strconv.FormatFloat(v, 'g', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// cell returns a value for people to read.
func (c *Column) cell(row int) string {
	if c.isNull(row) {
		return "null"
	}
	return printable(c.Text(row))
}

// printable quotes what would break a layout, command a terminal or pass for a null.
func printable(s string) string {
	if s == "null" || !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}

// String returns the first 50 rows under the names of the columns, aligned, and then how many more there are.
func (t *Table) String() string {
	shown := min(t.Len(), 50)
	lines := make([]string, 1+shown)
	for _, c := range t.columns {
		cells, width := []string{printable(c.name)}, 0
		for row := range shown {
			cells = append(cells, c.cell(row))
		}
		for _, cell := range cells {
			width = max(width, utf8.RuneCountInString(cell))
		}
		for i, cell := range cells {
			gap := strings.Repeat(" ", width-utf8.RuneCountInString(cell))
			if kind := c.Type().Kind; kind == IntKind || kind == FloatKind || kind == DecimalKind {
				cell, gap = gap+cell, ""
			}
			lines[i] += cell + gap + "  "
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if shown < t.Len() {
		fmt.Fprintf(&out, "(%d more)\n", t.Len()-shown)
	}
	return out.String()
}
