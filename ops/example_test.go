package ops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// run compiles f, calls it, and prints what it gives.
func run[A, R any](f func(ops.Rep[A]) ops.Rep[R], a A) {
	compiled, err := kiln.Compile1(context.Background(), f, kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(compiled.Call(context.Background(), a))
}

func Example() {
	run(func(xs ops.Rep[[]int]) ops.Rep[int] {
		positive := ops.Filter(xs, func(x ops.Rep[int]) ops.Rep[bool] { return ops.Gt(x, ops.Const(0)) })
		return ops.Sum(ops.Map(positive, func(x ops.Rep[int]) ops.Rep[int] { return ops.MulC(x, 10) }))
	}, []int{1, -2, 3})
	// Output: 40 <nil>
}

func ExampleGroupReduce() {
	type Sale struct {
		Town  string
		Price int
	}
	town := ops.FieldOf(func(s *Sale) *string { return &s.Town })
	price := ops.FieldOf(func(s *Sale) *int { return &s.Price })

	run(func(sales ops.Rep[[]Sale]) ops.Rep[[]ops.Pair[string, int]] {
		totals := ops.GroupReduce(sales, town.Get, price.Get, ops.Add)
		return ops.SortBy(totals, ops.Descending(ops.Second[string, int]))
	}, []Sale{{"Leeds", 3}, {"York", 5}, {"Leeds", 4}})
	// Output: [{Leeds 7} {York 5}] <nil>
}

func ExampleWhile() {
	run(func(n ops.Rep[int]) ops.Rep[int] {
		rest, digits := ops.NewVar(n), ops.NewVar(ops.Const(1))
		ops.While(func() ops.Rep[bool] { return ops.Ge(rest.Get(), ops.Const(10)) }, func() {
			rest.Set(ops.DivC(rest.Get(), 10))
			digits.Set(ops.AddC(digits.Get(), 1))
		})
		return digits.Get()
	}, 2048)
	// Output: 4 <nil>
}

func ExampleBuffer() {
	run(func(dice ops.Rep[[]int]) ops.Rep[[]int] {
		counts := ops.NewBuffer[int](ops.Const(6))
		ops.For(ops.Len(dice), func(i ops.Rep[int]) {
			face := ops.SubC(ops.At(dice, i), 1)
			counts.Set(face, ops.AddC(counts.Get(face), 1))
		})
		return counts.Freeze()
	}, []int{6, 2, 6})
	// Output: [0 1 0 0 0 2] <nil>
}

func ExampleFunc() {
	var factorial func(n ops.Rep[int]) ops.Rep[int]
	factorial = ops.Func(func(n ops.Rep[int]) ops.Rep[int] {
		return ops.If(ops.Le(n, ops.Const(1)),
			func() ops.Rep[int] { return ops.Const(1) },
			func() ops.Rep[int] { return ops.Mul(n, factorial(ops.SubC(n, 1))) })
	})
	run(factorial, 5)
	// Output: 120 <nil>
}
