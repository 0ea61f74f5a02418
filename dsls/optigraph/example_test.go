package optigraph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

func Example() {
	payments, err := optigraph.Build(optigraph.List[string]{
		From: []string{"ann", "bob", "cy"}, To: []string{"cy", "cy", "ann"}, Weights: []float64{5, 2, 1}, Directed: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	income, err := kiln.Compile1(ctx, func(g optigraph.Graph) ops.Rep[[]float64] {
		amount := func(e optigraph.Edge) ops.Rep[float64] { return e.Weight }
		return optigraph.ReduceNeighbours(g.In(), optigraph.Sum[float64](), amount).Slice(g)
	})
	if err != nil {
		log.Fatal(err)
	}
	totals, err := income.Call(ctx, payments.CSR())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(payments.IDs(), totals)
	// Output: [ann bob cy] [1 0 7]
}
