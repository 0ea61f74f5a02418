package memory

import (
	"runtime"
	"runtime/metrics"
)

// A result belongs to the caller, so only the collector can tell that its memory is free again. Left
// to itself, that waits until the heap has doubled, and meanwhile each call waits for the system to
// clear and map new pages, which can take longer than the kernel that fills them.
const (
	recycleSize = 64 << 20 // from which a collection may be cheaper than new pages
	sizePerScan = 64       // bytes of a block for each that the collector reads, so that a vain collection costs a few percent
)

// A heap is what Go reports of its own.
type heap struct {
	free      uint64 // and still mapped
	young     uint64 // allocated since the last collection
	scannable uint64
	gogc      uint64 // which is huge if the collector is off
}

func readHeap() heap {
	s := []metrics.Sample{
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/total:bytes"}, {Name: "/gc/gogc:percent"},
	}
	metrics.Read(s)
	at := func(i int) uint64 { return s[i].Value.Uint64() }
	return heap{free: at(0), young: at(1) - min(at(1), at(2)), scannable: at(3), gogc: at(4)}
}

// worthCollecting reports whether a block would take new pages, and a quick collection may find room
// for it. A program that has raised GOGC has asked for fewer collections.
func (h heap) worthCollecting(size uint64) bool {
	return h.free < size && h.young >= size && h.scannable <= size/sizePerScan && h.gogc <= 100
}

// makeRoom comes before the allocation of a block.
func makeRoom(size int) {
	if size >= recycleSize && readHeap().worthCollecting(uint64(size)) {
		runtime.GC()
	}
}
