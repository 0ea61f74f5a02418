package engine

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/pool"
)

// A task is one run of a kernel.
type task struct {
	*Frame
	step     *Step
	starts   []int64 // of the chunks, and then the end. A kernel that is no loop has one, which is empty
	partials []uint64
	counts   []int64 // for the counters of a profiled step
}

// prepare allocates what is known beforehand, and reports whether each chunk is worth a thread.
func (t *task) prepare(step *Step) (heavy bool) {
	t.step, t.starts = step, append(t.starts[:0], 0)
	t.counts = append(t.counts[:0], make([]int64, len(step.Counters))...)
	loop := step.Loop
	if loop == nil {
		t.starts = append(t.starts, 0)
		return step.Heavy
	}
	size := int64(t.slots[step.Operand])
	heavy = t.cut(loop, size)
	t.starts = append(t.starts, size)
	words := t.Chunks()*loop.Words + 1
	t.partials = slices.Grow(t.partials[:0], words)[:words]
	t.NewArrays(loop)
	return heavy
}

// NewArrays allocates the outputs of a loop whose lengths are known beforehand.
func (f *Frame) NewArrays(loop *Loop) {
	for _, array := range loop.Arrays {
		n := f.Product(array.Factors)
		f.slots[array.Count] = uint64(n)
		for _, column := range array.Columns {
			f.NewArray(column, n, array.Site)
		}
	}
}

// Product multiplies some slots, and saturates. A negative factor counts as zero: it is a length that is about to fail its check.
func (f *Frame) Product(factors []Slot) int64 {
	product := int64(1)
	for _, slot := range factors {
		switch factor := int64(f.slots[slot]); {
		case factor <= 0:
			return 0
		case product > 1 && factor > math.MaxInt64/product:
			product = math.MaxInt64
		default:
			product *= factor
		}
	}
	return product
}

// Chunks is part of [pool.Task].
func (t *task) Chunks() int { return len(t.starts) - 1 }

// Run is part of [pool.Task].
func (t *task) Run(worker, chunk int) {
	if !t.Running() {
		return
	}
	w, loop := t.worker(worker), t.step.Loop
	if t.trace != nil && w.since == 0 {
		w.since, w.step = t.Tracer.Now(), t.step
	}
	if loop == nil {
		w.run(t.step.Kernel, 0, 0, t.slots, t.step.Outputs)
		return
	}
	words := t.partials[chunk*loop.Words:]
	w.Partial = unsafe.Pointer(&words[0])
	w.run(t.step.Kernel, t.starts[chunk], t.starts[chunk+1], words, loop.Partial)
}

// Drain is part of [pool.Drainer]. It leaves a loop to Run if each chunk's arrays must be rescued from scratch memory.
func (t *task) Drain(worker int, span *pool.Span, fromEnd bool) int64 {
	loop := t.step.Loop
	if t.Drains == nil || !t.Running() || loop.leavesArrays() {
		return 0
	}
	w := t.worker(worker)
	w.Partial = unsafe.Pointer(&t.partials[0])
	return t.Drains[t.step.Kernel](&w.Context, span, fromEnd, t.starts, loop.Words)
}

// Pause is part of [pool.Task].
func (t *task) Pause(worker int) {
	if w := t.workers[worker]; t.trace != nil && w != nil && w.since != 0 {
		w.spans, w.since = append(w.spans, w.event(Worked, t.step, w.since)), 0
		t.collect(w)
	}
}

// finishLoop puts together what the chunks left.
func (t *task) finishLoop() {
	loop := t.step.Loop
	t.Merge(loop, t.partials, t.Chunks())
	t.collect(t.callingWorker())
	for i := range loop.Lists {
		t.join(&loop.Lists[i])
	}
}

// Merge computes the reductions of a loop, if it has any, from the partial results of its chunks.
func (f *Frame) Merge(loop *Loop, partials []uint64, chunks int) {
	if loop.Merge >= 0 {
		w := f.callingWorker()
		w.Partial = unsafe.Pointer(&partials[0])
		w.run(loop.Merge, 0, int64(chunks), f.slots, loop.Merged)
	}
}

func (t *task) join(list *List) {
	if t.Chunks() == 1 {
		t.slots[list.Count] = t.partials[list.PartLength]
		for i, column := range list.Columns {
			copy(t.slots[column.Slot:][:2], t.partials[list.Parts[i]:])
		}
		return
	}
	j := &joining{t, list, make([]int64, t.Chunks()+1)}
	for chunk := range t.Chunks() {
		j.starts[chunk+1] = j.starts[chunk] + int64(t.partials[chunk*t.step.Loop.Words+int(list.PartLength)])
	}
	total, workers := j.starts[t.Chunks()], 1
	t.slots[list.Count] = uint64(total)
	for _, column := range list.Columns {
		t.NewArray(column, total, list.Site)
	}
	if total >= chunkWork {
		workers = t.Threads
	}
	if t.Running() {
		pool.Run(workers, []*joining{j})
	}
}

// A joining copies each chunk's part of a list to its place in the whole.
type joining struct {
	of     *task
	list   *List
	starts []int64
}

// Chunks is part of [pool.Task].
func (j *joining) Chunks() int { return j.of.Chunks() }

// Pause is part of [pool.Task].
func (*joining) Pause(int) {}

// Run is part of [pool.Task].
func (j *joining) Run(_, chunk int) {
	start, rows := int(j.starts[chunk]), int(j.starts[chunk+1]-j.starts[chunk])
	for i := 0; i < len(j.list.Columns) && rows > 0; i++ {
		column := j.list.Columns[i]
		size, part := column.ElemSize, &j.of.partials[chunk*j.of.step.Loop.Words+int(j.list.Parts[i])]
		memory.Copy(unsafe.Add(memory.Pointer(&j.of.slots[column.Slot]), start*size), memory.Pointer(part), rows*size)
	}
}
