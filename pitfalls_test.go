package kiln_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// Each test here is a kind of fault that a compiler like Kiln has shipped.

// everyLane checks f on x both ways, and then on enough copies to take the vector and parallel paths.
func everyLane[A, R any](t *testing.T, f func(Rep[A]) Rep[R], x A, expected R) {
	t.Helper()
	everyWay(t, f, x, expected)
	mapped := kilntest.Compile1(t, func(xs Rep[[]A]) Rep[[]R] { return Map(xs, f) })
	want(t, slices.Repeat([]R{expected}, large/4))(mapped.Call(slices.Repeat([]A{x}, large/4)))
}

func TestReadIsNotMovedPastWrite(t *testing.T) {
	t.Parallel()
	f := everyWay(t, func(xs Ints) Ints {
		b := Thaw(xs)
		For(DivC(b.Len(), 2), func(i Int) {
			j := Sub(SubC(b.Len(), 1), i)
			saved := b.Get(i)
			b.Set(i, b.Get(j))
			b.Set(j, saved)
		})
		return b.Freeze()
	}, []int{10, 20, 30}, []int{30, 20, 10})
	want(t, tabulate(large, func(i int) int { return large - 1 - i }))(f.Call(upTo(large)))
}

func TestCachedCellDoesNotGoStale(t *testing.T) {
	t.Parallel()
	everyLane(t, func(k Int) Int {
		a := NewBuffer[int](Const(3))
		seen := NewVar(a.Get(k))
		For(k, func(Int) {
			a.Set(Const(1), Const(3))
			seen.Set(a.Get(k))
		})
		return seen.Get()
	}, 1, 3)
}

func TestNoStoreIsInvented(t *testing.T) {
	t.Parallel()
	everyLane(t, func(n Int) Int {
		cell, i := Thaw(Const([]int{9})), NewVar(Const(0))
		While(func() Truth { return Lt(i.Get(), n) }, func() {
			When(Eq(i.Get(), Const(5)), func() { cell.Set(Const(0), i.Get()) })
			i.Set(AddC(i.Get(), 1))
		})
		return cell.Get(Const(0))
	}, 3, 9)
}

func TestAllocationIsNotHoisted(t *testing.T) {
	t.Parallel()
	f := everyWay(t, func(n Int) Nested {
		return Tabulate(n, func(i Int) Ints {
			b := NewBuffer[int](Const(1))
			b.Set(Const(0), i)
			return b.Freeze()
		})
	}, 3, [][]int{{0}, {1}, {2}})
	want(t, tabulate(large, func(i int) []int { return []int{i} }))(f.Call(large))

	everyWay(t, func(n Int) Rep[Pair[[]int, []int]] {
		previous, last := NewVar(Const([]int{})), NewVar(Const([]int{}))
		For(n, func(i Int) {
			previous.Set(last.Get())
			last.Set(Tabulate(Const(1), func(Int) Int { return i }))
		})
		return MakePair(previous.Get(), last.Get())
	}, 3, Pair[[]int, []int]{First: []int{1}, Second: []int{2}})
}

func TestTrapIsNotHoistedFromGuard(t *testing.T) {
	t.Parallel()
	everyLane(t, func(d Int) Int {
		total := NewVar(Const(0))
		For(Const(4), func(Int) {
			When(Ne(d, Const(0)), func() { total.Set(Add(total.Get(), Div(Const(100), d))) })
		})
		return total.Get()
	}, 0, 0)
}

func TestTrapIsNotHoistedFromEmptyLoop(t *testing.T) {
	t.Parallel()
	everyLane(t, func(in Rep[Pair[int, int]]) Int {
		n, q := Unpair(in)
		r := NewVar(Const(5))
		For(n, func(Int) { r.Set(Div(Const(7), q)) })
		return r.Get()
	}, Pair[int, int]{}, 5)

	// Costly invariants do leave their loop.
	everyWay(t, func(xs Ints) Ints { return Map(xs, func(x Int) Int { return Sub(x, Maximum(xs)) }) }, nil, nil)
}

func TestBranchIsNotMadeASelect(t *testing.T) {
	t.Parallel()
	padded := func(a Ints, n Int) Int {
		return Sum(Tabulate(n, func(i Int) Int {
			return If(Lt(i, Len(a)), func() Int { return At(a, i) }, func() Int { return Const(0) })
		}))
	}
	everyWay(t, func(a Ints) Int { return padded(a, Const(5)) }, []int{1, 2}, 3)
	f := kilntest.Compile2(t, padded)
	for _, n := range []int{0, 2, 17, large} {
		want(t, sum(upTo(n)))(f.Call(upTo(n), 2*large))
	}
}

func TestIndexAfterFilter(t *testing.T) {
	t.Parallel()
	type pair = Pair[int, int]
	f := everyWay(t, func(xs Ints) Rep[[]pair] {
		kept := Filter(xs, odd)
		return Zip(Tabulate(Len(kept), itself), kept, MakePair)
	}, []int{4, 7, 8, 9}, []pair{{First: 0, Second: 7}, {First: 1, Second: 9}})
	want(t, tabulate(large/2, func(i int) pair { return pair{First: i, Second: 2*i + 1} }))(f.Call(upTo(large)))
	wantRefusal(t, f.Explain(), "uses positions")
}

func TestReductionIsNotFusedWithItsReader(t *testing.T) {
	t.Parallel()
	f := everyWay(t, func(xs Reals) Reals {
		top := Maximum(xs)
		return Map(xs, func(x Real) Real { return Div(x, top) })
	}, []float64{1, 2, 8}, []float64{0.125, 0.25, 1})
	xs := tabulate(large, func(i int) float64 { return float64(i) })
	want(t, tabulate(large, func(i int) float64 { return xs[i] / (large - 1) }))(f.Call(xs))
	f.WantLoops(2)
}

func TestNeighbourRead(t *testing.T) {
	t.Parallel()
	differences := func(element func(Int) Int) func(Int) Ints {
		return func(n Int) Ints {
			b := Tabulate(n, element)
			return Tabulate(SubC(n, 1), func(i Int) Int { return Sub(At(b, AddC(i, 1)), At(b, i)) })
		}
	}
	costlySquare := func(i Int) Int { return Div(Mul(square(i), AddC(i, 1)), AddC(i, 1)) }
	for loops, element := range map[int]func(Int) Int{1: square, 2: costlySquare} {
		f := everyWay(t, differences(element), 4, []int{1, 3, 5})
		want(t, tabulate(large-1, func(i int) int { return 2*i + 1 }))(f.Call(large))
		f.WantLoops(loops)
	}
}

func TestEqualSizesAreNotOneLoop(t *testing.T) {
	t.Parallel()
	f := everyWay(t, func(rows Nested) Ints {
		total := Reduce(rows, Tabulate(Len(rows), func(Int) Int { return Const(0) }), func(a, b Ints) Ints { return Zip(a, b, Add) })
		return Map(total, func(x Int) Int { return AddC(x, 10) })
	}, [][]int{{1, 2}, {3, 4}}, []int{14, 16})
	const n = 301
	want(t, tabulate(n, func(j int) int { return n*j + 10 }))(f.Call(slices.Repeat([][]int{upTo(n)}, n)))
}

func TestSizeCheckSurvivesFusion(t *testing.T) {
	t.Parallel()
	zipped := func(xs, ys Ints) Ints { return Map(Map(Zip(xs, ys, Add), square), square) }
	f := kilntest.Compile2(t, zipped)
	for _, n := range []int{0, 3, large} {
		wantTrap(t, failure(f.Call(upTo(n), upTo(n+1))), kiln.LengthMismatch)
		wantTrap(t, failure(f.Call(upTo(n+1), upTo(n))), kiln.LengthMismatch)
	}
	constant := kilntest.Compile1(t, func(Int) Ints { return zipped(Const(upTo(3)), Const(upTo(4))) })
	wantTrap(t, failure(constant.Call(0)), kiln.LengthMismatch)

	sibling := kilntest.Compile2(t, func(xs, ys Ints) Int { return Add(Sum(xs), Sum(Zip(xs, ys, Mul))) })
	sibling.WantLoops(1)
	wantTrap(t, failure(sibling.Call(upTo(4), upTo(3))), kiln.LengthMismatch)
}

func TestStartValueIsCountedOnce(t *testing.T) {
	t.Parallel()
	f := everyWay(t, func(n Int) Int {
		count := NewVar(Const(100))
		For(n, func(i Int) { When(Not(odd(i)), func() { count.Set(AddC(count.Get(), 1)) }) })
		return count.Get()
	}, 10, 105)
	want(t, 100+(large+1)/2)(f.Call(large))
}

func TestIdentityIsNotFinite(t *testing.T) {
	t.Parallel()
	f := everyWay(t, Minimum[[]float64], []float64{inf, inf}, inf)
	want(t, inf)(f.Call(slices.Repeat([]float64{inf}, large)))
	index := everyWay(t, MinIndex[[]float64], []float64{inf, inf}, 0)
	want(t, 0)(index.Call(slices.Repeat([]float64{inf}, large)))
}

func TestNonAssociativeUpdateStaysInOrder(t *testing.T) {
	t.Parallel()
	everyLane(t, func(n Int) Int {
		x := NewVar(Const(800))
		For(n, func(Int) { x.Set(DivC(x.Get(), 2)) })
		return x.Get()
	}, 3, 100)
}

func TestNoAlgebraOnFloats(t *testing.T) {
	t.Parallel()
	everyLane(t, func(x Real) Real { return Add(Const(2.0), MulC(x, 0)) }, nan, nan)
	everyLane(t, func(x Real) Real { return Log(Exp(x)) }, 800, inf)
	everyLane(t, func(x Real) Real { return Div(Const(1.0), AddC(x, 0)) }, negZero, inf)
	everyLane(t, func(x Real) Real { return Sub(x, x) }, inf, nan)
}

func TestFloatIsNotFoldedByIntegerRule(t *testing.T) {
	t.Parallel()
	everyLane(t, func(x Real) Real { return Div(Const(-3.0), x) }, 0, math.Inf(-1))
}

func TestSharingSeesTypes(t *testing.T) {
	t.Parallel()
	everyLane(t, func(c Truth) Rep[Pair[float64, int]] {
		return MakePair(DivC(Select(c, Const(1.0), Const(0.0)), 2), DivC(Select(c, Const(1), Const(0)), 2))
	}, true, Pair[float64, int]{First: 0.5})
}

func TestDivisionIsNotAShift(t *testing.T) {
	t.Parallel()
	everyLane(t, func(x Int) Int { return DivC(x, 2) }, -7, -3)
}

func TestConstantIsNotMovedOverComparison(t *testing.T) {
	t.Parallel()
	everyLane(t, func(x Rep[int32]) Truth { return Ne(SubC(x, 2000000000), Const[int32](2000000000)) }, 5, true)
	everyLane(t, func(x Rep[int32]) Truth { return Lt(x, AddC(x, 1)) }, math.MaxInt32, false)
}

func TestSubstitutionIsAppliedOnce(t *testing.T) {
	t.Parallel()
	f := func(x Int) Int { return AddC(MulC(x, 3), 1) }
	everyLane(t, func(x Int) Int { return Add(f(x), f(AddC(x, 1))) }, 1, 11)
	// Here the compiler itself substitutes two indices into one body.
	everyLane(t, func(x Int) Int {
		table := Tabulate(AddC(x, 2), f)
		return Add(At(table, x), At(table, AddC(x, 1)))
	}, 1, 11)
}
