package delimited

import (
	"regexp"
	"slices"
)

var (
	rowCount   = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`) // as database shells print it
	totalLabel = regexp.MustCompile(`^(?i:(grand |sub)?totals?|sum|summe|gesamt|totale|totaal):?$`)
)

// cutFooter drops the notes below the table, whose rows begin at start, and returns their offset.
// It clears the fault that stopped the index, if that lies among them.
func (t *Table) cutFooter(s *sample, start int, f *fault) (end int, _ *fault) {
	firstRow := max(t.rows-maxMargin, 0)
	if firstRow > 0 {
		start = t.offset(firstRow)
	}
	tail := t.dialect.records(t.text, start, 2*maxMargin)
	if len(tail) == 0 || len(tail) == 2*maxMargin {
		return len(t.text), f
	}
	n := len(tail)
	for i := n - 1; i >= 0 && s.couldBeNote(tail[i]); i-- {
		if s.opensFooter(tail[i]) {
			n = i
		}
	}
	end = len(t.text)
	if n < len(tail) {
		end = tail[n].start
	}
	if f != nil && f.offset < end {
		return end, f
	}
	t.truncate(firstRow + n)
	return end, s.checkTotals(tail[:n])
}

func (s *sample) couldBeNote(r record) bool {
	if r.fault != nil || s.isData(r) {
		return false
	}
	return len(r.cells) != s.fields || r.isFence() || s.extent > 1 && r.isLone()
}

// opensFooter reports whether a possible note cannot also be a row that was cut short.
func (s *sample) opensFooter(r record) bool {
	return r.afterBlank || r.isFence() || r.isComment() || r.isLone() && (s.figures[0] || rowCount.MatchString(r.cells[0]))
}

// checkTotals refuses a last row that calls itself a total, unless others do too.
func (s *sample) checkTotals(rows []record) *fault {
	if len(rows) < 2 {
		return nil
	}
	last := rows[len(rows)-1]
	col := slices.IndexFunc(last.cells, func(cell string) bool { return cell != "" })
	isTotal := func(r record) bool { return totalLabel.MatchString(r.cells[col]) }
	if figures, _ := s.inFigureColumns(last); figures == 0 || !isTotal(last) || slices.ContainsFunc(rows[:len(rows)-1], isTotal) {
		return nil
	}
	return faultf(last.start, col+1, "%s could start a row of totals; set the footer option to leave it out or to keep it", excerpt(last.cells[col]))
}

// truncate drops the rows from n on.
func (t *Table) truncate(n int) {
	if n >= t.rows {
		return
	}
	t.rows = n
	t.blocks = slices.DeleteFunc(t.blocks, func(b block) bool { return b.row >= n })
	if n > 0 {
		last := &t.blocks[len(t.blocks)-1]
		last.lines = last.lines[:n-last.row]
	}
}
