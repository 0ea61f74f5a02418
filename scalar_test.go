package kiln_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

// An operation is staged code and the plain Go that it must equal.
type operation[T any] struct {
	name   string
	staged func(a, b Rep[T]) Rep[T]
	plain  func(a, b T) T
}

func unaryOp[T any](name string, staged func(Rep[T]) Rep[T], plain func(T) T) operation[T] {
	return operation[T]{name, func(a, _ Rep[T]) Rep[T] { return staged(a) }, func(a, _ T) T { return plain(a) }}
}

func comparisonOp[T Number](name string, staged func(a, b Rep[T]) Truth, plain func(a, b T) bool) operation[T] {
	return operation[T]{
		name,
		func(a, b Rep[T]) Rep[T] { return Select(staged(a, b), Const[T](1), Const[T](0)) },
		func(a, b T) T { return map[bool]T{true: 1}[plain(a, b)] },
	}
}

func numberOps[T Number]() []operation[T] {
	return []operation[T]{
		{"add", Add[T], func(a, b T) T { return a + b }},
		{"sub", Sub[T], func(a, b T) T { return a - b }},
		{"mul", Mul[T], func(a, b T) T { return a * b }},
		{"min", Min[T], func(a, b T) T { return min(a, b) }},
		{"max", Max[T], func(a, b T) T { return max(a, b) }},
		unaryOp("neg", Neg[T], func(a T) T { return -a }),
		comparisonOp("eq", Eq[T], func(a, b T) bool { return a == b }),
		comparisonOp("ne", Ne[T], func(a, b T) bool { return a != b }),
		comparisonOp("lt", Lt[T], func(a, b T) bool { return a < b }),
		comparisonOp("ge", Ge[T], func(a, b T) bool { return a >= b }),
	}
}

// pick stages the k-th of some alternatives.
func pick[T any](k Int, n int, alternative func(int) Rep[T]) Rep[T] {
	if n == 1 {
		return alternative(0)
	}
	return If(Eq(k, Const(n-1)), func() Rep[T] { return alternative(n - 1) }, func() Rep[T] { return pick(k, n-1, alternative) })
}

// checkOperations tries every pair of values: in vectors, as constants, and as one of each.
func checkOperations[T Number](t *testing.T, values []T, operations []operation[T]) {
	testenv.QuickCases(t, "int32", "float64")
	t.Parallel()
	n := len(values)
	as, bs := tabulate(n*n, func(i int) T { return values[i/n] }), slices.Repeat(values, n)
	expected := tabulate(len(operations), func(k int) []T {
		return tabulate(n*n, func(i int) T { return operations[k].plain(as[i], bs[i]) })
	})
	compare := func(how string, got []T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for i, x := range got {
			if k, j := i/(n*n), i%(n*n); x != expected[k][j] && !math.IsNaN(float64(x)) || !sameBits(float64(x), float64(expected[k][j])) {
				t.Errorf("%s: %s(%v, %v) = %v, want %v", how, operations[k].name, as[j], bs[j], x, expected[k][j])
			}
		}
	}

	got, err := kilntest.Compile2(kilntest.Thorough(t), func(as, bs Rep[[]T]) Rep[[]T] {
		if testenv.Device() != "" { // PoCL takes a minute over a kernel with so many inner loops
			return Tabulate(Const(len(operations)*n*n), func(i Int) Rep[T] {
				j := Rem(i, Const(n*n))
				return pick(DivC(i, n*n), len(operations), func(k int) Rep[T] { return operations[k].staged(At(as, j), At(bs, j)) })
			})
		}
		return FlatMap(Tabulate(Const(len(operations)), itself), func(k Int) Rep[[]T] {
			return pick(k, len(operations), func(k int) Rep[[]T] { return Zip(as, bs, operations[k].staged) })
		})
	}).Call(as, bs)
	compare("vectors", got, err)

	got, err = folded(t, func() Rep[[]T] {
		out := NewBuffer[T](Const(len(operations) * n * n))
		for k, op := range operations {
			for i := range as {
				out.Set(Const(k*n*n+i), op.staged(Const(as[i]), Const(bs[i])))
			}
		}
		return out.Freeze()
	})
	compare("constants", got, err)

	got, err = kilntest.Compile1(kilntest.Thorough(t), func(xs Rep[[]T]) Rep[[]T] {
		out := NewBuffer[T](Const(len(operations) * n * n))
		For(Const(n), func(i Int) {
			for k, op := range operations {
				for j, b := range values {
					out.Set(AddC(MulC(i, n), k*n*n+j), op.staged(At(xs, i), Const(b)))
				}
			}
		})
		return out.Freeze()
	}).Call(values)
	compare("constant second operand", got, err)
}

func checkIntegers[T Integer](t *testing.T) {
	bits := T(8 * unsafe.Sizeof(T(0)))
	top := T(1) << (bits - 1)
	nonZero := func(b Rep[T]) Rep[T] { return Select(Eq(b, Const[T](0)), Const[T](5), b) }
	checkOperations(t, []T{0, 1, 2, bits - 1, bits, top - 1, top, ^T(6), ^T(0)}, append(numberOps[T](),
		operation[T]{"div", func(a, b Rep[T]) Rep[T] { return Div(a, nonZero(b)) }, func(a, b T) T { return a / cmp.Or(b, 5) }},
		operation[T]{"rem", func(a, b Rep[T]) Rep[T] { return Rem(a, nonZero(b)) }, func(a, b T) T { return a % cmp.Or(b, 5) }},
		operation[T]{"and", BitAnd[T], func(a, b T) T { return a & b }},
		operation[T]{"or", BitOr[T], func(a, b T) T { return a | b }},
		operation[T]{"xor", BitXor[T], func(a, b T) T { return a ^ b }},
		operation[T]{"shl", func(a, b Rep[T]) Rep[T] { return Shl(a, Convert[uint64](b)) }, func(a, b T) T { return a << uint64(b) }},
		operation[T]{"shr", func(a, b Rep[T]) Rep[T] { return Shr(a, Max(b, Const[T](0))) }, func(a, b T) T { return a >> max(b, 0) }},
		unaryOp("not", BitNot[T], func(a T) T { return ^a }),
		unaryOp("abs", Abs[T], func(a T) T {
			if a < 0 {
				return -a
			}
			return a
		}),
	))
}

func checkFloats[T Float](t *testing.T, tiny T) {
	through := func(f func(float64) float64) func(T) T { return func(a T) T { return T(f(float64(a))) } }
	checkOperations(t, []T{0, T(negZero), 1, -2.5, 4, 0.1, tiny, T(inf), T(-inf), T(nan)}, append(numberOps[T](),
		operation[T]{"div", Div[T], func(a, b T) T { return a / b }},
		operation[T]{"unfused", func(a, b Rep[T]) Rep[T] { return Sub(Mul(a, b), Mul(b, a)) }, func(a, b T) T { return T(a*b) - T(b*a) }}, //nolint:unconvert // forbids fusing
		operation[T]{
			"fma", func(a, b Rep[T]) Rep[T] { return FMA(a, b, Neg(Mul(a, b))) },
			func(a, b T) T { return T(math.FMA(float64(a), float64(b), -float64(a*b))) },
		},
		unaryOp("abs", Abs[T], through(math.Abs)),
		unaryOp("sqrt", Sqrt[T], through(math.Sqrt)),
		unaryOp("floor", Floor[T], through(math.Floor)),
		unaryOp("ceil", Ceil[T], through(math.Ceil)),
		unaryOp("trunc", Trunc[T], through(math.Trunc)),
	))
}

type celsius float32

func TestScalars(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	t.Run("int", checkIntegers[int])
	t.Run("int8", checkIntegers[int8])
	t.Run("int16", checkIntegers[int16])
	t.Run("int32", checkIntegers[int32])
	t.Run("uint8", checkIntegers[uint8])
	t.Run("uint16", checkIntegers[uint16])
	t.Run("uint32", checkIntegers[uint32])
	t.Run("uint64", checkIntegers[uint64])
	t.Run("float32", func(t *testing.T) { checkFloats[celsius](t, math.SmallestNonzeroFloat32) })
	t.Run("float64", func(t *testing.T) { checkFloats(t, math.SmallestNonzeroFloat64) })
}

// checkConvert takes values and what they must become.
func checkConvert[U, T Number](t *testing.T, from []T, to []U) {
	t.Helper()
	want(t, slices.Concat(slices.Repeat(to, 40), to))(kilntest.Compile1(kilntest.Thorough(t), func(xs Rep[[]T]) Rep[[]U] {
		out := Thaw(Map(xs, Convert[U, T]))
		for i, x := range from {
			out.Set(Const(40*len(from)+i), Convert[U](Const(x)))
		}
		return out.Freeze()
	}).Call(slices.Repeat(from, 41)))
}

func TestConvert(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	floats := []float64{nan, inf, -inf, -0.9, -1.9, 127.9, 128, -128.9, 256, 1 << 31, 1 << 63, -1 << 63, 1 << 64}
	const i64, u64, i32 = math.MaxInt64, math.MaxUint64, math.MaxInt32
	checkConvert(t, floats, []int8{0, 127, -128, 0, -1, 127, 127, -128, 127, 127, 127, -128, 127})
	checkConvert(t, floats, []uint8{0, 255, 0, 0, 0, 127, 128, 0, 255, 255, 255, 0, 255})
	checkConvert(t, floats, []int64{0, i64, ^i64, 0, -1, 127, 128, -128, 256, 1 << 31, i64, ^i64, i64})
	checkConvert(t, floats, []uint64{0, u64, 0, 0, 0, 127, 128, 0, 256, 1 << 31, 1 << 63, 0, u64})
	checkConvert(t, []float32{1 << 31, 1<<31 - 128, -1 << 31, -3e9}, []int32{i32, 1<<31 - 128, ^i32, ^i32})
	checkConvert(t, []float32{1 << 31, 1 << 32, -1}, []uint32{1 << 31, math.MaxUint32, 0})
	checkConvert(t, []float64{1e300, 1e-300, 0.1}, []float32{float32(inf), 0, 0.1})
	checkConvert(t, []int{-1, 300, 1 << 40}, []uint8{255, 44, 0})
	checkConvert(t, []int8{-1, 127}, []uint64{u64, 127})
	checkConvert(t, []uint32{math.MaxUint32}, []float32{1 << 32})
	// Rounding by way of float64 would end on the even neighbour, 1<<60.
	checkConvert(t, []uint64{u64, 1<<60 + 1<<36 + 1}, []float32{1 << 64, 1<<60 + 1<<37})
}

func TestFMARoundsOnceInFloat32(t *testing.T) {
	t.Parallel()
	// The product is halfway between two float32s, and the addend is below a float64's last bit.
	everyLane(t, func(x Rep[float32]) Rep[float32] { return FMA(x, x, Const[float32](0x1p-80)) }, 1+0x1p-12, 1+0x1p-11+0x1p-23)
}

func TestBools(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, func(as, bs Rep[[]bool]) Rep[[]bool] {
		return Zip(as, bs, func(a, b Truth) Truth { return Eq(Or(And(a, Not(b)), And(b, Not(a))), Ne(a, Const(false))) })
	})
	as, bs := tabulate(99, func(i int) bool { return i&1 > 0 }), tabulate(99, func(i int) bool { return i&2 > 0 })
	want(t, tabulate(99, func(i int) bool { return !bs[i] }))(f.Call(as, bs))
}

func TestExtremes(t *testing.T) {
	t.Parallel()
	type extremes = Pair[Pair[float64, float64], Pair[int, int]]
	f := kilntest.Compile1(t, func(xs Reals) Rep[extremes] {
		return MakePair(MakePair(Minimum(xs), Maximum(xs)), MakePair(MinIndex(xs), MaxIndex(xs)))
	})
	f.WantLoops(1)
	check := func(xs []float64, lo, hi float64, loAt, hiAt int) {
		t.Helper()
		want(t, extremes{First: Pair[float64, float64]{First: lo, Second: hi}, Second: Pair[int, int]{First: loAt, Second: hiAt}})(f.Call(xs))
	}
	for _, n := range []int{8, 39, large} {
		xs := make([]float64, n)
		xs[n/2] = negZero
		check(xs, negZero, 0, 0, 0)
		xs[n-1], xs[n/3], xs[n/3+1], xs[n-2] = -1, -1, 2, 2
		check(xs, -1, 2, n/3, n/3+1)
		xs[n-3], xs[n/2] = nan, nan
		check(xs, nan, nan, n/2, n/2)
	}
}

func TestReductionKeepsOrder(t *testing.T) {
	t.Parallel()
	// Composing the functions x -> ax+b is associative, but not commutative.
	type affine = Pair[int, int]
	f := kilntest.Compile1(t, func(xs Ints) Rep[affine] {
		steps := Map(xs, func(x Int) Rep[affine] { return MakePair(BitOr(square(square(square(x))), Const(1)), x) })
		return Reduce(steps, Const(affine{First: 1}), func(f, g Rep[affine]) Rep[affine] {
			a, b := Unpair(f)
			c, d := Unpair(g)
			return MakePair(Mul(a, c), Add(Mul(b, c), d))
		})
	})
	expected := affine{First: 1}
	for x := range large {
		c := x*x*x*x*x*x*x*x | 1
		expected = affine{First: expected.First * c, Second: expected.Second*c + x}
	}
	want(t, expected)(f.Call(upTo(large)))
}
