package memory

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MachineLimit returns the bytes that all calls together may hold: three quarters of the memory
// of the cgroup or the machine, whichever has less.
var MachineLimit = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		total = min(total, cgroup)
	}
	return int64(total / 4 * 3)
})

// held is the bytes that all budgets have charged.
var held atomic.Int64

// Small is the size up to which a block is too small to be worth counting.
const Small = 16 << 10

// maxSpare is how many freed blocks a budget keeps at hand.
const maxSpare = 8

// A Budget allocates for one call at a time, within a limit. It is safe for concurrent use.
type Budget struct {
	Limit int64

	mu    sync.Mutex
	used  int64
	spare []*Block
}

// Alloc returns room for n elements, or nil if that would pass a limit.
func (b *Budget) Alloc(n int64, elemSize int) *Block {
	if n > b.Limit/int64(max(elemSize, 1)) {
		return nil
	}
	_, size := sizeClass(int(n) * elemSize)
	if size <= Small {
		return get(size)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if held.Add(int64(size)) > MachineLimit() || b.used+n*int64(elemSize) > b.Limit {
		held.Add(-int64(size))
		return nil
	}
	b.used += int64(size)
	if i := slices.IndexFunc(b.spare, func(s *Block) bool { return s.Size == size }); i >= 0 {
		block := b.spare[i]
		b.spare = slices.Delete(b.spare, i, i+1)
		return block
	}
	return get(size)
}

// Free takes a block back.
func (b *Budget) Free(block *Block) {
	block.Refs = 0
	if block.Size <= Small {
		put(block)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= int64(block.Size)
	held.Add(-int64(block.Size))
	if b.spare = append(b.spare, block); len(b.spare) > maxSpare {
		put(b.spare[0])
		b.spare = slices.Delete(b.spare, 0, 1)
	}
}

// Reset ends a call. Blocks that were not freed now belong to whoever has them.
func (b *Budget) Reset() {
	if b.used != 0 {
		held.Add(-b.used)
	}
	for _, block := range b.spare {
		put(block)
	}
	clear(b.spare)
	b.used, b.spare = 0, b.spare[:0]
}
