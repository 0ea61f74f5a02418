package physics_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/physics"
)

// A bar whose ends are held at 100 and 0 degrees comes to an even slope.
func Example() {
	bar, err := optimesh.Rectangle(optimesh.Quadrilateral, 4, 1, 1, 0.25)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	heat := physics.Heat{Fixed: []physics.On{{Set: "left", Value: 100}, {Set: "right", Value: 0}}}
	s, err := heat.Start(ctx, bar)
	if err != nil {
		log.Fatal(err)
	}
	err = s.Advance(ctx, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", s.Fields()[0].Values[:5])
	// Output: [100 75 50 25 0]
}
