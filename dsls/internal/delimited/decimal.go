package delimited

import (
	"strings"
	"sync"
)

// A decimal is the decimal mark of a column.
type decimal struct {
	mark    byte // 0 if nothing shows it
	line    int  // of the cell that shows it, or 0
	assumed bool // it is a point only by custom, which does not make "1,234" a thousand
}

// prepareDecimals arranges for the mark of each column to be found when a cell first needs it.
func (t *Table) prepareDecimals(given byte) {
	common := sync.OnceValue(t.commonDecimal)
	t.decimals = make([]func() decimal, len(t.names))
	for col := range t.decimals {
		t.decimals[col] = sync.OnceValue(func() decimal {
			if given != 0 {
				return decimal{mark: given}
			}
			if d := t.shownDecimal(col, t.rows); d.mark != 0 {
				return d
			}
			return common()
		})
	}
}

// shownDecimal finds the first cell in the first rows of a column that is a number with only one of
// the marks. It gives up at a word, since "1,2" among words is no evidence.
func (t *Table) shownDecimal(col, rows int) decimal {
	for i := range t.blocks {
		b := &t.blocks[i]
		for row := range min(b.len(), rows-b.row) {
			cell := t.trimmed(b, row, col)
			switch point, comma := isNumberWith(cell, '.'), isNumberWith(cell, ','); {
			case point && !comma:
				return decimal{mark: '.', line: t.Line(b.row + row)}
			case comma && !point:
				return decimal{mark: ',', line: t.Line(b.row + row)}
			case !point && !IsMissing(cell):
				return decimal{}
			}
		}
	}
	return decimal{}
}

// commonDecimal returns the mark for a column that does not show its own: the one that the others agree on.
func (t *Table) commonDecimal() decimal {
	const rows = 1000
	var common decimal
	for col := range t.names {
		switch d := t.shownDecimal(col, rows); {
		case common.mark == 0:
			common = d
		case d.mark != 0 && d.mark != common.mark:
			return decimal{}
		}
	}
	switch separator := t.dialect.separator; {
	case common.mark == ',' && separator == ',':
		return decimal{} // a quoted "1,2" may as well be a list
	case common.mark == 0 && separator != ';' && separator != '\t': // which spreadsheets use with decimal commas
		return decimal{mark: '.', assumed: true}
	}
	return common
}

// CommonDecimal returns the decimal mark for a column that does not show its own, or 0 if nothing
// decides that. A point may be only assumed, which does not make "1,234" a thousand.
// It judges by the text alone, without [Options.Decimal].
func (t *Table) CommonDecimal() (mark byte, assumed bool) {
	d := t.commonDecimal()
	return d.mark, d.assumed
}

// settles reports whether d decides how a cell is read.
func (d decimal) settles(cell string) bool {
	return d.mark != 0 && (!d.assumed || !strings.Contains(cell, ","))
}
