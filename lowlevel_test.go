package kiln_test

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// checkLanes compares vectors with the same operations on their numbers.
func checkLanes[T Number](t *testing.T, lanes int, xs []T, extra func(v, w Vec[T]) Vec[T], scalar func(x, y Rep[T]) Rep[T]) {
	t.Helper()
	f := kilntest.Compile1(kilntest.Thorough(t), func(xs Rep[[]T]) Rep[[2][]T] {
		out, n := NewBuffer[T](Const(4*lanes)), Const(lanes)
		v, w := LoadVec(xs, Const(0), lanes), LoadVec(xs, Const(1), lanes)
		for k, y := range []Vec[T]{v.Add(w).Mul(v).Sub(w.Neg()), v.Min(w).Abs().Max(v), w.Gt(v).Or(v.Ne(w)).And(v.Ge(w)).Select(v, w), extra(v, w)} {
			SetVec(out, Const(k*lanes), y)
		}
		each := func(f func(x, y Rep[T]) Rep[T]) Rep[[]T] {
			return Zip(Slice(xs, Const(0), n), Slice(xs, Const(1), AddC(n, 1)), f)
		}
		return Array[[2][]T](out.Freeze(), Concat(
			each(func(x, y Rep[T]) Rep[T] { return Sub(Mul(Add(x, y), x), Neg(y)) }),
			each(func(x, y Rep[T]) Rep[T] { return Max(Abs(Min(x, y)), x) }),
			each(func(x, y Rep[T]) Rep[T] { return Select(And(Or(Lt(x, y), Ne(x, y)), Le(y, x)), x, y) }), each(scalar)))
	})
	got := must(f.Call(slices.Repeat(xs, 65)))
	want(t, got[1])(got[0], nil)
	wantTrap(t, failure(f.Call(slices.Repeat(xs, 65)[:lanes])), kiln.IndexOutOfRange)
}

func checkFloatLanes[T Float](t *testing.T, lanes int) {
	t.Helper()
	checkLanes(t, lanes, convertAll[T]([]float64{0.1, negZero, 0, nan, 3, 3, -inf, 7, 2}),
		func(v, w Vec[T]) Vec[T] { return v.FMA(w, v.Sqrt()).Div(w) }, func(x, y Rep[T]) Rep[T] { return Div(FMA(x, y, Sqrt(x)), y) })
}

func checkIntegerLanes[T Integer](t *testing.T, lanes int) {
	t.Helper()
	checkLanes(t, lanes, convertAll[T]([]int{5, -128, 0, math.MinInt, 3, 3, -1, 127, 200}),
		func(v, w Vec[T]) Vec[T] { return v.Shl(3).BitXor(w.Shr(9)).BitOr(v.BitAnd(w)) },
		func(x, y Rep[T]) Rep[T] { return BitOr(BitXor(Shl(x, Const(3)), Shr(y, Const(9))), BitAnd(x, y)) })
}

func TestVectorsWorkLaneByLane(t *testing.T) {
	t.Parallel()
	checkFloatLanes[float64](t, 2)
	checkFloatLanes[float64](t, 8)
	checkFloatLanes[float32](t, 4)
	checkIntegerLanes[int8](t, 64)
	checkIntegerLanes[uint16](t, 8)
	checkIntegerLanes[int](t, 4)
}

func TestVectorsAcrossLoopsAndKernels(t *testing.T) {
	t.Parallel()
	bothWays(t, func(xs Reals) Reals {
		sums := []VarOf[Vec[float64], lms.Dynamic]{NewVar(Splat(Sum(xs), 4)), NewVar(Splat(Const(0.0), 4))}
		Unrolled(DivC(Len(xs), 4), 2, func(i Int, lane int) {
			Prefetch(xs, MulC(i, 1<<40))
			longest := Maximum(Map(xs, func(x Real) Real { return Add(x, Convert[float64](i)) }))
			sums[lane].Set(LoadVec(xs, MulC(i, 4), 4).FMA(Splat(longest, 4), sums[lane].Get()))
		})
		v := sums[0].Get().Shuffle(sums[1].Get(), 7, 0, 0, 3)
		return Map(Slice(xs, Const(0), Const(2)), func(x Real) Real { return v.Add(Splat(x, 4)).Reduce(Add) })
	}, slices.Repeat([]float64{0, 1, 0, 1}, 3), []float64{24, 28})
}

func TestMaskedLoadsAndStores(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, func(out Buffer[float32], xs Rep[[]float32], n Int) Int {
		Tiled(n, Const(8), func(start, length Int) {
			inside := FirstLanes[float32](length, 8)
			v := LoadVecIf(xs, start, inside).Add(GetVecIf(out, start, inside))
			SetVecIf(out, start, inside.And(v.Eq(Splat(Const[float32](18), 8)).Not()), v)
		})
		return n
	})
	for _, n := range []int{0, 3, 8, 19} {
		xs := convertAll[float32](upTo(n))
		out := append(slices.Clone(xs), -1)
		must(f.Call(out, xs, n))
		want(t, append(tabulate(n, func(i int) float32 { return float32(2*i - 9*(1-min(i^9, 1))) }), -1))(out, nil)
	}
	wantTrap(t, failure(f.Call(make([]float32, 9), make([]float32, 8), 9)), kiln.IndexOutOfRange)
	wantTrap(t, failure(f.Call(make([]float32, 7), make([]float32, 8), 8)), kiln.IndexOutOfRange)
}

func TestVectorIndicesCannotWrap(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(xs Ints, i Int) Int {
		Print(LoadVec(xs, Const(1), 4))
		return LoadVec(Map(xs, square), i, 4).Lane(0)
	})
	want(t, 1)(f.Call(upTo(5), 1))
	want(t, "[1 2 3 4]\n")(f.Output(), nil)
	for _, i := range []int{-1, -3, 2, math.MaxInt, math.MaxInt - 2} {
		wantTrap(t, failure(f.Call(upTo(5), i)), kiln.IndexOutOfRange)
	}
}

func TestStackArrays(t *testing.T) {
	t.Parallel()
	f := bothWays(t, func(rows Nested) Nested {
		first := NewStackArray[int](1)
		For(Len(rows), func(i Int) { first.Set(Const(0), i) })
		return Map(rows, func(row Ints) Ints {
			counts := NewStackArray[int](3)
			For(Len(row), func(i Int) { counts.Set(At(row, i), Add(counts.Get(At(row, i)), first.Get(Const(0)))) })
			return counts.Freeze()
		})
	}, [][]int{{0, 2, 2}, {1}}, [][]int{{1, 0, 2}, {0, 1, 0}})
	if wantTrap(t, failure(f.Call([][]int{{3}})), kiln.IndexOutOfRange); !strings.Contains(f.Explain().Code, "_room[4]") {
		t.Error("the array is not on the stack")
	}
}

func TestWideIntegers(t *testing.T) {
	t.Parallel()
	type word = Rep[uint64]
	edges := []uint64{0, 1, 1 << 32, 1<<32 - 1, 1 << 63, math.MaxUint64, 0x9e3779b97f4a7c15}
	var xs, ys []uint64
	var expected [][6]uint64
	for i := range 2 * len(edges) * len(edges) {
		x, y, e := edges[i/2%len(edges)], edges[i/2/len(edges)], [6]uint64{}
		e[0], e[1] = bits.Mul64(x, y)
		e[2], e[3] = bits.Add64(x, y, uint64(i%2))
		e[4], e[5] = bits.Sub64(x, y, uint64(i%2))
		xs, ys, expected = append(xs, x), append(ys, y), append(expected, e)
	}
	f := bothWays(t, func(in Rep[Pair[[]uint64, []uint64]]) Rep[[][6]uint64] {
		return Tabulate(Len(First(in)), func(i Int) Rep[[6]uint64] {
			x, y, carry, r := At(First(in), i), At(Second(in), i), Convert[uint64](BitAnd(i, Const(1))), make([]word, 6)
			r[0], r[1] = MulWide(x, y)
			r[2], r[3] = AddCarry(x, y, carry)
			r[4], r[5] = SubBorrow(x, y, carry)
			return Array[[6]uint64](r...)
		})
	}, Pair[[]uint64, []uint64]{First: xs, Second: ys}, expected)
	if f.Explain().Loops[0].Lanes == 0 {
		t.Errorf("the vector form is not tested\n%v", f.Explain())
	}
}

func TestForeachTile(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, func(buf Buffer[int], width, size Int) Int {
		ForeachTile(buf, width, size, Const(3), func(tile Tile[int]) {
			Foreach(tile.Height, func(i Int) {
				row := tile.Row(i)
				For(row.Len(), func(j Int) { row.Set(j, Add(row.Get(j), Add(MulC(tile.Top, 100), tile.Left))) })
			})
		})
		return width
	})
	buf := upTo(5 * 7)
	must(f.Call(buf, 7, 2))
	want(t, tabulate(5*7, func(k int) int { return k + k/7/2*200 + k%7/3*3 }))(buf, nil)
	want(t, 0)(f.Call(nil, 0, math.MaxInt))
	wantTrap(t, failure(f.Call(buf, 6, 2)), kiln.UnevenRows)
	wantError(t, failure(f.Call(buf, 7, 0)), "a tile cannot have the size 0", "lowlevel_test.go")

	_, err := kiln.Compile1(t.Context(), func(buf Buffer[int]) Int {
		ForeachTile(buf, Const(1), Const(1), Const(1), func(tile Tile[int]) { tile.Row(Const(0)).Set(Const(0), buf.Get(Const(0))) })
		return buf.Len()
	})
	wantError(t, err, "uses in two ways")
}

func TestExternal(t *testing.T) {
	t.Parallel()
	type system struct {
		Scale float32
		Flip  bool
		Cells []float64
	}
	solve := func(_ context.Context, s system) (Pair[[]float64, int8], error) {
		for i := range s.Cells {
			s.Cells[i] *= float64(s.Scale)
		}
		if s.Flip {
			slices.Reverse(s.Cells)
		}
		return Pair[[]float64, int8]{First: s.Cells, Second: -1}, nil
	}
	scale, flip := FieldOf(func(s *system) *float32 { return &s.Scale }), FieldOf(func(s *system) *bool { return &s.Flip })
	cells := FieldOf(func(s *system) *[]float64 { return &s.Cells })
	f := bothWays(t, func(xs Reals) Reals {
		v := NewVar(xs)
		For(Const(3), func(i Int) {
			ys, delta := Unpair(External("solve", solve, Struct(scale.Is(Const[float32](2)), flip.Is(odd(i)), cells.Is(v.Get()))))
			v.Set(Zip(ys, v.Get(), func(y, x Real) Real { return Add(Add(y, x), Convert[float64](delta)) }))
		})
		return v.Get()
	}, []float64{1, 2}, []float64{32, 23})
	want(t, []float64{})(f.Call(nil))
	want(t, slices.Repeat([]float64{14}, large))(f.Call(slices.Repeat([]float64{1}, large)))
}

func TestExternalFailures(t *testing.T) {
	t.Parallel()
	singular, never := errors.New("singular"), make(chan int)
	defer close(never)
	eachTarget(t, func(t *testing.T, target kiln.Option) {
		f := must(kiln.Compile1(t.Context(), func(x Int) Int {
			External("solve", func(_ context.Context, x int) (int, error) {
				switch x {
				case 1:
					return 0, singular
				case 2:
					panic(singular)
				case 3:
					runtime.Goexit()
				case 4:
					<-never
				}
				return x, nil
			}, x)
			return x
		}, target))
		for x := 1; x <= 2; x++ {
			_, err := f.Call(t.Context(), x)
			if wantError(t, err, "lowlevel_test.go", "solve"); !errors.Is(err, singular) {
				t.Errorf("%v does not wrap the cause", err)
			}
		}
		wantError(t, failure(f.Call(t.Context(), 3)), "ended its goroutine")
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := f.Call(ctx, 4); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got the error %v", err)
		}
		want(t, 0)(f.Call(t.Context(), 0))
	})
}

func TestRegisterLanesFollowTheWidth(t *testing.T) {
	for _, target := range []string{"interp", "c"} {
		f := must(kiln.Compile1(t.Context(), func(Rep[int]) Rep[int] { return Const(RegisterLanes[float32]()) }, kiln.Target(target), kiln.MaxVectorBytes(31)))
		if lanes := must(f.Call(t.Context(), 0)); lanes != 4 {
			t.Errorf("%s has %d lanes of float32 in 16 bytes", target, lanes)
		}
	}
}
