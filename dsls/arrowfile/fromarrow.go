package arrowfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// FromArrow returns the rows of one or more record batches that have the same columns.
//
// Of several batches it makes a compact copy. With a single batch it shares the memory of signed
// integers, float64, date32, microsecond timestamps, decimals of up to 128 bits, and strings or
// binaries with offsets. The caller must then leave that memory unchanged for as long as the table,
// or a string taken from it, is in use. If it came from Arrow's default Go allocator, the garbage
// collector keeps it alive; otherwise the caller must also not release the batch until then.
func FromArrow(batches ...arrow.RecordBatch) (*table.Table, error) {
	if len(batches) == 0 {
		return nil, errors.New("there are no record batches to make a table of")
	}
	parts, first := make([]*table.Table, len(batches)), int64(0)
	for i, batch := range batches {
		columns := make([]*table.Column, batch.NumCols())
		var err error
		for k, a := range batch.Columns() {
			if columns[k], err = columnOf(batch.ColumnName(k), a, first); err != nil {
				return nil, err
			}
		}
		if parts[i], err = table.New(columns...); err != nil {
			return nil, err
		}
		first += batch.NumRows()
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return table.Concat(parts...)
}

// columnOf converts an array that holds a column's rows from the index first.
func columnOf(name string, a arrow.Array, first int64) (*table.Column, error) {
	t, err := typeOf(a.DataType())
	if err != nil {
		return nil, fmt.Errorf("the column %q %w", name, err)
	}
	d, err := try(func() (table.Data, error) { return dataOf(a) })
	if err != nil {
		return nil, inColumn(name, first, err)
	}
	d.Type = t
	return table.NewColumn(name, d)
}

// dataOf returns all but the type. It panics if a buffer is too short for the array's length.
func dataOf(a arrow.Array) (d table.Data, err error) {
	switch a := a.(type) {
	case array.ExtensionArray:
		return dataOf(a.Storage())
	case *array.Dictionary:
		return dictionaryData(a)
	}
	d.Nulls = nullsOf(a)
	switch a.DataType().ID() {
	case arrow.NULL:
		d.Values = make([]int8, a.Len())
	case arrow.BOOL:
		d.Values = bitsOf(a, 1, true)
	case arrow.INT8:
		d.Values = valuesOf[int8](a)
	case arrow.INT16:
		d.Values = valuesOf[int16](a)
	case arrow.INT32, arrow.DATE32, arrow.DECIMAL32:
		d.Values = valuesOf[int32](a)
	case arrow.INT64, arrow.DECIMAL64:
		d.Values = valuesOf[int64](a)
	case arrow.UINT8:
		d.Values = cast[int16](valuesOf[uint8](a))
	case arrow.UINT16:
		d.Values = cast[int32](valuesOf[uint16](a))
	case arrow.UINT32:
		d.Values = cast[int64](valuesOf[uint32](a))
	case arrow.UINT64:
		d.Values = mapped(valuesOf[uint64](a), unsigned128)
	case arrow.FLOAT16:
		d.Values = mapped(valuesOf[uint16](a), halfFloat)
	case arrow.FLOAT32:
		d.Values = cast[float64](valuesOf[float32](a))
	case arrow.FLOAT64:
		d.Values = valuesOf[float64](a)
	case arrow.DECIMAL128:
		d.Values = valuesOf[table.Int128](a)
	case arrow.DECIMAL256:
		d.Values, err = exactly(valuesOf[[2]table.Int128](a), d.Nulls, lowerHalf)
	case arrow.DATE64:
		d.Values, err = exactly(valuesOf[int64](a), d.Nulls, wholeDays)
	case arrow.TIMESTAMP:
		d.Values, err = microseconds(valuesOf[int64](a), d.Nulls, a.DataType().(*arrow.TimestampType).Unit)
	case arrow.STRING, arrow.BINARY:
		d.Texts = sharedTexts[int32](a)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		d.Texts = sharedTexts[int64](a)
	case arrow.STRING_VIEW:
		d.Texts = copiedTexts(a, func(i int) []byte { return bytesOf(a.(*array.StringView).Value(i)) })
	case arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		d.Texts = copiedTexts(a, a.(interface{ Value(int) []byte }).Value)
	}
	return d, err
}

// buffer returns one of an array's buffers whole, with no spare capacity that a slice could reach.
func buffer[T any](a arrow.Array, k int) []T {
	if b := a.Data().Buffers()[k]; b != nil {
		return view[T](b.Bytes())
	}
	return nil
}

func valuesOf[T any](a arrow.Array) []T {
	if a.Len() == 0 {
		return []T{}
	}
	return buffer[T](a, 1)[a.Data().Offset():][:a.Len():a.Len()]
}

// bitsOf says of each row whether its bit in the buffer k has the given state.
func bitsOf(a arrow.Array, k int, state bool) []bool {
	bits, offset := buffer[byte](a, k), a.Data().Offset()
	out := make([]bool, a.Len())
	for i := range out {
		out[i] = bitutil.BitIsSet(bits, offset+i) == state
	}
	return out
}

func nullsOf(a arrow.Array) []bool {
	switch {
	case a.DataType().ID() == arrow.NULL:
		return slices.Repeat([]bool{true}, a.Len())
	case a.NullN() == 0:
		return nil
	}
	return bitsOf(a, 0, false)
}

func lowerHalf(x [2]table.Int128) (table.Int128, error) {
	if sign := x[0].Hi >> 63; x[1] != (table.Int128{Lo: uint64(sign), Hi: sign}) {
		return table.Int128{}, errTooManyDigits
	}
	return x[0], nil
}

func sharedTexts[T int32 | int64](a arrow.Array) table.Texts {
	if a.Len() == 0 {
		return table.Texts{}
	}
	return table.Texts{Bytes: frozen(buffer[byte](a, 2)), Offsets: buffer[T](a, 1)[a.Data().Offset():][:a.Len()+1]}
}

func copiedTexts(a arrow.Array, value func(row int) []byte) table.Texts {
	var texts textBuilder
	for row := range a.Len() {
		if a.IsNull(row) {
			texts.add(nil)
		} else {
			texts.add(value(row))
		}
	}
	return texts.take()
}

// dictionaryData keeps the indices of strings as codes, and looks up other values.
func dictionaryData(a *array.Dictionary) (table.Data, error) {
	entries, err := dataOf(a.Dictionary())
	if err != nil {
		return table.Data{}, fmt.Errorf("its dictionary has %s", err.Error()) // the row is not the column's
	}
	codes, nulls := make([]int64, a.Len()), make([]bool, a.Len())
	for row := range codes {
		if nulls[row] = a.IsNull(row); nulls[row] {
			continue
		}
		code := a.GetValueIndex(row)
		if code < 0 || code >= a.Dictionary().Len() {
			return table.Data{}, &lossError{row, fmt.Sprintf("the code %d, for a dictionary of %d values", code, a.Dictionary().Len())}
		}
		codes[row], nulls[row] = int64(code), entries.Nulls != nil && entries.Nulls[code]
	}
	if entries.Values == nil {
		return table.Data{Values: codes, Texts: entries.Texts, Nulls: nulls}, nil
	}
	from := reflect.ValueOf(entries.Values)
	values := reflect.MakeSlice(from.Type(), len(codes), len(codes))
	for row, code := range codes {
		if !nulls[row] {
			values.Index(row).Set(from.Index(int(code)))
		}
	}
	return table.Data{Values: values.Interface(), Nulls: nulls}, nil
}
