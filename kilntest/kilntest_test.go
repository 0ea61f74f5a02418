package kilntest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A recorder keeps the failures that it is told of.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures += fmt.Sprintf(format, args...) + "\n"
}

func TestFailuresAreReported(t *testing.T) {
	type ints = Rep[[]int]
	// Each variant stages the function anew, so this makes them differ.
	counter := func() func() Rep[int] {
		stagings := 0
		return func() Rep[int] { stagings++; return Const(stagings) }
	}
	for message, test := range map[string]func(t testing.TB, next func() Rep[int]) error{
		"Result is 2, want 1": func(t testing.TB, next func() Rep[int]) error {
			_, err := kilntest.Compile1(t, func(ints) Rep[int] { return next() }).Call(nil)
			return err
		},
		"Args[0][0] is 2, want 1": func(t testing.TB, next func() Rep[int]) error {
			_, err := kilntest.Compile1(t, func(b Buffer[int]) Rep[int] { b.Set(Const(0), next()); return b.Len() }).Call([]int{0})
			return err
		},
		`Output is "2\n"`: func(t testing.TB, next func() Rep[int]) error {
			_, err := kilntest.Compile1(t, func(xs ints) ints { Print(next()); return xs }).Call(nil)
			return err
		},
		"but the interpreter gave <nil>": func(t testing.TB, next func() Rep[int]) error {
			_, err := kilntest.Compile1(t, func(xs ints) Rep[int] { return At(xs, next()) }).Call([]int{0, 0})
			return err
		},
		"got 1 loops, want 2": func(t testing.TB, _ func() Rep[int]) error {
			kilntest.Compile1(t, Sum[[]int, int]).WantLoops(2)
			return nil
		},
		"got 0 arrays, want 1": func(t testing.TB, _ func() Rep[int]) error {
			kilntest.Compile1(t, Sum[[]int, int]).WantArrays(1)
			return nil
		},
	} {
		r := &recorder{TB: t}
		if err := test(r, counter()); err != nil || !strings.Contains(r.failures, message) {
			t.Errorf("got the error %v and the failures %q, want %q", err, r.failures, message)
		}
	}
}

func TestTolerance(t *testing.T) {
	xs := make([]float64, 1000)
	for i := range xs {
		xs[i] = 0.1
	}
	for tolerance, agree := range map[float64]bool{0: false, 1e-12: true} {
		r := &recorder{TB: t}
		f := kilntest.Compile1(r, Sum[[]float64, float64])
		f.Tolerance = tolerance
		if _, err := f.Call(xs); err != nil || agree != (r.failures == "") {
			t.Errorf("at a tolerance of %v, got the error %v and the failures %q", tolerance, err, r.failures)
		}
	}
}

func TestAnyOrder(t *testing.T) {
	r, stagings := &recorder{TB: t}, 0
	f := kilntest.Compile1(r, func(xs Rep[[]int]) Rep[[]int] {
		if stagings++; stagings == 1 {
			return xs
		}
		return Sort(xs)
	})
	f.AnyOrder = true
	if got, err := f.Call([]int{2, 1}); r.failures != "" || err != nil || got[0] != 2 {
		t.Errorf("got %v, %v and the failures %q", got, err, r.failures)
	}
	f.AnyOrder = false
	if _, err := f.Call([]int{2, 1}); r.failures == "" || err != nil {
		t.Errorf("another order passes, with the error %v", err)
	}
}
