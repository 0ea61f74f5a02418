package delimited

import (
	"slices"
	"strings"
	"unicode"
)

// A record is a row that is not blank, split into cells so that its role can be judged.
type record struct {
	start, next int
	cells       []string
	afterBlank  bool
	fault       *fault // if its quotes are wrong; it then has no cells
}

// records returns at most n records from text[at:].
func (d *dialect) records(text string, at, n int) []record {
	var records []record
	afterBlank := false
	for at < len(text) && len(records) < n {
		if d.isBlank(text, at) {
			at, afterBlank = nextLine(text, at), true
			continue
		}
		r := record{start: at, afterBlank: afterBlank}
		var bounds []uint32
		if bounds, r.next, _, r.fault = d.scan(text, at, at, nil); r.fault != nil {
			r.next, bounds = nextLine(text, at), bounds[:1]
		}
		for i, end := range bounds[1:] {
			r.cells = append(r.cells, strings.TrimSpace(d.unquote(text[at+int(bounds[i]):at+int(end)-1])))
		}
		records, at, afterBlank = append(records, r), r.next, r.fault == nil && r.filled() == 0
	}
	return records
}

// filled returns the number of cells that are not empty.
func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// extent returns the number of cells without the empty ones at the end.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// isLone reports whether r has just text in its first cell, as a spreadsheet saves a title or a note.
func (r record) isLone() bool { return r.extent() == 1 && kindOf(r.cells[0]) == word }

// isFence reports whether r opens or closes a block of code in Markdown.
func (r record) isFence() bool { return r.extent() == 1 && strings.HasPrefix(r.cells[0], "```") }

// isComment reports whether r starts as comments and the details of an export do.
func (r record) isComment() bool {
	return r.extent() > 0 && (len(r.cells[0]) > 1 && r.cells[0][0] == '#' || strings.HasSuffix(r.cells[0], ":"))
}

// A kind is what a cell seems to hold.
type kind int

const (
	missing kind = iota
	figure       // a number, a date, a time or an amount
	word
)

func kindOf(cell string) kind {
	switch {
	case IsMissing(cell):
		return missing
	case isNumber(cell), strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter):
		return figure
	}
	return word
}

// shapeOf returns the pattern of a code: "A-9" for both "AB-12" and "C-345".
func shapeOf(cell string) string {
	shape := []rune(cell)
	for i, r := range shape {
		switch {
		case unicode.IsDigit(r):
			shape[i] = '9'
		case unicode.IsLetter(r):
			shape[i] = 'A'
		}
	}
	return string(slices.Compact(shape))
}
