// Package mirror copies Go values, with all that a kernel can read through them, to memory that
// another process sees at another address. Bytes that are reached many times are copied once.
package mirror

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"
)

// An Array is some values that lie side by side.
type Array struct {
	Data unsafe.Pointer
	Len  int
	Elem *Shape
}

func (a Array) bytes() int { return a.Len * a.Elem.size }

// A Mirror is a copy of some arrays.
type Mirror struct {
	roots   []Array
	stopped func() bool
	spans   []span // in order, both of their addresses and of their offsets
	size    int
	seen    map[Array]bool // those with many references: false once gathered, true once relocated

	copied []byte
	base   uint64 // the address of copied in the other process
}

// A span is bytes of one Go object.
type span struct {
	start        unsafe.Pointer
	size, offset int
}

func (s span) address() uint64 { return uint64(uintptr(s.start)) }

// New finds what must be copied. Once stopped returns true, the mirror gives up and is of no use.
func New(roots []Array, stopped func() bool) *Mirror {
	m := &Mirror{roots: roots, stopped: stopped, seen: map[Array]bool{}}
	for _, a := range roots {
		m.gather(a)
	}
	slices.SortFunc(m.spans, func(a, b span) int { return cmp.Compare(a.address(), b.address()) })
	apart := m.spans[:0]
	for _, s := range m.spans {
		if n := len(apart); n > 0 && s.address()-apart[n-1].address() < uint64(apart[n-1].size) {
			last := &apart[n-1]
			last.size = max(last.size, int(s.address()-last.address())+s.size)
		} else {
			s.offset = m.size + int((s.address()-uint64(m.size))%8) // as aligned as it was
			apart = append(apart, s)
		}
		m.size = apart[len(apart)-1].offset + apart[len(apart)-1].size
	}
	m.spans = apart
	return m
}

// manyReferences is how many arrays one must lead to for it to be worth remembering.
const manyReferences = 16

func (m *Mirror) gather(a Array) {
	if _, gathered := m.seen[a]; gathered || a.bytes() == 0 {
		return
	}
	before := len(m.spans)
	defer func() {
		if len(m.spans)-before > manyReferences {
			m.seen[a] = false
		}
	}()
	m.spans = append(m.spans, span{start: a.Data, size: a.bytes()})
	for _, inner := range a.references() {
		if m.gather(inner); m.stopped() {
			return
		}
	}
}

// Size returns the bytes that the copy takes.
func (m *Mirror) Size() int { return m.size }

// piece is how much is copied without asking whether to stop.
const piece = 16 << 20

// Write makes the copy in dst, which the other process sees at base.
func (m *Mirror) Write(dst []byte, base uint64) {
	m.copied, m.base = dst, base
	for _, s := range m.spans {
		for at := 0; at < s.size && !m.stopped(); at += piece {
			copy(dst[s.offset+at:], unsafe.Slice((*byte)(s.start), s.size)[at:min(at+piece, s.size)])
		}
	}
	for _, a := range m.roots {
		m.relocate(a)
	}
}

// relocate makes the copy of a refer to copies, and returns the address of that copy.
func (m *Mirror) relocate(a Array) uint64 {
	if a.bytes() == 0 {
		return 0
	}
	remote := m.Forward(uint64(uintptr(a.Data)))
	if relocated, remembered := m.seen[a]; relocated {
		return remote
	} else if remembered {
		m.seen[a] = true
	}
	for offset, inner := range a.references() {
		if m.stopped() {
			break
		}
		*(*uint64)(unsafe.Pointer(&m.copied[int(remote-m.base)+offset])) = m.relocate(inner)
	}
	return remote
}

// Forward returns where the other process sees the byte at an address, or 0 if it was not copied.
func (m *Mirror) Forward(address uint64) uint64 {
	i := sort.Search(len(m.spans), func(i int) bool { return address < m.spans[i].address()+uint64(m.spans[i].size) })
	if i == len(m.spans) || address < m.spans[i].address() {
		return 0
	}
	return m.base + uint64(m.spans[i].offset) + address - m.spans[i].address()
}

// Original undoes [Mirror.Forward]. It returns nil for an address that is not in the copy.
func (m *Mirror) Original(remote uint64) unsafe.Pointer {
	offset := int(remote - m.base)
	i := sort.Search(len(m.spans), func(i int) bool { return offset < m.spans[i].offset+m.spans[i].size })
	if i == len(m.spans) || offset < m.spans[i].offset {
		return nil
	}
	return unsafe.Add(m.spans[i].start, offset-m.spans[i].offset)
}

// Restore sets bytes that were copied, and hold no pointers, to what their copy now is.
func (m *Mirror) Restore(data unsafe.Pointer, bytes int) {
	if bytes > 0 {
		copy(unsafe.Slice((*byte)(data), bytes), m.copied[m.Forward(uint64(uintptr(data)))-m.base:])
	}
}
