package runtime

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// An external function gets a copy of its argument, which it may change and keep. Its result is
// copied too, so the arrays of a program stay within its limit and are freed by their liveness.

func bytesAt(data unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(data), size) }

func (c *caller) send(thread int64, address uint64, size int) {
	var part []byte
	if size > 0 {
		part = bytesAt(memory.Uninitialized(size), size)
		copy(part, bytesAt(memory.Pointer(&address), size))
	}
	c.parts[thread] = append(c.parts[thread], part)
}

func (c *caller) invoke(thread int64, site *plan.Site) {
	e := site.External
	in, out := reflect.New(e.In).UnsafePointer(), reflect.New(e.Out).UnsafePointer()
	for i, leaf := range ir.TypeOf(e.In).Leaves() {
		if part := c.parts[thread][i]; leaf.Type.Kind() == ir.Slice {
			n := len(part) / leaf.Type.Elem().Size()
			*golayout.At(in, leaf.Offset) = golayout.Slice{Data: unsafe.Pointer(unsafe.SliceData(part)), Len: n, Cap: n}
		} else {
			copy(bytesAt(unsafe.Add(in, leaf.Offset), len(part)), part)
		}
	}
	delete(c.parts, thread)
	if err := e.Run(c.ctx, site.Pos, in, out); err != nil {
		c.Fail(err)
		return
	}
	for _, leaf := range ir.TypeOf(e.Out).Leaves() {
		if leaf.Type.Kind() == ir.Slice {
			s := golayout.At(out, leaf.Offset)
			c.parts[thread] = append(c.parts[thread], binary.NativeEndian.AppendUint64(nil, uint64(s.Len)), bytesAt(s.Data, s.Len*leaf.Type.Elem().Size()))
		} else {
			c.parts[thread] = append(c.parts[thread], bytesAt(unsafe.Add(out, leaf.Offset), leaf.Type.Size()))
		}
	}
}

func (c *caller) receive(thread int64, address uint64) {
	if part := c.parts[thread][0]; len(part) > 0 {
		copy(bytesAt(memory.Pointer(&address), len(part)), part)
	}
	if c.parts[thread] = c.parts[thread][1:]; len(c.parts[thread]) == 0 {
		delete(c.parts, thread)
	}
}
