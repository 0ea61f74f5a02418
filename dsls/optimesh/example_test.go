package optimesh_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/ops"
)

// Each cell gives a quarter of its mass to each of its corners. The loop is parallel, and needs no locks.
func Example() {
	mesh, err := optimesh.Rectangle(optimesh.Quadrilateral, 2, 1, 4, 2)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	lump, err := kiln.Compile1(ctx, func(density ops.Rep[float64]) ops.Rep[[]float64] {
		d := mesh.Stage()
		mass := optimesh.Zeros[optimesh.Vertex, float64](d)
		d.Cells().Each(func(c optimesh.Cell) {
			c.Vertices().Each(func(v optimesh.Vertex) { mass.Add(v, ops.DivC(ops.Mul(density, c.Measure()), 4)) })
		})
		return mass.Values()
	})
	if err != nil {
		log.Fatal(err)
	}
	masses, err := lump.Call(ctx, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", masses)
	// Output: [3.0 6.0 3.0 3.0 6.0 3.0]
}
