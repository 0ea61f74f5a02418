package kilntest_test

import (
	"fmt"
	"regexp"
	"slices"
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

func TestSampling(t *testing.T) {
	if testing.Short() || testenv.Device() != "" {
		t.Skip("there are no slow ways to sample")
	}
	// Each variant stages the function anew, so all disagree with the interpreter, and are named.
	compared := func(t testing.TB, wrap func(testing.TB) testing.TB, size int) string {
		r, stagings := &recorder{TB: t}, 0
		_, _ = kilntest.Compile1(wrap(r), func(x Rep[int]) Rep[int] {
			for range size {
				x = Neg(x)
			}
			stagings++
			return AddC(x, stagings)
		}).Call(0)
		return regexp.MustCompile(" disagrees.*\n").ReplaceAllString(r.failures, ";")
	}
	const usual = "c on 1 thread;c on 3 threads;"
	slow, plain := []string{"c without fusion;", "c without vectors;", "go on 3 threads;"}, func(t testing.TB) testing.TB { return t }
	all := usual + strings.Join(slow, "")

	t.Setenv("KILN_TEST_WAYS", "")
	if got := compared(t, plain, 0); got != all {
		t.Errorf("by default the ways are %s", got)
	}
	t.Setenv("KILN_TEST_WAYS", "sample")
	if got := compared(t, kilntest.Thorough, 0); got != all {
		t.Errorf("the ways of a thorough test are %s", got)
	}
	var picked []string
	for size := range slow {
		picked = append(picked, strings.TrimPrefix(compared(t, plain, size), usual))
	}
	if slices.Sort(picked); !slices.Equal(picked, slow) {
		t.Errorf("beside the usual ways, three functions got %q", picked)
	}
	t.Setenv("KILN_TEST_WAYS", "quick")
	picked = nil
	for size := range 24 {
		picked = append(picked, strings.TrimPrefix(compared(t, plain, size), usual))
	}
	if slices.Sort(picked); !slices.Equal(picked, append(make([]string, 21), slow...)) {
		t.Errorf("in a quick run, 24 functions got %q", picked)
	}
}
