package valuecodec

import (
	"encoding/binary"
	"io"
	"reflect"
	"unsafe"
)

// Read is like [Codec.Decode] for an encoding of a given size that comes from in, and needs no memory but the value's.
func (c *Codec) Read(p unsafe.Pointer, in io.Reader, size int) error {
	s := &stream{in: in, left: size}
	if s.values(c, p, 1); s.err == nil && s.left > 0 {
		return ErrLength
	}
	return s.err
}

// A stream does nothing after its first error.
type stream struct {
	in      io.Reader
	left    int // bytes
	err     error
	scratch [8]byte
}

func (s *stream) values(c *Codec, first unsafe.Pointer, n int) {
	if c.dense() {
		s.fill(unsafe.Slice((*byte)(first), n*c.least))
		return
	}
	for i := 0; i < n && s.err == nil; i++ {
		for _, part := range c.parts {
			s.part(part, unsafe.Add(first, i*int(c.typ.Size())+part.offset))
		}
	}
}

func (s *stream) part(part part, p unsafe.Pointer) {
	switch part.kind {
	case reflect.String:
		text := make([]byte, s.length(1))
		s.fill(text)
		*(*string)(p) = unsafe.String(unsafe.SliceData(text), len(text))
	case reflect.Slice:
		slice := reflect.NewAt(reflect.SliceOf(part.elem.typ), p).Elem()
		slice.SetZero()
		if n := s.length(max(part.elem.least, min(int(part.elem.typ.Size()), 1))); n > 0 {
			slice.Set(reflect.MakeSlice(slice.Type(), n, n))
			s.values(part.elem, slice.UnsafePointer(), n)
		}
	case reflect.Array:
		s.values(part.elem, p, part.size)
	default:
		s.fill(unsafe.Slice((*byte)(p), part.size))
	}
}

// length reads how many elements follow, of which each takes at least so many bytes.
func (s *stream) length(least int) int {
	s.fill(s.scratch[:])
	n := int(binary.LittleEndian.Uint64(s.scratch[:]))
	if s.err == nil && (n < 0 || least > 0 && n > s.left/least) {
		s.err = ErrLength
	}
	if s.err != nil {
		return 0
	}
	return n
}

func (s *stream) fill(b []byte) {
	switch {
	case s.err != nil:
	case len(b) > s.left:
		s.err = ErrLength
	default:
		s.left -= len(b)
		_, s.err = io.ReadFull(s.in, b)
	}
}
