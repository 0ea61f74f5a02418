package optiml_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
)

func Example() {
	ctx := context.Background()
	residual, err := kiln.Compile3(ctx, func(a optiml.Matrix[float64], x, b optiml.Vector[float64]) optiml.Vector[float64] {
		return a.TimesVector(x).Minus(b)
	})
	if err != nil {
		log.Fatal(err)
	}
	a := optiml.Dense[float64]{Rows: 2, Cols: 2, Data: []float64{1, 2, 3, 4}}
	r, err := residual.Call(ctx, a, []float64{1, 1}, []float64{3, 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r)
	// Output: [0 2]
}
