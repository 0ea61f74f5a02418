package fusion_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/fusion"
	"github.com/kiln-dsl/kiln/ops"
)

// The second loop needs the total of the first, so the two stay apart.
func ExampleRefusals() {
	program, err := kiln.Lower(context.Background(), func(xs ops.Rep[[]float64]) ops.Rep[[]float64] {
		total := ops.Sum(xs)
		return ops.Map(xs, func(x ops.Rep[float64]) ops.Rep[float64] { return ops.Div(x, total) })
	})
	if err != nil {
		log.Fatal(err)
	}
	for r := range fusion.Refusals(program) {
		fmt.Println(r.Reason)
	}
	// Output: the second needs the finished result of the first
}
