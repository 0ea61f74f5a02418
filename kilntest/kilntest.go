// Package kilntest helps to test staged functions. It runs them on the reference interpreter, as
// native code with and without fusion and vectors and on several threads, and on the Go target, and
// fails the test unless all agree:
//
//	f := kilntest.Compile1(t, sumOfSquares)
//	f.WantLoops(1)
//	got, err := f.Call([]int{1, 2, 3})
//
// Variants agree if their results, their output and what they write to buffers are the same, or
// if all of them fail. So a function under test should have no trap in a value that it does not
// use, since such a trap may vanish. With go test -short, only the interpreter and the usual native code are compared.
// With KILN_TEST_WAYS=sample, so is one of the three other ways, which the test's name and the function's size pick.
// KILN_TEST_WAYS=quick does that for one function in eight.
//
// With KILN_TEST_DEVICE set to cuda or opencl, the interpreter is compared with that target alone, and
// a test also fails if a loop that the device can run was left to the CPU. It may also be set to llvm,
// which is otherwise left out, since it would take another compile to test little but a printer.
package kilntest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-dsl/kiln"
)

// Variants is the ways in which one function was compiled.
type Variants struct {
	// Tolerance is the relative error allowed in floats. At zero, the default, their bits must be
	// equal, unless both are NaN. Math functions and sums that round need more.
	Tolerance float64
	// AnyOrder ignores the order of a result that is a slice, as that of groups differs between targets.
	AnyOrder bool

	t      testing.TB
	all    []*variant // the reference first
	native func() (*variant, error)
}

type variant struct {
	name      string
	fn        reflect.Value
	program   *kiln.Program
	output    bytes.Buffer
	succeeded bool // in some call
}

func compile(t testing.TB, staged any, opts []kiln.Option) *Variants {
	t.Helper()
	reference, err := compileVariant(t, staged, opts, interpreter)
	if err != nil {
		t.Fatalf("compiling for %s: %v", interpreter.name, err)
	}
	vs, device := &Variants{t: t, all: []*variant{reference}}, os.Getenv("KILN_TEST_DEVICE")
	for _, way := range otherWays(t, device, reference.program) {
		v, err := compileVariant(t, staged, opts, way)
		switch unavailable := errors.Is(err, kiln.ErrUnavailable); {
		case unavailable && way.optional:
			t.Logf("leaving out %s: %v", way.name, err)
			continue
		case unavailable && device == "":
			t.Skip(err)
		case err != nil:
			t.Fatalf("compiling for %s: %v", way.name, err)
		}
		vs.all = append(vs.all, v)
	}
	vs.native = func() (*variant, error) { return vs.all[1], nil }
	if device != "" {
		vs.native = sync.OnceValues(func() (*variant, error) { return compileVariant(t, staged, opts, usualWays[0]) })
	}
	if device != "" && device != "llvm" {
		t.Cleanup(func() { vs.all[1].wantDeviceUsed(t) })
	}
	return vs
}

func compileVariant(t testing.TB, staged any, opts []kiln.Option, way way) (*variant, error) {
	v := &variant{name: way.name}
	own := []kiln.Option{kiln.Verify(), kiln.Output(&v.output), kiln.Handle(&v.program)}
	fn, err := kiln.Compile[any](t.Context(), staged, slices.Concat(opts, way.opts, own)...)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		if err := v.program.Close(); err != nil {
			t.Errorf("closing %s: %v", way.name, err)
		}
	})
	v.fn = reflect.ValueOf(fn)
	return v, nil
}

// Explain describes the native code, with fusion and vectors.
func (vs *Variants) Explain() *kiln.Explanation {
	vs.t.Helper()
	v, err := vs.native()
	if err != nil {
		vs.t.Fatal(err)
	}
	return v.program.Explain()
}

// Output returns what the latest call printed.
func (vs *Variants) Output() string { return vs.all[0].output.String() }

// WantLoops fails the test unless the patterns were fused into n loops, inner ones included.
// Sequential loops do not count.
func (vs *Variants) WantLoops(n int) {
	vs.t.Helper()
	if e := vs.Explain(); len(e.Loops) != n {
		vs.t.Errorf("got %d loops, want %d\n%v", len(e.Loops), n, e)
	}
}

// WantArrays fails the test unless the loops make n arrays between them.
func (vs *Variants) WantArrays(n int) {
	vs.t.Helper()
	e, arrays := vs.Explain(), 0
	for _, loop := range e.Loops {
		arrays += loop.Arrays
	}
	if arrays != n {
		vs.t.Errorf("got %d arrays, want %d\n%v", arrays, n, e)
	}
}

// An outcome is all that can be seen of one call.
type outcome struct {
	Result any
	Args   []any
	Output string
	err    error
}

// run calls the variant. Args point to the arguments.
func (vs *Variants) run(v *variant, args []any, private bool) outcome {
	var o outcome
	in := []reflect.Value{reflect.ValueOf(vs.t.Context())}
	for _, arg := range args {
		x := reflect.ValueOf(arg).Elem()
		if x.Kind() == reflect.Slice {
			if private && x.Len() > 0 {
				x = reflect.AppendSlice(reflect.Zero(x.Type()), x)
			}
			o.Args = append(o.Args, x.Interface())
		}
		in = append(in, x)
	}
	v.output.Reset()
	out := v.fn.Call(in)
	o.Result, o.Output = out[0].Interface(), v.output.String()
	o.err, _ = out[1].Interface().(error)
	v.succeeded = v.succeeded || o.err == nil
	return o
}

func call[R any](vs *Variants, args ...any) (R, error) {
	vs.t.Helper()
	got, err := vs.compare(args)
	result, _ := got.(R) // fails only for a nil interface
	return result, err
}

// compare runs every variant, and returns what the interpreter gave.
func (vs *Variants) compare(args []any) (any, error) {
	vs.t.Helper()
	var others []outcome
	for _, v := range vs.all[1:] {
		others = append(others, vs.run(v, args, true))
	}
	want := vs.run(vs.all[0], args, false) // last, since it may write to the caller's buffers
	result := want.Result
	want.Result = vs.canonical(want.Result)
	for i, got := range others {
		got.Result = vs.canonical(got.Result)
		switch name := vs.all[1+i].name; {
		case errors.Is(want.err, kiln.ErrOverlap): // the others had private copies
		case (got.err == nil) != (want.err == nil):
			vs.t.Errorf("%s gave the error %v, but the interpreter gave %v", name, got.err, want.err)
		case got.err == nil:
			if d := difference(reflect.ValueOf(got), reflect.ValueOf(want), vs.Tolerance); d != "" {
				vs.t.Errorf("%s disagrees with the interpreter: %s", name, d[1:])
			}
		}
	}
	return result, want.err
}

// canonical returns a result in the order in which it is compared.
func (vs *Variants) canonical(result any) any {
	v := reflect.ValueOf(result)
	if !vs.AnyOrder || v.Kind() != reflect.Slice {
		return result
	}
	texts, order := make([]string, v.Len()), make([]int, v.Len())
	for i := range texts {
		texts[i], order[i] = fmt.Sprintf("%#v", v.Index(i)), i
	}
	slices.SortFunc(order, func(i, j int) int { return strings.Compare(texts[i], texts[j]) })
	sorted := reflect.Zero(v.Type())
	for _, i := range order {
		sorted = reflect.Append(sorted, v.Index(i))
	}
	return sorted.Interface()
}
