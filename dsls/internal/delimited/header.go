package delimited

import (
	"slices"
	"strconv"
	"strings"
)

// detectHeader reports whether the record at first names the columns.
func (s *sample) detectHeader(first int) (bool, *fault) {
	top := s.records[first]
	var below []record
	for _, r := range s.rows {
		if r.start > top.start {
			below = append(below, r)
		}
	}
	undecided := func(col int, why string) (bool, *fault) {
		return false, faultf(top.start, col+1, "this row could be a header or data, since %s %s; set the header option", excerpt(top.cells[col]), why)
	}
	figures, words := s.inFigureColumns(top)
	switch {
	case words > figures:
		return true, nil
	case words > 0:
		for col, cell := range top.cells[:min(len(top.cells), s.fields)] {
			if s.figures[col] && kindOf(cell) == word {
				return undecided(col, "is not a number but others in the row are")
			}
		}
	case figures > 0:
		if col := s.numberedColumns(top); col >= 0 && len(below) > 0 && s.numberedColumns(below[0]) < 0 {
			return undecided(col, "looks like a year or the number of a column")
		}
		return false, nil
	case s.resembles(top, below):
		return false, nil
	case s.hasFigures():
		return undecided(min(slices.Index(s.figures, true), len(top.cells)-1), "is neither a name nor a number")
	}
	return true, nil
}

// numberedColumns returns the first column of r's figures if they are ascending years, or count
// 0, 1, 2 as pandas names columns. Otherwise it returns -1.
func (s *sample) numberedColumns(r record) int {
	first, numbers := -1, []int(nil)
	for col, cell := range r.cells[:min(len(r.cells), s.fields)] {
		if !s.figures[col] || cell == "" {
			continue
		}
		n, err := strconv.Atoi(cell)
		if err != nil || len(numbers) > 0 && n <= numbers[len(numbers)-1] {
			return -1
		}
		if numbers = append(numbers, n); first < 0 {
			first = col
		}
	}
	if first < 0 {
		return -1
	}
	low, high := numbers[0], numbers[len(numbers)-1]
	if years := low >= 1900 && high <= 2100 && s.fields > 1; years || low == 0 && high >= 2 && high == len(numbers)-1 {
		return first
	}
	return -1
}

// resembles reports whether a cell of top recurs in its column, or is a code or an address like all those below.
func (s *sample) resembles(top record, below []record) bool {
	for col, cell := range top.cells[:min(len(top.cells), s.fields)] {
		if cell == "" || len(below) == 0 {
			continue
		}
		shape := shapeOf(cell)
		recurs := slices.ContainsFunc(below, func(r record) bool { return r.cells[col] == cell && !slices.Equal(r.cells, top.cells) })
		differs := slices.ContainsFunc(below, func(r record) bool { return shapeOf(r.cells[col]) != shape })
		if recurs || !differs && strings.ContainsAny(shape, "9@") {
			return true
		}
	}
	return false
}

// isUnits reports whether r, which follows a header, gives the units of the figures and nothing else.
func (s *sample) isUnits(r record) bool {
	if len(r.cells) != s.fields {
		return false
	}
	units, bracketed := 0, 0
	for col, cell := range r.cells {
		switch {
		case cell == "" || cell == "-":
		case kindOf(cell) != word || cell[0] == '#' || cell == "?": // the last two stand for numbers
			return false
		case cell[0] == '(' || cell[0] == '[':
			units, bracketed = units+1, bracketed+1
		case s.figures[col]:
			units++
		default:
			return false
		}
	}
	// A single word in a table of nothing but figures may be a slip in the first row.
	return s.isHeader(r) && (units > 1 || bracketed > 0 || slices.Contains(s.figures[:s.extent], false))
}
