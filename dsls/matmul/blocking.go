package matmul

import (
	"fmt"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A blocking says how a product is cut up. It changes the speed, and never the result.
type blocking struct {
	Rows, Vectors int // of the sums that the kernel holds in registers; from 1 to 8 each
	Depth         int // steps of the inner index in one run of the kernel; a multiple of 4, up to 4,096
	Down, Across  int // runs of the kernel that make the tile of one thread; from 1 to 1,024 each
}

func (b blocking) check() error {
	if min(b.Rows, b.Vectors, b.Depth, b.Down, b.Across) < 1 || max(b.Rows, b.Vectors) > 8 || b.Depth%unroll != 0 ||
		b.Depth > 4096 || max(b.Down, b.Across) > 1024 {
		return fmt.Errorf("the blocking %+v is out of bounds", b)
	}
	return nil
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// caches are the bytes of a core's nearest two.
type caches struct{ first, second int }

var usualCaches = caches{32 << 10, 512 << 10}

func ownCaches() caches {
	return caches{max(cpuid.CPU.Cache.L1D, 32<<10), max(cpuid.CPU.Cache.L2, 256<<10)} // they are -1 if unknown
}

// chosen returns the blocking for the program that is being staged.
func chosen[T ops.Float]() blocking {
	if lms.Portable() {
		return candidates[T](usualCaches, ops.RegisterLanes[T]())[0]
	}
	return tuned[T](ops.RegisterLanes[T]())
}

// fitted returns the blocking in which a block of b's panel takes the given eighths of the first
// cache, and the blocks of a's panels a quarter of the second, which must hold the next ones too.
func fitted[T ops.Float](c caches, rows, vectors, lanes, eighths int) blocking {
	const tileColumns = 256
	depth := min(c.first*eighths/8/(vectors*lanes*sizeOf[T]()), 512) / unroll * unroll
	down := min(c.second/4/(rows*depth*sizeOf[T]()), 32)
	return blocking{rows, vectors, depth, max(down, 1), (tileColumns-1)/(vectors*lanes) + 1}
}

const candidateCount = 6

// candidates has first the one that is likeliest to be best. All fit the registers: there are 16, or 32 of 64 bytes.
func candidates[T ops.Float](c caches, lanes int) (all [candidateCount]blocking) {
	tiles, eighths := [][2]int{{6, 2}, {4, 3}}, 8
	if lanes*sizeOf[T]() == 64 {
		tiles, eighths = [][2]int{{8, 3}, {6, 4}}, 16 // so many sums hide the wait for the second cache
	}
	for i := range all {
		all[i] = fitted[T](c, tiles[i%2][0], tiles[i%2][1], lanes, eighths>>(i/2))
	}
	return all
}
