package kiln

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/sealed"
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
	shared  *shared[*executables]
}

// executables are the forms of a program. That for arguments which overlap is built when it is first needed.
type executables struct {
	usual   executable
	build   func(context.Context) (executable, error) // nil if the usual one will do
	turn    chan struct{}                             // holds a value while the next field is used
	ordered executable
}

func (e *executables) choose(ctx context.Context, overlapping bool) (_ executable, err error) {
	if !overlapping || e.build == nil {
		return e.usual, nil
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.ordered == nil {
		e.ordered, err = e.build(ctx)
	}
	return e.ordered, err
}

func (e *executables) Close() error {
	if e.ordered == nil {
		return e.usual.Close()
	}
	return errors.Join(e.usual.Close(), e.ordered.Close())
}

func newProgram(src *source, c *config, staged stage.Program, usual executable, ordered func(context.Context) (executable, error)) *Program {
	p := &Program{config: c, staged: staged.Graph, shared: newShared(&executables{usual: usual, build: ordered, turn: make(chan struct{}, 1)})}
	p.overlap = newOverlapCheck(irTypes(src.params), irTypes(src.results), staged)
	goruntime.AddCleanup(p, func(s *shared[*executables]) { _ = s.close() }, p.shared) // nobody is left to tell
	return p
}

// enter begins a call, and returns what is to run it. The call must then leave, unless there is an error.
func (p *Program) enter(ctx context.Context, args, results []unsafe.Pointer, reuse bool) (e executable, err error) {
	if !p.shared.enter() {
		return nil, errFunctionClosed
	}
	overlapping := false
	if err = ctx.Err(); err == nil {
		overlapping, err = p.overlap.check(args, results, reuse)
	}
	if err == nil {
		e, err = p.shared.resource.choose(ctx, overlapping)
	}
	if err != nil {
		p.shared.leave()
	}
	return e, err
}

var errFunctionClosed = fmt.Errorf("kiln: the function is %w", ErrClosed)

func (p *Program) call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	if p.config.across.asked {
		return p.callAcross(ctx, args, results, reuse)
	}
	return p.callHere(ctx, args, results, reuse)
}

func (p *Program) callHere(ctx context.Context, args, results []unsafe.Pointer, reuse bool) (err error) {
	e, err := p.enter(ctx, args, results, reuse)
	if err != nil {
		return err
	}
	defer p.shared.leave()
	if m := sealed.Open(p.config.Meter); m != nil {
		defer m.Called(m.Begin(), &err)
		ctx = context.WithValue(ctx, meterKey{}, m)
	}
	return e.Call(ctx, args, results, reuse)
}

// Target returns the name of the target that runs the program.
func (p *Program) Target() string { return p.config.target }

// CopyTime returns how long all calls so far have spent in copying arguments to a worker process
// and results from it. Only the Go target has one.
func (p *Program) CopyTime() time.Duration {
	if e, ok := p.shared.resource.usual.(*runtime.Executable); ok {
		return e.CopyTime()
	}
	return 0
}

// DeviceStats returns what GPUs have done for all calls so far: the kernels run, and the arrays moved.
func (p *Program) DeviceStats() runtime.DeviceStats {
	if e, ok := p.shared.resource.usual.(*runtime.Executable); ok {
		return e.DeviceStats()
	}
	return runtime.DeviceStats{}
}

// Close unloads the compiled code once the running calls have returned; it does not wait for
// them. Later calls fail with [ErrClosed]. A program that becomes unreachable is closed in time.
func (p *Program) Close() error { return p.shared.close() }
