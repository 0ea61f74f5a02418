package engine

import (
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
)

// How a loop is cut depends on the program and its data, never on threads or timing. Partial
// results are merged in order, so the bits of the result do not depend on those either.
const (
	chunkWork      = 1 << 16 // additions; less would not repay waking a worker
	maxChunks      = 256
	maxArrayChunks = 128 // if each chunk leaves arrays behind
)

// Estimate returns the work for the sizes that are in the frame.
func (f *Frame) Estimate(w Work) (additions float64) {
	for _, term := range w.Terms {
		additions += term.Coefficient * float64(f.Product(term.Factors))
	}
	if w.Irregular {
		return max(additions, chunkWork) // any iteration may be a long one
	}
	return additions
}

// cut adds the starts of the chunks after the first, and reports whether each is worth a thread.
func (t *task) cut(loop *Loop, size int64) (heavy bool) {
	most, align := float64(maxChunks), int64(loop.Align)
	if loop.Merge >= 0 && loop.leavesArrays() {
		most = maxArrayChunks
	}
	if size < align {
		align = 1 // too few iterations for the vectors are no reason to do without threads
	}
	if rows := &loop.Rows; rows.PerEntry > 0 && size > 0 && int64(t.slots[rows.Offsets.Slot+1]) > size {
		return t.cutRows(rows, size, align, most)
	}
	chunks := min(t.Estimate(t.step.Work)*float64(size)/chunkWork, most)
	if chunks >= 2 {
		length := ceilDiv(ceilDiv(size, int64(chunks)), align) * align
		for k := range ceilDiv(size, length) - 1 {
			t.starts = append(t.starts, (k+1)*length)
		}
	}
	return chunks >= 1
}

func (l *Loop) leavesArrays() bool {
	return slices.ContainsFunc(l.Partial, func(v Value) bool { return v.IsSlice })
}

func ceilDiv(a, b int64) int64 { return (a-1)/b + 1 }

// cutRows gives the chunks equal work. The kernel has yet to check the offsets, so they may be anything.
func (t *task) cutRows(rows *Rows, size, align int64, most float64) (heavy bool) {
	perRow := int64(min(t.Estimate(Work{Terms: rows.Rest.Terms}), chunkWork))
	first := t.offset(rows, 0)
	before := func(row int64) int64 { return row*perRow + (t.offset(rows, row)-first)*int64(rows.PerEntry) }
	total := before(size)
	chunks := min(max(float64(total), t.Estimate(rows.Rest)*float64(size))/chunkWork, most)
	for k := int64(1); k < int64(chunks); k++ {
		last := t.starts[len(t.starts)-1]
		lo, hi := int64(0), size
		for share := total / int64(chunks) * k; lo < hi; {
			if mid := lo + (hi-lo)/2; before(mid+1) <= share {
				lo = mid + 1
			} else {
				hi = mid
			}
		}
		// The share ends within row lo. If that is long, it comes again, and then ends a chunk of its own.
		if start := max(lo/align*align, last+align); start < size && start <= lo+align {
			t.starts = append(t.starts, start)
		}
	}
	return chunks >= 1
}

func (t *task) offset(rows *Rows, i int64) int64 {
	at := unsafe.Add(memory.Pointer(&t.slots[rows.Offsets.Slot]), i*int64(rows.Offsets.ElemSize))
	if rows.Offsets.ElemSize == 4 {
		return int64(*(*int32)(at))
	}
	return *(*int64)(at)
}
