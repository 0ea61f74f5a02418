package memory

import "testing"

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
