package random

import (
	. "github.com/kiln-dsl/kiln/ops"
)

// elementRules are for every type that a slice can hold.
func elementRules[T any]() {
	t := of[T]()
	if t != of[[]int]() {
		anyRules[T]()
	}
	anyRules[[]T]()
	isSlice[of[Rep[[]T]]()] = true
	mapRules[int, T]()
	mapRules[float64, T]()
	mapRules[record, T]()
	mapRules[string, T]()
	mapRules[[]int, T]()
	define("tabulate", basic, func(n Int, f func(Int) Rep[T]) Rep[[]T] { return Tabulate(small(n), f) }, t)
	define("along", 0, func(xs Ints, f func(Int) Rep[T]) Rep[[]T] { return Tabulate(Len(xs), f) }, t)
	define("filter", 0, Filter[[]T, T], t)
	define("len", 0, Len[[]T, T], t)
	define("at", seldom, At[[]T, T], t)
	define("slice", seldom, Slice[[]T, T], t)
	define("drop", 0, func(xs Rep[[]T], n Int) Rep[[]T] { return Slice(xs, Min(small(n), Len(xs)), Len(xs)) }, t)
	define("window", 0, func(xs table[T], at, n Int) Rep[[]T] {
		start := below(at, AddC(Len(xs.cells), 1))
		return Slice(xs.cells, start, Min(Add(start, small(n)), Len(xs.cells)))
	}, t)
	define("peek", 0, func(xs table[T], at Int, otherwise Rep[T]) Rep[T] {
		return If(And(Le(Const(0), at), Lt(at, Len(xs.cells))), func() Rep[T] { return At(xs.cells, at) }, func() Rep[T] { return otherwise })
	}, t)
	define("concat", 0, func(xs, ys Rep[[]T], x Rep[T]) Rep[[]T] { return Concat(xs, SliceOf(x, x), ys) }, t)
	define("reverse", 0, func(xs Rep[[]T]) Rep[[]T] {
		return Gather(xs, Tabulate(Len(xs), func(i Int) Int { return Sub(SubC(Len(xs), 1), i) }))
	}, t)
	define("fold", 0, Fold[[]T, T, int], t)
	define("first", 0, func(xs Rep[[]T], otherwise Rep[T], matches func(Rep[T]) Truth) Rep[T] {
		found := Reduce(Map(xs, flagged(matches)), MakePair(Const(false), otherwise), firstFlagged)
		return Select(First(found), Second(found), otherwise)
	}, t)
	define("latest", keyed, func(xs Rep[[]T], otherwise Rep[T], matches func(Rep[T]) Truth) Rep[[]T] {
		latest := Scan(Map(xs, flagged(matches)), MakePair(Const(false), otherwise), func(a, b Rep[Pair[bool, T]]) Rep[Pair[bool, T]] {
			return Select(First(b), b, a)
		})
		return Map(latest, Second)
	}, t)
	define("sortby", keyed, func(xs Rep[[]T], a func(Rep[T]) Truth, b func(Rep[T]) Real) Rep[[]T] {
		return SortBy(xs, Ascending(a), Descending(b))
	}, t, of[float64]())
	define("sortby", keyed, func(xs Rep[[]T], a func(Rep[T]) Row) Rep[[]T] { return SortBy(xs, Descending(a)) }, t, of[record]())
	define("topk", keyed, func(xs Rep[[]T], k Int, a func(Rep[T]) Int) Rep[[]T] { return TopK(xs, small(k), Descending(a)) }, t)
	define("firsts", keyed, func(xs Rep[[]T], key func(Rep[T]) Int) Rep[[]T] {
		return Map(byKey(GroupReduce(xs, key, Rep[T].Rep, func(a, _ Rep[T]) Rep[T] { return a })), Second)
	}, t)
}

func mapRules[A, B any]() {
	a, b := of[A](), of[B]()
	define("map", 0, Map[[]A, A, B], a, b)
	define("flatmap", 0, FlatMap[[]A, A, B], a, b)
	define("zip", seldom, Zip[[]A, []int, A, int, B], a, b)
	define("indexed", 0, func(xs Rep[[]A], f func(Rep[A], Int) Rep[B]) Rep[[]B] {
		return Zip(xs, Tabulate(Len(xs), Rep[int].Rep), f)
	}, a, b)
}

func flagged[T any](matches func(Rep[T]) Truth) func(Rep[T]) Rep[Pair[bool, T]] {
	return func(x Rep[T]) Rep[Pair[bool, T]] { return MakePair(matches(x), x) }
}

func firstFlagged[T any](a, b Rep[Pair[bool, T]]) Rep[Pair[bool, T]] { return Select(First(a), a, b) }

// byKey hides the order of groups.
func byKey[K comparable, V any](groups Rep[[]Pair[K, V]]) Rep[[]Pair[K, V]] {
	return SortBy(groups, Ascending(First[K, V]))
}

// An affine map is x -> First*x + Second. Composing those is associative but not commutative.
type affine = Pair[int, int]

func affineOf(x Int) Rep[affine] { return MakePair(Const(3), x) }

func compose(f, g Rep[affine]) Rep[affine] {
	return MakePair(Mul(First(f), First(g)), Add(Mul(Second(f), First(g)), Second(g)))
}

func noChange() Rep[affine] { return Const(affine{First: 1}) }

// keyRules are for every type that can be a key.
func keyRules[K comparable]() {
	k := of[K]()
	define("equal", 0, Eq[K], k)
	define("hash", seldom, func(x Rep[K]) Int { return Convert[int](Hash(x)) }, k)
	define("distinct", keyed, func(xs Rep[[]K]) Rep[[]K] { return SortBy(Distinct(xs), Ascending(Rep[K].Rep)) }, k)
	define("groupreduce", keyed, func(xs Rep[[]K], value func(Rep[K]) Int) Int {
		groups := GroupReduce(xs, Rep[K].Rep, func(x Rep[K]) Rep[affine] { return affineOf(value(x)) }, compose)
		return Sum(Map(groups, func(g Rep[Pair[K, affine]]) Int { return Convert[int](Hash(g)) }))
	}, k)
	define("groupby", keyed, func(xs Ints, key func(Int) Rep[K]) Rep[[][]int] { return Map(byKey(GroupBy(xs, key)), Second) }, k)
	define("pergroup", keyed, func(xs Ints, key func(Int) Rep[K], keep func(Int) Truth, f func(Int) Int) Int {
		printed := Map(xs, func(x Int) Rep[Pair[bool, int]] { return MakePair(keep(x), f(x)) }) // groups would print in any order
		return Sum(Map(GroupBy(printed, func(p Rep[Pair[bool, int]]) Rep[K] { return key(Second(p)) }), func(g Rep[Pair[K, []Pair[bool, int]]]) Int {
			kept := Map(Filter(Second(g), First), func(p Rep[Pair[bool, int]]) Rep[affine] { return affineOf(Second(p)) })
			return Convert[int](Hash(MakePair(MakePair(First(g), Len(kept)), Reduce(kept, noChange(), compose))))
		}))
	}, k)
	define("join", keyed, func(xs Rep[[]K], n Int, key func(Int) Rep[K], f func(Rep[K], Int) Int) Ints {
		return Join(xs, NewIndex(Tabulate(small(n), Rep[int].Rep), key), Rep[K].Rep, f)
	}, k)
}

func groupRules() {
	define("compose", 0, func(xs Ints) Int { return Second(Reduce(Map(xs, affineOf), noChange(), compose)) })
	define("composed", keyed, func(xs Ints) Ints { return Map(Scan(Map(xs, affineOf), noChange(), compose), Second) })
	define("stencil", 0, func(xs Ints, reach, bound Int, f func(left, right Int) Int) Ints {
		last := SubC(Len(xs), 1)
		return Tabulate(Len(xs), func(i Int) Int {
			left := If(Lt(i, small(reach)), func() Int { return bound }, func() Int { return At(xs, Sub(i, small(reach))) })
			return Select(Le(Add(i, bound), last), f(left, At(xs, Min(AddC(i, 2), last))), left)
		})
	})
	define("chase", 0, func(xs Ints, when func(Int) Truth, next func(i, x Int) Int) Ints {
		at := func(i Int) Int { return At(xs, below(i, Len(xs))) }
		return Tabulate(Len(xs), func(i Int) Int {
			return If(when(at(At(xs, i))), func() Int { return at(next(i, At(xs, i))) }, i.Rep)
		})
	})
	define("offsetsum", 0, func(xs Ints, c Int) Int { return Reduce(xs, Neg(c), func(a, b Int) Int { return Add(Add(a, b), c) }) })
	define("columnsums", 0, func(xs Ints, n Int, f func(x, j Int) Int) Ints {
		row := func(x Int) Ints { return Tabulate(small(n), func(j Int) Int { return f(x, j) }) }
		return Reduce(Map(xs, row), Tabulate(small(n), func(Int) Int { return Const(0) }), func(a, b Ints) Ints { return Zip(a, b, Add) })
	})
	define("dense", keyed, func(xs Ints, n Int, key, value func(Int) Int) Ints {
		size := AddC(Add(small(n), Mul(BitAnd(n, Const(1)), Len(xs))), 1)
		return Map(GroupReduceDense(xs, size, func(x Int) Int { return below(key(x), size) },
			func(x Int) Rep[affine] { return affineOf(value(x)) }, noChange(), compose), Second)
	})
	define("denserows", keyed, func(xs Ints, key func(Int) Int) Rep[[][]int] {
		row := func(x Int) Ints { return Tabulate(Const(3), func(j Int) Int { return Mul(x, j) }) }
		return GroupReduceDense(xs, Const(4), func(x Int) Int { return BitAnd(key(x), Const(3)) }, row, Const([]int{0, 0, 0}),
			func(a, b Ints) Ints { return Zip(a, b, Add) })
	})
	define("scatter", keyed|seldom, func(cells, xs Ints, index func(Int) Int) Ints {
		buf := Thaw(cells)
		ForeachReduce(buf, xs, index, Rep[int].Rep, Const(0), BitXor)
		return buf.Freeze()
	})
	define("foreach", 0, func(xs Ints, when func(i, x Int) Truth, f func(i, x Int) Int) Ints {
		buf := Thaw(xs)
		Foreach(Len(xs), func(i Int) { When(when(i, buf.Get(i)), func() { buf.Set(i, f(i, buf.Get(i))) }) })
		return buf.Freeze()
	})
	define("foreachrow", 0, func(xs Ints, f func(a, b Int) Int) Ints {
		buf := Thaw(xs)
		Foreach(DivC(Len(xs), 3), func(i Int) {
			row := buf.Row(i, Const(3))
			row.Set(Const(0), f(row.Get(Const(1)), row.Get(Const(2))))
		})
		return buf.Freeze()
	})
	define("rows", seldom, func(xs Ints, n Int) Rep[[][]int] { return Rows(xs, below(n, Const(4))) })
}
