package table

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Data is the memory of a column, for those who write readers. A later release may add kinds, and
// types that Values may have.
type Data struct {
	Type Type

	// Values has an element for each row, which may be anything where the row is null:
	//
	//	bool     []bool
	//	float    []float64
	//	int      integers: []int8, []int16, []int32 or []int64
	//	decimal  integers or []Int128, unscaled
	//	date     integers: days since 1970
	//	time     integers: microseconds since 1970
	//	string   integers, which are codes that index Texts; or nil, if Texts has one for each row
	Values any

	Texts Texts
	Nulls []bool // for each row, or nil if none is null
}

// A Column is a named sequence of values of one type.
type Column struct {
	name  string
	data  Data
	rows  int
	stats func() Stats
}

// NewColumn returns a column that shares the memory of d, which must not change afterwards.
// Only if d has codes for texts that are not distinct and ascending does it make new ones that are.
func NewColumn(name string, d Data) (*Column, error) {
	rows, err := d.count()
	if err != nil {
		return nil, fmt.Errorf("the column %q %w", name, err)
	}
	d.Nulls = nullsOrNil(d.Nulls)
	c := newColumn(name, d, rows)
	if err := c.checkRange(); err != nil {
		return nil, fmt.Errorf("the column %q %w", name, err)
	}
	if c.isCoded() && !d.Texts.ascending() {
		return concat([]*Column{c}), nil
	}
	return c, nil
}

func nullsOrNil(nulls []bool) []bool {
	if slices.Contains(nulls, true) {
		return nulls
	}
	return nil
}

func newColumn(name string, d Data, rows int) *Column {
	c := &Column{name: name, data: d, rows: rows}
	c.stats = sync.OnceValue(c.measure)
	return c
}

// count returns the number of rows, or what is wrong with the layout.
func (d Data) count() (rows int, _ error) {
	kind, suits := d.Type.Kind, false
	switch d.Values.(type) {
	case nil:
		suits = kind == StringKind
	case []bool:
		suits = kind == BoolKind
	case []float64:
		suits = kind == FloatKind
	case []Int128:
		suits = kind == DecimalKind
	case []int8, []int16, []int32, []int64:
		suits = kind != BoolKind && kind != FloatKind
	}
	if !suits || !d.Type.valid() {
		return 0, fmt.Errorf("cannot hold the type %v as %T", d.Type, d.Values)
	}
	if !d.Texts.valid() {
		return 0, errors.New("has offsets that do not divide its text")
	}
	if rows = d.Texts.Len(); d.Values != nil {
		rows = reflect.ValueOf(d.Values).Len()
	}
	if d.Nulls != nil && len(d.Nulls) != rows {
		return 0, fmt.Errorf("has %d values, but says of %d whether they are null", rows, len(d.Nulls))
	}
	return rows, nil
}

// checkRange is for the kinds whose layouts can hold more than their values.
func (c *Column) checkRange() error {
	var least, most Int128
	switch _, wide := c.data.Values.([]Int128); {
	case wide:
		least, most = leastDecimal, mostDecimal
	case c.data.Type.Kind == DateKind:
		least, most = widened(math.MinInt32), widened(math.MaxInt32)
	case c.isCoded():
		most = widened(int64(c.data.Texts.Len() - 1))
	default:
		return nil
	}
	if s := c.stats(); s.Nulls < c.rows && (s.Min.less(least) || most.less(s.Max)) {
		return fmt.Errorf("holds integers from %v to %v, where only %v to %v have a meaning", s.Min.Big(), s.Max.Big(), least.Big(), most.Big())
	}
	return nil
}

func (c *Column) isCoded() bool { return c.data.Type.Kind == StringKind && c.data.Values != nil }

// Name returns the name of the column.
func (c *Column) Name() string { return c.name }

// Type returns the type of its values.
func (c *Column) Type() Type { return c.data.Type }

// Len returns the number of rows.
func (c *Column) Len() int { return c.rows }

// Data returns the memory of the column, which must not be changed. If it has codes, its texts
// are distinct and ascending.
func (c *Column) Data() Data { return c.data }

// Value returns nil for a null, and otherwise the Go type that is listed with the column's [Kind].
func (c *Column) Value(row int) any {
	if c.isNull(row) {
		return nil
	}
	switch t := c.data.Type; t.Kind {
	case BoolKind:
		return c.data.Values.([]bool)[row]
	case IntKind:
		return integerAt(c.data.Values, row)
	case FloatKind:
		return c.data.Values.([]float64)[row]
	case DecimalKind:
		return Decimal{c.unscaled(row), t.Scale}
	case DateKind:
		return Date(integerAt(c.data.Values, row))
	case TimeKind:
		return time.UnixMicro(integerAt(c.data.Values, row)).UTC()
	}
	return c.text(row)
}

func (c *Column) isNull(row int) bool { return c.data.Nulls != nil && c.data.Nulls[row] }

func (c *Column) unscaled(row int) Int128 {
	if wide, ok := c.data.Values.([]Int128); ok {
		return wide[row]
	}
	return widened(integerAt(c.data.Values, row))
}

func (c *Column) text(row int) string {
	if c.isCoded() {
		row = int(integerAt(c.data.Values, row))
	}
	return c.data.Texts.At(row)
}

type integer interface{ int8 | int16 | int32 | int64 }

func integerAt(integers any, i int) int64 {
	switch xs := integers.(type) {
	case []int8:
		return int64(xs[i])
	case []int16:
		return int64(xs[i])
	case []int32:
		return int64(xs[i])
	}
	return integers.([]int64)[i]
}
