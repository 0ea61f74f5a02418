package matmul

import (
	"fmt"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/kiln-dsl/kiln/ops"
)

// A Blocking says how a product is cut up. It changes the speed, and never the result.
type Blocking struct {
	Rows, Vectors int // of the sums that the kernel holds in registers; from 1 to 8 each
	Depth         int // steps of the inner index in one run of the kernel; a multiple of 4, up to 4,096
	Down, Across  int // runs of the kernel that make the tile of one thread; from 1 to 1,024 each
}

func (b Blocking) check() error {
	if min(b.Rows, b.Vectors, b.Depth, b.Down, b.Across) < 1 || max(b.Rows, b.Vectors) > 8 || b.Depth%unroll != 0 ||
		b.Depth > 4096 || max(b.Down, b.Across) > 1024 {
		return fmt.Errorf("the blocking %+v is outside the limits of matmul.Blocking", b)
	}
	return nil
}

func vectorBytes() int {
	if cpuid.CPU.Supports(cpuid.AVX2) {
		return 32
	}
	return 16
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func lanes[T ops.Float]() int { return vectorBytes() / sizeOf[T]() }

// fitted returns the blocking in which a block of b's panel takes the given eighths of the first
// cache, and the blocks of a's panels half of the second.
func fitted[T ops.Float](rows, vectors, eighths int) Blocking {
	const tileColumns = 256
	first, second := max(cpuid.CPU.Cache.L1D, 32<<10), max(cpuid.CPU.Cache.L2, 256<<10) // they are -1 if unknown
	depth := min(first*eighths/8/(vectors*vectorBytes()), 1024) / unroll * unroll
	down := min(second/2/(rows*depth*sizeOf[T]()), 32)
	return Blocking{rows, vectors, depth, max(down, 1), tileColumns / (vectors * lanes[T]())}
}

// candidates has first the one that is likeliest to be best. All fit sixteen registers.
func candidates[T ops.Float]() (all []Blocking) {
	for _, eighths := range []int{8, 4, 2} {
		all = append(all, fitted[T](6, 2, eighths), fitted[T](4, 3, eighths))
	}
	return all
}
