// Package golayout handles Go slices and structs whose types are known only at run time.
package golayout

import (
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/ir"
)

// A Slice has the layout of every Go slice.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// At returns the slice that is at the given offset in a value.
func At(value unsafe.Pointer, offset int) *Slice { return (*Slice)(unsafe.Add(value, offset)) }

// Make returns a zeroed slice that the collector scans as it would a []elem.
func Make(elem *ir.Type, n int) Slice {
	t := elem.GoType()
	if elem.Kind() == ir.Slice {
		t = reflect.TypeFor[Slice]()
	}
	return Slice{reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer(), n, n}
}

// A Span is a range of addresses.
type Span struct{ Start, End uintptr }

// SpanOf returns the addresses of n elements.
func SpanOf(data unsafe.Pointer, n int, elem *ir.Type) Span {
	return Span{uintptr(data), uintptr(data) + uintptr(n*elem.Size())}
}

// Contains reports whether the address is in s.
func (s Span) Contains(address uintptr) bool { return s.Start <= address && address < s.End }

// Overlaps reports whether s and t share an address.
func (s Span) Overlaps(t Span) bool { return max(s.Start, t.Start) < min(s.End, t.End) }
