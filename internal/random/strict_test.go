package random

import (
	. "github.com/kiln-dsl/kiln/ops"
)

// The trap of an unused value may vanish. Those in this file may not, as an assertion uses the value.

func demanded(x Int) Int {
	Assert(Ne(x, Const(0x5eed5eed5eed)), "a most unlikely value")
	return x
}

func strictRules() {
	define("strictat", seldom, func(xs Ints, i Int) Int { return demanded(At(xs, i)) })
	define("strictpeek", seldom, func(xs table[int], i Int) Int { return demanded(At(xs.cells, i)) })
	define("strictdiv", seldom, func(a, b Int) Int { return demanded(Div(a, b)) })
	define("strictzip", seldom, func(xs, ys Ints) Int { return demanded(Sum(Map(Zip(xs, ys, Sub), Neg))) })
	define("strictslice", seldom, func(xs Ints, lo, hi Int) Int { return demanded(Sum(Slice(xs, lo, hi))) })
	define("strictdense", seldom|keyed, func(xs Ints) Int {
		return demanded(Sum(GroupReduceDense(xs, Const(30), Rep[int].Rep, Neg, Const(0), Add)))
	})
}
