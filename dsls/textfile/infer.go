package textfile

import "github.com/kiln-dsl/kiln/dsls/table"

// A reading is how the cells of a column become values.
type reading struct {
	table.Type
	mark  byte // for numbers; 0 refuses those that depend on it
	order order
}

// longFraction is the scale from which numbers are more likely printed floats than amounts.
const longFraction = 10

// infer returns the reading that loses nothing of the cells.
func (e *evidence) infer(c conventions) reading {
	isText := c.quotesAreText && e.traits.has(hasQuoted)
	switch {
	case !e.traits.has(hasValue | hasNaN):
		return reading{Type: table.Type{Kind: table.StringKind}}
	case e.traits.has(hasValue) && !e.traits.has(hasNonBool) && !isText:
		return reading{Type: table.Type{Kind: table.BoolKind}}
	}
	if t, mark := e.bestNumbers(c); !t.failed() && mark != 0 && !isText {
		return reading{Type: t.numberType(e.traits.has(hasNaN)), mark: mark}
	}
	t, o := e.bestMoments()
	switch {
	case t.failed() || o == unknownOrder || t.traits.has(hasZoned) && t.traits.has(hasUnzoned):
		return reading{Type: table.Type{Kind: table.StringKind}}
	case t.traits.has(hasClock):
		return reading{Type: table.Type{Kind: table.TimeKind}, order: o}
	}
	return reading{Type: table.Type{Kind: table.DateKind}, order: o}
}

// impose returns the reading for a given type. If no mark or order suits all cells, it takes the one
// that suits the first ones, so that an error names the cell that is out of line.
func (e *evidence) impose(t table.Type, c conventions) reading {
	r := reading{Type: t}
	switch t.Kind {
	case table.IntKind, table.DecimalKind, table.FloatKind:
		_, r.mark = e.bestNumbers(c)
	case table.DateKind, table.TimeKind:
		_, r.order = e.bestMoments()
	}
	return r
}

func (t *trial) outlasts(other trial) bool {
	return other.failed() && (!t.failed() || t.failedAt > other.failedAt)
}

// bestNumbers returns the trial that got furthest and its mark, which is 0 if the file leaves that open.
func (e *evidence) bestNumbers(c conventions) (trial, byte) {
	point, comma := e.numbers[0], e.numbers[1]
	mark := c.mark
	switch {
	case c.markIsGiven:
	case comma.outlasts(point):
		mark = ','
	case point.outlasts(comma) || !point.traits.has(hasPoint|hasComma):
		mark = '.'
	case c.markIsAssumed && point.traits.has(hasComma):
		mark = 0
	}
	if mark == ',' {
		return comma, mark
	}
	return point, mark
}

// bestMoments returns the trial that got furthest, and its order.
func (e *evidence) bestMoments() (trial, order) {
	day, month := e.moments[dayFirst], e.moments[monthFirst]
	switch {
	case month.outlasts(day):
		return month, monthFirst
	case day.outlasts(month) || !day.traits.has(hasAmbiguous):
		return day, dayFirst
	}
	return day, unknownOrder
}

// numberType returns the type for cells that all read as numbers. That is string if they are codes,
// or if no other type holds them all.
func (t *trial) numberType(withNaN bool) table.Type {
	fitsDecimal := t.whole+t.scale <= table.MaxDigits && !withNaN
	wantsFloat := withNaN || t.traits.has(hasExponent) || t.scale >= longFraction || t.scale > 0 && !fitsDecimal
	// A plus is part of a telephone number, unless the column shows that it holds quantities.
	isCode := t.traits.has(hasPadding) || t.traits.has(hasPlus) && !t.traits.has(hasMinus|hasExponent) && t.scale == 0
	switch {
	case isCode:
	case wantsFloat && !t.traits.has(beyondFloat):
		return table.Type{Kind: table.FloatKind}
	case !fitsDecimal || t.traits.has(hasExponent):
	case t.scale == 0 && !t.traits.has(beyondInt):
		return table.Type{Kind: table.IntKind}
	default:
		return table.Type{Kind: table.DecimalKind, Scale: t.scale}
	}
	return table.Type{Kind: table.StringKind}
}
