package mpitest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func wantError(t *testing.T, err, kind error, texts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want one that wraps %v and says %q", err, kind, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error %q does not say %q", err, text)
		}
	}
}

// wantSame checks that every rank has the error, which also shows that the World still works.
func wantSame(t *testing.T, w *kiln.World, err, kind error, text string) {
	t.Helper()
	if all := must(kiln.AllGather(t.Context(), w, fmt.Sprint(err))); len(slices.Compact(all)) != 1 {
		t.Errorf("the ranks have the errors %q", all)
	}
	wantError(t, err, kind, text)
}

// A launch is slow, so the cases share one.
func TestJob(t *testing.T) {
	for n := 1; n <= 3; n++ {
		testenv.OnRanks(t, n, func(t *testing.T) {
			w := must(kiln.Join(t.Context()))
			if w.Size() != n {
				t.Fatalf("there are %d ranks", w.Size())
			}
			shares(t, w)
			collectives(t, w)
			if n > 1 {
				failures(t, w)
			}
			_, err := kiln.Join(t.Context())
			wantError(t, err, nil, "only once")
			if err := errors.Join(w.Close(), w.Close()); err != nil {
				t.Error(err)
			}
			_, err = kiln.Join(t.Context())
			wantError(t, err, nil, "only once")
			_, err = kiln.AllGather(t.Context(), w, 1)
			wantError(t, err, kiln.ErrClosed)
		})
	}
}

func collectives(t *testing.T, w *kiln.World) {
	for _, scale := range []int{0, 1, 300_001} {
		part := func(from, to int) string { return strings.Repeat(fmt.Sprint(from, to), scale*(from+to)) }
		var parts []string
		for r := range w.Size() {
			parts = append(parts, part(w.Rank(), r))
		}
		gathered, dealt := must(kiln.AllGather(t.Context(), w, parts[0])), must(kiln.AllToAll(t.Context(), w, parts))
		for r := range w.Size() {
			if gathered[r] != part(r, 0) || dealt[r] != part(r, w.Rank()) {
				t.Errorf("at the scale %d, rank %d has the wrong parts from rank %d", scale, w.Rank(), r)
			}
		}
	}
}

func failures(t *testing.T, w *kiln.World) {
	last := w.Size() - 1
	// It never ends for a positive number, and traps for zero.
	f := must(kiln.Compile1(t.Context(), func(n ops.Rep[int]) ops.Rep[int] {
		x := ops.NewVar(ops.Div(n, n))
		ops.While(func() ops.Rep[bool] { return ops.Gt(x.Get(), ops.Const(0)) }, func() { x.Set(n) })
		return x.Get()
	}))
	compute := func(ctx context.Context, n int) error {
		return w.Together(ctx, "work", func(ctx context.Context) error {
			_, err := f.Call(ctx, n)
			return err
		})
	}

	err := compute(t.Context(), last-w.Rank())
	wantSame(t, w, err, nil, fmt.Sprintf("rank %d: ", last))
	if trap, ok := errors.AsType[*kiln.Trap](err); !ok || trap.Kind != kiln.DivideByZero {
		t.Errorf("%v is not the trap", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if w.Rank() == 1 {
		time.AfterFunc(5*time.Millisecond, cancel)
	}
	wantSame(t, w, compute(ctx, 1), context.Canceled, "rank 1: ")

	if w.Rank() == last {
		_, err = kiln.AllToAll(t.Context(), w, make([]int, w.Size()))
	} else {
		_, err = kiln.AllGather(t.Context(), w, 1)
	}
	wantSame(t, w, err, kiln.ErrOutOfStep, "it is at all-to-all, but rank 0 is at all-gather")
	if err := f.Close(); err != nil {
		t.Error(err)
	}
}
