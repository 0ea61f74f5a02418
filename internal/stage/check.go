package stage

import "github.com/kiln-dsl/kiln/ir"

// CheckedIndex returns i, once span elements from it on are known to be within the length.
func (b Builder) CheckedIndex(i, length *ir.Node, span int) *ir.Node {
	first := b.Apply(ir.OpCheckIndex, i, length)
	if span == 1 {
		return first
	}
	last := b.Apply(ir.OpAdd, i, b.Int(int64(span-1)))
	return b.Apply(ir.OpAfter, first, b.Apply(ir.OpCheckIndex, last, length))
}

// CheckedLength returns n, once it is known not to be negative.
func (b Builder) CheckedLength(n *ir.Node) *ir.Node {
	return b.Guard(n, b.Apply(ir.OpLe, b.Int(0), n), ir.NegativeLength, n)
}

// CheckedEqual returns the length n, once it is known to equal m.
func (b Builder) CheckedEqual(n, m *ir.Node) *ir.Node {
	return b.Guard(n, b.Apply(ir.OpEq, n, m), ir.LengthMismatch, n, m)
}

// CheckedSpan returns hi-lo. Every access to the span depends on that, and so on the check.
func (b Builder) CheckedSpan(lo, hi, length *ir.Node) *ir.Node {
	ordered := b.Apply(ir.OpAnd, b.Apply(ir.OpLe, b.Int(0), lo), b.Apply(ir.OpLe, lo, hi))
	ok := b.Apply(ir.OpAnd, ordered, b.Apply(ir.OpLe, hi, length))
	return b.Guard(b.Apply(ir.OpSub, hi, lo), ok, ir.SliceOutOfRange, lo, hi, length)
}

// Arithmetic applies an op to numbers, after checking an integer divisor.
func (b Builder) Arithmetic(op ir.Op, args ...*ir.Node) *ir.Node {
	if op == ir.OpDiv || op == ir.OpRem {
		return b.Apply(op, args[0], b.checkedDivisor(args[1]))
	}
	return b.Apply(op, args...)
}

func (b Builder) checkedDivisor(y *ir.Node) *ir.Node {
	if !y.Kind().IsInteger() {
		return y
	}
	return b.Guard(y, b.Apply(ir.OpNe, y, b.Zero(y.Type())), ir.DivideByZero)
}

// CheckedCount returns an integer as the count of a shift, once it is known not to be negative.
func (b Builder) CheckedCount(count *ir.Node) *ir.Node {
	if count.Kind().IsSigned() {
		count = b.New(ir.OpConvert, ir.Int64.Type(), 0, count)
		count = b.Guard(count, b.Apply(ir.OpLe, b.Int(0), count), ir.NegativeShift, count)
	}
	return b.New(ir.OpConvert, ir.Uint64.Type(), 0, count)
}

// Comparison applies OpEq, OpNe, OpLt or OpLe as Go does.
func (b Builder) Comparison(op ir.Op, x, y *ir.Node) *ir.Node {
	switch {
	case x.Kind().IsScalar():
		return b.Apply(op, x, y)
	case x.Kind() == ir.String && (op == ir.OpLt || op == ir.OpLe):
		return b.Apply(op, b.Apply(ir.OpCompare, x, y), b.Int(0))
	case x.Kind() == ir.String && op == ir.OpEq:
		return b.Apply(ir.OpSame, x, y)
	case x.Kind() != ir.Struct && x.Kind() != ir.String:
		b.Fail("values of type %v can be passed along, but not compared", x.Type())
	case op == ir.OpNe:
		return b.Apply(ir.OpNot, b.Comparison(ir.OpEq, x, y))
	}
	all := b.Bool(true)
	for i, f := range x.Type().Fields() {
		if f.Name != "_" {
			all = b.Apply(ir.OpAnd, all, b.Comparison(op, b.Field(x, i), b.Field(y, i)))
		}
	}
	return all
}
