package engine

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"
)

const perRow, perEntry = 4, 10

// cutOf returns the starts of the chunks of a loop over rows, and then its end.
func cutOf[T int32 | int64](offsets []T, size int64, align int) []int64 {
	rows := Rows{Offsets: Value{IsSlice: true, ElemSize: int(unsafe.Sizeof(T(0)))}, PerEntry: perEntry, Rest: Work{Terms: []Term{{Coefficient: perRow}}}}
	var pin runtime.Pinner
	defer pin.Unpin()
	pin.Pin(&offsets[0])
	t := task{Frame: &Frame{slots: []uint64{uint64(uintptr(unsafe.Pointer(&offsets[0]))), uint64(len(offsets)), uint64(size)}}}
	t.prepare(&Step{Operand: 2, Work: Work{Irregular: true}, Loop: &Loop{Align: align, Merge: -1, Rows: rows}})
	return t.starts
}

func offsetsOf(n int, length func(row int) int32) []int32 {
	offsets := make([]int32, n+1)
	for i := range n {
		offsets[i+1] = offsets[i] + length(i)
	}
	return offsets
}

func TestChunksHaveEqualWork(t *testing.T) {
	const n = 1 << 20
	for name, length := range map[string]func(int) int32{
		"even":       func(int) int32 { return 3 },
		"hubs first": func(row int) int32 { return n / int32(row+1) },
		"a star":     func(row int) int32 { return map[bool]int32{true: n, false: 1}[row == n/3] },
	} {
		offsets := offsetsOf(n, length)
		work := func(lo, hi int64) int64 { return (hi-lo)*perRow + int64(offsets[hi]-offsets[lo])*perEntry }
		starts := cutOf(offsets, n, 1)
		for k, lo := range starts[:len(starts)-1] {
			if hi := starts[k+1]; hi-lo > 1 && work(lo, hi) > 2*work(0, n)/maxChunks {
				t.Errorf("%s: rows %d to %d have %d of the work %d", name, lo, hi, work(lo, hi), work(0, n))
			}
		}
	}
	if starts := cutOf(offsetsOf(100, func(int) int32 { return 3 }), 100, 1); len(starts) != 2 {
		t.Errorf("a little work is cut at %v", starts)
	}
}

func TestAnyOffsetsGiveACut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		offsets, shift, align := make([]int64, 1+r.IntN(600)), r.IntN(64), 1<<r.IntN(4)
		for i := range offsets {
			offsets[i] = int64(r.Uint64()) >> shift
		}
		size := int64(len(offsets) - r.IntN(2)) // there may be too few
		starts := cutOf(offsets, size, align)
		if starts[0] != 0 || starts[len(starts)-1] != size || !slices.IsSorted(starts) || len(starts) > maxChunks+1 {
			t.Fatalf("%d rows with the offsets %v are cut at %v", size, offsets, starts)
		}
	}
}
