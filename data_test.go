package kiln_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

type tree struct{ children []tree }

// A row has padding, inner structs, and fields that programs cannot look into.
type row struct {
	Flag  bool
	price float64
	Name  string
	Inner struct {
		Small int16
		Tags  []uint8
	}
	When  *time.Duration
	Extra any
	Tree  tree
}

var (
	rowFlag  = FieldOf(func(r *row) *bool { return &r.Flag })
	rowPrice = FieldOf(func(r *row) *float64 { return &r.price })
	rowName  = FieldOf(func(r *row) *string { return &r.Name })
	rowSmall = FieldOf(func(r *row) *int16 { return &r.Inner.Small })
	rowTags  = FieldOf(func(r *row) *[]uint8 { return &r.Inner.Tags })
)

func makeRows(n int) []row {
	return tabulate(n, func(i int) row {
		r := row{Flag: i%3 == 0, price: float64(i), Name: "abc"[:i%4], When: new(time.Duration(i)), Extra: i}
		r.Inner.Small, r.Inner.Tags, r.Tree = int16(i), []uint8{1, 2, uint8(i)}[:i%4], tree{make([]tree, i%2)}
		return r
	})
}

func TestRowsAreReadInPlace(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(rows Rep[[]row]) Real { return Sum(Map(Filter(rows, rowFlag.Get), rowPrice.Get)) })
	want(t, 18.0)(f.Call(makeRows(10)))
	must(f.Call(makeRows(large)))
	f.WantLoops(1)
	f.WantArrays(0)
}

func TestRowsPassThrough(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(rows Rep[[]row], name Rep[string]) Rep[[]row] {
		return Map(Filter(rows, rowFlag.Get), func(r Rep[row]) Rep[row] {
			r = rowSmall.With(r, Convert[int16](Len(rowTags.Get(r))))
			return rowName.With(r, Select(Lt(rowPrice.Get(r), Const(4.0)), name, Const(`"%n*/\`)))
		})
	})
	for _, n := range []int{0, 7, 30_000} {
		rows := makeRows(n)
		expected := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.Flag })
		for i := range expected {
			r := &expected[i]
			r.Inner.Small, r.Name = int16(len(r.Inner.Tags)), map[bool]string{true: "cheap", false: `"%n*/\`}[r.price < 4]
		}
		want(t, expected)(f.Call(rows, "cheap"))
	}
}

func TestStructs(t *testing.T) {
	t.Parallel()
	expected := row{price: 2}
	expected.Inner.Small = 7
	bothWays(t, func(x Real) Rep[row] { return Struct(rowPrice.Is(x), rowSmall.Is(Const[int16](7))) }, 2, expected)
	bothWays(t, itself[row], makeRows(8)[7], makeRows(8)[7])

	type point = Pair[float64, int8]
	everyLane(t, func(p Rep[point]) Truth { return Eq(p, Const(point{First: negZero, Second: 3})) }, point{First: 0, Second: 3}, true)
	everyLane(t, func(p Rep[point]) Truth { return Ne(p, p) }, point{First: nan, Second: 3}, true)
	bothWays(t, func(xs Rep[[]struct{}]) Rep[[]struct{}] {
		return Filter(xs, func(x Rep[struct{}]) Truth { return Eq(x, x) })
	}, make([]struct{}, 3), make([]struct{}, 3))
	bothWays(t, func(xs Rep[[]struct{}]) Int { return Add(Len(xs), Len(Const(make([]struct{}, 5)))) }, make([]struct{}, 3), 8)
}

func TestNestedSlices(t *testing.T) {
	t.Parallel()
	cube := [][][]int{{{1}, {}, {2, 3}}, {}, {{4, 5, 6}}}
	bothWays(t, itself[[][][]int], cube, cube)
	bothWays(t, func(c Rep[[][][]int]) Nested {
		return Slice(FlatMap(Select(odd(Len(c)), c, Const([][][]int{})), itself), Const(1), Const(4))
	}, cube, [][]int{{}, {2, 3}, {4, 5, 6}})

	triangle := kilntest.Compile1(t, func(n Int) Nested {
		return Tabulate(n, func(i Int) Ints { return Tabulate(Rem(i, Const(40)), itself) })
	})
	got := must(triangle.Call(9000))
	want(t, tabulate(9000, func(i int) []int { return upTo(i % 40) }))(got, nil)

	native := must(must(kiln.Compile1(t.Context(), func(xs Ints) Nested { return Rows(xs, Const(2)) })).Call(t.Context(), upTo(4)))
	_ = append(native[0], 99)
	want(t, [][]int{{0, 1}, {2, 3}})(native, nil)
}

func TestConstCopies(t *testing.T) {
	t.Parallel()
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		table := [][]int{upTo(large)}
		f := must(kiln.Compile1(t.Context(), func(i Int) Ints { return At(Const(table), i) }, target))
		table[0][0] = -1
		must(f.Call(t.Context(), 0))[1] = -1
		want(t, upTo(large))(f.Call(t.Context(), 0))
		if n := len(f.Explain().Code); n > 5000 {
			t.Errorf("the code has %d bytes, so the constant is in it", n)
		}
	})
}

func TestBuffers(t *testing.T) {
	t.Parallel()
	type cell = Pair[int8, float64]
	f := kilntest.Compile2(t, func(b Buffer[cell], n Int) Rep[Pair[[]cell, []cell]] {
		before, tail := b.Freeze(), b.Slice(n, b.Len())
		For(tail.Len(), func(i Int) { tail.Slice(i, tail.Len()).Set(Const(0), MakePair(Convert[int8](i), Const(0.5))) })
		return MakePair(before, tail.Freeze())
	})
	cells := []cell{{First: 7, Second: 7}, {First: 8, Second: 8}, {First: 9, Second: 9}}
	want(t, Pair[[]cell, []cell]{First: slices.Clone(cells), Second: []cell{{First: 0, Second: 0.5}, {First: 1, Second: 0.5}}})(f.Call(cells, 1))
	want(t, []cell{{First: 7, Second: 7}, {First: 0, Second: 0.5}, {First: 1, Second: 0.5}})(cells, nil)
	wantTrap(t, failure(f.Call(cells, 4)), kiln.SliceOutOfRange)

	// Scratch memory is used again, so each buffer must be cleared.
	bothWays(t, func(n Int) Ints {
		return Tabulate(n, func(i Int) Int {
			b := NewBuffer[int](AddC(i, 1))
			b.Set(i, Const(1))
			return Sum(b.Freeze())
		})
	}, 4, []int{1, 1, 1, 1})
}

func TestConditionThatSetsVariables(t *testing.T) {
	t.Parallel()
	everyLane(t, func(n Int) Int {
		tests, runs := NewVar(Const(0)), NewVar(Const(0))
		While(func() Truth {
			tests.Set(AddC(tests.Get(), 1))
			return Lt(tests.Get(), n)
		}, func() { runs.Set(Add(runs.Get(), tests.Get())) })
		return Add(MulC(tests.Get(), 100), runs.Get())
	}, 4, 406)
}

func TestPrint(t *testing.T) {
	t.Parallel()
	type mixed = Pair[[][]uint8, Pair[bool, float32]]
	f := kilntest.Compile2(t, func(m Rep[mixed], x Rep[int8]) Ints {
		Print("50% \"%n\" */ \\", 3, m, x, Const(1e21))
		Print()
		return Tabulate(Const(2), func(i Int) Int { Print("row", i); return i })
	})
	must(f.Call(mixed{First: [][]uint8{{255, 0}, nil}, Second: Pair[bool, float32]{First: true, Second: 0.1}}, -3))
	want(t, "50% \"%n\" */ \\ 3 {[[255 0] []] {true 0.1}} -3 1e+21\n\nrow 0\nrow 1\n")(f.Output(), nil)
}

// Matrix is what a DSL's type looks like: one Rep, with methods.
type Matrix struct{ rep Rep[Dense] }

// Dense is the Go value of a Matrix.
type Dense struct {
	Width int
	Cells []float64
}

var (
	denseWidth = FieldOf(func(d *Dense) *int { return &d.Width })
	denseCells = FieldOf(func(d *Dense) *[]float64 { return &d.Cells })
)

func (m Matrix) Rep() Rep[Dense]        { return m.rep }
func (Matrix) Wrap(r Rep[Dense]) Matrix { return Matrix{r} }
func (m Matrix) Width() Int             { return denseWidth.Get(m.rep) }
func (m Matrix) Rows() Rep[[][]float64] { return Rows(denseCells.Get(m.rep), m.Width()) }
func (m Matrix) Max() Real              { return Maximum(denseCells.Get(m.rep)) }

func (m Matrix) Mul(n Matrix) Matrix {
	return Matrix{denseCells.With(n.rep, FlatMap(m.Rows(), func(left Reals) Reals {
		return Tabulate(n.Width(), func(j Int) Real {
			return Sum(Zip(left, n.Rows(), func(x Real, right Reals) Real { return Mul(x, At(right, j)) }))
		})
	}))}
}

func TestMatrixPassesThroughCompileAndWhile(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(m Matrix, limit Real) Matrix {
		power := NewVar(m)
		While(func() Truth { return Lt(power.Get().Max(), limit) }, func() { power.Set(power.Get().Mul(m)) })
		return If(Lt(limit, Const(0.0)), func() Matrix { return m.Mul(m) }, power.Get)
	})
	fibonacci := Dense{2, []float64{1, 1, 1, 0}}
	want(t, Dense{2, []float64{144, 89, 89, 55}})(f.Call(fibonacci, 100))
	want(t, Dense{2, []float64{2, 1, 1, 1}})(f.Call(fibonacci, -1))
	const n = 67
	want(t, Dense{n, slices.Repeat([]float64{n * n}, n*n)})(f.Call(Dense{n, slices.Repeat([]float64{1}, n*n)}, n+1))
	wantTrap(t, failure(f.Call(Dense{2, make([]float64, 6)}, 1)), kiln.LengthMismatch)
}

func TestLoopOverShortRowsStaysInOneKernel(t *testing.T) {
	staged := func(xs Ints, width Int) Ints {
		rows, total := Rows(xs, width), NewVar(Tabulate(width, itself))
		For(Len(rows), func(i Int) { total.Set(Zip(total.Get(), At(rows, i), Add)) })
		return total.Get()
	}
	const n = 200_000
	ones, all := slices.Repeat([]int{1}, n), kilntest.Compile2(t, staged)
	for _, width := range []int{2, n / 2} { // the two forms of the loop
		want(t, tabulate(width, func(j int) int { return j + n/width }))(all.Call(ones, width))
	}
	f := must(kiln.Compile2(t.Context(), staged, kiln.Target("c")))
	if count := testing.AllocsPerRun(1, func() { must(f.Call(t.Context(), ones, 2)) }); count > 1000 {
		t.Errorf("%v allocations: each call of a kernel makes one", count)
	}
}

// clusterSums adds each row of points to the row of the result that has its nearest centre.
func clusterSums(points, centres Matrix) Reals {
	d, size := points.Width(), Len(denseCells.Get(centres.rep))
	shares := Map(points.Rows(), func(p Reals) Reals {
		nearest := MinIndex(Map(centres.Rows(), func(c Reals) Real {
			return Sum(Zip(p, c, func(x, y Real) Real { return Mul(Sub(x, y), Sub(x, y)) }))
		}))
		return Tabulate(size, func(i Int) Real { return Select(Eq(Div(i, d), nearest), At(p, Rem(i, d)), Const(0.0)) })
	})
	zeros := Tabulate(size, func(Int) Real { return Const(0.0) })
	return Reduce(shares, zeros, func(a, b Reals) Reals { return Zip(a, b, Add) })
}

func TestNearestCentreAllocatesNothingPerRow(t *testing.T) {
	centres := Dense{3, []float64{0, 0, 0, 10, 10, 10}}
	points := func(n int) Dense {
		return Dense{3, tabulate(3*n, func(i int) float64 { return float64(i/3%2*9 + i%3) })}
	}
	all := kilntest.Compile2(t, clusterSums)
	want(t, []float64{0, 5000, 10000, 45000, 50000, 55000})(all.Call(points(10_000), centres))
	all.WantArrays(3) // the zeros, and the accumulator in the loop and in the merge

	const rows, limit = 2_000_000, 1 << 16
	f := must(kiln.Compile2(t.Context(), clusterSums, kiln.Target("c"), kiln.MemoryLimit(limit)))
	many := points(rows)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	want(t, []float64{0, 1e6, 2e6, 9e6, 10e6, 11e6})(f.Call(t.Context(), many, centres))
	runtime.ReadMemStats(&after)
	if count, bytes := after.Mallocs-before.Mallocs, after.TotalAlloc-before.TotalAlloc; count > rows/200 || bytes > rows {
		t.Errorf("%d rows took %d allocations of %d bytes in all", rows, count, bytes)
	}
}
