package random

import (
	. "github.com/kiln-dsl/kiln/ops"
)

// windows returns runs of xs, which overlap so that there are many.
func windows[T any](xs Rep[[]T], width Int) Rep[[][]T] {
	return Tabulate(Max(Sub(DivC(Len(xs), 2), width), Const(0)), func(i Int) Rep[[]T] { return Slice(xs, MulC(i, 2), Add(MulC(i, 2), width)) })
}

// matrixRules are loops along rows, whose width is known at staging or is not.
func matrixRules() {
	for i, width := range []func(Int) Int{func(Int) Int { return Const(3) }, func(Int) Int { return Const(13) }, small} {
		name := []string{"3", "13", ""}[i]
		define("dots"+name, keyed, func(xs Rep[[]float64], n Int, f func(Real) Real) Rep[[]float64] {
			rows := windows(Map(xs, exact), width(n))
			weights := Tabulate(width(n), Convert[float64, int])
			return Map(rows, func(row Rep[[]float64]) Real { return f(Div(Div(Dot(row, weights), Const(3.0)), Const(7.0))) })
		})
		define("nearest"+name, keyed, func(xs Rep[[]float64], n, k Int) Ints {
			rows := windows(xs, width(n))
			return Map(rows, func(row Rep[[]float64]) Int {
				return MinIndex(Map(Slice(rows, Const(0), Min(AddC(small(k), 1), Len(rows))), func(centre Rep[[]float64]) Real {
					return Sum(Zip(row, centre, func(a, b Real) Real { return Abs(exact(Sub(a, b))) }))
				}))
			})
		})
		define("runs"+name, keyed, func(xs Ints, n Int, key func(Int) Int, value func(x, j Int) Int) Ints {
			cells := FlatMap(xs, func(x Int) Rep[[]Pair[int, int]] {
				start := below(key(x), Const(5))
				return Tabulate(width(n), func(j Int) Rep[Pair[int, int]] { return MakePair(Add(start, j), value(x, j)) })
			})
			return Map(GroupReduceDense(cells, AddC(width(n), 4), First, func(c Rep[Pair[int, int]]) Rep[affine] { return affineOf(Second(c)) },
				noChange(), compose), Second)
		})
	}
}
