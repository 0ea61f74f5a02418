package arrowfile

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A lossError is a value that no column can hold exactly.
type lossError struct {
	row   int // among those that were being converted
	value string
}

func (e *lossError) Error() string { return e.value }

// inColumn says where err arose: in a run of a column's rows that begins at the index first.
func inColumn(name string, first int64, err error) error {
	if loss, ok := errors.AsType[*lossError](err); ok {
		return fmt.Errorf("the column %q has at row index %d %s", name, first+int64(loss.row), loss.value)
	}
	return fmt.Errorf("the column %q: %w", name, err)
}

// exactly converts the values that are not null. The error of convert describes the value.
func exactly[T, U any](xs []T, nulls []bool, convert func(T) (U, error)) ([]U, error) {
	out := make([]U, len(xs))
	for i, x := range xs {
		if nulls != nil && nulls[i] {
			continue
		}
		var err error
		if out[i], err = convert(x); err != nil {
			return nil, &lossError{i, err.Error()}
		}
	}
	return out, nil
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// cast returns a copy of xs in another type.
func cast[U, T number](xs []T) []U {
	out := make([]U, len(xs))
	for i, x := range xs {
		out[i] = U(x)
	}
	return out
}

func mapped[T, U any](xs []T, f func(T) U) []U {
	out := make([]U, len(xs))
	for i, x := range xs {
		out[i] = f(x)
	}
	return out
}

// view returns the memory of xs as elements of another type. Neither type may hold pointers.
func view[U, T any](xs []T) []U {
	size := uintptr(len(xs)) * unsafe.Sizeof(*new(T))
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(xs))), size/unsafe.Sizeof(*new(U)))
}

// frozen returns bytes that will never change as a string, without a copy.
func frozen(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

func unsigned128(x uint64) table.Int128 { return table.Int128{Lo: x} }

const (
	microsPerDay = 24 * 60 * 60 * 1_000_000
	millisPerDay = microsPerDay / 1000
)

// microseconds returns times in the unit of tables: xs itself if it is in that unit.
func microseconds(xs []int64, nulls []bool, unit arrow.TimeUnit) ([]int64, error) {
	switch unit {
	case arrow.Microsecond:
		return xs, nil
	case arrow.Nanosecond:
		return exactly(xs, nulls, wholeMicroseconds)
	}
	factor := unit.Multiplier().Microseconds()
	return exactly(xs, nulls, func(x int64) (int64, error) {
		if x > math.MaxInt64/factor || x < math.MinInt64/factor {
			return 0, fmt.Errorf("a time of %d %v, which is too far from 1970", x, unit)
		}
		return x * factor, nil
	})
}

func wholeMicroseconds(nanoseconds int64) (int64, error) {
	if nanoseconds%1000 != 0 {
		return 0, fmt.Errorf("a time of %d ns, which is not a whole number of microseconds", nanoseconds)
	}
	return nanoseconds / 1000, nil
}

func wholeDays(milliseconds int64) (int64, error) {
	if milliseconds%millisPerDay != 0 {
		return 0, fmt.Errorf("a date of %d ms, which is not a whole number of days", milliseconds)
	}
	return milliseconds / millisPerDay, nil
}

var errTooManyDigits = fmt.Errorf("a decimal of more than %d digits", table.MaxDigits)

// A textBuilder collects strings in the layout of tables.
type textBuilder struct {
	bytes []byte
	ends  []int64
}

func (b *textBuilder) add(text []byte) {
	b.bytes = append(b.bytes, text...)
	b.ends = append(b.ends, int64(len(b.bytes)))
}

// take returns a copy of the strings so far, and empties the builder for reuse.
func (b *textBuilder) take() table.Texts {
	texts := table.Texts{Bytes: string(b.bytes)}
	if len(b.bytes) <= math.MaxInt32 {
		texts.Offsets = offsetsOf[int32](b.ends)
	} else {
		texts.Offsets = offsetsOf[int64](b.ends)
	}
	b.reset()
	return texts
}

func (b *textBuilder) reset() { b.bytes, b.ends = b.bytes[:0], b.ends[:0] }

func offsetsOf[T int32 | int64](ends []int64) []T {
	offsets := make([]T, 1+len(ends))
	for i, end := range ends {
		offsets[1+i] = T(end)
	}
	return offsets
}

// bytesOf returns the memory of s, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// halfFloat returns the value of an IEEE 754 binary16.
func halfFloat(bits uint16) float64 {
	x, fraction := math.NaN(), float64(bits&0x3ff)
	switch exponent := int(bits >> 10 & 0x1f); {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		x = math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	}
	return math.Copysign(x, float64(int16(bits)))
}
