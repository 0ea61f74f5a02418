// Package memory allocates the arrays of running programs.
//
// Blocks come from the Go heap and hold no pointers, so a result can be handed to the caller as
// an ordinary slice. They are not zeroed, and are used again: first within the call, and then
// through pools that the collector empties.
package memory

import (
	"math/bits"
	"strings"
	"sync"
	"unsafe"
)

// A Block is uninitialised memory.
type Block struct {
	Data    unsafe.Pointer
	Size    int
	Refs    int  // for the owner to count with
	Counted bool // against the limit of a budget
}

// Contains reports whether the address is in b.
func (b *Block) Contains(address uintptr) bool { return address-uintptr(b.Data) < uintptr(b.Size) }

// Sizes are rounded up to one of eight steps between successive powers of two.
const (
	stepBits = 3
	minSize  = 64
	hugeSize = 4 << 20 // from here on, huge pages repay what they waste
)

var pools [64 << stepBits]sync.Pool

func sizeClass(bytes int) (class, size int) {
	last := uint(max(bytes, minSize) - 1)
	shift := bits.Len(last) - stepBits - 1
	step := int(last >> shift)
	return shift<<stepBits + step, (step + 1) << shift
}

// RoundUp returns the size of the block for some bytes.
func RoundUp(bytes int) int {
	_, size := sizeClass(bytes)
	return size
}

func get(bytes int) *Block {
	class, size := sizeClass(bytes)
	if b, ok := pools[class].Get().(*Block); ok {
		return b
	}
	makeRoom(size)
	return &Block{Data: Uninitialized(size), Size: size}
}

func put(b *Block) {
	class, _ := sizeClass(b.Size)
	pools[class].Put(b)
}

// Uninitialized returns memory for scalars, on huge pages if it is large.
func Uninitialized(bytes int) unsafe.Pointer {
	// A Builder's is the one allocation that Go does not clear, which would take as long as a
	// memory-bound kernel. No string of it is kept.
	var b strings.Builder
	b.Grow(max(bytes, minSize))
	b.WriteByte(0)
	data := unsafe.StringData(b.String())
	if bytes >= hugeSize {
		adviseHugePages(unsafe.Slice(data, bytes))
	}
	return unsafe.Pointer(data)
}

// Pointer reads a word as an address. What it points to must be alive for other reasons.
func Pointer(word *uint64) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(word)) }

// Copy copies bytes without telling the collector.
func Copy(dst, src unsafe.Pointer, bytes int) {
	if bytes > 0 && dst != src {
		copy(unsafe.Slice((*byte)(dst), bytes), unsafe.Slice((*byte)(src), bytes))
	}
}
