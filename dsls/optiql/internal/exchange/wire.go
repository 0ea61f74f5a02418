package exchange

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/internal/pieces"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A piece is some rows in a form that can be sent. The receiver knows the fields.
type piece struct {
	rows    int
	columns []wireColumn
}

// A wireColumn is table.Data without interfaces.
type wireColumn struct {
	values, offsets array
	text            string
	nulls           []bool
}

// An array has the elements of one of its slices.
type array struct {
	kind   reflect.Kind // of an element, or Invalid if there is no array
	bools  []bool
	floats []float64
	int8s  []int8
	int16s []int16
	int32s []int32
	int64s []int64
	wide   []table.Int128
}

// arrayOf returns some elements of a slice, or shares all if rows is nil.
func arrayOf(slice any, rows []int) (a array) {
	switch xs := slice.(type) {
	case nil:
		return a
	case []bool:
		a.bools = take(xs, rows)
	case []float64:
		a.floats = take(xs, rows)
	case []int8:
		a.int8s = take(xs, rows)
	case []int16:
		a.int16s = take(xs, rows)
	case []int32:
		a.int32s = take(xs, rows)
	case []int64:
		a.int64s = take(xs, rows)
	case []table.Int128:
		a.wide = take(xs, rows)
	}
	a.kind = reflect.TypeOf(slice).Elem().Kind()
	return a
}

func take[T any](xs []T, rows []int) []T {
	if rows == nil || xs == nil {
		return xs
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = xs[row]
	}
	return taken
}

func (a array) slice() any {
	switch a.kind {
	case reflect.Bool:
		return a.bools
	case reflect.Float64:
		return a.floats
	case reflect.Int8:
		return a.int8s
	case reflect.Int16:
		return a.int16s
	case reflect.Int32:
		return a.int32s
	case reflect.Int64:
		return a.int64s
	case reflect.Struct:
		return a.wide
	}
	return nil
}

func (a array) bytes() int {
	return len(a.bools) + len(a.int8s) + 2*len(a.int16s) + 4*len(a.int32s) + 8*(len(a.floats)+len(a.int64s)) + 16*len(a.wide)
}

// pack returns some rows of the columns, or shares all if rows is nil.
func pack(columns []*table.Column, rows []int) piece {
	p := piece{rows: len(rows)}
	if rows == nil {
		p.rows = columns[0].Len()
	}
	if p.rows == 0 {
		return p
	}
	for _, c := range columns {
		d := c.Data()
		values := arrayOf(d.Values, rows)
		if rows != nil && d.Texts.Len() > len(rows) || rows != nil && d.Type.Kind == table.StringKind && d.Values == nil {
			texts := make([]string, len(rows))
			for i, row := range rows {
				texts[i] = textAt(d, row)
			}
			values, d.Texts = array{}, table.NewTexts(texts)
		}
		p.columns = append(p.columns, wireColumn{values, arrayOf(d.Texts.Offsets, nil), d.Texts.Bytes, take(d.Nulls, rows)})
	}
	return p
}

func (p piece) bytes() (n int) {
	for _, c := range p.columns {
		n += c.values.bytes() + c.offsets.bytes() + len(c.text) + len(c.nulls)
	}
	return n
}

// unpack returns the rows of all pieces, in order.
func unpack(fields []table.Field, received []piece) (_ *table.Table, err error) {
	received = slices.DeleteFunc(received, func(p piece) bool { return p.rows == 0 })
	tables := make([]*table.Table, len(received))
	for i, p := range received {
		columns := make([]*table.Column, len(fields))
		for k, c := range p.columns {
			d := table.Data{Type: fields[k].Type, Values: c.values.slice(), Texts: table.Texts{Bytes: c.text, Offsets: c.offsets.slice()}, Nulls: c.nulls}
			if columns[k], err = table.NewColumn(fields[k].Name, d); err != nil {
				return nil, err
			}
		}
		if tables[i], err = table.New(columns...); err != nil {
			return nil, err
		}
	}
	return pieces.Join(fields, tables)
}
