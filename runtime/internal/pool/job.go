package pool

import (
	"runtime"
	"sync/atomic"
)

// A job is one call of [Run].
type job struct {
	workers int
	tasks   []Task
	parts   []Span // for each task, one for each worker
	pending atomic.Int64
	done    chan struct{}
}

// A Span is a range of chunks that have not been taken. Native code takes from it too, and finds
// the first in the low half of its first word, and the end in the high half.
type Span struct {
	word atomic.Uint64
	_    [56]byte // a cache line of its own
}

func (s *Span) empty() bool {
	span := s.word.Load()
	return uint32(span) == uint32(span>>32)
}

func (s *Span) take(fromEnd bool) (chunk int, ok bool) {
	for {
		span := s.word.Load()
		first, end := uint32(span), uint32(span>>32)
		switch {
		case first == end:
			return 0, false
		case fromEnd && s.word.CompareAndSwap(span, span-1<<32):
			return int(end - 1), true
		case !fromEnd && s.word.CompareAndSwap(span, span+1):
			return int(first), true
		}
	}
}

func newJob[T Task](workers, chunks int, tasks []T) *job {
	j := &job{workers: workers, parts: make([]Span, len(tasks)*workers), done: make(chan struct{})}
	j.pending.Store(int64(chunks))
	next := 0 // tasks with too few chunks to go round are dealt out in turn
	for i, t := range tasks {
		j.tasks = append(j.tasks, t)
		n, parts := t.Chunks(), j.parts[i*workers:]
		shares, offset := min(n, workers), 0
		if shares < workers {
			offset, next = next, next+shares
		}
		for k := range shares {
			parts[(offset+k)%workers].word.Store(uint64(n*k/shares) | uint64(n*(k+1)/shares)<<32)
		}
	}
	return j
}

// work runs the worker's own parts, and then what is left of the others'.
func (j *job) work(worker int) {
	// Go takes the processor from a goroutine that is in native code, and may then resume it on
	// another thread. That thread can land on a busy core, and wait milliseconds to be moved.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var finished int64
	for distance := range j.workers {
		owner := (worker + distance) % j.workers
		for i, t := range j.tasks {
			finished += drain(t, worker, &j.parts[i*j.workers+owner], distance > 0)
		}
	}
	if finished > 0 && j.pending.Add(-finished) == 0 {
		close(j.done)
	}
}

// drain runs the chunks of a span until there are none, and returns how many it took. It touches the
// task only once it has taken a chunk, since until then the job may end, and its code be unloaded.
func drain(t Task, worker int, span *Span, fromEnd bool) (taken int64) {
	for {
		chunk, ok := span.take(fromEnd)
		if !ok {
			break
		}
		t.Run(worker, chunk)
		taken++
		if d, ok := t.(Drainer); ok && !span.empty() {
			taken += d.Drain(worker, span, fromEnd)
		}
	}
	if taken > 0 {
		t.Pause(worker)
	}
	return taken
}
