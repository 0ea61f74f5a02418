package ir_test

import (
	"fmt"

	"github.com/kiln-dsl/kiln/ir"
)

// Equal nodes are one, and a schedule has only those that the result needs.
func Example() {
	g := ir.NewGraph()
	x, y := g.Param(ir.Float64.Type()), g.Param(ir.Float64.Type())
	g.Apply(ir.OpSqrt, x)
	g.Return(g.Apply(ir.OpMul, g.Apply(ir.OpAdd, x, y), g.Apply(ir.OpAdd, x, y)))

	for _, n := range ir.ScheduleLate(g).Nodes(g.Root()) {
		fmt.Println(n.Op(), n.Type())
	}
	// Output:
	// add float64
	// mul float64
}
