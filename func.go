package kiln

import (
	"context"
	"errors"
	"unsafe"

	"github.com/kiln-dsl/kiln/lms"
)

func compileFunc(ctx context.Context, f any, opts []Option) (*Program, error) {
	src, err := newSource(f)
	if err != nil {
		return nil, err
	}
	return compile(ctx, src, opts)
}

// invoke calls p on the arguments, with dst as the only result.
func invoke[R any](ctx context.Context, p *Program, dst *R, reuse bool, args ...unsafe.Pointer) error {
	if dst == nil {
		return errors.New("kiln: the destination is a nil pointer")
	}
	return p.call(ctx, args, []unsafe.Pointer{unsafe.Pointer(dst)}, reuse)
}

// A Func1 is a compiled function of one argument.
type Func1[A, R any] struct{ *Program }

// Compile1 stages f by running it, and compiles what it describes. Its parameter and result may
// be a Rep, a Buffer, or any other [lms.Staged] type. The context bounds only the compilation.
func Compile1[SA lms.Staged[SA, A], SR lms.Staged[SR, R], A, R any](
	ctx context.Context, f func(SA) SR, opts ...Option,
) (*Func1[A, R], error) {
	p, err := compileFunc(ctx, f, opts)
	if err != nil {
		return nil, err
	}
	return &Func1[A, R]{p}, nil
}

// Call runs the function. It returns promptly when the context ends.
//
// The result is the caller's to keep. If it has a slice of numbers that is a slice of an argument,
// the two may share memory.
func (f *Func1[A, R]) Call(ctx context.Context, a A) (r R, err error) {
	err = invoke(ctx, f.Program, &r, false, unsafe.Pointer(&a))
	return r, err
}

// CallInto is like Call, but stores the result in *dst. A slice of numbers or bools that is dst
// or a field of it is filled in place if it has the capacity, which must not overlap an argument.
// After an error, the contents of dst are unspecified.
func (f *Func1[A, R]) CallInto(ctx context.Context, dst *R, a A) error {
	return invoke(ctx, f.Program, dst, true, unsafe.Pointer(&a))
}

// A Func2 is a compiled function of two arguments.
type Func2[A, B, R any] struct{ *Program }

// Compile2 is [Compile1] for a function of two arguments.
func Compile2[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SR lms.Staged[SR, R], A, B, R any](
	ctx context.Context, f func(SA, SB) SR, opts ...Option,
) (*Func2[A, B, R], error) {
	p, err := compileFunc(ctx, f, opts)
	if err != nil {
		return nil, err
	}
	return &Func2[A, B, R]{p}, nil
}

// Call is like [Func1.Call].
func (f *Func2[A, B, R]) Call(ctx context.Context, a A, b B) (r R, err error) {
	err = invoke(ctx, f.Program, &r, false, unsafe.Pointer(&a), unsafe.Pointer(&b))
	return r, err
}

// CallInto is like [Func1.CallInto].
func (f *Func2[A, B, R]) CallInto(ctx context.Context, dst *R, a A, b B) error {
	return invoke(ctx, f.Program, dst, true, unsafe.Pointer(&a), unsafe.Pointer(&b))
}

// A Func3 is a compiled function of three arguments.
type Func3[A, B, C, R any] struct{ *Program }

// Compile3 is [Compile1] for a function of three arguments.
func Compile3[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SC lms.Staged[SC, C], SR lms.Staged[SR, R], A, B, C, R any](
	ctx context.Context, f func(SA, SB, SC) SR, opts ...Option,
) (*Func3[A, B, C, R], error) {
	p, err := compileFunc(ctx, f, opts)
	if err != nil {
		return nil, err
	}
	return &Func3[A, B, C, R]{p}, nil
}

// Call is like [Func1.Call].
func (f *Func3[A, B, C, R]) Call(ctx context.Context, a A, b B, c C) (r R, err error) {
	err = invoke(ctx, f.Program, &r, false, unsafe.Pointer(&a), unsafe.Pointer(&b), unsafe.Pointer(&c))
	return r, err
}

// CallInto is like [Func1.CallInto].
func (f *Func3[A, B, C, R]) CallInto(ctx context.Context, dst *R, a A, b B, c C) error {
	return invoke(ctx, f.Program, dst, true, unsafe.Pointer(&a), unsafe.Pointer(&b), unsafe.Pointer(&c))
}

// A Func4 is a compiled function of four arguments.
type Func4[A, B, C, D, R any] struct{ *Program }

// Compile4 is [Compile1] for a function of four arguments.
func Compile4[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SC lms.Staged[SC, C], SD lms.Staged[SD, D], SR lms.Staged[SR, R], A, B, C, D, R any](
	ctx context.Context, f func(SA, SB, SC, SD) SR, opts ...Option,
) (*Func4[A, B, C, D, R], error) {
	p, err := compileFunc(ctx, f, opts)
	if err != nil {
		return nil, err
	}
	return &Func4[A, B, C, D, R]{p}, nil
}

// Call is like [Func1.Call].
func (f *Func4[A, B, C, D, R]) Call(ctx context.Context, a A, b B, c C, d D) (r R, err error) {
	err = invoke(ctx, f.Program, &r, false, unsafe.Pointer(&a), unsafe.Pointer(&b), unsafe.Pointer(&c), unsafe.Pointer(&d))
	return r, err
}

// CallInto is like [Func1.CallInto].
func (f *Func4[A, B, C, D, R]) CallInto(ctx context.Context, dst *R, a A, b B, c C, d D) error {
	return invoke(ctx, f.Program, dst, true, unsafe.Pointer(&a), unsafe.Pointer(&b), unsafe.Pointer(&c), unsafe.Pointer(&d))
}
