// Package gputest tests what only the targets with devices do. By default it uses OpenCL and the
// stand-in for CUDA. With KILN_TEST_DEVICE=cuda it uses a real GPU.
package gputest

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/fakecuda"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
	"github.com/kiln-dsl/kiln/runtime"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	Int   = Rep[int]
	Ints  = Rep[[]int]
	Real  = Rep[float64]
	Reals = Rep[[]float64]
	Truth = Rep[bool]
)

// large is enough elements for many blocks, and a remainder.
const large = 70_003

func itself[T any](x Rep[T]) Rep[T] { return x }
func square(x Int) Int              { return Mul(x, x) }
func odd(x Int) Truth               { return Eq(BitAnd(x, Const(1)), Const(1)) }
func squares(xs Ints) Ints          { return Map(xs, square) }
func modulo(n int) func(Int) Int    { return func(x Int) Int { return Rem(x, Const(n)) } }

func tabulate[T any](n int, f func(int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

// scrambled returns n numbers below a million, in no order.
func scrambled(n int) []int { return tabulate(n, func(i int) int { return i * i * 7919 % 999_983 }) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

// compile returns a function that is closed when the test ends.
func compile[A, R any](t *testing.T, f func(Rep[A]) Rep[R], target string, opts ...kiln.Option) *kiln.Func1[A, R] {
	t.Helper()
	compiled, err := kiln.Compile1(t.Context(), f, append(opts, kiln.Target(target), kiln.Verify())...)
	check(t, err)
	closeAtEnd(t, compiled)
	return compiled
}

func check(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, kiln.ErrUnavailable) {
		testenv.Require(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func closeAtEnd(t *testing.T, c interface{ Close() error }) {
	t.Cleanup(func() { check(t, c.Close()) })
}

// want returns a function that checks the results of a call.
func want[T any](t *testing.T, expected T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		check(t, err)
		if v := reflect.ValueOf(got); v.Kind() == reflect.Slice && v.Len()+reflect.ValueOf(expected).Len() == 0 {
			return
		}
		if !reflect.DeepEqual(got, expected) {
			t.Errorf("wrong result (-want +got):\n%.1000s", cmp.Diff(expected, got))
		}
	}
}

func interpret[A, R any](t *testing.T, f func(Rep[A]) Rep[R], x A) R {
	t.Helper()
	return must(compile(t, f, "interp").Call(t.Context(), x))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got the error %v, want one that contains %q", err, parts)
	}
}

// runs returns how often devices have run a kernel of p.
func runs(p *kiln.Program) (n int) {
	for _, k := range p.DeviceStats().Kernels {
		n += k.Runs
	}
	return n
}

// wantAllOnDevice checks that every parallel loop of p has a form for devices, and that none fell back.
func wantAllOnDevice(t *testing.T, p *kiln.Program) {
	t.Helper()
	if stats := p.DeviceStats(); runs(p) == 0 || stats.Retreats > 0 {
		t.Errorf("the device has done %+v", stats)
	}
	for _, placement := range p.Explain().Placements {
		if placement.Mapping == "" {
			t.Error(placement)
		}
	}
}

// standIn returns the driver to a test that is not parallel. At its end, nothing may be left on the devices.
func standIn(t *testing.T) *fakecuda.Driver {
	driver := testenv.StandIn(t)
	driver.Reset()
	must(sealed.Open(runtime.Config{}.Services()).Devices(codegen.CUDA)) // so that they are found with their full memory
	t.Cleanup(func() {
		for device := range 2 {
			if c := driver.Counters(device); c.LiveAllocations+c.LiveModules+c.Queued != 0 {
				t.Errorf("device %d is left with %+v", device, c)
			}
		}
		driver.Reset()
	})
	return driver
}
