package kiln_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func fibonacci() (fib func(Int) Int) {
	fib = Func(func(n Int) Int {
		return If(Lt(n, Const(2)), func() Int { return n }, func() Int { return Add(fib(SubC(n, 1)), fib(SubC(n, 2))) })
	})
	return fib
}

func TestRecursion(t *testing.T) {
	t.Parallel()
	fib := fibonacci()
	bothWays(t, func(ns Ints) Ints { return Map(ns, fib) }, []int{0, 1, 10, 20}, []int{0, 1, 55, 6765})

	var even, uneven func(Int) Truth
	step := func(atZero bool, other *func(Int) Truth) func(Int) Truth {
		return Func(func(n Int) Truth {
			return If(Eq(n, Const(0)), func() Truth { return Const(atZero) }, func() Truth { return (*other)(SubC(n, 1)) })
		})
	}
	even, uneven = step(true, &uneven), step(false, &even)
	bothWays(t, func(n Int) Rep[[2]bool] { return Array[[2]bool](even(n), uneven(n)) }, 1001, [2]bool{false, true})
}

func TestFunctionsAreNotInlined(t *testing.T) {
	t.Parallel()
	f := Func(func(x Int) Int { return AddC(x, 1) })
	for range 14 {
		inner := f
		f = Func(func(x Int) Int { return inner(inner(x)) })
	}
	if code := bothWays(t, f, 0, 1<<14).Explain().Code; len(code) > 20_000 {
		t.Errorf("the code has %d bytes", len(code))
	}
}

func TestFunctionsUseValuesFromOutside(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(rows Rep[[]Pair[string, int]], names Rep[[]string]) Ints {
		return Map(names, func(name Rep[string]) Int {
			var search func(lo, hi Int) Int
			search = Func(func(lo, hi Int) Int {
				return If(Lt(lo, hi), func() Int {
					mid := DivC(Add(lo, hi), 2)
					left := search(lo, mid) // before the function has met rows and name
					return If(Eq(First(At(rows, mid)), name), func() Int { return Second(At(rows, mid)) },
						func() Int { return Max(left, search(AddC(mid, 1), hi)) })
				}, func() Int { return Const(-1) })
			})
			return search(Const(0), Len(rows))
		})
	})
	want(t, []int{3, -1, 1})(f.Call([]Pair[string, int]{{First: "a", Second: 1}, {First: "b", Second: 2}, {First: "c", Second: 3}}, []string{"c", "x", "a"}))
}

func TestRecursionThatMakesSlices(t *testing.T) {
	t.Parallel()
	var quicksort func(Ints) Ints
	quicksort = Func(func(xs Ints) Ints {
		return If(Le(Len(xs), Const(1)), func() Ints { return xs }, func() Ints {
			pivot := At(xs, DivC(Len(xs), 2))
			side := func(op func(a, b Int) Truth) Ints { return Filter(xs, func(x Int) Truth { return op(x, pivot) }) }
			return Concat(quicksort(side(Lt)), side(Eq), quicksort(side(Gt)))
		})
	})
	rows := [][]int{randomInts(2000, 500), {}, randomInts(50, 9)}
	sorted := tabulate(len(rows), func(i int) []int { return slices.Sorted(slices.Values(rows[i])) })
	bothWays(t, func(rows Nested) Nested { return Map(rows, quicksort) }, rows, sorted)

	both := Func(func(xs Ints) (Ints, Nested) {
		return Map(xs, square), Map(xs, func(x Int) Ints { return Tabulate(x, itself) })
	})
	bothWays(t, func(xs Ints) Nested {
		current := NewVar(xs)
		For(Const(2), func(Int) {
			next, _ := both(current.Get())
			current.Set(Zip(next, current.Get(), Add))
		})
		_, ranges := both(current.Get())
		return ranges
	}, []int{0, 1}, [][]int{{}, upTo(6)})
}

func TestEffectsOfFunctions(t *testing.T) {
	t.Parallel()
	var countDown func(Int)
	countDown = Func(func(n Int) {
		When(Gt(n, Const(0)), func() { countDown(SubC(n, 1)); Print(n) })
		Assert(Lt(n, Const(5)), "too many")
	})
	f := kilntest.Compile1(t, func(n Int) Int { countDown(n); countDown(n); return n })
	want(t, 2)(f.Call(2))
	want(t, "1\n2\n1\n2\n")(f.Output(), nil)
	wantTrap(t, failure(f.Call(5)), kiln.AssertFailed)
}

func TestTooDeepACallIsAnError(t *testing.T) {
	t.Parallel()
	for _, locals := range []int{0, 300} {
		var depth func(Int) Int
		depth = Func(func(n Int) Int {
			return If(Eq(n, Const(0)), func() Int { return n }, func() Int {
				var kept []Int
				for k := range locals {
					kept = append(kept, Rem(Const(1000+k), n))
				}
				total := AddC(depth(SubC(n, 1)), 1)
				for _, x := range kept {
					total = Max(total, Sub(total, Mul(x, x)))
				}
				return total
			})
		})
		f := kilntest.Compile1(t, func(ns Ints) Ints { return Map(ns, depth) })
		wantTrap(t, failure(f.Call([]int{1 << 40, 1 << 40, 1 << 40})), kiln.StackOverflow)
		deep := 10_000 / (1 + locals/2)
		want(t, []int{deep})(f.Call([]int{deep}))
	}
}

func TestEndlessRecursionIsCancelled(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), fibonacci(), target))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := f.Call(ctx, 90); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got the error %v", err)
		}
	})
}

func TestMisusedFunctions(t *testing.T) {
	t.Parallel()
	var endless func(Int) Int
	endless = func(x Int) Int { return Func(endless)(x) }
	for message, f := range map[string]func(Int) Int{
		"uses the Var or Buffer made outside": func(x Int) Int { v := NewVar(x); return Func(v.Get)() },
		"is not a Rep":                        func(x Int) Int { return Const(Func(func(Int) int { return 1 })(x)) },
		"call ops.Func once":                  endless,
		"cannot print": func(x Int) Int {
			return Reduce(Tabulate(x, itself), x, Func(func(a, _ Int) Int { Print(a); return a }))
		},
		"cannot print or": func(x Int) Int {
			var r func(Int) Int
			r = Func(func(n Int) Int {
				Print(n)
				return Reduce(Tabulate(n, itself), n, func(a, _ Int) Int { return r(a) })
			})
			return r(x)
		},
		"belongs to another program": func(x Int) (leaked Int) {
			Func(func(y Int) { leaked = y })(x)
			return leaked
		},
	} {
		if _, err := kiln.Compile1(t.Context(), f); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got the error %v, want %q", err, message)
		}
	}
}

func TestCallsCopyNoArgument(t *testing.T) {
	t.Parallel()
	type row = Pair[string, int]
	rows := tabulate(large, func(i int) row { return row{Second: i} })
	for _, target := range slices.DeleteFunc(slices.Clone(testedTargets()), func(name string) bool { return name == "interp" }) {
		f := must(kiln.Compile2(t.Context(), func(rows Rep[[]row], xs Ints) Int {
			rest := Func(func(xs Ints) Ints { return Slice(xs, Const(1), Len(xs)) })
			at := Func(func(i Int) Int { return Add(Second(At(rows, i)), Sum(Sort(SliceOf(i, Neg(i))))) })
			return Add(Sum(Tabulate(Len(rows), at)), At(rest(xs), Const(0)))
		}, kiln.Target(target), kiln.MemoryLimit(large)))
		want(t, sum(upTo(large))+1)(f.Call(t.Context(), rows, upTo(large)))
	}
}

func TestAFunctionTakesRowsInBothLayouts(t *testing.T) {
	t.Parallel()
	total := Func(func(rows Rep[[]affine]) Int { return Sum(Map(rows, Second)) })
	outer := Func(func(rows Rep[[]affine]) Int { return total(rows) })
	bothWays(t, func(rows Rep[[]affine]) Int { return Add(outer(rows), outer(Concat(rows, rows))) }, []affine{{Second: 2}, {Second: 5}}, 21)
}

func TestRecursionCountsAgainstTheMemoryLimit(t *testing.T) {
	t.Parallel()
	var deep func(Int) Int
	deep = Func(func(n Int) Int {
		return If(Eq(n, Const(0)), func() Int { return n }, func() Int {
			buf := NewBuffer[int](Const(2000))
			buf.Set(Const(1), n)
			return Add(deep(SubC(n, 1)), buf.Get(Const(1)))
		})
	})
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), deep, target, kiln.MemoryLimit(1<<20)))
		wantTrap(t, failure(f.Call(t.Context(), 3000)), kiln.OutOfMemory)
		want(t, 6)(f.Call(t.Context(), 3))
	})
}
