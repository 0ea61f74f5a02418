package table

import (
	"fmt"
	"time"
)

// FromValues returns a compact column. Each value is nil, or what [Column.Value] gives for the
// field's type. Decimals are brought to its scale, and times are cut to the microsecond.
func FromValues(f Field, values []any) (*Column, error) {
	return build(f, len(values), func(row int) any { return values[row] })
}

func build(f Field, rows int, at func(row int) any) (*Column, error) {
	d := Data{Type: f.Type, Nulls: make([]bool, rows)}
	var err error
	switch f.Type.Kind {
	case BoolKind:
		d.Values, err = collect(d, at, same[bool])
	case IntKind:
		d.Values, err = collect(d, at, same[int64])
	case FloatKind:
		d.Values, err = collect(d, at, same[float64])
	case DecimalKind:
		d.Values, err = collect(d, at, func(x Decimal) (Int128, bool) {
			x, ok := x.Rescale(f.Type.Scale)
			return x.Unscaled, ok
		})
	case DateKind:
		d.Values, err = collect(d, at, func(x Date) (int32, bool) { return int32(x), true })
	case TimeKind:
		d.Values, err = collect(d, at, func(x time.Time) (int64, bool) {
			return x.UnixMicro(), time.UnixMicro(x.UnixMicro()).Unix() == x.Unix()
		})
	case StringKind:
		var texts []string
		texts, err = collect(d, at, same[string])
		d.Texts = NewTexts(texts)
	}
	if err != nil {
		return nil, fmt.Errorf("the column %q %w", f.Name, err)
	}
	c, err := NewColumn(f.Name, d)
	if err != nil {
		return nil, err
	}
	return concat([]*Column{c}), nil
}

func same[T any](x T) (T, bool) { return x, true }

// collect returns the stored form of each value, and marks the nulls in d.
func collect[T, S any](d Data, at func(row int) any, store func(T) (S, bool)) ([]S, error) {
	stored := make([]S, len(d.Nulls))
	for row := range stored {
		v := at(row)
		x, ok := v.(T)
		if ok {
			stored[row], ok = store(x)
		}
		if d.Nulls[row] = v == nil; !ok && v != nil {
			return nil, fmt.Errorf("has the type %v, which cannot hold the %T %v at index %d", d.Type, v, v, row)
		}
	}
	return stored, nil
}
