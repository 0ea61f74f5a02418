package delimited

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
)

// A Table is the text of a file and an index of its cells. It is safe for concurrent use.
// Rows and columns count from 0, and methods panic if one is out of range.
type Table struct {
	file      string
	text      string
	above     int // lines of the file before the text
	dialect   *dialect
	fields    int // cells in a row; the empty ones after a trailing separator are not columns
	rows      int
	blocks    []block
	names     []string
	hasHeader bool
	skipped   []SkippedLine
	decimals  []func() decimal // for each column
}

// A SkippedLine is a line above or below the rows, such as a title, a row of units or a note.
type SkippedLine struct {
	Line int // from 1
	Text string
}

// Len returns the number of rows, without the header and blank rows.
func (t *Table) Len() int { return t.rows }

// HasHeader reports whether the names of the columns come from the file.
func (t *Table) HasHeader() bool { return t.hasHeader }

// Skipped returns the lines that were left out, other than blank ones, so that a user can be told.
func (t *Table) Skipped() []SkippedLine { return slices.Clone(t.skipped) }

// Line returns the line of the file, from 1, on which a row starts.
func (t *Table) Line(row int) int {
	b := t.blockOf(row)
	return b.line + int(b.lines[row-b.row])
}

// Strings returns the cells of a column. They share the memory of the whole file's text.
func (t *Table) Strings(col int) []string {
	t.checkColumn(col)
	cells := make([]string, t.rows)
	inParallel(len(t.blocks), func(i int) {
		b := &t.blocks[i]
		for row := range b.len() {
			cells[b.row+row] = t.dialect.unquote(t.raw(b, row, col))
		}
	})
	return cells
}

// raw returns a cell as the file has it. The row counts from the start of the block.
func (t *Table) raw(b *block, row, col int) string {
	i := row*(t.fields+1) + col
	return t.text[b.start+int(b.bounds[i]) : b.start+int(b.bounds[i+1])-1]
}

// trimmed returns a cell without quotes or any spaces around it.
func (t *Table) trimmed(b *block, row, col int) string {
	return strings.TrimSpace(t.dialect.unquote(t.raw(b, row, col)))
}

// offset returns where a row starts in the text.
func (t *Table) offset(row int) int {
	b := t.blockOf(row)
	return b.start + int(b.bounds[(row-b.row)*(t.fields+1)])
}

// lineAt returns the line of the file that holds an offset in the text.
func (t *Table) lineAt(offset int) int { return t.above + 1 + countLines(t.text[:offset]) }

func (t *Table) blockOf(row int) *block {
	if row < 0 || row >= t.rows {
		panic(fmt.Sprintf("csv: row %d is out of range for %d rows", row, t.rows))
	}
	return &t.blocks[sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].row > row })-1]
}

func (t *Table) checkColumn(col int) {
	if col < 0 || col >= len(t.names) {
		panic(fmt.Sprintf("csv: column %d is out of range for %d columns", col, len(t.names)))
	}
}

// width returns the number of columns, without those at the end that have no label and no values.
func (t *Table) width(labels []string) int {
	n := t.fields
	for n > 1 && (n > len(labels) || labels[n-1] == "") && t.isEmpty(n-1) {
		n--
	}
	return n
}

func (t *Table) isEmpty(col int) bool {
	var filled atomic.Bool
	inParallel(len(t.blocks), func(i int) {
		b := &t.blocks[i]
		for row := 0; row < b.len() && !filled.Load(); row++ {
			if t.trimmed(b, row, col) != "" {
				filled.Store(true)
			}
		}
	})
	return !filled.Load()
}

// linesBetween returns the lines of text[start:end] that are not blank.
func (t *Table) linesBetween(start, end int) []SkippedLine {
	if start == end {
		return nil
	}
	var lines []SkippedLine
	for line := t.lineAt(start); start < end; line++ {
		next := nextLine(t.text, start)
		if !t.dialect.isBlank(t.text, start) {
			lines = append(lines, SkippedLine{line, strings.TrimRight(t.text[start:next], "\r\n")})
		}
		start = next
	}
	return lines
}
