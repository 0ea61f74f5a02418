package emit

import (
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A program also takes a column that is stored more compactly than it expects, by a copy in each
// call. Otherwise every mix of widths would need a program of its own.

// layoutWith returns the least layout that can hold the columns of both f and g.
func (f facts) layoutWith(g facts) (values, offsets reflect.Type) {
	wider := func(s, t reflect.Type) reflect.Type {
		if s == nil || t != nil && s.Elem().Size() >= t.Elem().Size() {
			return s
		}
		return t
	}
	if (f.values == nil) != (g.values == nil) { // codes are spelled out, which may take much more text
		return nil, reflect.TypeFor[[]int64]()
	}
	return wider(f.values, g.values), wider(f.offsets, g.offsets)
}

// widened returns a slice of integers as one of the type t.
func widened(xs any, t reflect.Type) any {
	if reflect.TypeOf(xs) == t {
		return xs
	}
	from := reflect.ValueOf(xs)
	to := reflect.MakeSlice(t, from.Len(), from.Len())
	wide, isWide := to.Interface().([]table.Int128)
	for i := range from.Len() {
		if x := from.Index(i).Int(); isWide {
			wide[i] = table.Int128{Lo: uint64(x), Hi: x >> 63}
		} else {
			to.Index(i).SetInt(x)
		}
	}
	return to.Interface()
}

// textsOf returns the dictionary of a column, or the string of each row if f has no codes.
func textsOf(c *table.Column, f facts) table.Texts {
	if f.values != nil || c.Data().Values == nil {
		return c.Data().Texts
	}
	texts := make([]string, c.Len())
	for row := range texts {
		texts[row] = c.Text(row)
	}
	return table.NewTexts(texts)
}
