package engine

import (
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// A worker is what one thread has of a call: the kernels' context, and their scratch memory.
type worker struct {
	Context
	frame        *Frame
	buffers      []buffer
	scratch      []*memory.Block // behind each buffer
	lastCapacity []int64         // of each buffer, in this wave: the next chunk will likely need as much
	grown        []int           // the buffers whose lastCapacity is set
	allocated    []int           // the buffers that have a block
	kept         []*memory.Block // former scratch, which outputs point into

	counters []int64
	spans    []Event       // of a profiled wave
	since    time.Duration // when the chunks of the next span began, or 0
	step     *Step         // of those chunks
	away     time.Duration // spent with other ranks, in this wave
	newBytes int64         // allocated since its last event
}

func (f *Frame) worker(i int) *worker {
	if f.workers[i] == nil {
		n := f.Plan.Buffers
		w := &worker{frame: f, buffers: make([]buffer, n), scratch: make([]*memory.Block, n), lastCapacity: make([]int64, n)}
		w.Frame, w.Buffers = unsafe.Pointer(unsafe.SliceData(f.slots)), unsafe.Pointer(unsafe.SliceData(w.buffers))
		if n := f.Plan.Counters; n > 0 {
			const apart = 8 // words, so that no cache line is shared
			w.counters = make([]int64, n+2*apart)[apart:]
			w.Counters = unsafe.Pointer(&w.counters[0])
		}
		w.Stop, w.Request = f.stop, w.request
		f.workers[i] = w
	}
	return f.workers[i]
}

func (f *Frame) callingWorker() *worker { return f.worker(0) }

// run calls a kernel, and then takes the outputs that it left in words out of scratch memory.
func (w *worker) run(kernel int, lo, hi int64, words []uint64, outputs []Value) {
	w.frame.Kernels[kernel](&w.Context, lo, hi)
	for _, v := range outputs {
		if v.IsSlice && w.frame.Running() && words[v.Slot+1] > 0 {
			w.keep(&words[v.Slot], int64(words[v.Slot+1]), v.ElemSize)
		}
	}
}

// keep makes the slice at *data outlast the next use of the scratch buffers. One that fills little
// of its buffer is copied out of it.
func (w *worker) keep(data *uint64, length int64, elemSize int) {
	for i, id := range w.allocated {
		b, bytes := w.scratch[id], int(length)*elemSize
		if !b.Contains(uintptr(*data)) {
			continue
		}
		if bytes < b.Size/2 {
			if small := w.frame.budget.Alloc(length, elemSize); small != nil {
				memory.Copy(small.Data, memory.Pointer(data), bytes)
				*data, w.kept = uint64(uintptr(small.Data)), append(w.kept, small)
				w.newBytes += int64(bytes)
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
	id, last := w.allocated[i], len(w.allocated)-1
	w.scratch[id], w.buffers[id] = nil, buffer{}
	w.allocated[i], w.allocated = w.allocated[last], w.allocated[:last]
}

// trim ends a wave. It frees the scratch blocks that count against the limit.
func (w *worker) trim() {
	for _, id := range w.grown {
		w.lastCapacity[id] = 0
	}
	w.grown = w.grown[:0]
	for i := len(w.allocated) - 1; i >= 0; i-- {
		if b := w.scratch[w.allocated[i]]; b.Counted {
			w.frame.budget.Free(b)
			w.detach(i)
		}
	}
}

// request answers a kernel, and reports whether it must return.
func (w *worker) request(site, a, b, c, d int64) (stopped bool) {
	switch f := w.frame; f.Plan.Sites[site].Request {
	case Fail:
		f.Fail(int(site), Details{a, b, c, d})
	case Grow:
		w.grow(int(site), int(a), b, int(c))
	default:
		if s := f.Plan.Sites[site]; s.Collective && w.since != 0 {
			defer w.resume(w.suspend(s.Request == Invoke))
		}
		f.host(int(site), Details{a, b, c, d})
	}
	return !w.frame.Running()
}

// manyBuffers is how many small blocks go uncounted. Only recursion has so many.
const manyBuffers = 1024

// firstCapacity spares a list its first few doublings.
const firstCapacity = 64

func (w *worker) grow(site, id int, needed int64, keep int) {
	old, capacity, size := w.scratch[id], w.buffers[id].capacity, w.frame.Plan.Sites[site].ElemSize
	if needed <= capacity {
		return // another column of the list was the short one
	}
	alloc := w.frame.budget.Alloc
	if len(w.allocated) > manyBuffers {
		alloc = w.frame.budget.AllocCounted
	}
	b := alloc(max(needed, 2*capacity, w.lastCapacity[id], firstCapacity), size)
	if b == nil {
		if b = alloc(needed, size); b == nil {
			w.frame.Fail(site, Details{needed, int64(size), w.frame.CallLimit})
			return
		}
	}
	if old == nil {
		w.allocated = append(w.allocated, id)
	} else {
		memory.Copy(b.Data, old.Data, keep*size)
		w.frame.budget.Free(old)
	}
	if w.lastCapacity[id] == 0 {
		w.grown = append(w.grown, id)
	}
	w.newBytes += int64(b.Size)
	capacity = max(int64(b.Size/max(size, 1)), needed)
	w.scratch[id], w.buffers[id], w.lastCapacity[id] = b, buffer{uintptr(b.Data), capacity}, capacity
}
