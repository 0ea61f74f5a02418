// Package pool is the scheduler: one set of workers that all calls share.
//
// The caller is worker 0 and the rest are goroutines, which spin briefly between jobs and then
// park. Each task is cut into one contiguous part for each worker, always in the same way, so a
// worker meets the same part of an array in successive loops. A worker that runs out steals from
// the far end of another's part.
package pool

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Task is work that comes in independent chunks.
type Task interface {
	Chunks() int
	// Run runs one chunk. No two calls with the same worker overlap within one job.
	Run(worker, chunk int)
	// Pause follows each series of chunks that a worker has run without a break.
	Pause(worker int)
}

// A Drainer is a [Task] that can take chunks and run them without coming back for each.
type Drainer interface {
	// Drain follows a Run by the same worker, and returns how many it took. Any that it leaves are given to Run.
	Drain(worker int, span *Span, fromEnd bool) (taken int64)
}

// Run runs all chunks of the tasks on up to the given number of workers, and waits for them.
func Run[T Task](workers int, tasks []T) {
	chunks := 0
	for _, t := range tasks {
		chunks += t.Chunks()
	}
	if workers = min(workers, chunks); workers <= 1 {
		for _, t := range tasks {
			for chunk := range t.Chunks() {
				t.Run(0, chunk)
			}
			t.Pause(0)
		}
		return
	}

	j := newJob(workers, chunks, tasks)
	shared.publish(j)
	j.work(0)
	shared.withdraw(j)
	if !shared.spin(func() bool { return j.pending.Load() == 0 }) {
		<-j.done
	}
}

type pool struct {
	mu      sync.Mutex
	helpers []*helper
	jobs    atomic.Pointer[[]*job]
	epoch   atomic.Uint64 // counts the jobs published
	crowded atomic.Bool   // the latest job has more workers than processors, so spinning would starve one
}

var shared pool

type helper struct {
	parked atomic.Bool
	wake   chan struct{}
}

func (p *pool) open() []*job {
	if jobs := p.jobs.Load(); jobs != nil {
		return *jobs
	}
	return nil
}

func (p *pool) publish(j *job) {
	p.mu.Lock()
	jobs := append(slices.Clip(p.open()), j)
	p.jobs.Store(&jobs)
	p.crowded.Store(j.workers > runtime.NumCPU())
	p.epoch.Add(1)
	for len(p.helpers) < j.workers-1 {
		h := &helper{wake: make(chan struct{}, 1)}
		p.helpers = append(p.helpers, h)
		go p.help(h, len(p.helpers))
	}
	helpers := p.helpers[:j.workers-1]
	p.mu.Unlock()

	for _, h := range helpers {
		if h.parked.Load() {
			select {
			case h.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (p *pool) withdraw(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	jobs := slices.DeleteFunc(slices.Clone(p.open()), func(other *job) bool { return other == j })
	p.jobs.Store(&jobs)
}

func (p *pool) help(h *helper, worker int) {
	for {
		epoch, useful := p.epoch.Load(), false
		for _, j := range p.open() {
			if worker < j.workers {
				j.work(worker)
				useful = true
			}
		}
		published := func() bool { return p.epoch.Load() != epoch }
		if useful && p.spin(published) {
			continue
		}
		h.parked.Store(true)
		if !published() {
			<-h.wake
		}
		h.parked.Store(false)
	}
}

// spinTime is several times what it takes to park and wake a goroutine.
const spinTime = 50 * time.Microsecond

// spin waits briefly for a condition, and reports whether it came true.
func (p *pool) spin(cond func() bool) bool {
	for start := time.Now(); !cond(); {
		if p.crowded.Load() || time.Since(start) > spinTime {
			return false
		}
	}
	return true
}
