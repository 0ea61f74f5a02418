// Package oracle tests a staged twin against the Go function that it was lifted from.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

// A Twin is a function and its twin, compiled for one target.
type Twin struct {
	*kiln.Program
	t                  testing.TB
	original, compiled reflect.Value
}

// Targets returns the interpreter, and the C target or the device that is being tested.
func Targets() []string {
	if device := testenv.Device(); device != "" {
		return []string{"interp", device}
	}
	return []string{"interp", "c"}
}

// New compiles a twin outside a test. It can be compared, and must be closed.
func New(ctx context.Context, original, twin any, opts ...kiln.Option) (*Twin, error) {
	w := &Twin{original: reflect.ValueOf(original)}
	f, err := kiln.Compile[any](ctx, twin, append(opts, kiln.Verify(), kiln.Handle(&w.Program))...)
	w.compiled = reflect.ValueOf(f)
	return w, err
}

// Compile compiles a twin, and ends the test if that fails.
func Compile(t testing.TB, original, twin any, opts ...kiln.Option) *Twin {
	t.Helper()
	w, err := New(t.Context(), original, twin, opts...)
	if err != nil {
		t.Fatal(err)
	}
	w.t = t
	t.Cleanup(func() { _ = w.Close() })
	return w
}

var alike = []cmp.Option{
	cmpopts.EquateEmpty(), cmpopts.EquateErrors(), cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) || a != a && b != b }),
	cmp.Comparer(func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b }),
}

// Alike reports whether values have the same bits, but for those of NaNs. An empty slice is like nil.
func Alike(a, b []any) bool {
	printsAlike := func(x, y any) bool { return fmt.Sprintf("%T %#[1]v", x) == fmt.Sprintf("%T %#[1]v", y) } // far quicker than cmp
	return slices.EqualFunc(a, b, printsAlike) || cmp.Equal(a, b, alike...)
}

// ErrNoTrap says that the original has panicked and the twin has not, which is right only if the value was unused.
var ErrNoTrap = errors.New("the twin has no error")

// Compare calls both with what args returns, which it calls for each. Their results and what they leave
// in the arguments must be alike, and a panic must be a trap. It reports whether there was one.
func (w *Twin) Compare(ctx context.Context, args func() []any) (panicked bool, difference error) {
	theirs, ours := args(), args()
	want, failure := Call(w.original.Interface(), theirs)
	out := w.compiled.Call(append([]reflect.Value{reflect.ValueOf(ctx)}, valuesOf(ours)...))
	want, got := append(want, theirs...), append(plain(out[:len(out)-1]), ours...)
	err, _ := out[len(out)-1].Interface().(error)
	switch _, trapped := errors.AsType[*kiln.Trap](err); {
	case failure != nil && err == nil:
		difference = fmt.Errorf("the panic in Go is %v, but %w", failure, ErrNoTrap)
	case failure != nil && !trapped, failure == nil && err != nil:
		difference = fmt.Errorf("the panic in Go is %v, but the error is %w", failure, err)
	case failure == nil && !Alike(want, got):
		difference = fmt.Errorf("the results and arguments differ (-Go +twin):\n%.2000s", cmp.Diff(want, got, alike...))
	default:
		return failure != nil, nil
	}
	return failure != nil, fmt.Errorf("%s: for %s %w", w.Target(), brief(args()), difference)
}

// Agree is Compare, but ends the test at a difference.
func (w *Twin) Agree(args func() []any) (panicked bool) {
	w.t.Helper()
	panicked, err := w.Compare(w.t.Context(), args)
	if err != nil {
		w.t.Fatal(err)
	}
	return panicked
}

func brief(args []any) string { return fmt.Sprintf("%.500s", fmt.Sprintf("%#v", args)) }

// Call returns the results of a Go function, or what it panics with.
func Call(f any, args []any) (results []any, failure any) {
	defer func() { failure = recover() }()
	fn := reflect.ValueOf(f)
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	return plain(call(valuesOf(args))), nil
}

func valuesOf(args []any) (values []reflect.Value) {
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	return values
}

func plain(values []reflect.Value) (all []any) {
	for _, v := range values {
		all = append(all, v.Interface())
	}
	return all
}

// Random returns a function that gives the same random arguments each time. An int is small, so that
// it can be a size, and slices have the given length more often than not, and never more.
func (w *Twin) Random(seed uint64, length int) func() []any {
	return func() (args []any) {
		r := rand.New(rand.NewPCG(seed, 0))
		for t := range w.original.Type().Ins() {
			arg := reflect.New(t).Elem()
			fill(r, arg, length)
			args = append(args, arg.Interface())
		}
		return args
	}
}

func fill(r *rand.Rand, v reflect.Value, length int) {
	switch k := v.Kind(); {
	case k == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case k == reflect.Int:
		v.SetInt(r.Int64N(14) - 2)
	case v.CanInt():
		v.SetInt(int64(r.Uint64()) >> r.IntN(64))
	case v.CanUint():
		v.SetUint(r.Uint64() >> r.IntN(64))
	case v.CanFloat() && r.IntN(8+4*length) == 0:
		v.SetFloat([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[r.IntN(4)])
	case v.CanFloat():
		v.SetFloat(float64(r.IntN(129)-64) / 8) // so that sums are exact
	case k == reflect.String:
		for range r.IntN(8) {
			v.SetString(v.String() + []string{"a", "b", " ", "é", "世", "🙂", "\xff", "\xe4\xb8", "\xed\xa0\x80", "\xc0\x80", "\xf4\x90\x80\x80"}[r.IntN(11)])
		}
	case k == reflect.Struct:
		for _, field := range v.Fields() {
			fill(r, reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem(), length)
		}
	case k == reflect.Slice || k == reflect.Array:
		if n := length; k == reflect.Slice {
			if r.IntN(5) == 0 {
				n = r.IntN(length + 1)
			}
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		if v.Type().Elem().Kind() == reflect.Slice {
			length = min(length, 6)
		}
		for i := range v.Len() {
			fill(r, v.Index(i), length)
		}
	}
}
