package kiln_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestTraps(t *testing.T) {
	t.Parallel()
	three := Const([]int{1, 2, 3})
	for _, test := range []struct {
		kind    ir.TrapKind
		f       func(line *int, x Int) Int // succeeds for 1
		bad     int
		message string
	}{
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return mark(l, At(three, x)) }, 3, "index 3 is out of range for length 3"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return MulC(mark(l, At(three, x)), 0) }, -1, "index -1"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return mark(l, At(Tabulate(Const(2), square), x)) }, 2, "length 2"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return mark(l, At(Slice(three, Const(0), Const(2)), x)) }, 2, "length 2"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return mark(l, Thaw(three).Get(x)) }, 1 << 62, "index 4611686018427387904"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int { return Len(mark(l, At(Rows(three, Const(1)), x))) }, 9, "index 9"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int {
			return mark(l, At(Tabulate(Const(3), func(Int) Int { return Const(7) }), x))
		}, 5, "index 5"},
		{kiln.IndexOutOfRange, func(l *int, x Int) Int {
			same := Tabulate(Const(3), func(Int) Rep[Pair[int, []int]] { return MakePair(x, three) })
			_, xs := Unpair(mark(l, At(same, x)))
			return At(xs, Const(0))
		}, 7, "index 7"},
		{kiln.SliceOutOfRange, func(l *int, x Int) Int { return Sum(mark(l, Slice(three, x, AddC(x, 2)))) }, 2, "[2:4]"},
		{kiln.DivideByZero, func(l *int, x Int) Int { return mark(l, Div(Const(0), x)) }, 0, "division by zero"},
		{kiln.DivideByZero, func(l *int, x Int) Int { return mark(l, Rem(x, x)) }, 0, "division by zero"},
		{kiln.NegativeShift, func(l *int, x Int) Int { return mark(l, Shl(x, Convert[int8](x))) }, -2, "count -2"},
		{kiln.NegativeLength, func(l *int, x Int) Int { return Len(mark(l, Tabulate(x, square))) }, -1, "length -1"},
		{kiln.NegativeLength, func(l *int, x Int) Int { return mark(l, NewBuffer[int](x)).Len() }, -5, "length -5"},
		{kiln.LengthMismatch, func(l *int, x Int) Int { return Sum(mark(l, Zip(Tabulate(x, square), Const([]int{1}), Add))) }, 2, "2 and 1"},
		{kiln.UnevenRows, func(l *int, x Int) Int { return Len(mark(l, Rows(three, x))) }, 2, "3 elements do not make rows of 2"},
		{kiln.UnevenRows, func(l *int, x Int) Int { return Len(mark(l, Rows(three, x))) }, 0, "rows of 0"},
		{kiln.EmptyInput, func(l *int, x Int) Int { return mark(l, Minimum(Tabulate(x, square))) }, 0, "empty"},
		{kiln.EmptyInput, func(l *int, x Int) Int { return mark(l, MaxIndex(Tabulate(x, square))) }, 0, "empty"},
		{kiln.AssertFailed, func(l *int, x Int) Int {
			Tabulate(Const(2), func(Int) Int { Assert(mark(l, odd(x)), "100% \"odd\" */\\\n%n"); return x }) // unused
			return x
		}, 2, "assertion failed: 100% \"odd\" */\\\n%n"},
		{kiln.OutOfMemory, func(l *int, x Int) Int { return mark(l, NewBuffer[int](x)).Get(Const(0)) }, 1 << 50, "memory limit"},
	} {
		t.Run(test.kind.String(), func(t *testing.T) {
			testenv.QuickCases(t, test.kind.String()) // the first of each kind, as the others get a number
			t.Parallel()
			var line int
			check := func(t *testing.T, err error) {
				t.Helper()
				wantTrap(t, err, test.kind)
				if trap, _ := errors.AsType[*kiln.Trap](err); trap.Pos.Line != line || !strings.Contains(trap.Message, test.message) {
					t.Errorf("got %v, want line %d and %q", trap, line, test.message)
				}
			}
			eachTarget(t, func(t *testing.T, target kiln.Option) {
				ctx, one := t.Context(), func(x Int) Int { return test.f(&line, x) }
				check(t, failure(must(kiln.Compile1(ctx, one, target)).Call(ctx, test.bad)))
				check(t, failure(must(kiln.Compile1(ctx, func(Int) Int { return one(Const(test.bad)) }, target)).Call(ctx, 0)))

				f := must(kiln.Compile1(ctx, func(xs Ints) Ints { return Map(xs, one) }, target))
				xs := slices.Repeat([]int{1}, large)
				for _, at := range []int{5, large / 2, large - 1} {
					xs[at] = test.bad
					check(t, failure(f.Call(ctx, xs)))
					xs[at] = 1
				}
				must(f.Call(ctx, xs)) // it is still usable
			})
		})
	}
}

func TestIndexRunsOffTheEnd(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile2(t.Context(), func(xs Ints, shift Int) Ints {
			return Tabulate(Len(xs), func(i Int) Int { return At(xs, Add(i, shift)) })
		}, target))
		wantError(t, failure(f.Call(t.Context(), upTo(64), 1)), "index 64 is out of range for length 64")
		wantError(t, failure(f.Call(t.Context(), upTo(64), -1)), "index -1 ")
		wantError(t, failure(f.Call(t.Context(), upTo(64), math.MaxInt)), "92233720368547", "is out of range") // the others wrap
	})
}

func TestHugeLengths(t *testing.T) {
	t.Parallel()
	flat := kilntest.Compile1(t, func(n Int) Ints { return Tabulate(n, square) })
	for _, n := range []int{1 << 50, 1 << 61, math.MaxInt} {
		wantTrap(t, failure(flat.Call(n)), kiln.OutOfMemory)
	}
	want(t, []int{0, 1})(flat.Call(2))
	grid := kilntest.Compile2(t, func(n, m Int) Nested { return Tabulate(n, func(Int) Ints { return Tabulate(m, square) }) })
	wantTrap(t, failure(grid.Call(1<<14, 1<<50)), kiln.OutOfMemory) // the product wraps to zero
	wantTrap(t, failure(grid.Call(3, -1)), kiln.NegativeLength)
	want(t, [][]int{})(grid.Call(0, 1<<50))
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	const limit = 8 << 20
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		testenv.QuickCases(t, "c", "go")
		ctx := t.Context()
		growing := must(kiln.Compile1(ctx, func(n Int) Ints {
			return FlatMap(Tabulate(n, itself), func(i Int) Ints { return Tabulate(i, itself) })
		}, target, kiln.MemoryLimit(limit)))
		wantTrap(t, failure(growing.Call(ctx, 5000)), kiln.OutOfMemory)
		want(t, []int{0, 0, 1})(growing.Call(ctx, 3))

		// Together, the iterations allocate far more than the limit.
		iterating := must(kiln.Compile2(ctx, func(xs Ints, n Int) Int {
			v := NewVar(xs)
			For(n, func(Int) { v.Set(Map(Filter(v.Get(), odd), func(x Int) Int { return AddC(x, 2) })) })
			return Maximum(v.Get())
		}, target, kiln.MemoryLimit(limit)))
		want(t, 401)(iterating.Call(ctx, slices.Repeat([]int{1}, 20_000), 200))
	})
}

func TestAssertionGuardsWhatFollows(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(b Buffer[int], xs Ints) Int {
		Print("before")
		Assert(Lt(Const(0), Sum(xs)), "positive")
		i := NewVar(At(xs, Const(0)))
		While(func() Truth { return Lt(i.Get(), Const(1)) }, func() { i.Set(Min(i.Get(), Const(0))) })
		b.Set(Const(0), i.Get())
		return i.Get()
	})
	cell := []int{9}
	wantTrap(t, failure(f.Call(cell, []int{-1})), kiln.AssertFailed)
	want(t, "before\n")(f.Output(), nil)
	want(t, []int{9})(cell, nil)
}

func TestAssertionInOneLoopGuardsWhileInTheNext(t *testing.T) {
	t.Parallel()
	even := func(xs Ints) Ints { return Map(xs, func(x Int) Int { Assert(Not(odd(x)), "even"); return x }) }
	for name, staged := range map[string]func(xs, ys Ints) Int{
		"same length":  func(xs, _ Ints) Int { return Sum(Map(even(xs), func(Int) Int { return spin(At(xs, Const(99))) })) },
		"sibling":      func(xs, ys Ints) Int { even(xs); return Sum(Zip(xs, ys, func(_, y Int) Int { return spin(y) })) },
		"other length": func(xs, ys Ints) Int { s := Sum(ys); even(xs); return Add(s, Sum(Map(ys, spin))) },
	} {
		t.Run(name, func(t *testing.T) {
			xs := append(make([]int, 99), 1)
			wantTrap(t, failure(kilntest.Compile2(t, staged).Call(xs, slices.Repeat([]int{1}, 100))), kiln.AssertFailed)
		})
	}
}

type brokenWriter struct{ err error }

func (w brokenWriter) Write([]byte) (int, error) {
	if w.err == nil {
		panic("no paper")
	}
	return 0, w.err
}

func TestFailingOutput(t *testing.T) {
	t.Parallel()
	printer := func(x Int) Int { Print(x); return x }
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		full := errors.New("disk full")
		if _, err := must(kiln.Compile1(t.Context(), printer, target, kiln.Output(brokenWriter{full}))).Call(t.Context(), 1); !errors.Is(err, full) {
			t.Errorf("got the error %v, want %v", err, full)
		}
		wantError(t, failure(must(kiln.Compile1(t.Context(), printer, target, kiln.Output(brokenWriter{}))).Call(t.Context(), 1)), "no paper")
	})
}
