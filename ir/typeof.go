package ir

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// interned maps what a Type is made from to that Type.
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

// VectorOf returns the type of a fixed number of numbers that are computed on together.
func VectorOf(elem Kind, lanes int) *Type {
	return intern([2]int{int(elem), lanes}, func() *Type {
		e := elem.Type()
		return newType(Type{kind: Vector, name: fmt.Sprintf("%vx%d", e, lanes), size: lanes * e.size, elem: e})
	})
}

// MaskOf returns the type of comparisons of vectors of type t. A lane has all its bits set, or none.
func MaskOf(t *Type) *Type { return VectorOf(Int8+Kind(bits.Len(uint(t.elem.size))-1), t.Lanes()) }

// withFields returns the struct or array that is like t, but has fields of the given types.
func (t *Type) withFields(types ...*Type) *Type {
	switch {
	case slices.EqualFunc(t.fields, types, func(f Field, u *Type) bool { return f.Type == u }):
		return t
	case t.goType == nil || slices.ContainsFunc(types, func(u *Type) bool { return u.GoType() == nil }):
		return TupleOf(types...)
	case t.IsArray():
		return TypeOf(reflect.ArrayOf(len(types), types[0].GoType()))
	}
	fields := slices.Collect(t.goType.Fields())
	for i, u := range types {
		if fields[i].Anonymous = false; u != t.fields[i].Type {
			fields[i].Type = u.GoType()
		}
	}
	return TypeOf(reflect.StructOf(fields))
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

// maxArrayLeaves is the most leaves that a Go array of kind Struct has. A longer one is opaque.
const maxArrayLeaves = 64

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
		case t.Kind() == reflect.Array && t.Len() <= maxArrayLeaves/max(len(TypeOf(t.Elem()).Leaves()), 1):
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
