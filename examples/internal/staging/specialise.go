package staging

import "github.com/kiln-dsl/kiln/ops"

// An Int is an int that is known only when the program runs.
type Int = ops.Rep[int]

// Ackermann returns Ackermann's function for a known m. The recursion on n must be left to the
// program, so it cannot be unrolled as that of [Power] is. The program gets one function for each m.
func Ackermann(m int, n Int) Int {
	var ack func(m int, n Int) Int
	ack = ops.Func(func(m int, n Int) Int {
		if m == 0 {
			return ops.AddC(n, 1)
		}
		return ack(m-1, ops.If(ops.Eq(n, ops.Const(0)),
			func() Int { return ops.Const(1) },
			func() Int { return ack(m, ops.SubC(n, 1)) }))
	})
	return ack(m, n)
}

// Divides returns whether d divides the number that has these binary digits, the highest first. It
// is an automaton whose state is the remainder so far. Each state becomes a function, and all the
// arithmetic on remainders is done at staging.
func Divides(d int, digits ops.Rep[[]bool]) ops.Rep[bool] {
	var state func(remainder int, i Int) ops.Rep[bool]
	state = ops.Func(func(remainder int, i Int) ops.Rep[bool] {
		after := func(digit int) func() ops.Rep[bool] {
			return func() ops.Rep[bool] { return state((2*remainder+digit)%d, ops.AddC(i, 1)) }
		}
		return ops.If(ops.Eq(i, ops.Len(digits)),
			func() ops.Rep[bool] { return ops.Const(remainder == 0) },
			func() ops.Rep[bool] { return ops.If(ops.At(digits, i), after(1), after(0)) })
	})
	return state(0, ops.Const(0))
}
