package ir

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

// Elem returns the element type of a slice.
func (t *Type) Elem() *Type { return t.elem }

// Fields returns the fields of a struct.
func (t *Type) Fields() []Field { return t.fields }

// String returns the type as Go writes it.
func (t *Type) String() string { return t.name }

// GoType returns the Go type of a struct, a string or an opaque value. A tuple has none.
func (t *Type) GoType() reflect.Type { return t.goType }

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
func (t *Type) Storable() bool { return !t.Has(Slice, Opaque) }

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

// interned maps a reflect.Type to its Type, a Type to the slice of it, and a list to its tuple.
var interned sync.Map

var serials atomic.Int64

func newType(t Type) *Type {
	t.serial = int(serials.Add(1))
	return &t
}

func intern(key any, build func() *Type) *Type {
	t, ok := interned.Load(key)
	if !ok {
		t, _ = interned.LoadOrStore(key, build())
	}
	return t.(*Type)
}

// SliceOf returns the type of slices of elem.
func SliceOf(elem *Type) *Type {
	return intern(elem, func() *Type {
		return newType(Type{kind: Slice, name: "[]" + elem.name, size: 24, elem: elem})
	})
}

// TupleOf returns a struct type for values that never leave the program.
func TupleOf(types ...*Type) *Type {
	key := ""
	for _, t := range types {
		key += fmt.Sprintf("%p ", t)
	}
	return intern(key, func() *Type {
		tuple, widest := newType(Type{kind: Struct}), 1
		var names []string
		for i, t := range types {
			align := min(max(t.size&-t.size, 1), 8)
			offset := roundUp(tuple.size, align)
			tuple.fields = append(tuple.fields, Field{Name: strconv.Itoa(i), Type: t, Offset: offset})
			tuple.size, widest, names = offset+t.size, max(widest, align), append(names, t.name)
		}
		tuple.size, tuple.name = roundUp(tuple.size, widest), "("+strings.Join(names, ", ")+")"
		return tuple
	})
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// MaxArrayLeaves is the most leaves that a Go array of kind Struct has. A longer one is opaque.
const MaxArrayLeaves = 64

var basicKinds = map[reflect.Kind]Kind{
	reflect.Bool: Bool, reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Int: Int64, reflect.Uint: Uint64, reflect.Uintptr: Uint64, reflect.String: String,
}

// TypeOf returns the Type of a Go type. Pointers, maps, interfaces and the like are opaque, and
// so is a slice through which a type contains itself.
func TypeOf(t reflect.Type) *Type {
	if k, ok := basicKinds[t.Kind()]; ok {
		return k.Type()
	}
	return intern(t, func() *Type {
		switch {
		case t.Kind() == reflect.Slice && !contains(t.Elem(), t, map[reflect.Type]bool{}):
			return SliceOf(TypeOf(t.Elem()))
		case t.Kind() == reflect.Struct:
			s := newType(Type{kind: Struct, name: t.String(), size: int(t.Size()), goType: t})
			for f := range t.Fields() {
				s.fields = append(s.fields, Field{Name: f.Name, Type: TypeOf(f.Type), Offset: int(f.Offset)})
			}
			return s
		case t.Kind() == reflect.Array && t.Len() <= MaxArrayLeaves/max(len(TypeOf(t.Elem()).Leaves()), 1):
			s, elem := newType(Type{kind: Struct, name: t.String(), size: int(t.Size()), goType: t}), TypeOf(t.Elem())
			for i := range t.Len() {
				s.fields = append(s.fields, Field{Name: strconv.Itoa(i), Type: elem, Offset: i * elem.size})
			}
			return s
		}
		return newType(Type{kind: Opaque, name: t.String(), size: int(t.Size()), goType: t})
	})
}

// contains reports whether part can be reached from t through fields and elements.
func contains(t, part reflect.Type, seen map[reflect.Type]bool) bool {
	if t == part || seen[t] {
		return t == part
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return contains(t.Elem(), part, seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if contains(f.Type, part, seen) {
				return true
			}
		}
	}
	return false
}

// Kiln needs a 64-bit int. Elsewhere this constant overflows.
const _ int = 1 << 62
