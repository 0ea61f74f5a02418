package mirror

import (
	"iter"
	"unsafe"

	"github.com/kiln-dsl/kiln/ir"
)

// A Shape says where the values of a type lead to memory that a kernel can read.
type Shape struct {
	size  int
	parts []part
}

// A part is a string or a slice or, if it has a length, a long array that holds some.
type part struct {
	offset, length int
	elem           *Shape
}

// A header is a string, or the start of a slice.
type header struct {
	data   unsafe.Pointer
	length int
}

// ShapeOf returns the shape of a type.
func ShapeOf(t *ir.Type) *Shape {
	s := &Shape{size: t.Size()}
	for _, leaf := range t.Leaves() {
		switch t := leaf.Type; {
		case leaf.Text:
			s.parts = append(s.parts, part{offset: leaf.Offset, elem: &Shape{size: 1}})
		case t.Kind() == ir.Slice:
			s.parts = append(s.parts, part{offset: leaf.Offset, elem: ShapeOf(t.Elem())})
		case t.IsArray():
			if elem := ShapeOf(ir.TypeOf(t.GoType().Elem())); len(elem.parts) > 0 {
				s.parts = append(s.parts, part{leaf.Offset, t.GoType().Len(), elem})
			}
		}
	}
	return s
}

// references yields what each string and slice in the array refers to, and its offset there.
func (a Array) references() iter.Seq2[int, Array] {
	return func(yield func(int, Array) bool) { a.Elem.walk(a.Data, 0, a.Len, yield) }
}

func (s *Shape) walk(data unsafe.Pointer, start, n int, yield func(int, Array) bool) bool {
	for i := 0; i < n && len(s.parts) > 0; i++ {
		for _, p := range s.parts {
			var more bool
			if offset := start + i*s.size + p.offset; p.length > 0 {
				more = p.elem.walk(data, offset, p.length, yield)
			} else {
				h := (*header)(unsafe.Add(data, offset))
				more = yield(offset, Array{h.data, h.length, p.elem})
			}
			if !more {
				return false
			}
		}
	}
	return true
}
