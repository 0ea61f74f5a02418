package kiln_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

type Text = Rep[string]

func TestStringOperations(t *testing.T) {
	t.Parallel()
	type facts = Pair[[8]bool, int]
	f := kilntest.Compile1(t, func(all Rep[[]string]) Rep[[]facts] {
		return FlatMap(all, func(s Text) Rep[[]facts] {
			return Map(all, func(p Text) Rep[facts] {
				truths := Array[[8]bool](Eq(s, p), Ne(s, p), Lt(s, p), Ge(s, p), HasPrefix(s, p), HasSuffix(s, p), Contains(s, p), Eq(Hash(s), Hash(p)))
				return MakePair(truths, IndexOf(s, p))
			})
		})
	})
	all := append(awkwardStrings(60), "", "a", "abcabd", "abd", "abcdefgh", "abcdefghi", "abcdefgi", "bcdefghi")
	var expected []facts
	for _, s := range all {
		for _, p := range all {
			truths := [8]bool{s == p, s != p, s < p, s >= p, strings.HasPrefix(s, p), strings.HasSuffix(s, p), strings.Contains(s, p), s == p}
			expected = append(expected, facts{First: truths, Second: strings.Index(s, p)})
		}
	}
	want(t, expected)(f.Call(all))
}

func TestConstantStrings(t *testing.T) {
	t.Parallel()
	words := []string{"", "AIR", "AIRS", "RAIL", "TRUCK", "DELIVER IN PERSON", "DELIVER IN PERSOM"}
	bothWays(t, func(ss Rep[[]string]) Nested {
		return Map(ss, func(s Text) Ints {
			found := Const(-1)
			for i, word := range words {
				found = Select(Eq(s, Const(word)), Const(i), found)
			}
			return Elements[int](Array[[2]int](found, IndexOf(s, Const("R"))))
		})
	}, words, tabulate(len(words), func(i int) []int { return []int{i, strings.Index(words[i], "R")} }))
}

func TestHashIsTheSameOnEveryTarget(t *testing.T) {
	t.Parallel()
	type everything struct {
		S string
		B bool
		F float32
		I int8
		U [2]uint16
	}
	f := kilntest.Compile1(t, func(xs Rep[[]everything]) Rep[[]uint64] { return Map(xs, Hash) })
	hashes := must(f.Call([]everything{{}, {F: float32(negZero)}, {F: float32(nan)}, {F: -float32(nan)}, {S: "\x00"}, {B: true}, {I: -1}, {U: [2]uint16{0, 1}}, {F: 1.5}}))
	want(t, 7)(len(slices.Compact(hashes)), nil)
}

func TestSubstring(t *testing.T) {
	t.Parallel()
	type code string
	f := kilntest.Compile3(t, func(s Rep[code], lo, hi Int) Rep[Pair[code, []byte]] {
		part := Substring(s, lo, hi)
		return MakePair(part, Bytes(part))
	})
	want(t, Pair[code, []byte]{First: "él", Second: []byte("él")})(f.Call("héllo", 1, 4))
	want(t, Pair[code, []byte]{})(f.Call("abc", 3, 3))
	wantTrap(t, failure(f.Call("abc", 1, 4)), kiln.SliceOutOfRange)

	eachTarget(t, func(t *testing.T, target kiln.Option) {
		s := strings.Repeat("a", 3)
		must(must(kiln.Compile1(t.Context(), Bytes[string], target)).Call(t.Context(), s))[0] = 'b'
		want(t, "aaa")(s, nil)
	})
}

func TestResultStringsOutliveTheirArguments(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles much code")
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), func(ss Rep[[]string]) Rep[[]string] {
			return Sort(Map(ss, func(s Text) Text {
				return Select(HasSuffix(s, Const("0")), Const("round"), Substring(s, Const(5), StringLen(s)))
			}))
		}, target))
		var results [][]string
		for range 20 {
			results = append(results, must(f.Call(t.Context(), tabulate(500, func(i int) string { return fmt.Sprint("item ", 1000+i) }))))
		}
		must(0, f.Close())
		runtime.GC()
		tabulate(50_000, func(i int) string { return fmt.Sprint("junk ", i) })
		for _, got := range results {
			want(t, []string{"1001", "1499", "round"})([]string{got[0], got[449], got[499]}, nil)
		}
	})
}

func TestPrintf(t *testing.T) {
	t.Parallel()
	type record struct {
		Name  string
		Place [2]float32
		Tags  []string
	}
	r := record{"100%d\n\"é\"", [2]float32{1.5, 0.1}, []string{"a", ""}}
	f := kilntest.Compile2(t, func(r Rep[record], n Int) Int {
		Print("5%", r, n)
		Printf("%-6q|%05d|%x%%|%.2f|%s", Const("é"), n, Tabulate(Const(2), func(i Int) Int { return Add(i, n) }), Convert[float32](n), "%v")
		return n
	})
	must(f.Call(r, 42))
	want(t, fmt.Sprintln("5%", r, 42)+`"é"   |00042|[2a 2b]%|42.00|%v`)(f.Output(), nil)
}

func TestArrays(t *testing.T) {
	t.Parallel()
	type point [3]float64
	plus := func(a, b Rep[point]) Rep[point] {
		at := func(i int) Real { return Add(ArrayAt[float64](a, Const(i)), ArrayAt[float64](b, Const(i))) }
		return Array[point](at(0), at(1), at(2))
	}
	f := bothWays(t, func(ps Rep[[]point]) Rep[point] { return Reduce(ps, Const(point{}), plus) }, []point{{1, 2, 3}, {10, 20, 30}}, point{11, 22, 33})
	f.WantLoops(1)
	f.WantArrays(0)

	pick := kilntest.Compile2(t, func(a Rep[[5]string], i Int) Text { return ArrayAt[string](a, i) })
	want(t, "d")(pick.Call([5]string{"a", "b", "c", "d", "e"}, 3))
	wantTrap(t, failure(pick.Call([5]string{}, 5)), kiln.IndexOutOfRange)
	bothWays(t, func(a Rep[[2][2]int8]) Truth { return Eq(a, Const([2][2]int8{{1}, {0, 2}})) }, [2][2]int8{{1, 0}, {0, 2}}, true)
	bothWays(t, Elements[int, [0]int], [0]int{}, nil)
}

func TestLongArraysAreReadInPlace(t *testing.T) {
	t.Parallel()
	type row struct {
		Keep  bool
		Cells [100]int32
	}
	keep, cells := FieldOf(func(r *row) *bool { return &r.Keep }), FieldOf(func(r *row) *[100]int32 { return &r.Cells })
	bothWays(t, func(rows Rep[[]row]) Rep[[]int32] {
		return Map(rows, func(r Rep[row]) Rep[int32] {
			return Sum(Elements[int32](cells.Get(Select(keep.Get(r), r, Struct[row]()))))
		})
	}, []row{{true, [100]int32{0: 1, 99: 2}}, {false, [100]int32{5}}}, []int32{3, 0})
}

func TestAFieldThatPassesThroughAMapIsNotCopied(t *testing.T) {
	t.Parallel()
	type table = Pair[[]int, []int]
	f := must(kiln.Compile1(t.Context(), func(in Rep[table]) Rep[table] {
		rows := Map(Zip(First(in), Second(in), MakePair), func(r Rep[affine]) Rep[affine] { return MakePair(First(r), square(Second(r))) })
		return MakePair(Map(rows, First), Map(rows, Second))
	}, kiln.Target("c")))
	in := table{First: upTo(large), Second: upTo(large)}
	if out := must(f.Call(t.Context(), in)); &out.First[0] != &in.First[0] || out.Second[9] != 81 {
		t.Errorf("the first column was copied, or the second is wrong\n%v", f.Explain())
	}
}
