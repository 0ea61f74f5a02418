package ranks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A World is one rank's view of its job.
type World struct {
	Transport
	// Observe, if it is set, is told of each step that has ended.
	Observe func(context.Context, Event)

	busy           atomic.Bool // a session is under way
	closed         bool
	lost           error  // why the other ranks can no longer be reached
	sessions       uint64 // so far, which is the same number on all ranks
	sent, received atomic.Int64
	steps          atomic.Int64
}

// Errors of misuse, which only the rank at fault sees.
var (
	ErrBusy   = errors.New("kiln: the World is in use by another goroutine, or this is not the context that Together passed")
	ErrClosed = errors.New("closed")
)

// alarmPeriod is how often a rank that computes looks for the failure of another.
const alarmPeriod = 20 * time.Millisecond

// A session is an outermost Together. Its first failure is the result of all that follows in it.
type session struct {
	world  *World
	number uint64
	stop   context.CancelCauseFunc

	cause atomic.Pointer[error] // this rank's own first failure

	turn  sync.Mutex // held during a step, and for the fields below
	err   error      // what the ranks agreed on
	ended bool
}

// A scope is a Together, as its context carries it under the key of the World.
type scope struct {
	*session
	name  string
	depth uint64 // how many are under way, so that the ranks begin and end sessions together
}

// Together runs f on every rank, and returns nil or the same error on all. A failure, or the end of
// ctx, on one rank ends the context of f on the others. The name must be the same on all.
func (w *World) Together(ctx context.Context, name string, f func(context.Context) error) error {
	return w.within(ctx, func(ctx context.Context, outer scope) error {
		s := scope{outer.session, cmp.Or(name, outer.name), outer.depth + 1}
		ctx = context.WithValue(ctx, w, s)
		err := errors.New("it panicked, or ended its goroutine")
		finish := sync.OnceValue(func() error {
			if err != nil {
				s.fail(ctx, err)
			}
			return s.step(ctx, Step{Kind: "the end of " + name, Quiet: true}, func(c *Channel) error { return c.Barrier() })
		})
		defer finish() //nolint:errcheck // this is for a panic, which goes on
		if early := s.outcome(ctx); early != nil {
			err = early
		} else {
			err = f(ctx)
		}
		return finish()
	})
}

// within runs f in the session of ctx, or in a new one.
func (w *World) within(ctx context.Context, f func(context.Context, scope) error) error {
	outer, _ := ctx.Value(w).(scope)
	s, callers := outer.session, ctx
	if s == nil {
		if !w.busy.CompareAndSwap(false, true) {
			return ErrBusy
		}
		defer w.busy.Store(false)
		if w.closed {
			return fmt.Errorf("kiln: the World is %w", ErrClosed)
		}
		if w.lost != nil {
			return w.lost
		}
		w.sessions++
		s = &session{world: w, number: w.sessions}
		ctx, s.stop = context.WithCancelCause(ctx)
		defer s.end(s.listen())
	}
	defer context.AfterFunc(callers, func() { s.fail(callers, callers.Err()) })()
	outer.session = s
	return f(ctx, outer)
}

// stopped is the cause of a context that another rank's failure in the session has ended.
type stopped struct{ in *session }

func (stopped) Error() string { return "another rank has failed" }

// listen stops the session when another rank raises the alarm, until the result is called.
func (s *session) listen() (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(alarmPeriod, func() { // most sessions end before it starts
		for s.world.Alarmed() != s.number {
			select {
			case <-done:
				return
			case <-time.After(alarmPeriod):
			}
		}
		s.stop(stopped{s})
	})
	return func() { timer.Stop(); close(done) }
}

func (s *session) end(stopListening func()) {
	stopListening()
	s.turn.Lock()
	defer s.turn.Unlock()
	s.ended = true
	s.stop(stopped{s})
}

// fail notes a failure of this rank, unless that only echoes another's, and raises the alarm.
func (s *session) fail(ctx context.Context, err error) {
	if !errors.Is(context.Cause(ctx), stopped{s}) && s.cause.CompareAndSwap(nil, &err) {
		s.world.Alarm(s.number)
	}
}

// outcome returns why there is no use in going on, or nil.
func (s *session) outcome(ctx context.Context) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.err != nil {
		return s.err
	}
	return ctx.Err()
}

// Traffic returns the steps that this rank has taken, and the bytes that it has sent and received.
func (w *World) Traffic() (steps, sent, received int64) {
	return w.steps.Load(), w.sent.Load(), w.received.Load()
}

// Leave waits until all ranks leave, and closes the transport. Meanwhile whatever the others try fails.
func (w *World) Leave() error {
	for {
		err := w.Step(context.Background(), Step{Kind: "closing the World", Quiet: true}, func(c *Channel) error {
			err := c.Barrier()
			w.closed = err == nil
			return err
		})
		var agreed *Error
		switch {
		case err == nil:
			return w.Close()
		case errors.Is(err, ErrClosed) && !errors.As(err, &agreed):
			return nil
		case !errors.As(err, &agreed):
			return err
		}
	}
}
