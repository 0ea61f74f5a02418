package kiln

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	goruntime "runtime"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime"
)

// A Resident is a value whose slices stay on a GPU from one call to the next. It comes from [Keep]
// or from a CallResident, and any compiled function that takes a T takes it, on any target. It is
// safe to use from many goroutines, except while a function writes it as a Buffer.
type Resident[T any] struct {
	value T
	state resident
}

// A resident is a Resident of any type. It does the work, since each generic function is compiled again for
// every signature in a user's program.
type resident struct {
	value unsafe.Pointer
	typ   reflect.Type
	home  *shared[residence]
	kept  bool // its slices are the user's
}

type residence struct{ *runtime.Residence }

func (r residence) Close() error {
	r.Drop()
	return nil
}

func newResident[T any]() *Resident[T] {
	r := new(Resident[T])
	r.state = resident{value: unsafe.Pointer(&r.value), typ: reflect.TypeFor[T]()}
	return r
}

// Keep returns x as a resident value. Each of its slices is uploaded when a GPU first needs it. They
// are not copied, so nothing else may write them until the value is closed. What a function writes
// to them as a Buffer arrives by [Resident.Value] or [Resident.Close].
func Keep[T any](x T) *Resident[T] {
	r := newResident[T]()
	r.value, r.state.kept = x, true
	r.state.settle(new(runtime.Residence))
	return r
}

// Value returns the value as it is now, having downloaded what only a GPU had. Its slices may not be
// written until r is closed.
func (r *Resident[T]) Value() (x T, err error) {
	if err := r.untyped().fetch(); err != nil {
		return x, err
	}
	return r.value, nil
}

// Close frees the memory on GPUs, once the calls that use it have returned. A value that becomes
// unreachable is closed in time.
func (r *Resident[T]) Close() error { return r.untyped().close() }

func (r *Resident[T]) untyped() *resident {
	if r == nil {
		return new(resident)
	}
	return &r.state
}

func (r *resident) settle(home *runtime.Residence) {
	home.Add(ir.TypeOf(r.typ), r.value)
	r.home = newShared(residence{home})
	goruntime.AddCleanup(r, func(s *shared[residence]) { _ = s.close() }, r.home) // it cannot fail
}

func (r *resident) enter() error {
	if r.home == nil {
		return errors.New("kiln: a resident value is nil or zero; make one with Keep")
	}
	if !r.home.enter() {
		return fmt.Errorf("kiln: a resident value is %w", ErrClosed)
	}
	return nil
}

func (r *resident) fetch() error {
	if err := r.enter(); err != nil {
		return err
	}
	defer r.home.leave()
	if err := r.home.resource.Fetch(); err != nil {
		return fmt.Errorf("kiln: %w", err)
	}
	return nil
}

func (r *resident) close() (err error) {
	if r.home == nil {
		return nil
	}
	if r.kept {
		if err = r.fetch(); errors.Is(err, ErrClosed) {
			err = nil
		}
	}
	return errors.Join(err, r.home.close())
}

func invokeResident[R any](ctx context.Context, p *Program, args ...*resident) (*Resident[R], error) {
	r := newResident[R]()
	if err := r.state.compute(ctx, p, args); err != nil {
		return nil, err
	}
	return r, nil
}

// compute makes r the result of a call.
func (r *resident) compute(ctx context.Context, p *Program, residents []*resident) error {
	if p.config.across.asked {
		return errors.New("kiln: a function that is compiled across ranks cannot take resident values; use Call")
	}
	var args []unsafe.Pointer
	var homes []*runtime.Residence
	for _, a := range residents {
		if err := a.enter(); err != nil {
			return err
		}
		defer a.home.leave()
		args, homes = append(args, a.value), append(homes, a.home.resource.Residence)
	}
	home, err := p.callResident(ctx, args, r.value, homes)
	if err == nil {
		r.settle(home)
	}
	return err
}

func (p *Program) callResident(ctx context.Context, args []unsafe.Pointer, result unsafe.Pointer, homes []*runtime.Residence) (home *runtime.Residence, err error) {
	results := []unsafe.Pointer{result}
	chosen, err := p.enter(ctx, args, results, false)
	if err != nil {
		return nil, err
	}
	defer p.shared.leave()
	if m := sealed.Open(p.config.Meter); m != nil {
		defer m.Called(m.Begin(), &err)
	}
	if e, ok := chosen.(*runtime.Executable); ok && e.HasDevices() {
		home, err = e.CallResident(ctx, args, results, homes)
	} else {
		home, err = new(runtime.Residence), p.callOnHost(ctx, chosen, args, results, homes)
	}
	if err == nil {
		p.detach(result, args)
	}
	return home, err
}

func (p *Program) callOnHost(ctx context.Context, e executable, args, results []unsafe.Pointer, homes []*runtime.Residence) error {
	for i, home := range homes {
		if err := home.Fetch(); err != nil {
			return fmt.Errorf("kiln: %w", err)
		}
		if p.overlap.mutable[i] {
			home.Drop()
		}
	}
	return e.Call(ctx, args, results, false)
}

// detach copies the slices of a result that are part of an argument, since either may later be a Buffer.
func (p *Program) detach(result unsafe.Pointer, args []unsafe.Pointer) {
	for _, leaf := range p.overlap.results[0] {
		s, elem := golayout.At(result, leaf.Offset), leaf.Type.Elem()
		if leaf.Type.IsFlat() && p.overlap.reader(golayout.SpanOf(s.Data, s.Len, elem), args) >= 0 {
			own, bytes := golayout.Make(elem, s.Len), s.Len*elem.Size()
			copy(unsafe.Slice((*byte)(own.Data), bytes), unsafe.Slice((*byte)(s.Data), bytes))
			*s = own
		}
	}
}

// CallResident is like [Func1.Call], but leaves the slices of its argument and its result on the
// GPUs that used them. A slice of numbers or bools that is the result or a field of it is only
// downloaded by [Resident.Value].
func (f *Func1[A, R]) CallResident(ctx context.Context, a *Resident[A]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.untyped())
}

// CallResident is like [Func1.CallResident].
func (f *Func2[A, B, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.untyped(), b.untyped())
}

// CallResident is like [Func1.CallResident].
func (f *Func3[A, B, C, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B], c *Resident[C]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.untyped(), b.untyped(), c.untyped())
}

// CallResident is like [Func1.CallResident].
func (f *Func4[A, B, C, D, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B], c *Resident[C], d *Resident[D]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.untyped(), b.untyped(), c.untyped(), d.untyped())
}
