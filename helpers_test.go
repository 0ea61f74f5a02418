package kiln_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// These tests take the longest. With more of them at once, they get the larger share of a small
// machine while other packages run, and so end well before the time limit.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", fmt.Sprint(max(runtime.GOMAXPROCS(0), 6))); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

type (
	Int    = Rep[int]
	Ints   = Rep[[]int]
	Real   = Rep[float64]
	Reals  = Rep[[]float64]
	Truth  = Rep[bool]
	Nested = Rep[[][]int]
)

// large is enough elements for several chunks, whole vectors and a remainder.
const large = 70_003

var (
	nan     = math.NaN()
	inf     = math.Inf(1)
	negZero = math.Copysign(0, -1)
	targets = []string{"interp", "c", "go"}
)

func itself[T any](x Rep[T]) Rep[T] { return x }
func square(x Int) Int              { return Mul(x, x) }
func odd(x Int) Truth               { return Eq(BitAnd(x, Const(1)), Const(1)) }

func tabulate[T any](n int, f func(int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func upTo(n int) []int { return tabulate(n, func(i int) int { return i }) }

func sum[T Number](xs []T) (total T) {
	for _, x := range xs {
		total += x
	}
	return total
}

func sameBits(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

var exactly = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(sameBits),
	cmp.Comparer(func(x, y float32) bool { return sameBits(float64(x), float64(y)) }),
	cmp.Exporter(func(reflect.Type) bool { return true }),
}

// want returns a function that checks the results of a call.
func want[T any](t *testing.T, expected T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if err != nil {
			t.Errorf("got the error %v", err)
		} else if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", expected) { // far quicker than cmp
			if diff := cmp.Diff(expected, got, exactly); diff != "" {
				t.Errorf("wrong result (-want +got):\n%.2000s", diff)
			}
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantTrap(t *testing.T, err error, kind ir.TrapKind) {
	t.Helper()
	trap, ok := errors.AsType[*kiln.Trap](err)
	if !ok || trap.Kind != kind || !strings.HasSuffix(trap.Pos.File, "_test.go") {
		t.Fatalf("got the error %v, want a trap of kind %v in a test file", err, kind)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got the error %v, want one that contains %q", err, parts)
	}
}

// mark returns x, and notes the line that it is called from.
func mark[T any](line *int, x T) T {
	_, _, *line, _ = runtime.Caller(1)
	return x
}

// everyWay is bothWays with the constant on every target too.
func everyWay[A, R any](t *testing.T, f func(Rep[A]) Rep[R], x A, expected R) kilntest.Func1[A, R] {
	t.Helper()
	want(t, expected)(kilntest.Compile1(t, func(Int) Rep[R] { return f(Const(x)) }).Call(0))
	return bothWays(t, f, x, expected)
}

// folded computes what has only constants. The passes that fold those are the same for C and Go.
func folded[R any](t *testing.T, f func() Rep[R]) (R, error) {
	t.Helper()
	return must(kiln.Compile1(t.Context(), func(Int) Rep[R] { return f() }, kiln.Verify(), kiln.Output(io.Discard))).Call(t.Context(), 0)
}

// bothWays checks f on x, passed as an argument and, unless the run is quick, again as a constant.
func bothWays[A, R any](t *testing.T, f func(Rep[A]) Rep[R], x A, expected R) kilntest.Func1[A, R] {
	t.Helper()
	if !testenv.Quick() {
		want(t, expected)(folded(t, func() Rep[R] { return f(Const(x)) }))
	}
	compiled := kilntest.Compile1(t, f)
	want(t, expected)(compiled.Call(x))
	return compiled
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and has no concurrency of its own")
	}
}

func testedTargets() []string {
	if device := testenv.Device(); device != "" {
		return []string{device}
	}
	return targets
}

func eachTarget(t *testing.T, test func(t *testing.T, target kiln.Option)) {
	for _, name := range testedTargets() {
		t.Run(name, func(t *testing.T) { test(t, kiln.Target(name)) })
	}
}
