package stage

import "github.com/kiln-dsl/kiln/ir"

// recheck returns the operands for a copy of n, with the checks that make it safe. Those of the old
// node do not, once a value that they were about, or that made them needless, has been replaced.
func (b Builder) recheck(n *ir.Node, args []*ir.Node) []*ir.Node {
	length := func(xs *ir.Node) *ir.Node { return b.Apply(ir.OpLen, xs) }
	switch op := n.Op(); {
	case op == ir.OpIndex, op == ir.OpLoad, op == ir.OpWord:
		args[1] = b.CheckedIndex(args[1], length(args[0]), args[0].Type().Span(n.Type()))
	case op == ir.OpStore:
		args[1] = b.CheckedIndex(args[1], length(args[0]), args[0].Type().Span(args[2].Type()))
	case op == ir.OpView, op == ir.OpFreeze:
		args[2] = b.CheckedSpan(args[1], b.Apply(ir.OpAdd, args[1], args[2]), length(args[0]))
	case op == ir.OpDiv, op == ir.OpRem:
		args[1] = b.checkedDivisor(args[1])
	case op == ir.OpNewBuffer, op == ir.OpTabulate, op == ir.OpForeach:
		args[0] = b.CheckedLength(args[0])
	case op == ir.OpString:
		b.checkText(args[0])
	case op == ir.OpMap:
		for _, xs := range args[1:] {
			args[0] = b.CheckedEqual(length(xs), args[0])
		}
	case op.Iterates() && op != ir.OpFor && op != ir.OpWhile:
		if args[0] = b.CheckedEqual(length(args[1]), args[0]); op == ir.OpTopK || op == ir.OpBucketReduce {
			args[2] = b.CheckedLength(args[2])
		}
	}
	return args
}

// checkText refuses a string of bytes that the program might free.
func (b Builder) checkText(bytes *ir.Node) {
	for bytes.Op() == ir.OpView || bytes.Op() == ir.OpAfter {
		bytes = bytes.Arg(0)
	}
	if op := bytes.Op(); op != ir.OpBytes && op != ir.OpData && op != ir.OpConst {
		b.Fail("the bytes of a string are replaced by some that are not those of a string; replace the string itself")
	}
}
