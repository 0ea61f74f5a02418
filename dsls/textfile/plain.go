package textfile

import (
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// convertPlain is the fast path for cells as programs write them: short numbers, ISO dates and empty
// cells. These cannot change a reading that earlier values led to, so it also stands in for
// [evidence.observe] and spares parsing them twice. The evidence may be nil.
func (w *workspace) convertPlain(cells []delimited.Cell, how reading, e *evidence) (_ table.Data, ok bool) {
	if e != nil && !e.traits.has(hasValue) {
		return table.Data{}, false
	}
	w.integers = slices.Grow(w.integers[:0], len(cells))[:len(cells)]
	d := table.Data{Type: how.Type}
	switch how.Kind {
	case table.IntKind, table.DecimalKind:
		ok = plainNumbers(w.integers, &d, cells, how, e)
	case table.DateKind:
		ok = plainDates(w.integers, &d, cells)
	}
	if ok {
		d.Values = narrowed(w.integers)
	}
	return d, ok
}

func plainNumbers(values []int64, d *table.Data, cells []delimited.Cell, how reading, e *evidence) bool {
	var t trial
	var signs int64
	for i, c := range cells {
		x, whole, scale, ok := parseShort(c.Text, how.mark)
		switch {
		case ok && scale <= how.Scale && whole+how.Scale <= floatDigits && !c.Quoted:
			values[i], signs = x*powersOfTen[how.Scale-scale], signs|x
			t.whole, t.scale = max(t.whole, whole), max(t.scale, scale)
		case c.Text == "":
			values[i] = 0
			setNull(d, i, len(cells))
		default:
			return false
		}
	}
	if e == nil {
		return true
	}
	if t.scale > 0 && !e.numbers[0].failed() && !e.numbers[1].failed() {
		return false // these cells may settle the mark
	}
	t.traits = hasMinus.when(signs < 0) | markTrait(how.mark).when(t.scale > 0)
	e.numbers[0].merge(t)
	e.numbers[1].merge(t)
	return true
}

func plainDates(values []int64, d *table.Data, cells []delimited.Cell) bool {
	for i, c := range cells {
		days, ok := parseISODate(c.Text)
		if values[i] = int64(days); !ok {
			if c.Text != "" {
				return false
			}
			setNull(d, i, len(cells))
		}
	}
	return true
}

// narrowed returns a copy in the least type that holds the values, since a whole file's worth may be
// waiting to be joined.
func narrowed(values []int64) any {
	var magnitude int64
	for _, x := range values {
		magnitude |= x ^ x>>63
	}
	switch {
	case magnitude <= math.MaxInt8:
		return copyAs[int8](values)
	case magnitude <= math.MaxInt16:
		return copyAs[int16](values)
	case magnitude <= math.MaxInt32:
		return copyAs[int32](values)
	}
	return slices.Clone(values)
}

func copyAs[T int8 | int16 | int32](values []int64) []T {
	out := make([]T, len(values))
	for i, x := range values {
		out[i] = T(x)
	}
	return out
}
