package kiln_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func one[T any](Rep[T]) Int { return Const(1) }

func byKey[K comparable, V any](groups Rep[[]Pair[K, V]]) Rep[[]Pair[K, V]] {
	return SortBy(groups, Ascending(First[K, V]))
}

func pairs[K cmp.Ordered, V any](m map[K]V) (all []Pair[K, V]) {
	for _, k := range slices.Sorted(maps.Keys(m)) {
		all = append(all, Pair[K, V]{First: k, Second: m[k]})
	}
	return all
}

// randomInts returns numbers below limit, the same in every run.
func randomInts(n, limit int) []int {
	r := rand.New(rand.NewPCG(uint64(n), uint64(limit)))
	return tabulate(n, func(int) int { return r.IntN(limit) })
}

// An affine map is x -> First*x + Second. Composing those is associative but not commutative.
type affine = Pair[int, int]

func affineOf(x Int) Rep[affine] { return MakePair(BitOr(x, Const(1)), x) }

func compose(f, g Rep[affine]) Rep[affine] {
	return MakePair(Mul(First(f), First(g)), Add(Mul(Second(f), First(g)), Second(g)))
}

func plainCompose(f affine, x int) affine {
	return affine{First: f.First * (x | 1), Second: f.Second*(x|1) + x}
}

var noChange = affine{First: 1}

func TestGroupReduceKeepsTheOrderOfValues(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	f := kilntest.Compile2(t, func(xs Ints, keys Int) Rep[[]Pair[int, affine]] {
		kept := Filter(xs, func(x Int) Truth { return Ne(Rem(x, Const(7)), Const(0)) })
		return byKey(GroupReduce(kept, func(x Int) Int { return Shl(Rem(x, keys), Const(32)) }, affineOf, compose))
	})
	for _, c := range []struct{ n, keys int }{{0, 1}, {1, 1}, {1025, 3}, {large, 100}, {large, 4000}, {large, 50_000}} {
		xs, groups := randomInts(c.n, 1<<40), map[int]affine{}
		for _, x := range xs {
			if k := x % c.keys << 32; x%7 != 0 {
				groups[k] = plainCompose(cmp.Or(groups[k], noChange), x)
			}
		}
		want(t, pairs(groups))(f.Call(xs, c.keys))
	}
}

func TestGroupReduceDense(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(xs Ints, n Int) Rep[[]affine] {
		return GroupReduceDense(xs, n, func(x Int) Int { return Shr(x, Const(8)) }, affineOf, Const(noChange), compose)
	})
	for _, c := range []struct{ n, keys int }{{0, 0}, {0, 2}, {5, 9}, {large, 3}, {large, 100_000}} {
		xs, totals := randomInts(c.n, c.keys<<8), slices.Repeat([]affine{noChange}, c.keys)
		for _, x := range xs {
			totals[x>>8] = plainCompose(totals[x>>8], x)
		}
		want(t, totals)(f.Call(xs, c.keys))
	}
	wantTrap(t, failure(f.Call([]int{3 << 8}, 3)), kiln.IndexOutOfRange)
	wantTrap(t, failure(f.Call([]int{-1}, 3)), kiln.IndexOutOfRange)
	wantTrap(t, failure(f.Call(nil, -1)), kiln.NegativeLength)
	wantTrap(t, failure(f.Call(nil, math.MaxInt)), kiln.OutOfMemory)
}

// Many threads fill large dense tables by another method than few do.
func TestGroupsHaveTheSameBitsForEveryThreadCount(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	type results = Pair[[]float64, Pair[[]Pair[int, float64], []float64]]
	program := func(xs Ints, n Int) Rep[results] {
		bucket := func(x Int) Int { return Rem(x, n) }
		weight := func(x Int) Real { return Sqrt(Convert[float64](x)) }
		dense := GroupReduceDense(xs, n, bucket, weight, Const(0.0), Add)
		rest := Slice(xs, Const(1), Len(xs)) // of another length, so that the dense sum has its loop to itself
		return MakePair(dense, MakePair(GroupReduce(rest, bucket, weight, Add), Scan(Map(rest, weight), Const(0.0), Add)))
	}
	xs := randomInts(1_000_003, 1<<40)
	for _, n := range []int{10, 90_000} {
		var first results
		for _, threads := range []int{1, 2, 7, 64} {
			got := must(must(kiln.Compile2(t.Context(), program, kiln.Threads(threads))).Call(t.Context(), xs, n))
			if threads == 1 {
				first = got
			} else if !reflect.DeepEqual(got, first) {
				t.Errorf("%d keys: %d threads give other bits than one", n, threads)
			}
		}
	}
}

func TestFloatKeys(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	count := func(xs Reals) Rep[[]Pair[float64, int]] { return byKey(GroupReduce(xs, itself, one, Add)) }
	f := bothWays(t, count, []float64{nan, 1, -nan}, []Pair[float64, int]{{First: nan, Second: 2}, {First: 1, Second: 1}})
	many := slices.Repeat([]float64{negZero, math.Float64frombits(0x7ff8_0000_0000_0123), 0, nan}, large)
	want(t, []Pair[float64, int]{{First: nan, Second: 2 * large}, {First: negZero, Second: 2 * large}})(f.Call(many))
	bothWays(t, Distinct[[]float64], []float64{0, negZero}, []float64{0})
	bothWays(t, func(xs Rep[[]float32]) Int { return Len(GroupBy(xs, itself)) }, []float32{0, float32(nan), float32(negZero), float32(nan)}, 2)
}

func TestStructAndStringKeys(t *testing.T) {
	t.Parallel()
	type place struct {
		City  string
		Floor int8
		_     int
		Spot  [2]float32
	}
	f := kilntest.Compile1(t, func(xs Rep[[]place]) Rep[[]Pair[place, int]] { return byKey(GroupReduce(xs, itself, one, Add)) })
	for _, cities := range []int{3, 9000} {
		counts := map[place]int{}
		xs := tabulate(20_000, func(i int) place {
			p := place{City: strings.Repeat("x", i%cities%11) + fmt.Sprint(i%cities), Floor: int8(i%2 - 1), Spot: [2]float32{1, 2}}
			counts[p]++
			return p
		})
		groups := must(f.Call(xs))
		for _, g := range groups {
			want(t, counts[g.First])(g.Second, nil)
		}
		want(t, len(counts))(len(groups), nil)
	}
}

func TestValuesThatAreSlices(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	add := func(a, b Ints) Ints { return Zip(a, b, Add) }
	head := func(row Ints) Int { return At(row, Const(0)) }
	rows := [][]int{{2, 1}, {0, 5}, {2, 10}}
	bothWays(t, func(rows Nested) Rep[[]Pair[int, []int]] { return byKey(GroupReduce(rows, head, itself, add)) },
		rows, []Pair[int, []int]{{First: 0, Second: []int{0, 5}}, {First: 2, Second: []int{4, 11}}})
	bothWays(t, func(rows Nested) Nested {
		return GroupReduceDense(rows, Const(3), head, itself, Const([]int{0, 0}), add)
	},
		rows, [][]int{{0, 5}, {0, 0}, {4, 11}})
	f := bothWays(t, func(rows Nested) Nested { return Scan(rows, Const([]int{0, 0}), add) }, rows, [][]int{{2, 1}, {2, 6}, {4, 16}})
	want(t, tabulate(5000, func(i int) []int { return []int{i + 1, 2*i + 2} }))(f.Call(slices.Repeat([][]int{{1, 2}}, 5000)))
}

func TestGroupBy(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(xs Ints) Rep[[]Pair[int, []int]] {
		return byKey(GroupBy(xs, func(x Int) Int { return Rem(x, Const(1000)) }))
	})
	for _, n := range []int{0, 1, 30, large} {
		xs, groups := randomInts(n, 1<<20), map[int][]int{}
		for _, x := range xs {
			groups[x%1000] = append(groups[x%1000], x)
		}
		want(t, pairs(groups))(f.Call(xs))
	}
}

func TestReductionsOfGroupsBecomeOneGroupReduce(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	type stats = Pair[int, [4]int]
	digit := func(x Int) Int { return Rem(x, Const(10)) }
	statistics := func(xs Ints) Rep[[]stats] {
		return byKey(Map(GroupBy(xs, digit), func(g Rep[Pair[int, []int]]) Rep[stats] {
			k, members := Unpair(g)
			big := Filter(members, func(x Int) Truth { return Gt(x, Const(10)) })
			return MakePair(k, Array[[4]int](Len(members), Maximum(members), Len(big), Sum(Zip(big, Map(big, square), Add))))
		}))
	}
	f := bothWays(t, statistics, []int{11, 2, 1, 21}, []stats{{First: 1, Second: [4]int{3, 21, 2, 594}}, {First: 2, Second: [4]int{1, 2, 0, 0}}})
	if after := f.Explain().Passes[2].IR; strings.Contains(after, "groupby") || !strings.Contains(after, "groupreduce") {
		t.Errorf("the groups are stored:\n%s", after)
	}

	// The sum of a lone -0 is +0, since it starts from the identity.
	bothWays(t, func(xs Reals) Reals {
		return Map(GroupBy(xs, itself), func(g Rep[Pair[float64, []float64]]) Real { return Sum(Second(g)) })
	}, []float64{negZero}, []float64{0})
	// These need each group as a whole.
	bothWays(t, func(xs Ints) Ints {
		return Sort(Map(GroupBy(xs, digit), func(g Rep[Pair[int, []int]]) Int {
			least := Minimum(Second(g))
			return Add(At(Second(g), Const(0)), Sum(Map(Second(g), func(x Int) Int { return Sub(x, least) })))
		}))
	}, []int{11, 2, 1, 21}, []int{2, 41})
}

func TestKeyedPatternsFuseWithTheirProducers(t *testing.T) {
	t.Parallel()
	const n = 3_000_000 // a stored array of these would pass the limit
	produce := func(n Int) Ints {
		return Filter(Tabulate(n, func(i Int) Int { return Rem(Mul(i, i), Const(1009)) }), odd)
	}
	for name, consume := range map[string]func(Ints) Int{
		"GroupReduce": func(xs Ints) Int { return Len(GroupReduce(xs, odd, one, Add)) },
		"GroupReduceDense": func(xs Ints) Int {
			return Min(Sum(GroupReduceDense(xs, Const(1009), itself, one, Const(0), Add)), Const(1))
		},
		"GroupBy": func(xs Ints) Int {
			return Len(Filter(Map(GroupBy(xs, odd), func(g Rep[Pair[bool, []int]]) Int { return Minimum(Second(g)) }), odd))
		},
		"Distinct": func(xs Ints) Int { return Len(Distinct(Map(xs, odd))) },
		"TopK":     func(xs Ints) Int { return Sum(TopK(xs, Const(1), Ascending(itself[int]))) },
		"Fold":     func(xs Ints) Int { return Fold(xs, Const(5), Min) },
	} {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "GroupReduce", "TopK")
			f := must(kiln.Compile1(t.Context(), func(n Int) Int { return consume(produce(n)) }, kiln.MemoryLimit(2*n), kiln.Threads(2)))
			want(t, 1)(f.Call(t.Context(), n))
		})
	}
}

func TestSeveralStreamsShareALoop(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(xs Ints) Rep[[4][]int] {
		ys := Map(xs, func(x Int) Int { return Rem(Mul(x, x), Const(50_021)) })
		counts := GroupReduceDense(ys, Const(50_021), itself, one, Const(0), Add)
		return Array[[4][]int](Sort(Distinct(ys)), counts, Scan(ys, Const(0), Add), Tabulate(Const(1), func(Int) Int { return Sum(ys) }))
	})
	got := must(f.Call(upTo(large)))
	want(t, []int{25_011, large, got[3][0]})([]int{len(got[0]), sum(got[1]), got[2][large-1]}, nil)
}

func TestKeysThatPrintDoSoOnce(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(n Int) Int {
		return Len(GroupReduce(Tabulate(n, itself), func(x Int) Int { Print(x); return x }, one, Add))
	})
	want(t, 5000)(f.Call(5000))
	want(t, 5000)(strings.Count(f.Output(), "\n"), nil)
}

func TestKeyedPatternsInsideOthers(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	bothWays(t, func(rows Nested) Rep[[][5][]int] {
		return Map(rows, func(row Ints) Rep[[5][]int] {
			return Array[[5][]int](Sort(row), Sort(Distinct(row)), Scan(row, Const(0), Add),
				GroupReduceDense(row, Const(4), itself, one, Const(0), Add), TopK(row, Const(2), Descending(itself[int])))
		})
	}, [][]int{{3, 1, 3}, {}, {2}}, [][5][]int{
		{{1, 3, 3}, {1, 3}, {3, 4, 7}, {0, 1, 0, 2}, {3, 3}}, {3: {0, 0, 0, 0}}, {{2}, {2}, {2}, {0, 0, 1, 0}, {2}},
	})
}

func TestJoin(t *testing.T) {
	t.Parallel()
	type row = Pair[string, int]
	build := kilntest.Compile1(t, func(ys Rep[[]row]) Index[string, row] { return NewIndex(ys, First[string, int]) })
	probe := kilntest.Compile2(t, func(xs Rep[[]row], index Index[string, row]) Rep[[][2]int] {
		return Join(xs, index, First[string, int], func(x, y Rep[row]) Rep[[2]int] { return Array[[2]int](Second(x), Second(y)) })
	})
	rows := func(n, keys int) []row {
		ks := randomInts(n, keys)
		return tabulate(n, func(i int) row { return row{First: fmt.Sprint("key ", ks[i]), Second: i} })
	}
	for _, c := range []struct{ left, right, keys int }{{5, 0, 3}, {0, 5, 3}, {40, 30, 4}, {9000, 8000, 10_000}} {
		xs, ys, positions := rows(c.left, c.keys), rows(c.right, c.keys), map[string][]int{}
		for j, y := range ys {
			positions[y.First] = append(positions[y.First], j)
		}
		var matches [][2]int
		for i, x := range xs {
			for _, j := range positions[x.First] {
				matches = append(matches, [2]int{i, j})
			}
		}
		want(t, matches)(probe.Call(xs, must(build.Call(ys))))
	}
	want(t, [][2]int{})(probe.Call(rows(3, 3), HashTable[string, row]{}))
}

func TestIndexInAVariable(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	t.Parallel()
	bothWays(t, func(xs Reals) Ints {
		index := NewVar(NewIndex(xs, itself))
		For(Const(2), func(Int) { index.Set(NewIndex(Map(index.Get().Lookup(Const(1.0)), Neg), Abs)) })
		return Map(Const([]float64{1, 2}), func(k Real) Int { return Len(index.Get().Lookup(k)) })
	}, []float64{1, 2, 1}, []int{2, 0})
}

func TestALongChainOverEachGroup(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(xs Ints) Ints {
		return Map(GroupBy(xs, odd), func(g Rep[Pair[bool, []int]]) Int {
			members := Second(g)
			for range 40 {
				members = Zip(members, members, Add)
			}
			return Sum(members)
		})
	})
	want(t, []int{4 << 40})(f.Call([]int{1, 3}))
}
