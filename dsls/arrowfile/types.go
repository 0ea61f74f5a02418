package arrowfile

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/kiln-dsl/kiln/dsls/table"
)

var errNested = errors.New("is nested")

// typeOf returns the type of column that holds Arrow's type t without loss. The error completes a
// sentence whose subject is the column.
func typeOf(t arrow.DataType) (table.Type, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return typeOf(t.StorageType())
	case *arrow.DictionaryType:
		if t.ValueType.ID() != arrow.DICTIONARY {
			return typeOf(t.ValueType)
		}
	case arrow.DecimalType:
		if digits, scale := t.GetPrecision(), t.GetScale(); max(digits, scale) > table.MaxDigits || scale < 0 {
			return table.Type{}, fmt.Errorf("is a decimal of %d digits and scale %d, where both must be from 0 to %d", digits, scale, table.MaxDigits)
		}
		return table.Type{Kind: table.DecimalKind, Scale: int(t.GetScale())}, nil
	}
	switch t.ID() {
	case arrow.BOOL:
		return table.Type{Kind: table.BoolKind}, nil
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.UINT8, arrow.UINT16, arrow.UINT32:
		return table.Type{Kind: table.IntKind}, nil
	case arrow.UINT64:
		return table.Type{Kind: table.DecimalKind}, nil
	case arrow.FLOAT16, arrow.FLOAT32, arrow.FLOAT64:
		return table.Type{Kind: table.FloatKind}, nil
	case arrow.DATE32, arrow.DATE64:
		return table.Type{Kind: table.DateKind}, nil
	case arrow.TIMESTAMP:
		return table.Type{Kind: table.TimeKind}, nil
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW, arrow.NULL,
		arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return table.Type{Kind: table.StringKind}, nil
	}
	if arrow.IsNested(t.ID()) {
		return table.Type{}, errNested
	}
	return table.Type{}, unsupported(t)
}

func unsupported(t any) error {
	return fmt.Errorf("has the type %v, which no table can hold", t)
}

// arrowTypeOf returns the one Arrow type in which columns of type t are written.
func arrowTypeOf(t table.Type) arrow.DataType {
	switch t.Kind {
	case table.BoolKind:
		return arrow.FixedWidthTypes.Boolean
	case table.IntKind:
		return arrow.PrimitiveTypes.Int64
	case table.FloatKind:
		return arrow.PrimitiveTypes.Float64
	case table.DecimalKind:
		return &arrow.Decimal128Type{Precision: table.MaxDigits, Scale: int32(t.Scale)}
	case table.DateKind:
		return arrow.FixedWidthTypes.Date32
	case table.TimeKind:
		return arrow.FixedWidthTypes.Timestamp_us
	}
	return arrow.BinaryTypes.LargeString
}

// integerType returns nil if Arrow has no integers of that width.
func integerType(bits int32, signed bool) arrow.DataType {
	t := arrow.PrimitiveTypes
	if signed {
		return map[int32]arrow.DataType{8: t.Int8, 16: t.Int16, 32: t.Int32, 64: t.Int64}[bits]
	}
	return map[int32]arrow.DataType{8: t.Uint8, 16: t.Uint16, 32: t.Uint32, 64: t.Uint64}[bits]
}
