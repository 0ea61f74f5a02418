// Package prelude is the math functions, string operations, hash tables and sorts, as code that
// builds their graphs. Written once, they are specialised to their types, vectorised and printed
// for every target like any other code.
package prelude

import "github.com/kiln-dsl/kiln/ir"

//go:generate go run ./fit

// Expand adds to g the arithmetic for a math op, and returns its result.
func Expand(g *ir.Graph, op ir.Op, args []*ir.Node) *ir.Node {
	x := expr{g, args[0]}
	kind := x.node.Kind()
	switch op {
	case ir.OpExp:
		return exp(x).node
	case ir.OpLog:
		return log(x).node
	case ir.OpErf:
		return erf(x).node
	case ir.OpTanh:
		return tanh(x).node
	case ir.OpPow:
		return pow(x.to(ir.Float64), expr{g, args[1]}.to(ir.Float64)).to(kind).node
	}
	return sinCos(x.to(ir.Float64), op == ir.OpCos).to(kind).node
}
