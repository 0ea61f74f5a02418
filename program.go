package kiln

import (
	"context"
	goruntime "runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime"
)

// An executable is a program on some target. Args and results point to Go values. With reuse set,
// the slices of scalars in the results are filled if they have the capacity.
type executable interface {
	Call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error
	Close() error
}

// A Program is what every compiled function has, whatever its signature. Its methods, and the
// calls of the function, are safe to use from many goroutines at once.
type Program struct {
	config  *config
	staged  *ir.Graph
	overlap overlapCheck
	shared  *shared
}

// shared is an executable that is closed when its last user leaves. It is apart from the Program
// so that the collector can close one that was dropped.
type shared struct {
	executable
	state atomic.Int64 // twice the running calls, plus one until it is closed
}

func newProgram(src *source, c *config, staged stage.Program, e executable) *Program {
	p := &Program{config: c, staged: staged.Graph, shared: &shared{executable: e}}
	p.overlap = newOverlapCheck(irTypes(src.params), irTypes(src.results), staged.Mutable)
	p.shared.state.Store(1)
	goruntime.AddCleanup(p, func(s *shared) { _ = s.close() }, p.shared) // nobody is left to tell
	return p
}

func (s *shared) enter() bool {
	for {
		state := s.state.Load()
		if state&1 == 0 || s.state.CompareAndSwap(state, state+2) {
			return state&1 == 1
		}
	}
}

func (s *shared) leave() {
	if s.state.Add(-2) == 0 {
		_ = s.Close() // the call has succeeded, and the Close that asked for this has returned
	}
}

func (s *shared) close() error {
	if s.state.And(^1) == 1 {
		return s.Close()
	}
	return nil
}

func (p *Program) call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	if !p.shared.enter() {
		return ErrClosed
	}
	defer p.shared.leave()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.overlap.check(args, results, reuse); err != nil {
		return err
	}
	return p.shared.Call(ctx, args, results, reuse)
}

// Target returns the name of the target that runs the program.
func (p *Program) Target() string { return p.config.target }

// CopyTime returns how long all calls so far have spent in copying arguments to a worker process
// and results from it. Only the Go target has one.
func (p *Program) CopyTime() time.Duration {
	if e, ok := p.shared.executable.(*runtime.Executable); ok {
		return e.CopyTime()
	}
	return 0
}

// Close unloads the compiled code once the running calls have returned; it does not wait for
// them. Later calls fail with [ErrClosed]. A program that becomes unreachable is closed in time.
func (p *Program) Close() error { return p.shared.close() }
