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
	home  *shared[residence]
	kept  bool // its slices are the user's
}

type residence struct{ *runtime.Residence }

func (r residence) Close() error {
	r.Drop()
	return nil
}

// Keep returns x as a resident value. Each of its slices is uploaded when a GPU first needs it. They
// are not copied, so nothing else may write them until the value is closed. What a function writes
// to them as a Buffer arrives by [Resident.Value] or [Resident.Close].
func Keep[T any](x T) *Resident[T] {
	r := &Resident[T]{value: x, kept: true}
	r.settle(new(runtime.Residence))
	return r
}

func (r *Resident[T]) settle(home *runtime.Residence) {
	home.Add(ir.TypeOf(reflect.TypeFor[T]()), unsafe.Pointer(&r.value))
	r.home = newShared(residence{home})
	goruntime.AddCleanup(r, func(s *shared[residence]) { _ = s.close() }, r.home) // it cannot fail
}

// Value returns the value as it is now, having downloaded what only a GPU had. Its slices may not be
// written until r is closed.
func (r *Resident[T]) Value() (x T, err error) {
	arg := r.argument()
	if err := arg.enter(); err != nil {
		return x, err
	}
	defer arg.home.leave()
	if err := arg.home.resource.Fetch(); err != nil {
		return x, fmt.Errorf("kiln: %w", err)
	}
	return r.value, nil
}

// Close frees the memory on GPUs, once the calls that use it have returned. A value that becomes
// unreachable is closed in time.
func (r *Resident[T]) Close() (err error) {
	if r.argument().home == nil {
		return nil
	}
	if r.kept {
		if _, err = r.Value(); errors.Is(err, ErrClosed) {
			err = nil
		}
	}
	return errors.Join(err, r.home.close())
}

// A residentArgument is a Resident of any type.
type residentArgument struct {
	value unsafe.Pointer
	home  *shared[residence]
}

func (r *Resident[T]) argument() residentArgument {
	if r == nil {
		return residentArgument{}
	}
	return residentArgument{unsafe.Pointer(&r.value), r.home}
}

func (a residentArgument) enter() error {
	if a.home == nil {
		return errors.New("kiln: a resident value is nil or zero; make one with Keep")
	}
	if !a.home.enter() {
		return fmt.Errorf("kiln: a resident value is %w", ErrClosed)
	}
	return nil
}

func invokeResident[R any](ctx context.Context, p *Program, residents ...residentArgument) (*Resident[R], error) {
	if p.config.across.asked {
		return nil, errors.New("kiln: a function that is compiled across ranks cannot take resident values; use Call")
	}
	var args []unsafe.Pointer
	var homes []*runtime.Residence
	for _, a := range residents {
		if err := a.enter(); err != nil {
			return nil, err
		}
		defer a.home.leave()
		args, homes = append(args, a.value), append(homes, a.home.resource.Residence)
	}
	r := new(Resident[R])
	home, err := p.callResident(ctx, args, unsafe.Pointer(&r.value), homes)
	if err != nil {
		return nil, err
	}
	r.settle(home)
	return r, nil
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
	return invokeResident[R](ctx, f.Program, a.argument())
}

// CallResident is like [Func1.CallResident].
func (f *Func2[A, B, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.argument(), b.argument())
}

// CallResident is like [Func1.CallResident].
func (f *Func3[A, B, C, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B], c *Resident[C]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.argument(), b.argument(), c.argument())
}

// CallResident is like [Func1.CallResident].
func (f *Func4[A, B, C, D, R]) CallResident(ctx context.Context, a *Resident[A], b *Resident[B], c *Resident[C], d *Resident[D]) (*Resident[R], error) {
	return invokeResident[R](ctx, f.Program, a.argument(), b.argument(), c.argument(), d.argument())
}
