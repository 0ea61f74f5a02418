package runtime

import (
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// This file maps Go values to slots and back, in the order that fusion.Split documents.
// A scalar is in the low bytes of its slot.

func (c *caller) passArguments(args []unsafe.Pointer) {
	c.args = args
	params := c.plan.Params
	for i, arg := range args {
		for _, leaf := range c.params[i] {
			slot, at := params[0].Slot, unsafe.Add(arg, leaf.Offset)
			switch params = params[1:]; leaf.Type.Kind() {
			case ir.Slice:
				s := golayout.At(at, 0)
				c.slots[slot], c.slots[slot+1] = uint64(uintptr(s.Data)), uint64(s.Len)
			case ir.Opaque:
				c.slots[slot] = uint64(uintptr(at))
			default:
				memory.Copy(unsafe.Pointer(&c.slots[slot]), at, leaf.Type.Size())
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
		col := column{Value: values[0], leaf: leaf}
		if values = values[1:]; leaf.Type.Kind() == ir.Slice && (repeated || !leaf.Type.IsFlat()) {
			col.inner, values = columnsOf(leaf.Type.Elem().Leaves(), true, values)
		}
		columns = append(columns, col)
	}
	return columns, values
}

func (c *caller) elements(v plan.Value) unsafe.Pointer { return memory.Pointer(&c.slots[v.Slot]) }

func (c *caller) length(v plan.Value) int { return int(c.slots[v.Slot+1]) }

func (c *caller) deliver(results []unsafe.Pointer, reuse bool) {
	for i, result := range results {
		for k, col := range c.results[i] {
			t, at, word := col.leaf.Type, unsafe.Add(result, col.leaf.Offset), &c.slots[col.Slot]
			switch {
			case col.leaf.Text:
				*(*string)(at) = c.text(*word, int(c.slots[c.results[i][k+1].Slot]))
			case t.IsFlat():
				c.deliverFlat(golayout.At(at, 0), col, reuse)
			case t.Kind() == ir.Slice:
				*golayout.At(at, 0) = c.assemble(t, col.inner)(0, int(*word))
			case t.Kind() == ir.Opaque:
				c.setOpaque(at, t, *word)
			default:
				memory.Copy(at, unsafe.Pointer(word), t.Size())
			}
		}
	}
}

func (c *caller) deliverFlat(dst *golayout.Slice, col column, reuse bool) {
	data, n, elem := c.elements(col.Value), c.length(col.Value), col.Type.Elem()
	switch {
	case reuse && dst.Cap >= n:
		memory.Copy(dst.Data, data, n*elem.Size())
		dst.Len = n
	case n == 0:
		*dst = golayout.Slice{}
	case !reuse && c.space.borrowed(col.Value):
		*dst = golayout.Slice{Data: data, Len: n, Cap: n}
	default:
		*dst = golayout.Slice{Data: c.take(col.Value), Len: n, Cap: n}
	}
}

// take returns the elements of v in memory that Kiln will never touch again: its own block the
// first time, and otherwise a copy.
func (c *caller) take(v plan.Value) unsafe.Pointer {
	data, bytes := c.elements(v), c.length(v)*v.Type.Elem().Size()
	if c.space.surrender(v, bytes) {
		return data
	}
	fresh := memory.Uninitialized(bytes)
	memory.Copy(fresh, data, bytes)
	return fresh
}

// An assembler returns n elements of some columns as a Go slice.
type assembler func(start, n int) golayout.Slice

// assemble returns the assembler for slices of type t. Those that are flat share one array.
func (c *caller) assemble(t *ir.Type, columns []column) assembler {
	size := t.Elem().Size()
	if t.IsFlat() {
		data := c.take(columns[0].Value)
		return func(start, n int) golayout.Slice {
			if n == 0 {
				return golayout.Slice{}
			}
			return golayout.Slice{Data: unsafe.Add(data, start*size), Len: n, Cap: n}
		}
	}
	inner := make([]assembler, len(columns))
	for k, col := range columns {
		if col.leaf.Type.Kind() == ir.Slice {
			inner[k] = c.assemble(col.leaf.Type, col.inner)
		}
	}
	return func(start, n int) golayout.Slice {
		if n == 0 {
			return golayout.Slice{}
		}
		if int64(n) > c.config.MemoryLimit/int64(max(size, 1)) {
			c.fail(ir.NewTrap(ir.OutOfMemory, c.plan.Pos, "", int64(n), int64(size), c.config.MemoryLimit))
			return golayout.Slice{}
		}
		rows := golayout.Make(t.Elem(), n)
		cells := func(col column) unsafe.Pointer {
			return unsafe.Add(c.elements(col.Value), start*col.Type.Elem().Size())
		}
		for k, col := range columns {
			if first := unsafe.Add(rows.Data, col.leaf.Offset); col.leaf.Text {
				c.fillText(first, size, unsafe.Slice((*uint64)(cells(col)), n), unsafe.Slice((*int)(cells(columns[k+1])), n))
			} else {
				c.fill(first, size, n, col.leaf.Type, cells(col), inner[k])
			}
		}
		return rows
	}
}

// fill sets one leaf of type t in each of n rows, from its column.
func (c *caller) fill(first unsafe.Pointer, stride, n int, t *ir.Type, cells unsafe.Pointer, inner assembler) {
	switch {
	case t.Kind() == ir.Slice:
		offsets := unsafe.Slice((*int)(cells), n+1)
		for i := range n {
			*golayout.At(first, i*stride) = inner(offsets[i], offsets[i+1]-offsets[i])
		}
	case t.Kind() == ir.Opaque:
		addresses := unsafe.Slice((*uint64)(cells), n)
		for i := range n {
			c.setOpaque(unsafe.Add(first, i*stride), t, addresses[i])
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

func (c *caller) fillText(first unsafe.Pointer, stride int, addresses []uint64, lengths []int) {
	for i, length := range lengths {
		*(*string)(unsafe.Add(first, i*stride)) = c.text(addresses[i], length)
	}
}

// text returns a part of a string that is an argument or a constant. The address of an empty one
// may be past the end of that, where the collector must not see it.
func (c *caller) text(address uint64, length int) string {
	if length == 0 {
		return ""
	}
	return unsafe.String((*byte)(c.space.original(address)), length)
}

func scatter[T any](first unsafe.Pointer, stride, n int, cells unsafe.Pointer) {
	for i, cell := range unsafe.Slice((*T)(cells), n) {
		*(*T)(unsafe.Add(first, i*stride)) = cell
	}
}

func (c *caller) setOpaque(dst unsafe.Pointer, t *ir.Type, address uint64) {
	src := c.space.original(address)
	if v := reflect.NewAt(t.GoType(), dst).Elem(); src == nil {
		v.SetZero()
	} else {
		v.Set(reflect.NewAt(t.GoType(), src).Elem())
	}
}
