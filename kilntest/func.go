package kilntest

import (
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
)

// A Func1 is a function of one argument, compiled in every way.
type Func1[A, R any] struct{ *Variants }

// Compile1 compiles f in every way, and ends the test if one fails.
func Compile1[SA lms.Staged[SA, A], SR lms.Staged[SR, R], A, R any](
	t testing.TB, f func(SA) SR, opts ...kiln.Option,
) Func1[A, R] {
	t.Helper()
	return Func1[A, R]{compile(t, f, opts)}
}

// Call runs every variant, fails the test if they disagree, and returns the interpreter's result.
func (f Func1[A, R]) Call(a A) (R, error) {
	f.t.Helper()
	return call[R](f.Variants, &a)
}

// A Func2 is a function of two arguments, compiled in every way.
type Func2[A, B, R any] struct{ *Variants }

// Compile2 compiles f in every way, and ends the test if one fails.
func Compile2[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SR lms.Staged[SR, R], A, B, R any](
	t testing.TB, f func(SA, SB) SR, opts ...kiln.Option,
) Func2[A, B, R] {
	t.Helper()
	return Func2[A, B, R]{compile(t, f, opts)}
}

// Call runs every variant, fails the test if they disagree, and returns the interpreter's result.
func (f Func2[A, B, R]) Call(a A, b B) (R, error) {
	f.t.Helper()
	return call[R](f.Variants, &a, &b)
}

// A Func3 is a function of three arguments, compiled in every way.
type Func3[A, B, C, R any] struct{ *Variants }

// Compile3 compiles f in every way, and ends the test if one fails.
func Compile3[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SC lms.Staged[SC, C], SR lms.Staged[SR, R], A, B, C, R any](
	t testing.TB, f func(SA, SB, SC) SR, opts ...kiln.Option,
) Func3[A, B, C, R] {
	t.Helper()
	return Func3[A, B, C, R]{compile(t, f, opts)}
}

// Call runs every variant, fails the test if they disagree, and returns the interpreter's result.
func (f Func3[A, B, C, R]) Call(a A, b B, c C) (R, error) {
	f.t.Helper()
	return call[R](f.Variants, &a, &b, &c)
}

// A Func4 is a function of four arguments, compiled in every way.
type Func4[A, B, C, D, R any] struct{ *Variants }

// Compile4 compiles f in every way, and ends the test if one fails.
func Compile4[SA lms.Staged[SA, A], SB lms.Staged[SB, B], SC lms.Staged[SC, C], SD lms.Staged[SD, D], SR lms.Staged[SR, R], A, B, C, D, R any](
	t testing.TB, f func(SA, SB, SC, SD) SR, opts ...kiln.Option,
) Func4[A, B, C, D, R] {
	t.Helper()
	return Func4[A, B, C, D, R]{compile(t, f, opts)}
}

// Call runs every variant, fails the test if they disagree, and returns the interpreter's result.
func (f Func4[A, B, C, D, R]) Call(a A, b B, c C, d D) (R, error) {
	f.t.Helper()
	return call[R](f.Variants, &a, &b, &c, &d)
}
