package kiln

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/runtime"
)

// A World is one process's view of a job of several, which are called ranks and all run the same
// program. Whatever takes a World is collective, unless it says otherwise: every rank must do it, in the same order,
// and from one goroutine at a time. It then succeeds on all, or fails on all with the same [*RankError].
type World struct{ ranks *ranks.World }

// A RankError is the failure of one rank, as every rank reports it. Its field Rank is the lowest that
// failed, and it wraps that rank's error. On the others it wraps a copy, in which [errors.As] finds a [*Trap],
// and [errors.Is] finds this package's errors, those of contexts, and fs.ErrNotExist and fs.ErrPermission.
type RankError = ranks.Error

// ErrOutOfStep means that the ranks hold different programs, or have come to different collective steps.
var ErrOutOfStep = ranks.ErrOutOfStep

func init() { ranks.Known = append(ranks.Known, ErrUnavailable, ErrDevice, ErrOverlap) }

func newWorld(t ranks.Transport) *World {
	return &World{&ranks.World{Transport: t, Observe: newStepRecorder(t).observe}}
}

// Join makes this process a rank of the job that mpiexec or srun has started, and waits for the
// others. A process that was started in another way, or with KILN_MPI=off, is the only rank of its World, and needs no MPI.
// A process can join once, and must close the World before it exits. If Join fails, it should exit with an error.
//
// The first Join builds a small library with MPI's compiler wrapper, which is mpicc or else the one that MPICC names.
// If there is none, or its MPI does not find the launcher's job, the error wraps [ErrUnavailable].
//
// In later compiles the defaults of [Threads], [MemoryLimit] and [Devices] are this rank's share of its host,
// and vectors are no wider than those of any rank.
func Join(ctx context.Context) (*World, error) {
	log, err := loggerFromEnvironment()
	if err != nil {
		return nil, err
	}
	t, err := sealed.Open(runtime.Config{CacheDir: os.Getenv("KILN_CACHE"), Logger: log}.Services()).Join(ctx)
	var agreed *RankError
	switch {
	case errors.As(err, &agreed):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("kiln: %w", err)
	}
	return newWorld(t), nil
}

// maxSimulated bounds the ranks of a simulation, whose memory grows with their square.
const maxSimulated = 1024

// Simulate runs f as each of n ranks, which are goroutines of this process, and needs no MPI. It is
// for tests. It closes the Worlds, and returns the error of the lowest rank that has one. It prefers
// any other to [ErrOutOfStep], which is all that the rest can tell of a rank that has returned early.
func Simulate(n int, f func(*World) error) error {
	if n < 1 || n > maxSimulated {
		return fmt.Errorf("kiln: cannot simulate %d ranks, but only from 1 to %d", n, maxSimulated)
	}
	errs := make([]error, n)
	var running sync.WaitGroup
	for rank, t := range ranks.Simulate(n) {
		running.Go(func() {
			w := newWorld(t)
			defer func() { errs[rank] = errors.Join(errs[rank], w.Close()) }()
			errs[rank] = f(w)
		})
	}
	running.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, ErrOutOfStep) }); i >= 0 {
		return errs[i]
	}
	return cmp.Or(errs...)
}

// Rank returns the number of this rank, from zero. It is not collective.
func (w *World) Rank() int { return w.ranks.Rank() }

// Size returns the number of ranks. It is not collective.
func (w *World) Size() int { return w.ranks.Size() }

// Share returns which of n things fall to this rank, when they are dealt evenly in rank order. It is not collective.
func (w *World) Share(n int) (lo, hi int) {
	bound := func(rank int) int {
		high, low := bits.Mul64(uint64(max(n, 0)), uint64(rank))
		q, _ := bits.Div64(high, low, uint64(w.Size()))
		return int(q)
	}
	return bound(w.Rank()), bound(w.Rank() + 1)
}

// Together runs f on every rank, and makes one rank's failure that of all. If f fails or ctx ends on
// one, the context of f ends on the others, and so do their collective steps. Those must use that context.
// The name says what f does, for errors and profiles, and must be the same on all ranks. If it starts with
// "compiling", a profile does not take waits in it for a sign of uneven work.
func (w *World) Together(ctx context.Context, name string, f func(ctx context.Context) error) error {
	return w.ranks.Together(withSite(ctx), name, f)
}

// Traffic is what a rank has communicated. A byte counts once for each rank that gets it, however MPI routes it.
type Traffic struct{ Steps, BytesSent, BytesReceived int64 }

// Traffic returns this rank's totals so far. It is not collective.
func (w *World) Traffic() (t Traffic) {
	t.Steps, t.BytesSent, t.BytesReceived = w.ranks.Traffic()
	return t
}

// Close waits for all ranks to close, and then ends MPI, which cannot be joined again. Whatever
// collective step the others try meanwhile fails with [ErrOutOfStep].
func (w *World) Close() error { return w.ranks.Leave() }
