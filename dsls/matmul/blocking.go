package matmul

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// A blocking says how a product is cut up. It changes the speed, and never the result.
type blocking struct {
	Rows, Vectors int // of the sums that the kernel holds in registers; from 1 to 8 each
	Depth         int // steps of the inner index in one run of the kernel; from 1 to 4,096
	Down, Across  int // runs of the kernel that make the tile of one thread, at most; from 1 to 1,024 each
}

func (b blocking) check() error {
	if min(b.Rows, b.Vectors, b.Depth, b.Down, b.Across) < 1 || max(b.Rows, b.Vectors) > 8 ||
		b.Depth > 4096 || max(b.Down, b.Across) > 1024 {
		return fmt.Errorf("the blocking %+v is out of bounds", b)
	}
	return nil
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// usualCache is the bytes of a core's second cache, where the machine is not known.
const usualCache = 512 << 10

func ownCache() int { return max(cpuid.CPU.Cache.L2, 256<<10) } // it is -1 if unknown

// threads returns about how many will share a product.
func threads() int {
	if lms.Portable() {
		return 16 // as for the rest of an export
	}
	return runtime.GOMAXPROCS(0)
}

// chosen returns the blocking for the program that is being staged.
func chosen[T ops.Float]() blocking {
	if lms.Portable() {
		return candidates[T](usualCache, ops.RegisterLanes[T]())[0]
	}
	return tuned[T](ops.RegisterLanes[T]())
}

// fitted returns the blocking in which a block of b takes half the second cache.
func fitted[T ops.Float](cache, rows, vectors, lanes, tileColumns int) blocking {
	const tileRows = 1024
	across := max(tileColumns/(vectors*lanes), 1)
	depth := min(cache/2/(across*vectors*lanes*sizeOf[T]()), 1024)
	return blocking{rows, vectors, depth, (tileRows-1)/rows + 1, across}
}

const candidateCount = 6

// candidates has first the one that is likeliest to be best. All fit the registers: there are 16, or 32 of 64 bytes.
func candidates[T ops.Float](cache, lanes int) (all [candidateCount]blocking) {
	tiles := [][2]int{{6, 2}, {4, 3}}
	if lanes*sizeOf[T]() == 64 {
		tiles = [][2]int{{6, 4}, {8, 3}}
	}
	for i := range all {
		all[i] = fitted[T](cache, tiles[i%2][0], tiles[i%2][1], lanes, [...]int{64, 128, 32}[i/2])
	}
	return all
}
