// Package valuecodec turns plain Go data into bytes and back, at the speed of a copy. Numbers keep the
// layout that they have in memory, lengths take eight bytes, and padding is left out. Unlike in the
// standard encodings, fields that are not exported are kept.
package valuecodec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A Codec handles the values of one type.
type Codec struct {
	typ   reflect.Type
	parts []part
	least int // bytes in an encoding
}

// A part is a run of bytes, a string, a slice or an array, at an offset in a value.
type part struct {
	kind         reflect.Kind // Invalid for a run
	offset, size int          // the size of a run, or the length of an array
	elem         *Codec
}

var codecs sync.Map

// Of returns the codec of a type made of bools, numbers, strings, slices, arrays and structs.
func Of(t reflect.Type) (*Codec, error) {
	if c, ok := codecs.Load(t); ok {
		return c.(*Codec), nil
	}
	c, err := build(t, map[reflect.Type]bool{})
	if err != nil {
		return nil, fmt.Errorf("a %v cannot be sent or saved, because %w", t, err)
	}
	codecs.Store(t, c)
	return c, nil
}

func build(t reflect.Type, open map[reflect.Type]bool) (*Codec, error) {
	if open[t] {
		return nil, fmt.Errorf("%v contains itself", t)
	}
	open[t] = true
	defer delete(open, t)
	c := &Codec{typ: t}
	return c, c.add(t, 0, open)
}

func (c *Codec) add(t reflect.Type, offset int, open map[reflect.Type]bool) error {
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128:
		c.addRun(offset, int(t.Size()))
	case kind == reflect.String:
		c.parts, c.least = append(c.parts, part{kind: kind, offset: offset}), c.least+8
	case kind == reflect.Struct:
		for f := range t.Fields() {
			if f.Name == "_" {
				continue
			}
			if err := c.add(f.Type, offset+int(f.Offset), open); err != nil {
				return err
			}
		}
	case kind == reflect.Slice || kind == reflect.Array:
		elem, err := build(t.Elem(), open)
		switch {
		case err != nil:
			return err
		case kind == reflect.Slice:
			c.parts, c.least = append(c.parts, part{kind, offset, 0, elem}), c.least+8
		case elem.dense():
			c.addRun(offset, int(t.Size()))
		default:
			c.parts, c.least = append(c.parts, part{kind, offset, t.Len(), elem}), c.least+t.Len()*elem.least
		}
	default:
		return fmt.Errorf("%v is not a bool, number, string, slice, array or struct", t)
	}
	return nil
}

func (c *Codec) addRun(offset, size int) {
	c.least += size
	if last := len(c.parts) - 1; last >= 0 && c.parts[last].kind == reflect.Invalid && c.parts[last].offset+c.parts[last].size == offset {
		c.parts[last].size += size
	} else {
		c.parts = append(c.parts, part{offset: offset, size: size})
	}
}

// dense reports whether a value's memory is its encoding.
func (c *Codec) dense() bool {
	return c.least == int(c.typ.Size()) && (c.least == 0 || len(c.parts) == 1 && c.parts[0].kind == reflect.Invalid)
}

// Write passes the encoding of the value at p to write, in pieces that it must not keep or change.
func (c *Codec) Write(p unsafe.Pointer, write func([]byte)) { c.write(p, 1, new([8]byte), write) }

// Encode returns the encoding of the value at p.
func (c *Codec) Encode(p unsafe.Pointer) []byte {
	size := 0
	c.Write(p, func(b []byte) { size += len(b) })
	out := make([]byte, 0, size)
	c.Write(p, func(b []byte) { out = append(out, b...) })
	return out
}

func (c *Codec) write(first unsafe.Pointer, n int, scratch *[8]byte, write func([]byte)) {
	if c.dense() {
		write(unsafe.Slice((*byte)(first), n*c.least))
		return
	}
	for i := range n {
		for _, part := range c.parts {
			switch p := unsafe.Add(first, i*int(c.typ.Size())+part.offset); part.kind {
			case reflect.String:
				s := *(*string)(p)
				write(binary.LittleEndian.AppendUint64(scratch[:0], uint64(len(s))))
				write(unsafe.Slice(unsafe.StringData(s), len(s)))
			case reflect.Slice:
				s := *(*[]struct{})(p)
				write(binary.LittleEndian.AppendUint64(scratch[:0], uint64(len(s))))
				part.elem.write(unsafe.Pointer(unsafe.SliceData(s)), len(s), scratch, write)
			case reflect.Array:
				part.elem.write(p, part.size, scratch, write)
			default:
				write(unsafe.Slice((*byte)(p), part.size))
			}
		}
	}
}

// ErrLength means that an encoding is too short or too long for its type.
var ErrLength = errors.New("the data do not have the length that their type needs")

// Decode fills the value at p from an encoding, with which it then shares nothing. An empty slice becomes nil.
func (c *Codec) Decode(p unsafe.Pointer, data []byte) error {
	return c.Read(p, bytes.NewReader(data), len(data))
}
