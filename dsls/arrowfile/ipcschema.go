package arrowfile

import (
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
)

// A flat is a table of FlatBuffers, the encoding of Arrow's metadata. Its fields are numbered as in
// Arrow's Schema.fbs, Message.fbs and File.fbs. Its methods panic rather than read out of bounds.
type flat struct{ *flatbuffers.Table }

func flatRoot(bytes []byte) flat {
	return flat{&flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (f flat) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(f.Offset(slot(field)))
}

func (f flat) has(field int) bool { return f.offset(field) != 0 }

func (f flat) at(position flatbuffers.UOffsetT) flat {
	return flat{&flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(position)}}
}

func (f flat) table(field int) flat { return f.at(f.Pos + f.offset(field)) }

// vector returns the memory of a vector whose elements have a size.
func (f flat) vector(field, size int) []byte {
	if !f.has(field) {
		return nil
	}
	return f.Bytes[f.Vector(f.offset(field)):][:size*f.VectorLen(f.offset(field))]
}

// int64s returns a vector of structs that have so many int64s each.
func (f flat) int64s(field, each int) []int64 {
	bytes := f.vector(field, 8*each)
	xs := make([]int64, len(bytes)/8)
	for i := range xs {
		xs[i] = flatbuffers.GetInt64(bytes[8*i:])
	}
	return xs
}

func (f flat) tables(field int) iter.Seq[flat] {
	return func(yield func(flat) bool) {
		for i := 0; i < len(f.vector(field, 4)); i += 4 {
			if !yield(f.at(f.Vector(f.offset(field)) + flatbuffers.UOffsetT(i))) {
				return
			}
		}
	}
}

// An ipcField is a top-level column, and where a record batch has its arrays.
type ipcField struct {
	values     arrow.DataType
	indices    arrow.DataType // nil, unless the values are in a dictionary
	dictionary int64
	place      place
}

// A place counts what comes before an array in a record batch.
type place struct {
	nodes, buffers int
	views          int // arrays of string views, each with more buffers as the batch says
}

// The members of Arrow's union Type.
const (
	ipcNull = iota + 1
	ipcInt
	ipcFloat
	ipcBinary
	ipcString
	ipcBool
	ipcDecimal
	ipcDate
	ipcTime
	ipcTimestamp
	ipcInterval
	ipcList
	ipcStruct
	ipcUnion
	ipcFixedBinary
	ipcFixedList
	ipcMap
	ipcDuration
	ipcLargeBinary
	ipcLargeString
	ipcLargeList
	ipcRunEnds
	ipcBinaryView
	ipcStringView
	ipcListView
	ipcLargeListView
)

// The fields of Arrow's table Field.
const fieldName, fieldKind, fieldType, fieldDictionary, fieldChildren = 0, 2, 3, 4, 5

// readSchema sets the fields and the end of f, and describes the columns.
func (f *ipcFile) readSchema(schema flat) (columns []column, _ error) {
	const endianness, fields, dictionaryID, indexType = 0, 1, 0, 1
	if schema.GetInt16Slot(slot(endianness), 0) != 0 {
		return nil, errors.New("big-endian Arrow is not supported")
	}
	for field := range schema.tables(fields) {
		c, own := column{index: len(columns)}, ipcField{place: f.end}
		c.Name = frozen(field.vector(fieldName, 1))
		if own.values, c.refusal = valueType(field); c.refusal == nil {
			c.Type, c.refusal = typeOf(own.values)
		}
		if field.has(fieldDictionary) {
			encoding := field.table(fieldDictionary)
			own.dictionary, own.indices = encoding.GetInt64Slot(slot(dictionaryID), 0), arrow.PrimitiveTypes.Int32
			if encoding.has(indexType) {
				if own.indices = intType(encoding.table(indexType)); own.indices == nil {
					return nil, damaged("the column %q has codes of an unknown type", c.Name)
				}
			}
		}
		if err := f.end.pass(field, 0); err != nil {
			return nil, err
		}
		columns, f.fields = append(columns, c), append(f.fields, own)
	}
	return columns, nil
}

// pass advances p beyond the arrays of a field.
func (p *place) pass(field flat, depth int) error {
	if p.nodes++; depth > mostDepth || p.nodes > len(field.Bytes) {
		return damaged("the schema is not a tree, or is too deep")
	}
	if field.has(fieldDictionary) {
		p.buffers += 2
		return nil
	}
	switch field.GetByteSlot(slot(fieldKind), 0) {
	case ipcNull, ipcRunEnds:
	case ipcStruct, ipcFixedList:
		p.buffers++
	case ipcUnion:
		p.buffers += 1 + int(field.table(fieldType).GetInt16Slot(slot(0), 0)&1) // a dense one has offsets
	case ipcBinary, ipcString, ipcLargeBinary, ipcLargeString, ipcListView, ipcLargeListView:
		p.buffers += 3
	case ipcBinaryView, ipcStringView:
		p.buffers += 2
		p.views++
	default:
		p.buffers += 2
	}
	for child := range field.tables(fieldChildren) {
		if err := p.pass(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func intType(t flat) arrow.DataType {
	return integerType(t.GetInt32Slot(slot(0), 0), t.GetBoolSlot(slot(1), false))
}

// valueType returns the type of a field, or why it is refused.
func valueType(field flat) (arrow.DataType, error) {
	var t arrow.DataType
	kind, details := field.GetByteSlot(slot(fieldKind), 0), field.table(fieldType)
	switch kind {
	case ipcList, ipcStruct, ipcUnion, ipcFixedList, ipcMap, ipcLargeList, ipcListView, ipcLargeListView:
		return nil, errNested
	case ipcInt:
		t = intType(details)
	case ipcFloat:
		t = map[int16]arrow.DataType{
			0: arrow.FixedWidthTypes.Float16, 1: arrow.PrimitiveTypes.Float32, 2: arrow.PrimitiveTypes.Float64,
		}[details.GetInt16Slot(slot(0), 0)]
	case ipcDecimal:
		digits, scale := details.GetInt32Slot(slot(0), 0), details.GetInt32Slot(slot(1), 0)
		t = map[int32]arrow.DataType{
			32: &arrow.Decimal32Type{Precision: digits, Scale: scale}, 128: &arrow.Decimal128Type{Precision: digits, Scale: scale},
			64: &arrow.Decimal64Type{Precision: digits, Scale: scale}, 256: &arrow.Decimal256Type{Precision: digits, Scale: scale},
		}[details.GetInt32Slot(slot(2), 128)]
	case ipcDate:
		t = map[int16]arrow.DataType{0: arrow.FixedWidthTypes.Date32, 1: arrow.FixedWidthTypes.Date64}[details.GetInt16Slot(slot(0), 1)]
	case ipcTimestamp:
		if unit := arrow.TimeUnit(details.GetInt16Slot(slot(0), 0)); unit >= arrow.Second && unit <= arrow.Nanosecond {
			t = &arrow.TimestampType{Unit: unit}
		}
	case ipcFixedBinary:
		t = &arrow.FixedSizeBinaryType{ByteWidth: int(details.GetInt32Slot(slot(0), 0))}
	case ipcTime, ipcDuration, ipcInterval, ipcRunEnds:
		return nil, unsupported(map[byte]string{ipcTime: "time of day", ipcDuration: "duration", ipcInterval: "interval", ipcRunEnds: "run_end_encoded"}[kind])
	default:
		t = plainTypes[kind]
	}
	if t == nil {
		return nil, fmt.Errorf("has an unknown type, of kind %d", kind)
	}
	return t, nil
}

var plainTypes = map[byte]arrow.DataType{
	ipcNull: arrow.Null, ipcBool: arrow.FixedWidthTypes.Boolean,
	ipcBinary: arrow.BinaryTypes.Binary, ipcLargeBinary: arrow.BinaryTypes.LargeBinary, ipcBinaryView: arrow.BinaryTypes.BinaryView,
	ipcString: arrow.BinaryTypes.Binary, ipcLargeString: arrow.BinaryTypes.LargeBinary, ipcStringView: arrow.BinaryTypes.BinaryView,
}
