package pool

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type funcTask struct {
	chunks int
	run    func(worker, chunk int)
}

func (funcTask) Pause(int) {}

func (t funcTask) Chunks() int           { return t.chunks }
func (t funcTask) Run(worker, chunk int) { t.run(worker, chunk) }

// await waits for a condition that other workers bring about.
func await(t *testing.T, cond func() bool) {
	for deadline := time.Now().Add(time.Minute); !cond(); runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Error("gave up waiting")
			return
		}
	}
}

func TestEveryChunkRunsOnce(t *testing.T) {
	var callers sync.WaitGroup
	for _, workers := range []int{1, 2, 3, 7, 64} {
		callers.Go(func() {
			for chunks := range 100 {
				runs, busy := make([]int, chunks+1), make([]bool, workers)
				visit := func(worker, chunk int) {
					if busy[worker] {
						t.Errorf("worker %d runs two chunks at once", worker)
					}
					busy[worker] = true
					runtime.Gosched()
					runs[chunk]++
					busy[worker] = false
				}
				Run(workers, []funcTask{{chunks, visit}, {1, func(worker, _ int) { visit(worker, chunks) }}})
				if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
					t.Errorf("on %d workers, the chunks ran %v times", workers, runs)
				}
			}
		})
	}
	callers.Wait()
}

// The workers go in step here, so none has cause to steal. That also needs all of them to take part.
func TestSuccessiveLoopsGiveAWorkerTheSamePart(t *testing.T) {
	for _, workers := range []int{2, 64} {
		for _, perWorker := range []int{4, 4, 8} {
			var started atomic.Int64
			Run(workers, []funcTask{{workers * perWorker, func(worker, chunk int) {
				if chunk/perWorker != worker {
					t.Errorf("worker %d of %d ran chunk %d of %d", worker, workers, chunk, workers*perWorker)
				}
				started.Add(1)
				await(t, func() bool { return started.Load() >= int64(workers*(chunk%perWorker+1)) })
			}}})
		}
	}
}

func TestIdleWorkerSteals(t *testing.T) {
	const chunks = 20
	var done atomic.Int64
	Run(2, []funcTask{{chunks, func(_, chunk int) {
		if chunk == 0 {
			await(t, func() bool { return done.Load() == chunks-1 })
		}
		done.Add(1)
	}}})
}

// A drainingTask takes up to three chunks at a time.
type drainingTask struct {
	funcTask
	enter func(worker int)
}

func (t drainingTask) Drain(worker int, span *Span, fromEnd bool) (taken int64) {
	for t.enter(worker); taken < 3; taken++ {
		chunk, ok := span.take(fromEnd)
		if !ok {
			break
		}
		t.run(worker, chunk)
	}
	return taken
}

// A worker without a chunk does not keep the job from ending, after which the task may be gone.
func TestOnlyAWorkerWithAChunkDrains(t *testing.T) {
	const workers, chunks = 3, 50
	for range 100 {
		var runs [chunks]int
		var ran, drained [workers]bool
		Run(workers, []drainingTask{{funcTask{chunks, func(worker, chunk int) {
			runs[chunk]++
			ran[worker] = true
		}}, func(worker int) {
			if drained[worker] = true; !ran[worker] {
				t.Errorf("worker %d drains before it has a chunk", worker)
			}
		}}})
		if slices.Min(runs[:]) != 1 || slices.Max(runs[:]) != 1 || !slices.Contains(drained[:], true) {
			t.Fatalf("the chunks ran %v times, and the workers drained: %v", runs, drained)
		}
	}
}

func TestIdleHelpersPark(t *testing.T) {
	Run(4, []funcTask{{100, func(_, _ int) {}}})
	await(t, func() bool {
		shared.mu.Lock()
		defer shared.mu.Unlock()
		return !slices.ContainsFunc(shared.helpers, func(h *helper) bool { return !h.parked.Load() })
	})
}
