// Demo uses package linalg.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/examples/internal/linalg"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/ops"
)

func formula(a, b, c linalg.Matrix, total ops.Buffer[float64]) linalg.Matrix {
	return a.Times(b).Plus(a.Times(c)).AddTo(total)
}

func main() {
	ctx := context.Background()
	found := func(pos ir.Pos) { fmt.Println("a product at", pos.Short()) }
	f, err := kiln.Compile4(ctx, formula, kiln.Passes(linalg.FindProducts(found), linalg.LogProducts))
	if err != nil {
		log.Fatal(err)
	}
	a, one := linalg.Dense{Order: 2, Cells: []float64{1, 2, 3, 4}}, linalg.Dense{Order: 2, Cells: []float64{1, 0, 0, 1}}
	total := []float64{100, 100, 100, 100}
	result, err := f.Call(ctx, a, a, one, total)
	fmt.Println(result, total, err)
	_, err = f.Call(ctx, a, a, linalg.Dense{Order: 1, Cells: one.Cells}, total)
	fmt.Println(err)
}
