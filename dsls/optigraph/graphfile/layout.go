package graphfile

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// Package csv finds most of a layout. This file settles where edge lists differ from other tables:
// spaces separate words too, and a first row of words is as likely to be an edge as a header.

const sampleSize = 200 // lines or rows

var (
	quotedCell = regexp.MustCompile(`"[^"]*"`)
	joinedIDs  = regexp.MustCompile(`^\s*\d+([:/~=>^&-]):?\d`)
)

// guessSeparator returns 0 for those that package csv detects.
func guessSeparator(head []byte) rune {
	votes, lines := map[rune]int{}, 0
	for line := range strings.Lines(string(head)) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if separator, ok := separatorOf(quotedCell.ReplaceAllString(line, "q")); ok {
			votes[separator]++
		}
		if lines++; lines == sampleSize {
			break
		}
	}
	var best rune
	for _, separator := range " :/~=>^&-" {
		if votes[separator] > votes[best] {
			best = separator
		}
	}
	return best
}

// separatorOf returns what one line suggests, if anything.
func separatorOf(line string) (separator rune, ok bool) {
	fields := strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' })
	if len(fields) == 1 {
		if match := joinedIDs.FindStringSubmatch(line); match != nil && !strings.ContainsAny(line, ",;|") {
			return rune(match[1][0]), true
		}
		return 0, strings.ContainsAny(line, ",;|")
	}
	if len(fields) == 0 || strings.ContainsAny(fields[0]+fields[1], ",;|") {
		return 0, true
	}
	isNumbers := func(fields []string) bool {
		return !slices.ContainsFunc(fields, func(f string) bool { return !isNumber(f) })
	}
	switch hasTab := strings.Contains(line, "\t"); {
	case hasTab && isNumbers(fields): // single tabs may be mixed with spaces on other lines
		return ' ', strings.Contains(line, " ") || strings.HasPrefix(line[len(fields[0]):], "\t\t")
	case !hasTab && (isNumbers(fields[2:]) || isNumbers(fields[:2]) || !strings.ContainsAny(line, ",;|")):
		return ' ', true
	}
	return 0, true
}

func isNumber(cell string) bool {
	_, point := delimited.AppendNumber(nil, cell, '.')
	_, comma := delimited.AppendNumber(nil, cell, ',')
	return point || comma
}

// guessHeader wants evidence for a header: names that isKnown knows, or words above numbers.
// It leaves any error to the reading of the whole file.
func guessHeader(ctx context.Context, head []byte, opts delimited.Options, isKnown func(names []string) bool) csv.Header {
	if len(head) == headSize {
		head, opts.Footer = head[:bytes.LastIndexByte(head, '\n')+1], 0
	}
	opts.Header = csv.WithHeader
	if t, err := delimited.Read(ctx, "", bytes.NewReader(head), opts); err == nil && isKnown(t.Names()) {
		return csv.WithHeader
	}
	opts.Header = csv.DetectHeader
	if t, err := delimited.Read(ctx, "", bytes.NewReader(head), opts); err == nil && t.HasHeader() {
		for col, name := range t.Names() {
			if isNumeric(t, col) && !isNumber(name) {
				return csv.WithHeader
			}
		}
	}
	return csv.NoHeader
}

// topOf returns the first cells of a column.
func topOf(t *delimited.Table, col int) []delimited.Cell {
	cells := make([]delimited.Cell, min(t.Len(), sampleSize))
	t.Cells(cells, 0, col)
	return cells
}

// isNumeric reports whether a column starts with numbers, and with no more words than those.
func isNumeric(t *delimited.Table, col int) bool {
	numbers, words := 0, 0
	for _, cell := range topOf(t, col) {
		if isNumber(cell.Text) {
			numbers++
		} else if !delimited.IsMissing(cell.Text) {
			words++
		}
	}
	return numbers >= max(words, 1)
}

func isFiller(t *delimited.Table, col int) bool {
	cells := topOf(t, col)
	return len(cells) > 0 && strings.Trim(cells[0].Text, "-=>") == "" && !t.HasHeader() &&
		!slices.ContainsFunc(cells, func(c delimited.Cell) bool { return c != cells[0] })
}
