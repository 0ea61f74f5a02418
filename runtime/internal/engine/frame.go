package engine

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// A Program is a plan, its kernels, and what it may use.
type Program struct {
	Plan         *Plan
	Kernels      []Kernel
	Drains       []Drain // for each kernel, or nil
	Threads      int
	CallLimit    int64  // the bytes that one call may hold
	ProcessLimit int64  // the bytes that all calls in this process may hold
	Tracer       Tracer // or nil
}

// A Frame is the state of one call at a time. Only the calling goroutine changes which blocks it holds.
type Frame struct {
	*Program
	Devices Devices // or nil

	host         Host
	slots        []uint64
	stop         *uint32
	owners       []*memory.Block // for each slice's slot, the block that it points into, if that is ours
	blocks       []*memory.Block // all that are ours, apart from the workers' scratch
	budget       memory.Budget
	workers      []*worker
	tasks        []*task // of the current wave
	destinations []destination
	repeats      float64 // how often the current graph is likely to run from now on
	trace        *trace
}

// A destination is memory of the caller's in which a result may be computed.
type destination struct {
	slot     Slot
	data     unsafe.Pointer
	capacity int64
}

// NewFrame returns a frame whose calls take their constants and arguments from the slots, and
// leave their results there. A call ends early once the stop word is set, by it or by anyone else.
func NewFrame(p *Program, slots []uint64, stop *uint32, host Host) *Frame {
	f := &Frame{Program: p, host: host, slots: slots, stop: stop}
	f.owners = make([]*memory.Block, len(slots))
	f.workers = make([]*worker, p.Threads)
	f.budget.Limit, f.budget.SharedLimit = p.CallLimit, p.ProcessLimit
	if p.Tracer != nil {
		f.trace = &trace{Frame: f}
	}
	return f
}

// Offer gives the next call room for some elements, in which it may compute the slice in a slot.
func (f *Frame) Offer(slot Slot, data unsafe.Pointer, capacity int) {
	f.destinations = append(f.destinations, destination{slot, data, int64(capacity)})
}

// Run runs the program, and reports whether it came to its end. Its arrays last until [Frame.Reset].
func (f *Frame) Run() bool {
	f.repeats = 1
	finished := f.run(f.Plan.Root)
	f.trace.flush()
	return finished
}

// Surrender gives up the block that holds the slice in a slot, which has the given bytes. It
// reports false if the block is not the frame's to give, or if most of it would be wasted.
func (f *Frame) Surrender(slot Slot, bytes int) bool {
	b := f.owners[slot]
	return b != nil && bytes >= b.Size/4 && f.disown(b)
}

// Reset ends a call.
func (f *Frame) Reset() {
	for _, b := range f.blocks {
		f.budget.Free(b)
	}
	f.budget.Reset()
	clear(f.owners)
	clear(f.blocks)
	clear(f.destinations)
	f.blocks, f.destinations = f.blocks[:0], f.destinations[:0]
}

// Fail ends the call with the trap of a site.
func (f *Frame) Fail(site int, details Details) {
	f.host(site, details)
	atomic.StoreUint32(f.stop, 1)
}

// Room returns how many more bytes the call may hold.
func (f *Frame) Room() int64 { return f.budget.Room() }

// Running reports whether the call has neither failed nor been stopped.
func (f *Frame) Running() bool { return atomic.LoadUint32(f.stop) == 0 }

func (f *Frame) setSlice(slot Slot, data unsafe.Pointer, length int64) {
	f.slots[slot], f.slots[slot+1] = uint64(uintptr(data)), uint64(length)
}

// alloc returns a block for n elements, or fails the call and returns nil.
func (f *Frame) alloc(n int64, elemSize, site int) *memory.Block {
	b := f.budget.Alloc(n, elemSize)
	if b == nil {
		f.Fail(site, Details{n, int64(elemSize), f.CallLimit})
	} else if f.trace != nil {
		f.callingWorker().newBytes += n * int64(elemSize)
	}
	return b
}

// NewArray makes v an uninitialised slice of n elements.
func (f *Frame) NewArray(v Value, n int64, site int) {
	var data unsafe.Pointer
	if i := slices.IndexFunc(f.destinations, func(d destination) bool { return d.slot == v.Slot && d.capacity >= n }); i >= 0 {
		data = f.destinations[i].data
	} else if n > 0 {
		b := f.alloc(n, v.ElemSize, site)
		if b == nil {
			return
		}
		f.blocks, data = append(f.blocks, b), b.Data
		f.hold(v.Slot, b)
	}
	f.setSlice(v.Slot, data, n)
}

// hold makes the slot a reference to b, which may be nil, instead of whatever it referred to.
func (f *Frame) hold(slot Slot, b *memory.Block) {
	retain(b)
	f.drop(f.owners[slot])
	f.owners[slot] = b
}

func retain(b *memory.Block) {
	if b != nil {
		b.Refs++
	}
}

func (f *Frame) drop(b *memory.Block) {
	if b == nil {
		return
	}
	if b.Refs--; b.Refs == 0 {
		if f.disown(b); f.Devices != nil {
			f.Devices.Forget(b)
		}
		f.budget.Free(b)
	}
}

// disown takes b off the list of the frame's blocks, and reports whether it was on it.
func (f *Frame) disown(b *memory.Block) bool {
	i := slices.Index(f.blocks, b)
	if i >= 0 {
		f.blocks = slices.Delete(f.blocks, i, i+1)
	}
	return i >= 0
}

func (f *Frame) release(slots []Slot) {
	for _, slot := range slots {
		f.hold(slot, nil)
	}
}

// claim finds the owner of a slice that a kernel has set. It may be new, or a view of an older one.
func (f *Frame) claim(v Value) {
	if !v.IsSlice || f.slots[v.Slot+1] == 0 {
		return
	}
	address := uintptr(f.slots[v.Slot])
	if i := slices.IndexFunc(f.blocks, func(b *memory.Block) bool { return b.Contains(address) }); i >= 0 {
		f.hold(v.Slot, f.blocks[i])
	}
}

// move assigns to all the destinations at once, so a source may be one of them.
func (f *Frame) move(dst, src []Value) {
	type saved struct {
		words [2]uint64
		owner *memory.Block
	}
	values := make([]saved, 0, 8)
	for _, v := range src {
		s := saved{}
		if copy(s.words[:v.words()], f.slots[v.Slot:]); v.IsSlice {
			s.owner = f.owners[v.Slot]
			retain(s.owner)
		}
		values = append(values, s)
	}
	for i, v := range dst {
		copy(f.slots[v.Slot:], values[i].words[:v.words()])
		f.hold(v.Slot, values[i].owner)
		f.drop(values[i].owner)
	}
}
