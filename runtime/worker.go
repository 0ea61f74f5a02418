package runtime

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
)

// A worker is what one thread has of a call: the kernels' context, and their scratch memory.
type worker struct {
	plan.Context // first, so that the host can find the worker from it
	frame        *frame
	buffers      []plan.Buffer
	scratch      []*memory.Block // behind each buffer
	lastCapacity []int64         // of each buffer, in this wave: the next chunk will likely need as much
	grown        []int           // the buffers whose lastCapacity is set
	allocated    []int           // the buffers that have a block
	kept         []*memory.Block // former scratch, which outputs point into
}

var hostCallback = sync.OnceValue(func() uintptr { return native.Callback(host) })

func (f *frame) worker(i int) *worker {
	if f.workers[i] == nil {
		n := f.plan.Buffers
		w := &worker{frame: f, buffers: make([]plan.Buffer, n), scratch: make([]*memory.Block, n), lastCapacity: make([]int64, n)}
		w.Context = plan.Context{Frame: unsafe.SliceData(f.slots), Buffers: unsafe.SliceData(w.buffers), Stop: f.stop, Host: hostCallback()}
		f.workers[i] = w
	}
	return f.workers[i]
}

// run calls a kernel, and then takes the outputs that it left in words out of scratch memory.
func (w *worker) run(kernel int, lo, hi int64, words []uint64, outputs []plan.Value) {
	w.frame.kernels[kernel].Call(&w.Context, lo, hi)
	for _, v := range outputs {
		if v.IsSlice() && w.frame.running() && words[v.Slot+1] > 0 {
			w.keep(&words[v.Slot], int64(words[v.Slot+1]), v.Type.Elem())
		}
	}
}

// keep makes the slice at *data outlast the next use of the scratch buffers. One that fills little
// of its buffer is copied out of it.
func (w *worker) keep(data *uint64, length int64, elem *ir.Type) {
	for i, buffer := range w.allocated {
		b, bytes := w.scratch[buffer], int(length)*elem.Size()
		if !b.Contains(uintptr(*data)) {
			continue
		}
		if bytes < b.Size/2 {
			if small := w.frame.budget.Alloc(length, elem.Size()); small != nil {
				golayout.Copy(small.Data, pointer(data), bytes)
				*data, w.kept = uint64(uintptr(small.Data)), append(w.kept, small)
				return
			}
		}
		w.kept = append(w.kept, b)
		w.detach(i)
		return
	}
}

// detach takes the block away from the buffer allocated[i].
func (w *worker) detach(i int) {
	buffer, last := w.allocated[i], len(w.allocated)-1
	w.scratch[buffer], w.buffers[buffer] = nil, plan.Buffer{}
	w.allocated[i], w.allocated = w.allocated[last], w.allocated[:last]
}

// trim ends a wave. It frees the scratch blocks that are large enough to count against the limit.
func (w *worker) trim() {
	for _, buffer := range w.grown {
		w.lastCapacity[buffer] = 0
	}
	w.grown = w.grown[:0]
	for i := len(w.allocated) - 1; i >= 0; i-- {
		if b := w.scratch[w.allocated[i]]; b.Size > memory.Small {
			w.frame.budget.Free(b)
			w.detach(i)
		}
	}
}

// host answers a kernel's request. It returns zero if the kernel may go on.
func host(c *plan.Context, site, x, y, z int64) int64 {
	w := (*worker)(unsafe.Pointer(c))
	switch site := &w.frame.plan.Sites[site]; site.Request {
	case plan.Fail:
		w.frame.fail(ir.NewTrap(site.Trap, site.Pos, site.Text, x, y, z))
	case plan.Print:
		w.frame.print(site, uint64(x), int(y))
	case plan.Grow:
		w.grow(site, int(x), y, int(z))
	}
	if w.frame.running() {
		return 0
	}
	return 1
}

// firstCapacity spares a list its first few doublings.
const firstCapacity = 64

func (w *worker) grow(site *plan.Site, buffer int, needed int64, keep int) {
	old, capacity, size := w.scratch[buffer], w.buffers[buffer].Capacity, site.Type.Size()
	if needed <= capacity {
		return // another column of the list was the short one
	}
	b := w.frame.budget.Alloc(max(needed, 2*capacity, w.lastCapacity[buffer], firstCapacity), size)
	if b == nil {
		if b = w.frame.alloc(needed, site.Type, site.Pos); b == nil {
			return
		}
	}
	if old == nil {
		w.allocated = append(w.allocated, buffer)
	} else {
		golayout.Copy(b.Data, old.Data, keep*size)
		w.frame.budget.Free(old)
	}
	if w.lastCapacity[buffer] == 0 {
		w.grown = append(w.grown, buffer)
	}
	capacity = max(int64(b.Size/max(size, 1)), needed)
	w.scratch[buffer], w.buffers[buffer], w.lastCapacity[buffer] = b, plan.Buffer{Address: uintptr(b.Data), Capacity: capacity}, capacity
}

// print writes whole statements, so that those of concurrent calls do not mix.
func (f *frame) print(site *plan.Site, bits uint64, length int) {
	var args []any
	switch {
	case site.Type == nil:
	case site.Type.Kind() == ir.String:
		args = []any{text(&bits, length)}
	default:
		args = []any{ir.GoValue(site.Type.Kind(), bits)}
	}
	if f.line = fmt.Appendf(f.line, site.Text, args...); !site.Last {
		return
	}
	if _, err := f.config.Output.Write(f.line); err != nil {
		f.fail(fmt.Errorf("%v: printing: %w", site.Pos, err))
	}
	f.line = f.line[:0]
}
