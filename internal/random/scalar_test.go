package random

import (
	. "github.com/kiln-dsl/kiln/ops"
)

var (
	number = FieldOf(func(r *record) *int { return &r.Number })
	name   = FieldOf(func(r *record) *string { return &r.Name })
	weight = FieldOf(func(r *record) *float32 { return &r.Weight })
	pair   = FieldOf(func(r *record) *[2]int8 { return &r.Pair })
)

// narrowly computes in another type.
func narrowly[U, T Number](op func(a, b Rep[U]) Rep[U]) func(a, b Rep[T]) Rep[T] {
	return func(a, b Rep[T]) Rep[T] { return Convert[T](op(Convert[U](a), Convert[U](b))) }
}

func scalarRules() {
	define("and", 0, BitAnd[int])
	define("xor", 0, BitXor[int])
	define("div", seldom, Div[int])
	define("rem", 0, func(a, b Int) Int { return Rem(a, BitOr(b, Const(1))) })
	define("shl", seldom, Shl[int, int])
	define("shr", 0, func(a, b Int) Int { return Shr(a, Convert[uint8](b)) })
	define("narrow", 0, narrowly[int8, int](Mul), of[int8]())
	define("narrow", 0, narrowly[uint16, int](Sub), of[uint16]())
	define("narrow", 0, narrowly[int32, int](Max), of[int32]())
	define("narrow", 0, narrowly[float32, float64](Div), of[float32]())
	define("narrow", 0, narrowly[uint32, float64](Add), of[uint32]())
	define("trunc", 0, Convert[int, float64])
	define("float", 0, Convert[float64, int])
	define("fdiv", 0, Div[float64])
	define("fma", 0, FMA[float64])
	define("sqrt", 0, Sqrt[float64])
	define("floor", 0, Floor[float64])
	define("uniform", 0, func(i Int) Real { return RandomUniform[float64](Const[uint64](3), i) })
	define("both", 0, And)
	define("not", 0, Not)

	define("record", basic, func(n Int, s Text, w Real) Row {
		return Struct(number.Is(n), name.Is(s), weight.Is(Convert[float32](w)), pair.Is(Array[[2]int8](Convert[int8](n), Const[int8](2))))
	})
	define("with", 0, number.With)
	define("number", 0, number.Get)
	define("name", 0, name.Get)
	define("weight", 0, func(r Row) Real { return Convert[float64](weight.Get(r)) })
	define("pair", 0, func(r Row, i Int) Int { return Convert[int](ArrayAt[int8](pair.Get(r), BitAnd(i, Const(1)))) })

	define("prefix", 0, HasPrefix[string])
	define("indexof", 0, IndexOf[string])
	define("textless", 0, Lt[string])
	define("substring", seldom, Substring[string])
	define("tail", 0, func(s Text, i Int) Text { return Substring(s, below(i, AddC(StringLen(s), 1)), StringLen(s)) })
	define("bytes", 0, func(s Text) Ints { return Map(Bytes(s), Convert[int, byte]) })
}

func numberRules[T Number]() {
	t := of[T]()
	define("add", 0, Add[T], t)
	define("sub", 0, Sub[T], t)
	define("mul", 0, Mul[T], t)
	define("min", 0, Min[T], t)
	define("abs", 0, Abs[T], t)
	define("less", 0, Lt[T], t)
	define("atmost", 0, Le[T], t)
	define("sum", 0, func(xs Rep[[]T]) Rep[T] { return Sum(Map(xs, exact)) }, t)
	define("sums", keyed, func(xs Rep[[]T]) Rep[[]T] { return Scan(Map(xs, exact), Const[T](0), Add) }, t)
	define("maximum", seldom, Maximum[[]T, T], t)
	define("minindex", seldom, MinIndex[[]T, T], t)
	define("sort", keyed, Sort[[]T, T], t)
}

// exact makes floats that add up alike in any order. Infinities and NaN do.
func exact[T Number](x Rep[T]) Rep[T] {
	if of[T]() == of[int]() {
		return x
	}
	return Select(Eq(Sub(x, x), Const[T](0)), Convert[T](Convert[int16](x)), x)
}

// anyRules are for every type that a term can have.
func anyRules[T any]() {
	t := of[T]()
	define("if", once, If[Rep[T]], t)
	define("print", seldom, func(x Rep[T], shown Int) Rep[T] { Print(shown); return x }, t)
	define("assert", seldom, func(x Rep[T], n Int) Rep[T] { Assert(Ne(n, Const(7)), "seven"); return x }, t)
	define("let", once, func(x Int, f func(Int) Rep[T]) Rep[T] { return f(x) }, of[int](), t)
	letRules[int, T]()
	letRules[float64, T]()
	letRules[record, T]()
	define("state", once, func(x Int, f func(reader, writer) Rep[T]) Rep[T] {
		v := NewVar(x)
		return f(reader{func(Int) Int { return v.Get() }, func() Ints { return Tabulate(Const(2), func(Int) Int { return v.Get() }) }},
			writer{func(_, x Int) { v.Set(x) }})
	}, of[int](), t)
	define("state", once, func(n Int, f func(reader, writer) Rep[T]) Rep[T] {
		buf := Thaw(Tabulate(AddC(small(n), 1), Neg))
		return f(reader{func(at Int) Int { return buf.Get(below(at, buf.Len())) }, buf.Freeze},
			writer{func(at, x Int) { buf.Set(below(at, buf.Len()), x) }})
	}, of[[]int](), t)
	define("after", once, func(_ Int, f func() Rep[T]) Rep[T] { return f() }, t)
	define("call", seldom|called, func(x Rep[T], depth Int, f func(Int, Rep[T]) Rep[T]) Rep[T] {
		var recur func(Int, Rep[T]) Rep[T]
		recur = Func(func(n Int, x Rep[T]) Rep[T] {
			return If(Le(n, Const(0)), func() Rep[T] { return x }, func() Rep[T] { return f(n, recur(SubC(n, 1), x)) })
		})
		return recur(below(depth, Const(3)), x)
	}, t)
	define("for", inOrder, func(x Rep[T], n Int, f func(Int, Rep[T]) Rep[T]) Rep[T] {
		v := NewVar(x)
		For(below(n, Const(4)), func(i Int) { v.Set(f(i, v.Get())) })
		return v.Get()
	}, t)
	define("while", inOrder, func(x Rep[T], more func(Int) Truth, f func(Rep[T]) Rep[T]) Rep[T] {
		v, i := NewVar(x), NewVar(Const(0))
		While(func() Truth { return And(more(i.Get()), Lt(i.Get(), Const(3))) }, func() {
			v.Set(f(v.Get()))
			i.Set(AddC(i.Get(), 1))
		})
		return v.Get()
	}, t)
}

func letRules[E, T any]() {
	define("share", once, func(xs Rep[[]E], f func(Rep[[]E], table[E]) Rep[T]) Rep[T] { return f(xs, table[E]{xs}) }, of[E](), of[T]())
}

func stateRules() {
	define("get", stateful, func(r reader, at Int) Int { return r.get(at) })
	define("getall", stateful, func(r reader) Ints { return r.all() })
	define("set", stateful, func(w writer, at, x Int) Int { w.set(at, x); return x })
	define("before", stateful, func(r reader, w writer, at, x Int) Ints {
		old := r.all()
		w.set(at, x)
		return old
	})
	define("update", once, func(xs Ints, at Int, f func(reader, writer) Int) Ints {
		buf := Thaw(Concat(xs, SliceOf(at)))
		before, place := buf.Freeze(), func(at Int) Int { return below(at, buf.Len()) }
		r := reader{func(at Int) Int { return buf.Get(place(at)) }, func() Ints { return buf.Slice(Const(0), Const(1)).Freeze() }}
		buf.Set(place(at), f(r, writer{func(at, x Int) { buf.Set(place(at), x) }}))
		return Zip(buf.Freeze(), before, Sub)
	})
	define("swap", stateful, func(r reader, w writer, i, j Int) Int {
		x, y := r.get(i), r.get(j)
		w.set(i, y)
		w.set(j, x)
		return Sub(r.get(i), x)
	})
}

func returning[T any](field func(*result) *T) {
	define("return", basic, func(x Rep[T]) Result { return Struct(FieldOf(field).Is(x)) }, of[T]())
	define("also", 0, FieldOf(field).With, of[T]())
}

func resultRules() {
	returning(func(r *result) *int { return &r.Number })
	returning(func(r *result) *float64 { return &r.Float })
	returning(func(r *result) *[]int { return &r.Ints })
	returning(func(r *result) *[]float64 { return &r.Floats })
	returning(func(r *result) *[]string { return &r.Texts })
	returning(func(r *result) *[]record { return &r.Records })
	returning(func(r *result) *[][]int { return &r.Rows })
	letRules[int, result]()
	letRules[float64, result]()
	letRules[record, result]()
}
