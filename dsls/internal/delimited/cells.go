package delimited

import (
	"fmt"
	"strings"
)

// A Cell is a text, as [Table.Strings] gives it, and whether it was in quotes.
type Cell struct {
	Text   string
	Quoted bool
}

// Width returns the number of cells in a row. It counts the empty ones at the right, which have no names.
func (t *Table) Width() int { return t.fields }

// Cells fills cells with those of a column, from a row on. The column may be any below [Table.Width].
func (t *Table) Cells(cells []Cell, row, col int) {
	if col >= t.fields {
		t.checkColumn(col)
	}
	d, stride := t.dialect, t.fields+1
	for len(cells) > 0 {
		b := t.blockOf(row)
		n := min(len(cells), b.row+b.len()-row)
		text, bounds := t.text[b.start:], b.bounds[(row-b.row)*stride+col:]
		for i := range cells[:n] {
			raw := text[bounds[i*stride] : bounds[i*stride+1]-1]
			if raw == "" || raw[0] > '"' && raw[len(raw)-1] > ' ' { // neither quoted nor padded
				cells[i] = Cell{Text: raw}
			} else {
				cells[i] = Cell{d.unquote(raw), d.quotes && strings.HasPrefix(raw[d.skipPadding(raw, 0):], `"`)}
			}
		}
		cells, row = cells[n:], row+n
	}
}

// CellError returns an [*Error] at a cell. The cause continues a sentence about it, as "is not a date" does.
func (t *Table) CellError(row, col int, cause error) error {
	b := t.blockOf(row)
	subject := excerpt(t.trimmed(b, row-b.row, col))
	if t.hasHeader && col < len(t.names) {
		subject += " under " + excerpt(t.names[col])
	}
	// Quoted cells to the left may have moved this one to a later line than its row's.
	before := t.text[t.offset(row) : b.start+int(b.bounds[(row-b.row)*(t.fields+1)+col])]
	return &Error{File: t.file, Line: t.Line(row) + countLines(before), Column: col + 1, Err: fmt.Errorf("%s %w", subject, cause)}
}
