package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"unsafe"
)

func TestSizeClasses(t *testing.T) {
	sizes := map[int]int{}
	for bytes := 0; bytes < 1<<45; bytes += 1 + bytes/37 {
		class, size := sizeClass(bytes)
		again, same := sizeClass(size)
		if size < bytes || size > max(minSize, bytes+bytes/8) || again != class || same != size || class >= len(pools) {
			t.Fatalf("%d bytes have class %d and size %d", bytes, class, size)
		}
		if other, ok := sizes[class]; ok && other != size {
			t.Fatalf("class %d has the sizes %d and %d", class, other, size)
		}
		sizes[class] = size
	}
}

func TestBudget(t *testing.T) {
	b := Budget{Limit: 1 << 20, SharedLimit: 1 << 20}
	first := b.Alloc(1<<16, 8)
	if first == nil || b.Alloc(1<<16+1, 8) != nil || b.Alloc(1<<62, 8) != nil {
		t.Fatal("the limit is not kept")
	}
	if other := (&Budget{Limit: 1 << 20, SharedLimit: 1 << 20}); other.Alloc(1<<16+1, 8) != nil {
		t.Fatal("the shared limit is not kept")
	}
	b.Free(first)
	if b.Alloc(1<<16, 8) != first {
		t.Error("a freed block is not used again")
	}
	if b.Reset(); held.Load() != 0 {
		t.Errorf("%d bytes are still charged", held.Load())
	}
}

func TestDroppedResultsAreUsedAgain(t *testing.T) {
	const size, calls = 4 * recycleSize, 8
	inputs := Uninitialized(2 * calls * size) // which put off the collector; no page of them is touched
	for gogc, recycles := range map[int]bool{100: true, 400: false, -1: false} {
		old := debug.SetGCPercent(gogc)
		debug.FreeOSMemory()
		places := map[uintptr]bool{}
		for range calls {
			places[uintptr(get(size).Data)] = true
		}
		if debug.SetGCPercent(old); recycles != (len(places) <= 3) {
			t.Errorf("with GOGC=%d, %d results were in %d places", gogc, calls, len(places))
		}
	}
	runtime.KeepAlive(inputs)
}

func TestAHeapOfPointersIsLeftAlone(t *testing.T) {
	pointers := make([]unsafe.Pointer, recycleSize/sizePerScan)
	runtime.GC()
	h := readHeap()
	if h.free, h.young, h.gogc = 0, 1<<40, 100; h.worthCollecting(recycleSize) || !h.worthCollecting(1<<40) {
		t.Errorf("the choice is wrong for %+v", h)
	}
	runtime.KeepAlive(pointers)
}
