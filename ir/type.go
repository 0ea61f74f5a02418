package ir

import (
	"reflect"
	"slices"
)

// A Kind is the shape of a [Type].
type Kind uint8

// The kinds. A short Go array is a Struct with a field for each element. A value of kind Opaque
// can be passed along but not inspected.
const (
	Void Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Slice
	Struct
	String
	Vector
	Opaque
)

var scalars = [...]Type{
	Void:    {kind: Void, name: "void"},
	Bool:    {kind: Bool, name: "bool", size: 1},
	Int8:    {kind: Int8, name: "int8", size: 1},
	Int16:   {kind: Int16, name: "int16", size: 2},
	Int32:   {kind: Int32, name: "int32", size: 4},
	Int64:   {kind: Int64, name: "int64", size: 8},
	Uint8:   {kind: Uint8, name: "uint8", size: 1},
	Uint16:  {kind: Uint16, name: "uint16", size: 2},
	Uint32:  {kind: Uint32, name: "uint32", size: 4},
	Uint64:  {kind: Uint64, name: "uint64", size: 8},
	Float32: {kind: Float32, name: "float32", size: 4},
	Float64: {kind: Float64, name: "float64", size: 8},
}

var stringType = newType(Type{kind: String, name: "string", size: 16, goType: reflect.TypeFor[string]()})

// Type returns the type of Void, String or a scalar kind.
func (k Kind) Type() *Type {
	if k == String {
		return stringType
	}
	return &scalars[k]
}

// IsScalar reports whether k is Bool or a number.
func (k Kind) IsScalar() bool { return Bool <= k && k <= Float64 }

// IsInteger reports whether k is a signed or unsigned integer.
func (k Kind) IsInteger() bool { return Int8 <= k && k <= Uint64 }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool { return Int8 <= k && k <= Int64 }

// IsFloat reports whether k is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// Bits returns the width of a scalar kind.
func (k Kind) Bits() int { return 8 * scalars[k].size }

// Limits returns the least and the greatest value of a numeric kind, as [Node.Imm] encodes them.
func (k Kind) Limits() (least, greatest uint64) {
	switch {
	case k.IsFloat():
		return FloatBits(k, -inf), FloatBits(k, inf)
	case k.IsSigned():
		greatest = 1<<(k.Bits()-1) - 1
		return ^greatest, greatest
	}
	return 0, ^uint64(0) >> (64 - k.Bits())
}

// A Type is the layout of a Go type. Named scalars, strings and slices share the Type of their underlying
// type, and equal Types are the same pointer.
type Type struct {
	kind   Kind
	name   string
	size   int
	elem   *Type
	fields []Field
	goType reflect.Type
	serial int // tells apart types that are not scalars
}

// A Field is a member of a struct, or a leaf of any type.
type Field struct {
	Name   string
	Type   *Type
	Offset int
	Text   bool // the leaf is the address of a string's bytes, and the next leaf is their number
}

// Kind returns the shape of t.
func (t *Type) Kind() Kind { return t.kind }

// Size returns the bytes that Go gives a value of type t.
func (t *Type) Size() int { return t.size }

// Elem returns the element type of a slice or a vector.
func (t *Type) Elem() *Type { return t.elem }

// Fields returns the fields of a struct.
func (t *Type) Fields() []Field { return t.fields }

// String returns the type as Go writes it.
func (t *Type) String() string { return t.name }

// Lanes returns the number of elements of a vector.
func (t *Type) Lanes() int { return t.size / t.elem.size }

// Span returns how many elements of the slice type t a load or a store of the given type touches:
// one for each lane of a vector, or for each byte of an integer that lies in bytes, and otherwise one.
func (t *Type) Span(accessed *Type) int {
	switch {
	case accessed.kind == Vector:
		return accessed.Lanes()
	case accessed.kind.IsInteger() && t.elem.kind == Uint8:
		return accessed.size
	}
	return 1
}

// GoType returns a Go type that has the layout of t. A tuple or a vector has none.
func (t *Type) GoType() reflect.Type {
	switch {
	case t.kind.IsScalar():
		return scalarGoTypes[t.kind]
	case t.kind == Slice && t.elem.GoType() != nil:
		return reflect.SliceOf(t.elem.GoType())
	}
	return t.goType
}

var scalarGoTypes = [...]reflect.Type{
	Bool: reflect.TypeFor[bool](), Float32: reflect.TypeFor[float32](), Float64: reflect.TypeFor[float64](),
	Int8: reflect.TypeFor[int8](), Int16: reflect.TypeFor[int16](), Int32: reflect.TypeFor[int32](), Int64: reflect.TypeFor[int](),
	Uint8: reflect.TypeFor[uint8](), Uint16: reflect.TypeFor[uint16](), Uint32: reflect.TypeFor[uint32](), Uint64: reflect.TypeFor[uint64](),
}

// IsFlat reports whether t is a slice of scalars.
func (t *Type) IsFlat() bool { return t.kind == Slice && t.elem.kind.IsScalar() }

// IsArray reports whether t is a Go array, of kind Struct or Opaque.
func (t *Type) IsArray() bool { return t.goType != nil && t.goType.Kind() == reflect.Array }

// IsTuple reports whether t was made by [TupleOf].
func (t *Type) IsTuple() bool { return t.kind == Struct && t.goType == nil }

// Has reports whether t, or a field of it at any depth, has one of the kinds.
func (t *Type) Has(kinds ...Kind) bool {
	return slices.Contains(kinds, t.kind) || slices.ContainsFunc(t.fields, func(f Field) bool { return f.Type.Has(kinds...) })
}

// Storable reports whether all the leaves of t are scalars, so that a buffer can hold it.
func (t *Type) Storable() bool { return !t.Has(Slice, Vector, Opaque) }

// Leaves returns the scalars, slices and opaque values that t is made of, in memory order, with
// offsets from the start of t.
func (t *Type) Leaves() (leaves []Field) {
	switch t.kind {
	case String:
		return []Field{{Type: Uint64.Type(), Text: true}, {Type: Int64.Type(), Offset: 8}}
	case Struct:
		for _, f := range t.fields {
			for _, leaf := range f.Type.Leaves() {
				leaves = append(leaves, Field{f.Name, leaf.Type, f.Offset + leaf.Offset, leaf.Text})
			}
		}
		return leaves
	}
	return []Field{{Type: t}}
}

// Path returns the numbers of the fields that lead from t to a part of it at an offset, if it has one.
func (t *Type) Path(offset int, part *Type) (path []int, ok bool) {
	if t == part && offset == 0 {
		return nil, true
	}
	for i, f := range t.fields {
		if path, ok := f.Type.Path(offset-f.Offset, part); ok {
			return append([]int{i}, path...), true
		}
	}
	return nil, false
}
