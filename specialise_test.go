package kiln_test

import (
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// alike would make all its values one if it were asked.
type alike int

func (alike) GoString() string { return "alike" }

func TestWhichStaticArgumentsAreEqual(t *testing.T) {
	t.Parallel()
	p := new(1)
	distinct := []any{
		nil, 1, int8(1), alike(1), alike(2), "1", 0.0, negZero, nan, complex(0, 0), complex(0, negZero), p, new(1),
		[]int(nil), []int{}, []int{1}, []string{"a", "b"}, []string{`a","b`}, [][]int{{1}, {}}, [][]int{{}, {1}}, Pair[int, any]{},
	}
	runs := 0
	f := Func(func(x Int, _ any) Int { runs++; return x })
	must(kiln.Show(t.Context(), func(x Int) {
		for _, static := range append(distinct, 1, nan, p, []int{1}, [][]int{{1}, {}}) {
			f(x, static)
		}
	}))
	want(t, len(distinct))(runs, nil)
}

func TestStaticArgumentsAreCopied(t *testing.T) {
	t.Parallel()

	weigh := Func(func(weights []int, x Int) Int {
		weights[0]++
		return MulC(x, weights[0])
	})
	want(t, []int{20, 20, 60})(kilntest.Compile1(t, func(x Int) Ints {
		weights := []int{1}
		first, second := weigh(weights, x), weigh(weights, x)
		weights[0] = 5
		return SliceOf(first, second, weigh(weights, x))
	}).Call(10))
}

// Each state calls itself before anything is captured, and only the last uses the captured value.
func TestAChainOfSpecialisationsCapturesLate(t *testing.T) {
	t.Parallel()
	runs := 0
	chain := func(states int) func(n, prize Int) Int {
		return func(n, prize Int) Int {
			var state func(k int, left Int) Int
			state = Func(func(k int, left Int) Int {
				if runs++; k == states {
					return If(odd(left), func() Int { return state(0, SubC(left, 1)) }, func() Int { return prize })
				}
				return If(Gt(left, Const(1)), func() Int { return AddC(state(k, SubC(left, 1)), 1) }, func() Int { return state(k+1, left) })
			})
			return state(0, n)
		}
	}
	must(kiln.Show(t.Context(), chain(499)))
	want(t, 2*500)(runs, nil)
	want(t, 104)(kilntest.Compile2(t, chain(3)).Call(5, 100))
}

func TestMisusedSpecialisations(t *testing.T) {
	testenv.SkipIfQuick(t, "it works at a large scale")
	t.Parallel()
	var deeper, wider, heavier func(int, Int) Int
	var longer func(string, Int) Int
	deeper = Func(func(k int, x Int) Int { return deeper(k+1, x) })
	wider = Func(func(k int, x Int) Int {
		if k > 1<<40 {
			return x
		}
		return Add(wider(2*k, x), wider(2*k+1, x))
	})
	heavier = Func(func(k int, x Int) Int {
		for range 20_000 {
			x = square(x)
		}
		return heavier(k+1, x)
	})
	longer = Func(func(s string, x Int) Int { return longer(s+s, x) })
	take := Func(func(_ any, x Int) Int { return x })
	for message, f := range map[string]func(Int) Int{
		"needs more than 1000 specialisations": func(x Int) Int { return deeper(0, x) },
		"one that keeps changing a Rep":        func(x Int) Int { return wider(1, x) },
		"have more than 250000 nodes":          func(x Int) Int { return heavier(0, x) },
		"one that keeps growing a Rep":         func(x Int) Int { return longer("a", x) },
		"is a map":                             func(x Int) Int { return take(map[int]int{}, x) },
		"is a func, which cannot be compared":  func(x Int) Int { return take(upTo, x) },
		"a static argument holds a Rep":        func(x Int) Int { return take([]Int{x}, x) },
		"int in the signature is not a Rep":    func(x Int) Int { Func(func(k int) int { return k }); return x },
	} {
		wantError(t, failure(kiln.Show(t.Context(), f)), message, "specialise_test.go")
	}
}

func TestProgramsShareNoSpecialisation(t *testing.T) {
	t.Parallel()
	var countDown func(k *int, from int, x Int) Int
	countDown = Func(func(k *int, from int, x Int) Int {
		if from == 0 {
			return AddC(x, *k)
		}
		return countDown(k, from-1, x)
	})
	var all sync.WaitGroup
	statics := make([]weak.Pointer[int], 8)
	for i := range statics {
		all.Go(func() {
			k := &new([8]int{i})[0]
			statics[i] = weak.Make(k)
			if code := must(kiln.Show(t.Context(), func(x Int) Int { return countDown(k, 10*i, x) })); strings.Count(code, "func f") != 10*i+1 {
				t.Errorf("program %d is\n%s", i, code)
			}
		})
	}
	all.Wait()
	runtime.GC()
	for i, k := range statics {
		if k.Value() != nil {
			t.Errorf("the static argument of program %d outlives it", i)
		}
	}
	runtime.KeepAlive(countDown)
}
