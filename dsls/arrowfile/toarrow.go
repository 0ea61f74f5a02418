package arrowfile

import (
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// ToArrow returns the table as a record batch, whose schema depends only on the table's fields:
// bool, int64, float64, decimal128(38, scale), date32, timestamp[us, UTC] and large_utf8, all
// nullable. The batch shares the memory of columns that already have those layouts, and of strings
// without codes, so it must not be changed. It needs no releasing.
//
// Arrow's strings are UTF-8, and it is an error if one of the table's is not.
func ToArrow(t *table.Table) (arrow.RecordBatch, error) {
	if err := checkText(t); err != nil {
		return nil, err
	}
	return batchOf(t, schemaOf(t), 0, t.Len()), nil
}

func schemaOf(t *table.Table) *arrow.Schema {
	return arrow.NewSchema(mapped(t.Fields(), func(f table.Field) arrow.Field {
		return arrow.Field{Name: f.Name, Type: arrowTypeOf(f.Type), Nullable: true}
	}), nil)
}

func checkText(t *table.Table) error {
	for _, c := range t.Columns() {
		if row := firstBinary(c); row >= 0 {
			return fmt.Errorf("the column %q has at row index %d a string that is not UTF-8", c.Name(), row)
		}
	}
	return nil
}

// firstBinary returns the first row with a string that is not UTF-8, or -1.
func firstBinary(c *table.Column) int {
	texts := c.Data().Texts
	for i := range texts.Len() {
		if utf8.ValidString(texts.At(i)) {
			continue
		}
		for row := range c.Len() { // for that text may belong to no row
			if s, _ := c.Value(row).(string); !utf8.ValidString(s) {
				return row
			}
		}
		break
	}
	return -1
}

// batchOf returns a range of rows.
func batchOf(t *table.Table, schema *arrow.Schema, from, to int) arrow.RecordBatch {
	var arrays []arrow.Array
	for k, c := range t.Columns() {
		arrays = append(arrays, arrayOf(c.Data(), schema.Field(k).Type, from, to))
	}
	return array.NewRecordBatch(schema, arrays, int64(to-from))
}

func arrayOf(d table.Data, t arrow.DataType, from, to int) arrow.Array {
	var buffers [][]byte
	switch d.Type.Kind {
	case table.BoolKind:
		buffers = [][]byte{bitmap(d.Values.([]bool)[from:to], true)}
	case table.FloatKind:
		buffers = [][]byte{view[byte](d.Values.([]float64)[from:to])}
	case table.IntKind, table.TimeKind:
		buffers = [][]byte{view[byte](integersAs[int64](d.Values, from, to))}
	case table.DateKind:
		buffers = [][]byte{view[byte](integersAs[int32](d.Values, from, to))}
	case table.DecimalKind:
		buffers = [][]byte{view[byte](wideIntegers(d.Values, from, to))}
	case table.StringKind:
		offsets, text := largeTexts(d, from, to)
		buffers = [][]byte{view[byte](offsets), text}
	}
	var valid *memory.Buffer
	nulls := 0
	if d.Nulls != nil {
		valid = memory.NewBufferBytes(bitmap(d.Nulls[from:to], false))
		nulls = to - from - bitutil.CountSetBits(valid.Bytes(), 0, to-from)
	}
	all := append([]*memory.Buffer{valid}, mapped(buffers, memory.NewBufferBytes)...)
	return array.MakeFromData(array.NewData(t, to-from, all, nil, nulls, 0))
}

// bitmap sets the bits of the elements that have a state.
func bitmap(xs []bool, state bool) []byte {
	bits := make([]byte, (len(xs)+7)/8)
	for i, x := range xs {
		if x == state {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

// integersAs returns a range of the integers, which is a copy only if they have another type.
func integersAs[T int32 | int64](integers any, from, to int) []T {
	switch xs := integers.(type) {
	case []T:
		return xs[from:to]
	case []int8:
		return cast[T](xs[from:to])
	case []int16:
		return cast[T](xs[from:to])
	case []int32:
		return cast[T](xs[from:to])
	}
	return cast[T](integers.([]int64)[from:to])
}

func wideIntegers(integers any, from, to int) []table.Int128 {
	if wide, ok := integers.([]table.Int128); ok {
		return wide[from:to]
	}
	return mapped(integersAs[int64](integers, from, to), func(x int64) table.Int128 { return table.Int128{Lo: uint64(x), Hi: x >> 63} })
}

func largeTexts(d table.Data, from, to int) (offsets []int64, text []byte) {
	if from == to {
		return []int64{0}, nil
	}
	if d.Values == nil {
		offsets = integersAs[int64](d.Texts.Offsets, from, to+1)
		first, last := offsets[0], offsets[to-from]
		if first != 0 { // writers would store all the text before it
			offsets = mapped(offsets, func(x int64) int64 { return x - first })
		}
		return offsets, bytesOf(d.Texts.Bytes[first:last])
	}
	offsets = make([]int64, 1, 1+to-from)
	for i, code := range integersAs[int64](d.Values, from, to) {
		if d.Nulls == nil || !d.Nulls[from+i] {
			text = append(text, d.Texts.At(int(code))...)
		}
		offsets = append(offsets, int64(len(text)))
	}
	return offsets, text
}
