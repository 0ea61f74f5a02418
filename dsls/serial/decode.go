package serial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln"
)

// Staged code moves the numbers of each table into one array. It never stores a pointer, which the
// collector would miss, so Go then points each string and slice at its part of an array.

// A message is data whose header has been checked.
type message struct {
	data     []byte
	sections []section
}

// A section is one table of a message.
type section struct {
	row   *shape
	start int // in the data
	rows      // in memory
	taken int // by the lengths that have been read
}

// A slice has the layout of every Go slice.
type slice struct {
	rows
	capacity int
}

// read decodes the message. The records go to the given memory.
func (m *message) read(ctx context.Context, decoder *mover, records unsafe.Pointer) error {
	m.sections[0].first, m.sections[0].taken = records, m.sections[0].count
	for k := range m.sections {
		if err := m.fill(ctx, decoder, k); err != nil {
			return err
		}
	}
	for k := range m.sections {
		t := &m.sections[k]
		if t.taken < t.count { // all that can take from it came before
			return damaged(t.start+t.taken*t.row.width, "%s has %d rows, but only %d belong to a record", t.row.path, t.count, t.taken)
		}
		if err := m.linkAll(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// fill gives a table its memory, and moves its numbers there.
func (m *message) fill(ctx context.Context, decoder *mover, table int) error {
	t := &m.sections[table]
	packed := m.data[t.start:][:t.count*t.row.width]
	switch {
	case table == 0:
	case t.count == 0:
		return nil
	case t.row.isByte():
		t.first = unsafe.Pointer(unsafe.SliceData(bytes.Clone(packed)))
		return nil
	default:
		t.first = reflect.MakeSlice(reflect.SliceOf(t.row.memory), t.count, t.count).UnsafePointer()
	}
	_, err := decoder.Call(ctx, t.bytes(t.row), packed, table, t.count)
	if trap, ok := errors.AsType[*kiln.Trap](err); ok && trap.Kind == kiln.AssertFailed {
		for i := range t.count { // the threads met some bad bool; this finds the first
			if bad, at := t.row.badBool(m.data, t.start+i*t.row.width); bad != nil {
				return damaged(at, "the bool %s is %d in row %d", bad.path, m.data[at], i)
			}
		}
	}
	return err
}

// badBool returns the first bool that is neither 0 nor 1 in a packed value, and its offset.
func (s *shape) badBool(data []byte, start int) (bad *shape, at int) {
	switch {
	case !s.hasBools:
	case s.kind == boolean && data[start] > 1:
		return s, start
	case s.kind == record:
		for i := 0; i < len(s.fields) && bad == nil; i++ {
			bad, at = s.fields[i].badBool(data, start+s.fields[i].at)
		}
	case s.kind == array:
		for i := 0; i < s.length && bad == nil; i++ {
			bad, at = s.elem.badBool(data, start+i*s.elem.width)
		}
	}
	return bad, at
}

// A series is one part of each of some rows.
type series struct {
	rows
	at          int // in the data
	size, width int // from one to the next, in memory and in the data
}

func (r series) moved(offset, at int) series {
	r.first, r.at = unsafe.Add(r.first, offset), r.at+at
	return r
}

// linkAll sets the strings and slices in a table, in blocks that stay in the cache while each field has its turn.
func (m *message) linkAll(ctx context.Context, t *section) error {
	const blockBytes = 16 << 10
	if len(t.row.tables) == 0 || t.row.width == 0 {
		return nil
	}
	size, width := t.row.size(), t.row.width
	block := max(blockBytes/size, 1)
	for i := 0; i < t.count; i += block {
		all := series{rows{t.first, min(block, t.count-i)}, t.start, size, width}
		if err := cmp.Or(ctx.Err(), m.link(t.row, all.moved(i*size, i*width))); err != nil {
			return err
		}
	}
	return nil
}

func (m *message) link(s *shape, r series) (err error) {
	switch {
	case len(s.tables) == 0 || s.width == 0:
	case s.kind == record:
		for i := 0; i < len(s.fields) && err == nil; i++ {
			f := &s.fields[i]
			if len(f.tables) > 0 {
				err = m.link(f.shape, r.moved(f.offset, f.at))
			}
		}
	case s.kind == array:
		for i := 0; i < r.count && err == nil; i++ {
			elems := series{rows{r.first, s.length}, r.at, s.elem.size(), s.elem.width}
			err = m.link(s.elem, elems.moved(i*r.size, i*r.width))
		}
	default:
		return m.point(s, r)
	}
	return err
}

// point gives each text or list in a series the next rows of its table.
func (m *message) point(s *shape, r series) error {
	t, size, isText := &m.sections[s.tables[0]], s.elem.size(), s.kind == text
	data, first, count, taken := m.data, t.first, t.count, t.taken
	for i := range r.count {
		at := r.at + i*r.width
		own := rows{count: int(le.Uint32(data[at:]))}
		if own.count > count-taken {
			return damaged(at, "%s has the length %d, but only %d of its elements are left", s.path, own.count, count-taken)
		}
		offset := taken * size
		if own.first, taken = first, taken+own.count; own.count == 0 { // in this form it needs no branch
			own.first, offset = nil, 0
		}
		own.first = unsafe.Add(own.first, offset)
		if header := unsafe.Add(r.first, i*r.size); isText {
			*(*rows)(header) = own
		} else {
			*(*slice)(header) = slice{own, own.count}
		}
	}
	t.taken = taken
	return nil
}
