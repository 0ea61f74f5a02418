package codegen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/ops"
)

func ExampleGenerate() {
	program, err := kiln.Lower(context.Background(), func(xs ops.Rep[[]float64]) ops.Rep[float64] {
		return ops.Sum(ops.Map(xs, ops.Sqrt))
	})
	if err != nil {
		log.Fatal(err)
	}
	code := codegen.Generate(program, codegen.Options{Target: codegen.C, VectorBytes: 32})
	for _, loop := range code.Loops() {
		fmt.Println("parallel:", loop.Parallel, "lanes:", loop.Lanes, "arrays:", loop.Arrays)
	}
	// Output: parallel: true lanes: 4 arrays: 0
}
