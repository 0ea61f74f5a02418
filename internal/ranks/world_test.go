package ranks

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/ir"
)

// each runs f on n ranks, and returns their errors.
func each(t *testing.T, n int, f func(w *World) error) []error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for rank, transport := range Simulate(n) {
		running.Go(func() {
			w := &World{Transport: transport}
			errs[rank] = f(w)
			if err := w.Leave(); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	return errs
}

func barrier(ctx context.Context, w *World, kind string) error {
	return w.Step(ctx, Step{Kind: kind}, func(c *Channel) error { return c.Barrier() })
}

func wantSame(t *testing.T, errs []error, text string) {
	t.Helper()
	for rank, err := range errs {
		if err == nil || err.Error() != errs[0].Error() || !strings.Contains(err.Error(), text) {
			t.Errorf("rank %d: got %v, want %q on all, and rank 0 has %v", rank, err, text, errs[0])
		}
	}
}

func TestAllToAll(t *testing.T) {
	errs := each(t, 3, func(w *World) error {
		return w.Step(t.Context(), Step{Kind: "x"}, func(c *Channel) error {
			part := func(from, to int) string { return strings.Repeat(fmt.Sprint(from, to), from*to) }
			var send [][]byte
			for r := range c.Size() {
				send = append(send, []byte(part(c.Rank(), r)))
			}
			got, err := c.AllToAll(send)
			for r := range got {
				if string(got[r]) != part(r, c.Rank()) {
					return fmt.Errorf("got %q from %d", got[r], r)
				}
			}
			return err
		})
	})
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

func TestTrapStopsRanksThatCompute(t *testing.T) {
	trap := &ir.Trap{Kind: ir.DivideByZero, Pos: ir.Pos{File: "a.go", Line: 3}, Message: "oops"}
	errs := each(t, 3, func(w *World) error {
		err := w.Together(t.Context(), "work", func(ctx context.Context) error {
			if w.Rank() == 1 {
				return trap
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if err := barrier(t.Context(), w, "afterwards"); err != nil {
			t.Errorf("the World is not usable again: %v", err)
		}
		return err
	})
	wantSame(t, errs, "rank 1: a.go:3: oops")
	var got *ir.Trap
	if !errors.As(errs[2], &got) || *got != *trap || errors.Is(errs[0], context.Canceled) {
		t.Errorf("got the trap %v in %v", got, errs[2])
	}
}

func TestCancellingARankThatWaits(t *testing.T) {
	errs := each(t, 2, func(w *World) error {
		ctx := t.Context()
		if w.Rank() == 1 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, time.Millisecond)
			defer cancel()
		}
		return w.Together(ctx, "work", func(ctx context.Context) error {
			if w.Rank() == 0 {
				<-ctx.Done()
			}
			return barrier(ctx, w, "x")
		})
	})
	if wantSame(t, errs, "rank 1"); !errors.Is(errs[0], context.DeadlineExceeded) {
		t.Error(errs[0])
	}
}

func TestOutOfStep(t *testing.T) {
	errs := each(t, 3, func(w *World) error { return barrier(t.Context(), w, []string{"a", "a", "b"}[w.Rank()]) })
	wantSame(t, errs, "rank 2: the ranks are out of step: it is at b, but rank 0 is at a")

	errs = each(t, 2, func(w *World) error {
		if w.Rank() == 0 {
			return nil
		}
		return errors.Join(barrier(t.Context(), w, "a"), barrier(t.Context(), w, "b"))
	})
	if !errors.Is(errs[1], ErrOutOfStep) || strings.Count(errs[1].Error(), "closing the World") != 2 {
		t.Error(errs[1])
	}
}

func TestPanicIsShared(t *testing.T) {
	errs := each(t, 2, func(w *World) error {
		defer func() { _ = recover() }()
		return w.Together(t.Context(), "work", func(context.Context) error {
			if w.Rank() == 1 {
				panic("no")
			}
			return nil
		})
	})
	wantSame(t, errs[:1], "rank 1: it panicked")
}

func TestMisuse(t *testing.T) {
	w := &World{Transport: Simulate(1)[0]}
	var kept context.Context
	err := w.Together(t.Context(), "work", func(ctx context.Context) error {
		kept = ctx
		return barrier(t.Context(), w, "x")
	})
	if !errors.Is(err, ErrBusy) {
		t.Errorf("with the wrong context: %v", err)
	}
	if err := barrier(kept, w, "x"); err == nil {
		t.Error("an old context works")
	}
	if err := errors.Join(w.Leave(), w.Leave()); err != nil {
		t.Error(err)
	}
	if err := barrier(t.Context(), w, "x"); !errors.Is(err, ErrClosed) {
		t.Errorf("after leaving: %v", err)
	}
}

// Ranks fail and are cancelled at random places in nested steps, and must agree each time.
func TestConcurrentFailuresAgree(t *testing.T) {
	const rounds, n = 400, 3
	var outcomes [n][rounds]string
	each(t, n, func(w *World) error {
		random := rand.New(rand.NewPCG(1, uint64(w.Rank())))
		for round := range rounds {
			ctx, cancel := context.WithCancel(t.Context())
			var nest func(ctx context.Context, depth int) error
			nest = func(ctx context.Context, depth int) error {
				return w.Together(ctx, "work", func(ctx context.Context) error {
					switch random.IntN(40) {
					case 0:
						return errors.New("failed")
					case 1:
						go cancel()
					}
					if depth > 0 {
						_ = nest(ctx, depth-1) // a failure must not be lost by being ignored
					}
					return barrier(ctx, w, "x")
				})
			}
			outcomes[w.Rank()][round] = fmt.Sprint(nest(ctx, 2))
			cancel()
		}
		return nil
	})
	kinds := map[string]bool{}
	for round, first := range outcomes[0] {
		if kinds[first] = true; outcomes[1][round] != first || outcomes[2][round] != first || strings.Contains(first, "out of step") {
			t.Fatalf("round %d: %q, %q, %q", round, first, outcomes[1][round], outcomes[2][round])
		}
	}
	if !kinds["<nil>"] || !kinds["kiln: rank 2: failed"] {
		t.Errorf("the outcomes were only %v", kinds)
	}
}

// If these passed for the same, the ranks would count sessions differently ever after, and miss each other's alarms.
func TestNestingIsPartOfAStep(t *testing.T) {
	errs := each(t, 2, func(w *World) error {
		nothing := func(context.Context) error { return nil }
		if w.Rank() == 0 {
			return w.Together(t.Context(), "a", nothing)
		}
		return w.Together(t.Context(), "a", func(ctx context.Context) error { return w.Together(ctx, "a", nothing) })
	})
	wantSame(t, errs, "out of step")
}

func TestCancellingOneStepThatWaits(t *testing.T) {
	errs := each(t, 2, func(w *World) error {
		return w.Together(t.Context(), "work", func(ctx context.Context) error {
			if w.Rank() == 0 {
				<-ctx.Done()
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, 5*time.Millisecond)
			defer cancel()
			return barrier(ctx, w, "x")
		})
	})
	wantSame(t, errs, "rank 1: context deadline exceeded")
}

// endsLate is a context that ends just after it has first been asked.
type endsLate struct {
	context.Context
	asked atomic.Bool
}

func (c *endsLate) Err() error {
	if c.asked.Swap(true) {
		return context.Canceled
	}
	return nil
}

func TestCancellingAsAHeaderLeaves(t *testing.T) {
	errs := each(t, 2, func(w *World) error {
		return w.Together(t.Context(), "work", func(ctx context.Context) error {
			if w.Rank() == 1 {
				ctx = &endsLate{Context: ctx}
			}
			return errors.Join(barrier(ctx, w, "x"), barrier(ctx, w, "y"))
		})
	})
	wantSame(t, errs, "rank 1: context canceled")
}

func TestContextThatAnotherWorldHasEnded(t *testing.T) {
	var ended context.Context
	each(t, 1, func(w *World) error {
		return w.Together(t.Context(), "outer", func(ctx context.Context) error { ended = ctx; return nil })
	})
	wantSame(t, each(t, 2, func(w *World) error { return barrier(ended, w, "x") }), "rank 0: context canceled")
}

// The others are waiting for bytes, so to send a header would hang, and hide the panic.
func TestPanicWithinAStepGetsOut(t *testing.T) {
	job := Simulate(2)
	w, other := &World{Transport: job[0]}, &World{Transport: job[1]}
	go barrier(t.Context(), other, "x") //nolint:errcheck // it only sends the header that lets the step begin
	defer func() {
		if recover() == nil || w.Leave() == nil {
			t.Error("the panic is lost, or the World still seems to work")
		}
	}()
	_ = w.Step(t.Context(), Step{Kind: "x"}, func(c *Channel) error { panic(fmt.Sprint("after ", c.Barrier())) })
}
