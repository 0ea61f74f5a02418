package runtime

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// A frame is the state of one call. Only the calling goroutine changes which blocks it holds.
type frame struct {
	*Executable
	slots   []uint64
	owners  []*memory.Block // for each slice's slot, the block that it points into, if that is ours
	blocks  []*memory.Block // all that are ours, apart from the workers' scratch
	budget  memory.Budget
	workers []*worker
	tasks   []*task // of the current wave
	line    []byte  // printed, but not yet written

	args         []unsafe.Pointer // keeps the arguments alive
	destinations []destination

	stop    *uint32 // on a cache line of its own, since every loop reads it
	failure atomic.Pointer[error]
}

// A destination is memory of the caller's in which a result may be computed.
type destination struct {
	slot plan.Slot
	*golayout.Slice
}

func newFrame(e *Executable) *frame {
	f := &frame{Executable: e, slots: slices.Clone(e.plan.Frame), stop: &new([16]uint32)[0]}
	f.owners = make([]*memory.Block, len(f.slots))
	f.workers = make([]*worker, e.config.Threads)
	f.budget.Limit = e.config.MemoryLimit
	return f
}

func (f *frame) call(args, results []unsafe.Pointer, reuse bool) error {
	f.passArguments(args)
	if reuse {
		f.offerDestinations(results)
	}
	if f.run(f.plan.Root) {
		f.deliver(results, reuse)
	}
	f.reset()
	if err := f.failure.Load(); err != nil {
		atomic.StoreUint32(f.stop, 0)
		f.failure.Store(nil)
		return *err
	}
	return nil
}

// fail stops the call. The first error is the one reported.
func (f *frame) fail(err error) {
	f.failure.CompareAndSwap(nil, &err)
	atomic.StoreUint32(f.stop, 1)
}

func (f *frame) running() bool { return atomic.LoadUint32(f.stop) == 0 }

func (f *frame) reset() {
	for _, b := range f.blocks {
		f.budget.Free(b)
	}
	f.budget.Reset()
	clear(f.owners)
	clear(f.blocks)
	clear(f.destinations)
	f.blocks, f.destinations, f.line, f.args = f.blocks[:0], f.destinations[:0], f.line[:0], nil
}

// pointer reads a word as an address. What it points to is alive for other reasons.
func pointer(word *uint64) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(word)) }

func (f *frame) setSlice(slot plan.Slot, data unsafe.Pointer, length int64) {
	f.slots[slot], f.slots[slot+1] = uint64(uintptr(data)), uint64(length)
}

// alloc returns a block for n elements, or fails the call and returns nil.
func (f *frame) alloc(n int64, elem *ir.Type, pos ir.Pos) *memory.Block {
	b := f.budget.Alloc(n, elem.Size())
	if b == nil {
		f.outOfMemory(n, elem, pos)
	}
	return b
}

func (f *frame) outOfMemory(n int64, elem *ir.Type, pos ir.Pos) {
	f.fail(ir.NewTrap(ir.OutOfMemory, pos, "", n, int64(elem.Size()), f.budget.Limit))
}

// newArray makes v an uninitialised slice of n elements.
func (f *frame) newArray(v plan.Value, n int64, pos ir.Pos) {
	var data unsafe.Pointer
	if i := slices.IndexFunc(f.destinations, func(d destination) bool { return d.slot == v.Slot && int64(d.Cap) >= n }); i >= 0 {
		data = f.destinations[i].Data
	} else if n > 0 {
		b := f.alloc(n, v.Type.Elem(), pos)
		if b == nil {
			return
		}
		f.blocks, data = append(f.blocks, b), b.Data
		f.hold(v.Slot, b)
	}
	f.setSlice(v.Slot, data, n)
}

// hold makes the slot a reference to b, which may be nil, instead of whatever it referred to.
func (f *frame) hold(slot plan.Slot, b *memory.Block) {
	retain(b)
	f.drop(f.owners[slot])
	f.owners[slot] = b
}

func retain(b *memory.Block) {
	if b != nil {
		b.Refs++
	}
}

func (f *frame) drop(b *memory.Block) {
	if b == nil {
		return
	}
	if b.Refs--; b.Refs == 0 {
		f.disown(b)
		f.budget.Free(b)
	}
}

// disown takes b off the list of the frame's blocks, and reports whether it was on it.
func (f *frame) disown(b *memory.Block) bool {
	i := slices.Index(f.blocks, b)
	if i >= 0 {
		f.blocks = slices.Delete(f.blocks, i, i+1)
	}
	return i >= 0
}

func (f *frame) release(slots []plan.Slot) {
	for _, slot := range slots {
		f.hold(slot, nil)
	}
}

// claim finds the owner of a slice that a kernel has set. It may be new, or a view of an older one.
func (f *frame) claim(v plan.Value) {
	if !v.IsSlice() || f.slots[v.Slot+1] == 0 {
		return
	}
	address := uintptr(f.slots[v.Slot])
	if i := slices.IndexFunc(f.blocks, func(b *memory.Block) bool { return b.Contains(address) }); i >= 0 {
		f.hold(v.Slot, f.blocks[i])
	}
}

// move assigns to all the destinations at once, so a source may be one of them.
func (f *frame) move(dst, src []plan.Value) {
	type saved struct {
		words [2]uint64
		owner *memory.Block
	}
	values := make([]saved, 0, 8)
	for _, v := range src {
		s := saved{}
		if copy(s.words[:v.Words()], f.slots[v.Slot:]); v.IsSlice() {
			s.owner = f.owners[v.Slot]
			retain(s.owner)
		}
		values = append(values, s)
	}
	for i, v := range dst {
		copy(f.slots[v.Slot:], values[i].words[:v.Words()])
		f.hold(v.Slot, values[i].owner)
		f.drop(values[i].owner)
	}
}
