package clib

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
)

// data holds the constant slices of all variants, as arrays of words in Go's layout, and the C functions that they call.
type data struct {
	names map[string]string // by initializer or symbol
	text  strings.Builder
}

// An image is memory in which some words are the addresses of other constants.
type image struct {
	bytes     []byte
	addresses map[int]string // by offset
}

func newImage(size int) image { return image{make([]byte, (size+7)&^7), map[int]string{}} }

func (m image) String() string {
	var b strings.Builder
	for at := 0; at < len(m.bytes); at += 8 {
		if b.WriteByte(' '); at%64 == 0 {
			b.WriteString("\n  ")
		}
		if address, ok := m.addresses[at]; ok {
			b.WriteString(address + ",")
		} else {
			fmt.Fprintf(&b, "%#x,", binary.LittleEndian.Uint64(m.bytes[at:]))
		}
	}
	return "{" + strings.ReplaceAll(b.String(), " \n", "\n") + "\n}"
}

// frame returns the list of the slots as a call starts.
func (d *data) frame(p *plan.Plan) (string, error) {
	if len(p.Frame) == 0 {
		return "", nil
	}
	m := newImage(8 * len(p.Frame))
	for i, word := range p.Frame {
		binary.LittleEndian.PutUint64(m.bytes[8*i:], word)
	}
	for _, c := range p.Data {
		if err := exportable(c.Slice.Type()); err != nil {
			return "", fmt.Errorf("a constant: %w", err)
		}
		m.addresses[8*int(c.Slot)] = d.slice(c.Slice.Type().Elem(), c.Slice.UnsafePointer(), c.Slice.Len())
	}
	for _, imported := range p.Imports {
		m.addresses[8*int(imported.Slot)] = d.function(imported.Function.Symbol)
	}
	return fmt.Sprintf("{(const uint64_t[])%v, %d}", m, len(p.Frame)), nil
}

// slice returns the address of a copy of n elements.
func (d *data) slice(elem reflect.Type, first unsafe.Pointer, n int) string {
	if n == 0 {
		return "0"
	}
	m := newImage(n * int(elem.Size()))
	d.copy(m, 0, reflect.ArrayOf(n, elem), first)
	return d.address("static const uint64_t %s[] = %s;\n", m.String())
}

// function returns the address of a symbol, under a name that no header can have given another type.
func (d *data) function(symbol string) string {
	return d.address("extern void %s(void) KILN_LABEL(__USER_LABEL_PREFIX__, %s);\n", quote(symbol))
}

// address returns that of what the format declares, given a name and the text. It is declared once.
func (d *data) address(format, text string) string {
	if d.names[text] == "" {
		if d.names == nil {
			d.names = map[string]string{}
		}
		d.names[text] = fmt.Sprint("kiln_data", len(d.names)+1)
		fmt.Fprintf(&d.text, format, d.names[text], text)
	}
	return "(uintptr_t)" + d.names[text]
}

// copy puts the value at p into m. It goes field by field, since Go's padding may hold anything.
func (d *data) copy(m image, at int, t reflect.Type, p unsafe.Pointer) {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			d.copy(m, at+int(f.Offset), f.Type, unsafe.Add(p, f.Offset))
		}
	case reflect.Array:
		for i, size := 0, int(t.Elem().Size()); i < t.Len(); i++ {
			d.copy(m, at+i*size, t.Elem(), unsafe.Add(p, i*size))
		}
	case reflect.Slice:
		s := golayout.At(p, 0)
		m.addresses[at] = d.slice(t.Elem(), s.Data, s.Len)
		binary.LittleEndian.PutUint64(m.bytes[at+8:], uint64(s.Len))
	case reflect.String:
		s := *(*string)(p)
		m.addresses[at] = d.slice(reflect.TypeFor[byte](), unsafe.Pointer(unsafe.StringData(s)), len(s))
		binary.LittleEndian.PutUint64(m.bytes[at+8:], uint64(len(s)))
	default:
		copy(m.bytes[at:], unsafe.Slice((*byte)(p), t.Size()))
	}
}
