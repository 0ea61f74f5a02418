package prelude

import (
	"math"

	"github.com/kiln-dsl/kiln/ir"
)

// An expr is a node with methods that chain, so that formulas read from left to right.
type expr struct {
	g    *ir.Graph
	node *ir.Node
}

func (x expr) apply(op ir.Op, rest ...expr) expr {
	args := []*ir.Node{x.node}
	for _, y := range rest {
		args = append(args, y.node)
	}
	return expr{x.g, x.g.Apply(op, args...)}
}

// float returns a constant of x's type.
func (x expr) float(v float64) expr { return x.word(ir.FloatBits(x.node.Kind(), v)) }

// word returns the constant of x's type that has the given bits.
func (x expr) word(bits uint64) expr { return expr{x.g, x.g.Const(x.node.Type(), bits)} }

func (x expr) count(n int) expr { return expr{x.g, x.g.Const(ir.Uint64.Type(), uint64(n))} }

func (x expr) add(y expr) expr       { return x.apply(ir.OpAdd, y) }
func (x expr) sub(y expr) expr       { return x.apply(ir.OpSub, y) }
func (x expr) mul(y expr) expr       { return x.apply(ir.OpMul, y) }
func (x expr) div(y expr) expr       { return x.apply(ir.OpDiv, y) }
func (x expr) fma(y, z expr) expr    { return x.apply(ir.OpFMA, y, z) }
func (x expr) neg() expr             { return x.apply(ir.OpNeg) }
func (x expr) abs() expr             { return x.apply(ir.OpAbs) }
func (x expr) and(y expr) expr       { return x.apply(ir.OpAnd, y) }
func (x expr) or(y expr) expr        { return x.apply(ir.OpOr, y) }
func (x expr) not() expr             { return x.apply(ir.OpNot) }
func (x expr) shl(n int) expr        { return x.apply(ir.OpShl, x.count(n)) }
func (x expr) shr(n int) expr        { return x.apply(ir.OpShr, x.count(n)) }
func (x expr) eq(y expr) expr        { return x.apply(ir.OpEq, y) }
func (x expr) lt(y expr) expr        { return x.apply(ir.OpLt, y) }
func (x expr) plus(c float64) expr   { return x.add(x.float(c)) }
func (x expr) times(c float64) expr  { return x.mul(x.float(c)) }
func (x expr) is(c float64) expr     { return x.eq(x.float(c)) }
func (x expr) below(c float64) expr  { return x.lt(x.float(c)) }
func (x expr) above(c float64) expr  { return x.float(c).lt(x) }
func (x expr) atMost(c float64) expr { return x.apply(ir.OpMin, x.float(c)) }

func (x expr) to(k ir.Kind) expr { return expr{x.g, x.g.New(ir.OpConvert, k.Type(), 0, x.node)} }
func (x expr) as(k ir.Kind) expr { return expr{x.g, x.g.New(ir.OpBitcast, k.Type(), 0, x.node)} }
func (x expr) bits() expr        { return x.as(x.format().word) }

// then selects, computing both sides.
func (x expr) then(a, b expr) expr { return x.apply(ir.OpSelect, a, b) }

// branch is like then, but what only one side needs is scheduled into that side.
func (x expr) branch(a, b []expr) []expr {
	side := func(values []expr) ir.Body {
		return func([]*ir.Node) (nodes []*ir.Node) {
			for _, v := range values {
				nodes = append(nodes, v.node)
			}
			return nodes
		}
	}
	var results []expr
	for _, n := range x.g.If(x.node, side(a), side(b)) {
		results = append(results, expr{x.g, n})
	}
	return results
}

func (x expr) sign() expr {
	return x.bits().and(x.bits().word(1 << (x.node.Kind().Bits() - 1)))
}

// flip negates x if the top bit of sign is set. The other bits must not be.
func (x expr) flip(sign expr) expr { return x.bits().apply(ir.OpXor, sign).as(x.node.Kind()) }

// twoSum returns x+y rounded, and the error of that.
func twoSum(x, y expr) (sum, rest expr) {
	sum = x.add(y)
	fromY := sum.sub(x)
	return sum, x.sub(sum.sub(fromY)).add(y.sub(fromY))
}

// twoProduct returns x*y rounded, and the error of that.
func twoProduct(x, y expr) (product, rest expr) {
	product = x.mul(y)
	return product, x.fma(y, product.neg())
}

// A format is the facts about a floating-point type.
type format struct {
	word           ir.Kind
	fraction, bias int
	ln2Head        float64 // so short that its product with any exponent is exact
	ln2Tail        float64
	expLimit       float64 // past this magnitude, exp has overflowed or underflowed
}

func (x expr) format() format {
	const singleHead, doubleHead = 0x1.62e4p-1, 0x1.62e42fefa38p-1
	if x.node.Kind() == ir.Float32 {
		return format{ir.Uint32, 23, 127, singleHead, math.Ln2 - singleHead, 105}
	}
	return format{ir.Uint64, 52, 1023, doubleHead, math.Ln2 - doubleHead, 750}
}

// A polynomial is coefficients from the constant term up, for each precision.
type polynomial struct{ single, double []float64 }

// at evaluates p. A long one is split into even and odd terms, which halves the chain of
// operations that wait for each other.
func (p polynomial) at(x expr) expr {
	c := p.double
	if x.node.Kind() == ir.Float32 {
		c = p.single
	}
	horner := func(c []float64, stride int, x expr) expr {
		i := (len(c) - 1) / stride * stride
		y := x.float(c[i])
		for i -= stride; i >= 0; i -= stride {
			y = y.fma(x, x.float(c[i]))
		}
		return y
	}
	if len(c) <= 7 {
		return horner(c, 1, x)
	}
	square := x.mul(x)
	return horner(c[2:], 2, square).fma(x, horner(c[1:], 2, square)).fma(x, x.float(c[0]))
}
