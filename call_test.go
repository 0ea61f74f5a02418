package kiln_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func wantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}

func TestCallInto(t *testing.T) {
	t.Parallel()
	type two = Pair[[]int, []int]
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		ctx := t.Context()
		f := must(kiln.Compile1(ctx, func(xs Ints) Rep[two] { return MakePair(Map(xs, square), Filter(xs, odd)) }, target))
		first, second := make([]int, 0, 8), make([]int, 1)
		dst := two{First: first, Second: second}
		err := f.CallInto(ctx, &dst, upTo(4))
		want(t, two{First: []int{0, 1, 4, 9}, Second: []int{1, 3}})(dst, err)
		want(t, []int{0, 1, 4, 9})(first[:4], nil)
		want(t, []int{0})(second, nil) // too short, so replaced

		xs := upTo(8)
		wantIs(t, f.CallInto(ctx, &two{First: xs[:0]}, xs[7:]), kiln.ErrOverlap)
		wantIs(t, f.CallInto(ctx, &two{First: first, Second: first[4:8]}, xs), kiln.ErrOverlap)
		wantIs(t, f.CallInto(ctx, &two{First: xs[:0:4]}, xs[4:]), nil)
		wantError(t, f.CallInto(ctx, nil, xs), "nil pointer")

		// A destination must be fit for the next call, so it never shares memory.
		same := must(kiln.Compile1(ctx, func(xs Ints) Rep[Pair[[]int, two]] {
			return MakePair(xs, MakePair(Map(xs, Neg), Map(xs, Neg)))
		}, target))
		var out Pair[[]int, two]
		for range 2 {
			err := same.CallInto(ctx, &out, []int{1, 2})
			want(t, Pair[[]int, two]{First: []int{1, 2}, Second: two{First: []int{-1, -2}, Second: []int{-1, -2}}})(out, err)
		}
	})
}

func TestBufferOverlap(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(b Buffer[int], rows Nested) Int {
		b.Set(Const(0), Sum(At(rows, Const(1))))
		return b.Len()
	}, nil) // a nil option does nothing
	xs := upTo(6)
	wantIs(t, failure(f.Call(xs[:3], [][]int{nil, xs[2:]})), kiln.ErrOverlap)
	want(t, 3)(f.Call(xs[:3], [][]int{xs[1:1], xs[3:]}))
	want(t, []int{12, 1, 2, 3, 4, 5})(xs, nil)
}

func TestResultsAreNeverTouchedAgain(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	ctx := t.Context()
	f := must(kiln.Compile2(ctx, func(rows Nested, k Int) Nested {
		v := NewVar(rows)
		For(k, func(Int) {
			v.Set(Map(v.Get(), func(row Ints) Ints { return Map(row, func(x Int) Int { return AddC(x, 1) }) }))
		})
		return v.Get()
	}, kiln.Target("c"), kiln.Threads(3)))
	rows := func(k int) [][]int { return tabulate(300, func(i int) []int { return slices.Repeat([]int{k}, i) }) }
	results := tabulate(40, func(k int) [][]int { return must(f.Call(ctx, rows(0), k)) })
	runtime.GC()
	for k, result := range results {
		if !slices.EqualFunc(result, rows(k), slices.Equal) { // want would take seconds under this collector
			t.Errorf("result %d has changed", k)
		}
	}
}

func TestSameBitsForAnyThreads(t *testing.T) {
	t.Parallel()
	xs := tabulate(2_000_003, func(i int) float64 { return math.Sin(float64(i)) * math.Exp(float64(i%40)) })
	staged := func(xs Reals) Reals {
		columns := Reduce(Rows(Slice(xs, Const(3), Len(xs)), Const(4)), Const(make([]float64, 4)), func(a, b Reals) Reals { return Zip(a, b, Add) })
		total := Sum(Filter(xs, func(x Real) Truth { return Lt(x, Const(1e9)) }))
		return Map(columns, func(x Real) Real { return Add(x, total) })
	}
	var first []float64
	for _, threads := range []int{1, 2, 2, 7, 64} {
		got := must(must(kiln.Compile1(t.Context(), staged, kiln.Target("c"), kiln.Threads(threads))).Call(t.Context(), xs))
		if first == nil {
			first = got
		}
		want(t, first)(got, nil)
	}
}

// spin never ends if x is odd.
func spin(x Int) Int {
	v := NewVar(x)
	While(func() Truth { return odd(v.Get()) }, func() { v.Set(AddC(v.Get(), 2)) })
	return v.Get()
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	huge := func(x Int) Int { return Shl(x, Const(60)) }
	for name, endless := range map[string]func(x Int) Int{
		"while":          spin,
		"while in lanes": func(x Int) Int { return Sum(Tabulate(Const(1000), func(i Int) Int { return spin(Mul(i, x)) })) },
		"for": func(x Int) Int {
			v := NewVar(x)
			For(huge(x), func(i Int) { v.Set(Add(square(v.Get()), i)) })
			return v.Get()
		},
		"around kernels": func(x Int) Int {
			v := NewVar(x)
			While(func() Truth { return odd(v.Get()) }, func() { v.Set(Sum(Tabulate(x, func(Int) Int { return v.Get() }))) })
			return v.Get()
		},
		"long reduction": func(x Int) Int { return Sum(Tabulate(huge(x), func(i Int) Int { return BitXor(square(i), x) })) },
	} {
		t.Run(name, func(t *testing.T) {
			eachTarget(t, func(t *testing.T, target kiln.Option) {
				f := must(kiln.Compile1(t.Context(), endless, target))
				if name == "long reduction" && f.Target() == "interp" {
					wantTrap(t, failure(f.Call(t.Context(), 1)), kiln.OutOfMemory) // it does not fuse
					return
				}
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				defer cancel()
				wantIs(t, failure(f.Call(ctx, 1)), context.DeadlineExceeded)
				wantIs(t, failure(f.Call(ctx, 0)), context.DeadlineExceeded)
				want(t, 0)(f.Call(t.Context(), 0))
			})
		})
	}
}

func TestIndependentKernelsOverlap(t *testing.T) {
	t.Parallel()
	// The first kernel never ends, so the trap of the second is seen only if they run side by side.
	staged := func(x Int, xs Ints) Int {
		return Add(spin(x), Sum(Map(xs, func(y Int) Int { return Div(x, y) })))
	}
	call := func(threads int, patience time.Duration) error {
		f := must(kiln.Compile2(t.Context(), staged, kiln.Target("c"), kiln.Threads(threads)))
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		return failure(f.Call(ctx, 1, upTo(large)))
	}
	wantTrap(t, call(2, time.Minute), kiln.DivideByZero)
	wantIs(t, call(1, 50*time.Millisecond), context.DeadlineExceeded)
}

func TestEmptyAndNil(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(xs Ints) Rep[Pair[int, [][]int]] {
		return MakePair(Sum(Thaw(xs).Freeze()), Rows(FlatMap(Rows(Filter(xs, odd), Const(0)), itself), Const(3)))
	})
	for _, xs := range [][]int{nil, {}, make([]int, 0, 9), {0}} {
		want(t, Pair[int, [][]int]{})(f.Call(xs))
	}
}

// It is not parallel, since collections are slow beside the other tests.
func TestMake(t *testing.T) {
	for _, n := range []int{0, 1, 3, 1 << 21} {
		for range 3 {
			xs := kiln.Make[float64](n)
			if len(xs) != n || slices.ContainsFunc(xs, func(x float64) bool { return x != 0 }) {
				t.Fatalf("Make(%d) has length %d, or is not zero", n, len(xs))
			}
			copy(xs, slices.Repeat([]float64{1}, n))
			runtime.GC()
		}
	}
}
