package ir

import "math"

// simplify returns a simpler node with exactly the value of n, or nil. It may reorder n's operands.
func (g *Graph) simplify(n *Node) *Node {
	if n.op.IsLanewise() {
		return g.simplifyScalar(n)
	}
	if len(n.args) == 0 {
		return nil
	}
	x := n.args[0]
	switch n.op {
	case OpGuard:
		if g.isConst(n.args[1], 1) || needless(n) {
			return x
		}
	case OpCheckIndex:
		length := n.args[1]
		if below(x, length) {
			return x
		}
		for length.op == OpAfter || length.op == OpGuard {
			if length = length.args[0]; below(x, length) {
				return g.Apply(OpAfter, x, n.args[1])
			}
		}
	case OpLane:
		if x.op == OpPack {
			return x.args[n.imm]
		}
	case OpAgree:
		if y := n.args[1]; y.op == OpConst || x.KnownEqual(y) {
			return x
		}
	case OpAfter:
		if !n.args[1].fallible || x.op == OpParam && x.aux == n.args[1] { // a loop has waited for its count
			return x
		}
	case OpRare:
		if x.op == OpConst {
			return x
		}
	case OpBytes:
		if x.op == OpString {
			return x.args[0]
		}
	case OpField:
		switch x.op {
		case OpStruct:
			return x.args[n.imm]
		case OpConst:
			return g.Zero(n.typ)
		case OpAfter:
			return g.Apply(OpAfter, g.Field(x.args[0], int(n.imm)), x.args[1])
		}
	case OpLen:
		return g.knownLen(x)
	case OpIndex, OpAddress, OpView, OpPrefetch:
		return g.simplifyAccess(n)
	}
	return nil
}

// simplifyAccess reaches through to the underlying slice. The checks on the way stay alive through
// the length, against which the access was checked.
func (g *Graph) simplifyAccess(n *Node) *Node {
	xs, at, rest := n.args[0], n.args[1], n.args[2:]
	switch {
	case xs.op == OpView:
		at = g.Apply(OpAdd, xs.args[1], at)
	case n.op == OpView && g.isConst(at, 0) && isLenOf(rest[0], xs):
		return xs
	case n.op == OpIndex && n.Kind() != Vector && xs.op == OpElements && at.op == OpConst && at.imm < uint64(len(xs.args[0].typ.fields)):
		return g.Field(xs.args[0], int(at.imm))
	case xs.op != OpAfter:
		return nil
	}
	return g.New(n.op, n.typ, n.imm, append([]*Node{xs.args[0], at}, rest...)...)
}

func isLenOf(n, xs *Node) bool {
	if s := xs.Sink(); s != nil && xs.op == OpResult && s.Collects() {
		return n == s.Len()
	}
	return n.op == OpLen && n.args[0] == xs
}

func (g *Graph) knownLen(xs *Node) *Node {
	switch xs.op {
	case OpConst:
		return g.Int(0)
	case OpData:
		return g.Int(int64(xs.Data().Len()))
	case OpView:
		return xs.args[2]
	case OpSliceAt:
		return xs.args[1]
	case OpElements:
		return g.Int(int64(xs.args[0].typ.goType.Len()))
	case OpAfter:
		return g.Apply(OpAfter, g.Apply(OpLen, xs.args[0]), xs.args[1])
	case OpNewBuffer, OpTabulate, OpMap, OpScan, OpSort, OpOrder:
		return xs.args[0]
	case OpBucketReduce:
		return xs.args[2]
	case OpBorrow, OpThaw, OpSeal:
		return g.Apply(OpLen, xs.args[0])
	case OpResult:
		if s := xs.Sink(); s != nil && s.Collects() {
			return s.Len()
		}
	}
	return nil
}

func (g *Graph) simplifyScalar(n *Node) *Node {
	x := n.args[0]
	if n.op == OpSelect {
		switch {
		case x.op == OpConst:
			return n.args[2-x.imm]
		case n.args[1] == n.args[2] && !x.fallible:
			return n.args[1]
		}
		return nil
	}
	if bits, ok := fold(n); ok {
		return g.Const(n.typ, bits)
	}
	if y := g.foldChecked(n); y != nil {
		return y
	}
	switch n.op {
	case OpConvert, OpBitcast:
		if x.typ == n.typ {
			return x
		}
		if n.op == OpBitcast && x.op == OpBitcast {
			return g.New(OpBitcast, n.typ, 0, x.args[0])
		}
		if n.op == OpConvert && isResized(n) && isResized(x) && n.typ.Size() <= x.typ.Size() {
			return g.New(OpConvert, n.typ, 0, x.args[0])
		}
	case OpEq, OpNe, OpLt, OpLe:
		if y := g.narrowComparison(n); y != nil {
			return y
		}
	case OpNeg, OpNot:
		if x.op == n.op {
			return x.args[0]
		}
	}
	if len(n.args) != 2 {
		return nil
	}
	y := n.args[1]
	if n.op.Commutes() && y.op != OpConst && (x.op == OpConst || x.id > y.id) {
		x, y = y, x
		n.args = []*Node{x, y}
	}
	switch {
	case x.Kind().IsFloat():
		return g.simplifyFloat(n.op, x, y)
	case y.op == OpConst:
		return g.simplifyWithConst(n.op, x, y)
	}
	return g.simplifyInteger(n.op, x, y)
}

// isResized reports whether n converts an integer to an integer.
func isResized(n *Node) bool {
	return n.op == OpConvert && n.Kind().IsInteger() && n.args[0].Kind().IsInteger()
}

// narrowComparison compares Int64s that are known to fit an Int32 as such, of which a vector holds more.
func (g *Graph) narrowComparison(n *Node) *Node {
	var narrow []*Node
	for _, x := range n.args {
		c, isConst := x.Int()
		small := isResized(x) && (x.args[0].typ.Size() < 4 || x.args[0].Kind() == Int32)
		if x.Kind() != Int64 || !small && (!isConst || c != int64(int32(c))) {
			return nil
		}
	}
	for _, x := range n.args {
		narrow = append(narrow, g.New(OpConvert, Int32.Type(), 0, x))
	}
	return g.Apply(n.op, narrow...)
}

// foldChecked folds an op on integers that are constant once their checks have passed, and keeps those checks.
func (g *Graph) foldChecked(n *Node) *Node {
	plain := *n
	plain.args = make([]*Node, len(n.args))
	for i, x := range n.args {
		if x.op != OpConst && (!x.fallible || x.op != OpAfter && x.op != OpGuard) {
			return nil
		}
		c, known := x.KnownInt()
		if !known {
			return nil
		}
		plain.args[i] = g.Const(x.typ, uint64(c))
	}
	bits, ok := fold(&plain)
	if !ok {
		return nil
	}
	y := g.Const(n.typ, bits)
	for _, x := range n.args {
		y = g.Apply(OpAfter, y, x)
	}
	return y
}

// simplifyFloat has the few identities that also hold for NaN, infinities and both zeros.
func (g *Graph) simplifyFloat(op Op, x, y *Node) *Node {
	if y.op != OpConst {
		return nil
	}
	k := x.Kind()
	c := FloatValue(k, y.imm)
	switch {
	case c == 1 && (op == OpMul || op == OpDiv),
		c == 0 && (op == OpAdd && math.Signbit(c) || op == OpSub && !math.Signbit(c)):
		return x
	case op == OpDiv:
		// The reciprocal of a power of two is exact while it stays in range.
		if frac, exp := math.Frexp(c); math.Abs(frac) == 0.5 && -100 < exp && exp < 100 {
			return g.Apply(OpMul, x, g.Const(x.typ, FloatBits(k, 1/c)))
		}
	}
	return nil
}

func (g *Graph) simplifyWithConst(op Op, x, c *Node) *Node {
	zero, one, ones := c.imm == 0, c.imm == 1, c.imm == extend(c.Kind(), ^uint64(0))
	switch {
	case zero && (op == OpAdd || op == OpOr || op == OpXor || op == OpShl || op == OpShr),
		one && (op == OpMul || op == OpDiv),
		ones && op == OpAnd,
		zero && op == OpMax && c.Kind() == Int64 && x.NonNegative():
		return x
	case !x.fallible && (zero && (op == OpMul || op == OpAnd) || ones && op == OpOr):
		return c
	case op == OpSub:
		return g.Apply(OpAdd, x, g.Apply(OpNeg, c))
	case op.Commutes() && op != OpEq && op != OpNe && op != OpMulHigh && x.op == op && x.args[1].op == OpConst:
		return g.Apply(op, x.args[0], g.Apply(op, x.args[1], c))
	}
	return nil
}

func (g *Graph) simplifyInteger(op Op, x, y *Node) *Node {
	switch {
	case x == y && (op == OpAnd || op == OpOr || op == OpMin || op == OpMax):
		return x
	case x == y && !x.fallible && (op == OpSub || op == OpXor):
		return g.Zero(x.typ)
	case op == OpSub && x.op == OpAdd && x.args[0] == y:
		return g.Apply(OpAfter, x.args[1], y)
	case op == OpSub && x.op == OpAdd && x.args[1] == y:
		return g.Apply(OpAfter, x.args[0], y)
	case op == OpLt && !x.fallible && below(x, y):
		return g.Bool(true)
	}
	return nil
}
