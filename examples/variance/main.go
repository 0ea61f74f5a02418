// Variance compiles a function and calls it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

func variance(xs ops.Rep[[]float64]) ops.Rep[float64] {
	n := ops.Convert[float64](ops.Len(xs))
	mean := ops.Div(ops.Sum(xs), n)
	squares := ops.Map(xs, func(x ops.Rep[float64]) ops.Rep[float64] {
		return ops.Mul(ops.Sub(x, mean), ops.Sub(x, mean))
	})
	return ops.Div(ops.Sum(squares), n) // fused: squares is never stored
}

func main() {
	ctx := context.Background()
	f, err := kiln.Compile1(ctx, variance)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(ctx, []float64{2, 4, 4, 4, 5, 5, 7, 9})) // 4 <nil>
}
