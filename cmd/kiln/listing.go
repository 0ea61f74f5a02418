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

func quoteJSON(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted)
}

// A jsonList writes the rows of listings as one list of objects.
type jsonList struct {
	w       io.Writer
	started bool
}

// add takes a listing whose cells are JSON.
func (j *jsonList) add(l listing) error {
	members := make([]string, len(l.names))
	for row := range l.rows {
		for col, name := range l.names {
			members[col] = quoteJSON(name) + ": " + l.cell(row, col)
		}
		before := map[bool]string{false: "[", true: ","}[j.started]
		if _, err := fmt.Fprintf(j.w, "%s\n  {%s}", before, strings.Join(members, ", ")); err != nil {
			return err
		}
		j.started = true
	}
	return nil
}

func (j *jsonList) end() error {
	_, err := io.WriteString(j.w, map[bool]string{false: "[]\n", true: "\n]\n"}[j.started])
	return err
}

func (l listing) printJSON(w io.Writer) error {
	list := jsonList{w: w}
	if err := list.add(listing{l.names, l.rows, func(row, col int) string { return quoteJSON(l.cell(row, col)) }}); err != nil {
		return err
	}
	return list.end()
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
