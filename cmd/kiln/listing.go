package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// A listing is a table to print.
type listing struct {
	names []string
	rows  int
	cell  func(row, col int) string
}

// formatNumber returns the fewest digits that give x again, with an exponent only for extremes.
func formatNumber(x float64) string {
	if size := math.Abs(x); size >= 1e-6 && size < 1e16 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func (l listing) printJSON(w io.Writer) error {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s) // a string cannot fail
		return string(quoted)
	}
	members := make([]string, len(l.names))
	before := "[\n"
	for row := range l.rows {
		for col, name := range l.names {
			members[col] = quote(name) + ": " + quote(l.cell(row, col))
		}
		if _, err := fmt.Fprintf(w, "%s  {%s}", before, strings.Join(members, ", ")); err != nil {
			return err
		}
		before = ",\n"
	}
	after := "\n]\n"
	if l.rows == 0 {
		after = "[]\n"
	}
	_, err := io.WriteString(w, after)
	return err
}

func (l listing) printAligned(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	cells := slices.Clone(l.names)
	for row := 0; ; row++ {
		for col, cell := range cells {
			if strings.ContainsFunc(cell, unicode.IsControl) { // which would break the layout, or command the terminal
				cells[col] = strconv.Quote(cell)
			}
		}
		if _, err := fmt.Fprintln(aligned, strings.Join(cells, "\t")); err != nil {
			return err
		}
		if row == l.rows {
			return aligned.Flush()
		}
		for col := range cells {
			cells[col] = l.cell(row, col)
		}
	}
}

func (l listing) printCSV(w io.Writer) error {
	out, cells := csv.NewWriter(w), slices.Clone(l.names)
	for row := 0; out.Write(cells) == nil && row < l.rows; row++ {
		for col := range cells {
			cells[col] = l.cell(row, col)
		}
	}
	out.Flush()
	return out.Error()
}
