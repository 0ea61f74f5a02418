package kiln_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func stablySorted[T any](xs []T, compare func(a, b T) int) []T {
	return slices.SortedStableFunc(slices.Values(xs), compare)
}

func checkSort[T cmp.Ordered](t *testing.T, inputs ...[]T) {
	t.Helper()
	f := kilntest.Compile1(t, Sort[[]T, T])
	for _, xs := range inputs {
		want(t, stablySorted(xs, cmp.Compare))(f.Call(xs))
	}
}

func convertAll[U, T Number](xs []T) []U { return tabulate(len(xs), func(i int) U { return U(xs[i]) }) }

func TestSortNumbers(t *testing.T) {
	t.Parallel()
	uniform := randomInts(large, math.MaxInt)
	shaped := func(f func(i, x int) int) []int { return tabulate(large, func(i int) int { return f(i, uniform[i]) }) }
	checkSort(t, nil, []int{7}, []int{math.MaxInt, math.MinInt, 0, -1}, uniform[:25],
		shaped(func(_, x int) int { return x << 1 }),
		shaped(func(_, x int) int { return x << 32 }),
		shaped(func(i, _ int) int { return -i }),
		shaped(func(_, _ int) int { return 3 }),
		shaped(func(i, x int) int { return x * min(i%10/9, 1) }),
		shaped(func(i, x int) int { return x >> (i % 64) }))
	checkSort(t, convertAll[int8](uniform[:testenv.ByDepth(1000, large)]))
	checkSort(t, []uint64{1 << 63, 0, math.MaxUint64, 1}, convertAll[uint64](uniform[:1000]))
}

func TestSortFloats(t *testing.T) {
	t.Parallel()
	special := []float64{0, negZero, nan, inf, -inf, 5e-324, -5e-324, 0, -nan, 1, -1, negZero}
	many := slices.Concat(slices.Repeat(special, 3000), convertAll[float64](randomInts(9000, 1<<50)))
	checkSort(t, special, many)
	checkSort(t, convertAll[float32](special), convertAll[float32](many))
}

// awkwardStrings have long common prefixes, zero bytes, and every length around a word.
func awkwardStrings(n int) []string {
	picks := randomInts(n, 1<<30)
	return tabulate(n, func(i int) string {
		return strings.Repeat("\x00a\xffé"[picks[i]%4:][:1], picks[i]>>2%18) + fmt.Sprint(picks[i] >> 8 % 50)[picks[i]>>20%2:]
	})
}

func TestSortStrings(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("the same ", 9)
	checkSort(t, []string{"b", "", "a\x00", "a", "ab"}, awkwardStrings(200), awkwardStrings(40_000),
		tabulate(100, func(i int) string { return long + fmt.Sprint(i*7%10) }))
}

type employee struct {
	Name   string
	Salary float32
	Senior bool
	Age    int16
	Number *int
}

var (
	employeeName = FieldOf(func(e *employee) *string { return &e.Name })
	salary       = FieldOf(func(e *employee) *float32 { return &e.Salary })
	senior       = FieldOf(func(e *employee) *bool { return &e.Senior })
	age          = FieldOf(func(e *employee) *int16 { return &e.Age })

	employeeOrder = []SortKey[employee]{Descending(senior.Get), Ascending(age.Get), Descending(employeeName.Get), Descending(salary.Get)}
)

func compareEmployees(a, b employee) int {
	return cmp.Or(cmp.Compare(fmt.Sprint(b.Senior), fmt.Sprint(a.Senior)), cmp.Compare(a.Age, b.Age),
		cmp.Compare(b.Name, a.Name), cmp.Compare(b.Salary, a.Salary))
}

func employees(n int) []employee {
	names, picks := awkwardStrings(40), randomInts(n, 1<<30)
	return tabulate(n, func(i int) employee {
		p := picks[i]
		return employee{names[p%40], []float32{float32(nan), -1, 2}[p>>8%3], p>>12%8 > 0, int16(min(p>>16%9, 2) - 1), &picks[i]}
	})
}

func TestSortBySeveralKeysIsStable(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	f := kilntest.Compile1(t, func(es Rep[[]employee]) Rep[[]employee] { return SortBy(es, employeeOrder...) })
	for _, n := range []int{0, 20, 1000, 50_000} {
		es := employees(n)
		want(t, stablySorted(es, compareEmployees))(f.Call(es))
	}
}

func TestTopK(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(es Rep[[]employee], k Int) Rep[[]employee] { return TopK(es, k, employeeOrder...) })
	for _, c := range []struct{ n, k int }{{0, 3}, {9, 0}, {9, 1}, {9, 20}, {30_000, 7}, {30_000, 300}, {300, math.MaxInt}} {
		es := employees(c.n)
		want(t, stablySorted(es, compareEmployees)[:min(c.n, c.k)])(f.Call(es, c.k))
	}
	wantTrap(t, failure(f.Call(nil, -1)), kiln.NegativeLength)

	lastDigit := Descending(func(x Int) Int { return Rem(x, Const(10)) })
	bothWays(t, func(n Int) Ints { return TopK(Filter(Tabulate(n, itself), odd), Const(3), lastDigit) }, large, []int{9, 19, 29})
}

func TestScan(t *testing.T) {
	t.Parallel()
	every := kilntest.Compile1(t, func(xs Ints) Rep[[]affine] { return Scan(Map(xs, affineOf), Const(noChange), compose) })
	some := kilntest.Compile1(t, func(xs Ints) Rep[[]affine] { return Scan(Map(Filter(xs, odd), affineOf), Const(noChange), compose) })
	running := func(xs []int) []affine {
		total := noChange
		return tabulate(len(xs), func(i int) affine { total = plainCompose(total, xs[i]); return total })
	}
	for _, n := range []int{0, 1, 1024, 1025, large} {
		xs := randomInts(n, 1000)
		want(t, running(xs))(every.Call(xs))
		want(t, running(slices.DeleteFunc(slices.Clone(xs), func(x int) bool { return x%2 == 0 })))(some.Call(xs))
	}
}

func TestFold(t *testing.T) {
	t.Parallel()
	halve := func(total Real, _ Int) Real { return DivC(total, 2) }
	bothWays(t, func(xs Ints) Real { return Fold(xs, Const(800.0), halve) }, []int{0, 0, 0}, 100.0)

	total := 0.0
	for i := 1; i < large; i += 2 {
		total += 1 / float64(i)
	}
	f := bothWays(t, func(n Int) Real {
		return Fold(Filter(Tabulate(n, itself), odd), Const(0.0), func(total Real, i Int) Real { return Add(total, Div(Const(1.0), Convert[float64](i))) })
	}, large, total)
	f.WantLoops(1)

	bothWays(t, func(xs Ints) Ints {
		return Fold(xs, Const([]int{1, 2}), func(total Ints, x Int) Ints { return Map(total, func(y Int) Int { return Sub(x, y) }) })
	}, []int{10, 100}, []int{91, 92})
}

func TestGather(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(ss Rep[[]string], indices Ints) Rep[[]string] {
		return Gather(Map(ss, itself), indices)
	})
	want(t, []string{"c", "a", "c"})(f.Call([]string{"a", "b", "c"}, []int{2, 0, 2}))
	wantTrap(t, failure(f.Call([]string{"a"}, []int{1})), kiln.IndexOutOfRange)
}

func TestConcatAndCounts(t *testing.T) {
	t.Parallel()
	bothWays(t, func(xs Ints) Ints {
		return Concat(xs, SliceOf[int](), SliceOf(Count(xs, odd), Len(xs)), Concat[[]int](), xs)
	},
		[]int{1, 2, 5}, []int{1, 2, 5, 2, 3, 1, 2, 5})
	f := bothWays(t, func(xs Ints) Rep[[]bool] { return SliceOf(Any(xs, odd), All(xs, odd)) }, []int{1, 2}, []bool{true, false})
	want(t, []bool{false, true})(f.Call(nil))
}
