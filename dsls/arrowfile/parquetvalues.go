package arrowfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// decode returns the values of a piece of up to limit rows, in memory of their own.
func (r *columnReader) decode(limit int) (table.Data, error) {
	if r.hasCodes() {
		d, err := decodeFixed(r, limit, narrowed[int32])
		d.Texts = *r.texts
		return d, err
	}
	switch r.leaf.PhysicalType() {
	case parquet.Types.Boolean:
		return decodeFixed(r, limit, func(xs []bool) (any, error) { return slices.Clone(xs), nil })
	case parquet.Types.Float:
		return decodeFixed(r, limit, func(xs []float32) (any, error) { return cast[float64](xs), nil })
	case parquet.Types.Double:
		return decodeFixed(r, limit, func(xs []float64) (any, error) { return slices.Clone(xs), nil })
	case parquet.Types.Int32:
		return decodeFixed(r, limit, r.fromInt32)
	case parquet.Types.Int64:
		return decodeFixed(r, limit, r.fromInt64)
	case parquet.Types.Int96:
		return decodeFixed(r, limit, func(xs []parquet.Int96) (any, error) { return exactly(xs, r.nulls, julianTime) })
	case parquet.Types.FixedLenByteArray:
		return decodeBytes[parquet.FixedLenByteArray](r, limit)
	}
	return decodeBytes[parquet.ByteArray](r, limit)
}

// borrow returns n elements of the reader's scratch memory.
func borrow[T any](r *columnReader, n int) []T {
	r.words = resized(r.words, (n*int(unsafe.Sizeof(*new(T)))+7)/8)
	return view[T](r.words)[:n]
}

// decodeFixed decodes into scratch memory, which keep must copy.
func decodeFixed[T any](r *columnReader, limit int, keep func([]T) (any, error)) (d table.Data, _ error) {
	xs := borrow[T](r, limit)
	rows, err := r.steps(limit, func(at, n int) error { return fill(r, at, xs[at:at+n]) })
	if err == nil {
		d.Values, err = keep(xs[:rows])
	}
	return d, err
}

func (r *columnReader) fromInt32(xs []int32) (any, error) {
	if r.leaf.meaning.ID() == arrow.UINT32 {
		return cast[int64](view[uint32](xs)), nil
	}
	return narrowed(xs)
}

func (r *columnReader) fromInt64(xs []int64) (_ any, err error) {
	switch t := r.leaf.meaning.(type) {
	case *arrow.TimestampType:
		if xs, err = microseconds(xs, r.nulls, t.Unit); err != nil {
			return nil, err
		}
	case *arrow.Uint64Type:
		if slices.Min(xs) < 0 {
			return mapped(view[uint64](xs), unsigned128), nil
		}
	}
	return narrowed(xs)
}

// narrowed returns a copy in the least type that holds the integers.
func narrowed[T int32 | int64](xs []T) (any, error) {
	var magnitude int64
	for _, x := range xs {
		magnitude |= int64(x) ^ int64(x)>>63
	}
	switch {
	case magnitude <= math.MaxInt8:
		return cast[int8](xs), nil
	case magnitude <= math.MaxInt16:
		return cast[int16](xs), nil
	case magnitude <= math.MaxInt32:
		return cast[int32](xs), nil
	}
	return cast[int64](xs), nil
}

// julianTime converts an INT96: nanoseconds into a day, and the day's Julian number.
func julianTime(x parquet.Int96) (int64, error) {
	const dayOf1970, mostDays = 2440588, math.MaxInt64 / microsPerDay
	nanoseconds, day := int64(binary.LittleEndian.Uint64(x[:])), int64(int32(binary.LittleEndian.Uint32(x[8:])))
	if day < -mostDays || day >= dayOf1970+mostDays || nanoseconds/(1000*microsPerDay) != 0 {
		return 0, fmt.Errorf("a time %d ns into the Julian day %d, which is out of range", nanoseconds, day)
	}
	micros, err := wholeMicroseconds(nanoseconds)
	// This overflows where Spark's writer did, for the last few thousand years, and so undoes that.
	return (day-dayOf1970)*microsPerDay + micros, err
}

func decodeBytes[T ~[]byte](r *columnReader, limit int) (d table.Data, err error) {
	window := make([]T, min(limit, stepRows))
	// each passes on the values while their page is still there.
	each := func(use func(at int, xs []T) error) (int, error) {
		return r.steps(limit, func(at, n int) error {
			if err := fill(r, at, window[:n]); err != nil {
				return err
			}
			return use(at, window[:n])
		})
	}
	switch r.Type.Kind {
	case table.DecimalKind:
		wide := borrow[table.Int128](r, limit)
		rows, err := each(func(at int, xs []T) error { return bigEndians(wide[at:], xs, at) })
		if err != nil {
			return d, err
		}
		d.Values, err = narrowed128(wide[:rows])
		return d, err
	case table.FloatKind:
		floats := make([]float64, limit)
		rows, err := each(func(at int, xs []T) error {
			for i, x := range xs {
				if len(x) > 0 {
					floats[at+i] = halfFloat(binary.LittleEndian.Uint16(x))
				}
			}
			return nil
		})
		return table.Data{Values: floats[:rows]}, err
	}
	_, err = each(func(_ int, xs []T) error {
		for _, x := range xs {
			r.builder.add(x)
		}
		return nil
	})
	return table.Data{Texts: r.builder.take()}, err
}

// bigEndians converts integers in two's complement of any length, which are the rows from first.
func bigEndians[T ~[]byte](out []table.Int128, xs []T, first int) error {
	for i, bytes := range xs {
		var x table.Int128
		if len(bytes) > 0 && bytes[0] >= 0x80 {
			x = table.Int128{Lo: math.MaxUint64, Hi: -1}
		}
		for _, b := range bytes {
			if x.Hi>>55 != x.Hi>>63 {
				return &lossError{first + i, errTooManyDigits.Error()}
			}
			x = table.Int128{Lo: x.Lo<<8 | uint64(b), Hi: x.Hi<<8 | int64(x.Lo>>56)}
		}
		out[i] = x
	}
	return nil
}

// narrowed128 is narrowed for wide integers, which it overwrites.
func narrowed128(xs []table.Int128) (any, error) {
	if slices.ContainsFunc(xs, func(x table.Int128) bool { return x.Hi != int64(x.Lo)>>63 }) {
		return slices.Clone(xs), nil
	}
	low := view[int64](xs)[:len(xs)]
	for i, x := range xs {
		low[i] = int64(x.Lo)
	}
	return narrowed(low)
}
