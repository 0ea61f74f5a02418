package runtime

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// This file maps Go values to slots and back, in the order that fusion.Split documents.
// A scalar is in the low bytes of its slot.

func (f *frame) passArguments(args []unsafe.Pointer) {
	f.args = args
	params := f.plan.Params
	for i, arg := range args {
		for _, leaf := range f.params[i] {
			slot, at := params[0].Slot, unsafe.Add(arg, leaf.Offset)
			switch params = params[1:]; leaf.Type.Kind() {
			case ir.Slice:
				s := golayout.At(at, 0)
				f.setSlice(slot, s.Data, int64(s.Len))
			case ir.Opaque:
				f.slots[slot] = uint64(uintptr(at))
			default:
				golayout.Copy(unsafe.Pointer(&f.slots[slot]), at, leaf.Type.Size())
			}
		}
	}
}

// A column is the slots of one leaf: its own, and those of the columns that it leads to.
type column struct {
	plan.Value
	leaf  ir.Field
	inner []column
}

// columnsOf pairs leaves with the values at the front of the list, and returns the rest. The
// leaves are those of a value or, if repeated, of the elements of a slice.
func columnsOf(leaves []ir.Field, repeated bool, values []plan.Value) (columns []column, rest []plan.Value) {
	for _, leaf := range leaves {
		c := column{Value: values[0], leaf: leaf}
		if values = values[1:]; leaf.Type.Kind() == ir.Slice && (repeated || !leaf.Type.IsFlat()) {
			c.inner, values = columnsOf(leaf.Type.Elem().Leaves(), true, values)
		}
		columns = append(columns, c)
	}
	return columns, values
}

func (f *frame) offerDestinations(results []unsafe.Pointer) {
	for i, result := range results {
		for _, c := range f.results[i] {
			if c.leaf.Type.IsFlat() {
				f.destinations = append(f.destinations, destination{c.Slot, golayout.At(result, c.leaf.Offset)})
			}
		}
	}
}

func (f *frame) deliver(results []unsafe.Pointer, reuse bool) {
	for i, result := range results {
		for k, c := range f.results[i] {
			t, at, word := c.leaf.Type, unsafe.Add(result, c.leaf.Offset), &f.slots[c.Slot]
			switch {
			case c.leaf.Text:
				*(*string)(at) = text(word, int(f.slots[f.results[i][k+1].Slot]))
			case t.IsFlat():
				f.deliverFlat(golayout.At(at, 0), c, reuse)
			case t.Kind() == ir.Slice:
				*golayout.At(at, 0) = f.assemble(t, c.inner)(0, int(*word))
			case t.Kind() == ir.Opaque:
				setOpaque(at, t, pointer(word))
			default:
				golayout.Copy(at, unsafe.Pointer(word), t.Size())
			}
		}
	}
}

func (f *frame) deliverFlat(dst *golayout.Slice, c column, reuse bool) {
	data, n, elem := pointer(&f.slots[c.Slot]), int(f.slots[c.Slot+1]), c.Type.Elem()
	switch {
	case reuse && dst.Cap >= n:
		golayout.Copy(dst.Data, data, n*elem.Size())
		dst.Len = n
	case n == 0:
		*dst = golayout.Slice{}
	case !reuse && f.inArgument(uintptr(data)):
		*dst = golayout.Slice{Data: data, Len: n, Cap: n}
	default:
		*dst = golayout.Slice{Data: f.surrender(c.Value), Len: n, Cap: n}
	}
}

func (f *frame) inArgument(address uintptr) bool {
	return slices.ContainsFunc(f.plan.Params, func(p plan.Value) bool {
		return p.Type.IsFlat() && golayout.SpanOf(pointer(&f.slots[p.Slot]), int(f.slots[p.Slot+1]), p.Type.Elem()).Contains(address)
	})
}

// surrender returns the elements of v in memory that Kiln will never touch again: its own block
// the first time, and otherwise a copy.
func (f *frame) surrender(v plan.Value) unsafe.Pointer {
	data, bytes := pointer(&f.slots[v.Slot]), int(f.slots[v.Slot+1])*v.Type.Elem().Size()
	if b := f.owners[v.Slot]; b != nil && bytes >= b.Size/4 && f.disown(b) {
		return data
	}
	fresh := memory.Uninitialized(bytes)
	golayout.Copy(fresh, data, bytes)
	return fresh
}

// An assembler returns n elements of some columns as a Go slice.
type assembler func(start, n int) golayout.Slice

// assemble returns the assembler for slices of type t. Those that are flat share one array.
func (f *frame) assemble(t *ir.Type, columns []column) assembler {
	size := t.Elem().Size()
	if t.IsFlat() {
		data := f.surrender(columns[0].Value)
		return func(start, n int) golayout.Slice {
			if n == 0 {
				return golayout.Slice{}
			}
			return golayout.Slice{Data: unsafe.Add(data, start*size), Len: n, Cap: n}
		}
	}
	inner := make([]assembler, len(columns))
	for k, c := range columns {
		if c.leaf.Type.Kind() == ir.Slice {
			inner[k] = f.assemble(c.leaf.Type, c.inner)
		}
	}
	return func(start, n int) golayout.Slice {
		if n == 0 {
			return golayout.Slice{}
		}
		if int64(n) > f.budget.Limit/int64(max(size, 1)) {
			f.outOfMemory(int64(n), t.Elem(), f.plan.Pos)
			return golayout.Slice{}
		}
		rows := golayout.Make(t.Elem(), n)
		cells := func(c column) unsafe.Pointer {
			return unsafe.Add(pointer(&f.slots[c.Slot]), start*c.Type.Elem().Size())
		}
		for k, c := range columns {
			if first := unsafe.Add(rows.Data, c.leaf.Offset); c.leaf.Text {
				fillText(first, size, unsafe.Slice((*uint64)(cells(c)), n), unsafe.Slice((*int)(cells(columns[k+1])), n))
			} else {
				fill(first, size, n, c.leaf.Type, cells(c), inner[k])
			}
		}
		return rows
	}
}

// fill sets one leaf of type t in each of n rows, from its column.
func fill(first unsafe.Pointer, stride, n int, t *ir.Type, cells unsafe.Pointer, inner assembler) {
	switch {
	case t.Kind() == ir.Slice:
		offsets := unsafe.Slice((*int)(cells), n+1)
		for i := range n {
			*golayout.At(first, i*stride) = inner(offsets[i], offsets[i+1]-offsets[i])
		}
	case t.Kind() == ir.Opaque:
		addresses := unsafe.Slice((*uint64)(cells), n)
		for i := range n {
			setOpaque(unsafe.Add(first, i*stride), t, pointer(&addresses[i]))
		}
	case t.Size() == 8:
		scatter[uint64](first, stride, n, cells)
	case t.Size() == 4:
		scatter[uint32](first, stride, n, cells)
	case t.Size() == 2:
		scatter[uint16](first, stride, n, cells)
	default:
		scatter[uint8](first, stride, n, cells)
	}
}

func fillText(first unsafe.Pointer, stride int, addresses []uint64, lengths []int) {
	for i, length := range lengths {
		*(*string)(unsafe.Add(first, i*stride)) = text(&addresses[i], length)
	}
}

// text returns a part of a string that is an argument or a constant. The address of an empty one
// may be past the end of that, where the collector must not see it.
func text(address *uint64, length int) string {
	if length == 0 {
		return ""
	}
	return unsafe.String((*byte)(pointer(address)), length)
}

func scatter[T any](first unsafe.Pointer, stride, n int, cells unsafe.Pointer) {
	for i, cell := range unsafe.Slice((*T)(cells), n) {
		*(*T)(unsafe.Add(first, i*stride)) = cell
	}
}

func setOpaque(dst unsafe.Pointer, t *ir.Type, src unsafe.Pointer) {
	if v := reflect.NewAt(t.GoType(), dst).Elem(); src == nil {
		v.SetZero()
	} else {
		v.Set(reflect.NewAt(t.GoType(), src).Elem())
	}
}
