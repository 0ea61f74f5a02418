package textfile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// Evidence is what the cells of a column say about its type. It does not depend on how the rows
// are divided, so runs of them are examined in parallel and merged.
type evidence struct {
	traits  traits
	numbers [2]trial // with each of decimalMarks
	moments [2]trial // in each order
}

var decimalMarks = [2]byte{'.', ','}

// A trial is the attempt to read a column in one way.
type trial struct {
	failedAt     int // the first row that cannot be read so, from 1, or 0
	traits       traits
	whole, scale int // the most digits before and after the mark
}

// Traits are a set of things that some cell has.
type traits uint16

const (
	// Of a column:
	hasValue traits = 1 << iota
	hasQuoted
	hasNonBool
	hasNaN

	// Of numbers:
	hasPoint // as the mark, or between thousands
	hasComma
	hasPlus
	hasMinus
	hasPadding
	hasExponent // or is infinite
	beyondInt
	beyondFloat

	// Of moments:
	hasClock
	hasZoned
	hasUnzoned
	hasAmbiguous
)

func (t traits) has(some traits) bool { return t&some != 0 }

// when returns t if ok, and otherwise no traits.
func (t traits) when(ok bool) traits {
	if ok {
		return t
	}
	return 0
}

func markTrait(mark byte) traits { return hasPoint.when(mark == '.') | hasComma.when(mark == ',') }

// isSettled reports whether the column is text, whatever else it holds.
func (e *evidence) isSettled() bool {
	return e.traits.has(hasNonBool) && e.numbers[0].failed() && e.numbers[1].failed() && e.moments[0].failed() && e.moments[1].failed()
}

// merge adds the evidence of later rows.
func (e *evidence) merge(later *evidence) {
	e.traits |= later.traits
	for i := range 2 {
		e.numbers[i].merge(later.numbers[i])
		e.moments[i].merge(later.moments[i])
	}
}

// below returns the evidence as it would be if so many more rows came first.
func (e *evidence) below(rows int) evidence {
	moved := *e
	for _, t := range []*trial{&moved.numbers[0], &moved.numbers[1], &moved.moments[0], &moved.moments[1]} {
		if t.failed() {
			t.failedAt += rows
		}
	}
	return moved
}

func (t *trial) failed() bool { return t.failedAt != 0 }

func (t *trial) merge(later trial) {
	if !t.failed() {
		*t = trial{later.failedAt, t.traits | later.traits, max(t.whole, later.whole), max(t.scale, later.scale)}
	}
}

// observe adds cells that start at a row of the file.
func (e *evidence) observe(cells []delimited.Cell, row int) {
	seen, isCopy := e.traits, false
	for i, c := range cells {
		if c.Text != "" && !isBare(c.Text) {
			seen |= hasNaN.when(isNaN(c.Text))
			if !isCopy {
				cells, isCopy = slices.Clone(cells), true
			}
			cells[i].Text = valueText(c.Text)
		}
		if text := cells[i].Text; text != "" {
			seen |= hasValue | hasQuoted.when(c.Quoted)
			seen |= hasNonBool.when(!seen.has(hasNonBool) && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false"))
		}
	}
	e.traits = seen
	tryBoth(&e.numbers, hasPoint|hasComma, func(i int) trial { return tryNumbers(cells, row, decimalMarks[i]) })
	tryBoth(&e.moments, hasAmbiguous, func(i int) trial { return tryMoments(cells, row, order(i)) })
}

// tryBoth continues two trials. One try serves for both, unless it meets a trait that they differ on.
func tryBoth(trials *[2]trial, differ traits, try func(i int) trial) {
	var outcome trial
	shared := false
	for i := range trials {
		if trials[i].failed() {
			continue
		}
		if !shared {
			outcome = try(i)
		}
		trials[i].merge(outcome)
		shared = !outcome.failed() && !outcome.traits.has(differ)
	}
}

func tryNumbers(cells []delimited.Cell, row int, mark byte) (t trial) {
	var n number
	hasMark := markTrait(mark)
	for i, c := range cells {
		if c.Text == "" {
			continue
		}
		if x, whole, scale, ok := parseShort(c.Text, mark); ok && whole+scale <= floatDigits {
			t.traits |= hasMark.when(scale > 0) | hasMinus.when(x < 0)
			t.whole, t.scale = max(t.whole, whole), max(t.scale, scale)
			continue
		}
		if !n.parse(c.Text, mark) {
			t.failedAt = row + i + 1
			break
		}
		t.traits |= hasPoint.when(strings.Contains(c.Text, ".")) | hasComma.when(strings.Contains(c.Text, ",")) |
			hasPlus.when(c.Text[0] == '+') | hasMinus.when(n.negative) | hasPadding.when(n.padded) |
			hasExponent.when(n.scientific || n.infinite) | beyondFloat.when(!t.traits.has(beyondFloat) && !n.fitsFloat())
		if n.whole() > shortDigits {
			x, ok := n.unscaled(0)
			t.traits |= beyondInt.when(!ok || !fitsInt64(x))
		}
		t.whole, t.scale = max(t.whole, n.whole()), max(t.scale, n.scale, -n.exponent)
	}
	return t
}

func tryMoments(cells []delimited.Cell, row int, o order) (t trial) {
	for i, c := range cells {
		if c.Text == "" {
			continue
		}
		if _, ok := parseISODate(c.Text); ok {
			t.traits |= hasUnzoned
			continue
		}
		m, ok := parseMoment(c.Text, o)
		if !ok {
			t.failedAt = row + i + 1
			break
		}
		t.traits |= hasClock.when(m.clock) | hasZoned.when(m.zoned) | hasUnzoned.when(!m.zoned) | hasAmbiguous.when(m.ambiguous)
	}
	return t
}

// isBare is a quick test for a cell that has no spaces around it and is not missing.
func isBare(cell string) bool {
	return cell != "" && cell[0] > ' ' && cell[0] < utf8.RuneSelf && cell[len(cell)-1]-'0' <= 9
}

// valueText returns what a cell holds if its column is not of strings, or "" for a null.
func valueText(cell string) string {
	if cell = strings.TrimSpace(cell); delimited.IsMissing(cell) {
		return ""
	}
	return cell
}

func isNaN(cell string) bool {
	return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(cell), "-"), "nan")
}
