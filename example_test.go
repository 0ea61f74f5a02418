package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

func Example() {
	ctx := context.Background()
	sumOfSquares, err := kiln.Compile1(ctx, func(xs ops.Rep[[]float64]) ops.Rep[float64] {
		return ops.Sum(ops.Map(xs, func(x ops.Rep[float64]) ops.Rep[float64] { return ops.Mul(x, x) }))
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sumOfSquares.Call(ctx, []float64{1, 2, 3}))
	// Output: 14 <nil>
}

func ExampleCompile() {
	ctx := context.Background()
	minMax, err := kiln.Compile[func(context.Context, []int) (int, int, error)](ctx,
		func(xs ops.Rep[[]int]) (lo, hi ops.Rep[int]) { return ops.Minimum(xs), ops.Maximum(xs) }, kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(minMax(ctx, []int{3, 1, 4}))
	// Output: 1 4 <nil>
}

func ExampleTrap() {
	ctx := context.Background()
	at, err := kiln.Compile2(ctx, ops.At[[]int, int], kiln.Target("interp"))
	if err != nil {
		log.Fatal(err)
	}
	_, err = at.Call(ctx, []int{3, 1, 4}, 7)
	if trap, ok := errors.AsType[*kiln.Trap](err); ok {
		fmt.Println(trap.Kind == kiln.IndexOutOfRange, trap.Message)
	}
	// Output: true index 7 is out of range for length 3
}

// Each rank passes its part of a slice, and gets the sum of the whole. In a real job the World comes from Join.
func ExampleAcross() {
	ctx := context.Background()
	sums := make([]int, 3)
	err := kiln.Simulate(len(sums), func(w *kiln.World) error {
		sum, err := kiln.Compile1(ctx, ops.Sum[[]int, int], kiln.Across(w, 0), kiln.Target("interp"))
		if err == nil {
			sums[w.Rank()], err = sum.Call(ctx, []int{10, w.Rank()})
		}
		return err
	})
	fmt.Println(sums, err)
	// Output: [33 33 33] <nil>
}
