package kernel

import (
	"math"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// arithmetic spells a lanewise op, which has Go's meaning, in the machine's operations. The
// operands are constants or variables, and are all scalars or all vectors.
func (t *translator) arithmetic(op ir.Op, result ir.Kind, args []*kir.Expr) *kir.Expr {
	x := args[0]
	switch k := x.Type.Kind; {
	case op == ir.OpConvert && k.IsFloat() && result.IsInteger():
		return t.saturate(result, x)
	case op == ir.OpConvert, op == ir.OpBitcast:
		return kir.Cast(op, result, x)
	case op == ir.OpShl, op == ir.OpShr:
		return t.shift(op, x, args[1])
	case (op == ir.OpDiv || op == ir.OpRem) && k.IsInteger():
		return t.divide(op, x, args[1])
	case op == ir.OpMulHigh && x.Type.Lanes > 0:
		return t.mulHigh(x, args[1])
	case op == ir.OpMin, op == ir.OpMax:
		return t.extreme(op, x, args[1])
	case op == ir.OpAbs && k.IsFloat():
		bits := bitsOf(x)
		return kir.Cast(ir.OpBitcast, k, kir.Apply(ir.OpAnd, bits, like(bits, 1<<(k.Bits()-1)-1)))
	case op == ir.OpAbs:
		return choose(kir.Apply(ir.OpLt, x, like(x, 0)), kir.Apply(ir.OpNeg, x), x)
	}
	return kir.Apply(op, args...)
}

func like(x *kir.Expr, bits uint64) *kir.Expr { return kir.Const(x.Type, bits) }

func choose(cond, a, b *kir.Expr) *kir.Expr { return kir.Apply(ir.OpSelect, cond, a, b) }

func bitsOf(x *kir.Expr) *kir.Expr {
	if x.Type.Kind == ir.Float32 {
		return kir.Cast(ir.OpBitcast, ir.Uint32, x)
	}
	return kir.Cast(ir.OpBitcast, ir.Uint64, x)
}

func (t *translator) saturate(to ir.Kind, x *kir.Expr) *kir.Expr {
	least, greatest := to.Limits()
	low := like(x, ir.FloatBits(x.Type.Kind, float64(int64(least))))
	high := like(x, ir.FloatBits(x.Type.Kind, 2*float64(greatest/2+1))) // greatest+1, which is exact
	inside := kir.Apply(ir.OpAnd, kir.Apply(ir.OpLt, low, x), kir.Apply(ir.OpLt, x, high))
	clamp := func(y *kir.Expr) *kir.Expr {
		y = t.Let(choose(kir.Apply(ir.OpLe, x, low), like(y, least), y))
		return choose(kir.Apply(ir.OpLe, high, x), like(y, greatest), y)
	}
	if x.Type.Lanes > 0 || t.gpu != nil || !to.IsSigned() || to.Bits() < 32 {
		return clamp(t.Let(kir.Cast(ir.OpConvert, to, choose(inside, x, like(x, 0)))))
	}
	// So wide a type seldom saturates, and a branch is quicker than the choices.
	zero := kir.Const(x.Type.As(to), 0)
	y := t.Var("whole", zero)
	t.Unlikely(kir.Apply(ir.OpNot, inside), func() { t.Set(y, clamp(zero)) }, func() { t.Set(y, kir.Cast(ir.OpConvert, to, x)) })
	return y
}

// isShortShift reports whether n shifts by a count that has been masked to less than the width.
func isShortShift(n *ir.Node) bool {
	if n.Op() != ir.OpShl && n.Op() != ir.OpShr || n.Arg(1).Op() != ir.OpAnd {
		return false
	}
	mask := n.Arg(1).Arg(1)
	return mask.Op() == ir.OpConst && mask.Imm() < uint64(n.Kind().Bits())
}

func (t *translator) shift(op ir.Op, x, count *kir.Expr) *kir.Expr {
	k := x.Type.Kind
	last := uint64(k.Bits() - 1)
	switch {
	case count.Form != kir.Constant:
	case count.Bits <= last || op == ir.OpShr && k.IsSigned():
		return kir.Apply(op, x, like(x, min(count.Bits, last)))
	default:
		return like(x, 0)
	}
	wide := t.Let(kir.Apply(ir.OpLt, like(count, last), count))
	y := kir.Apply(op, x, kir.Cast(ir.OpConvert, k, choose(wide, like(count, last), count)))
	if op == ir.OpShr && k.IsSigned() {
		return y
	}
	return choose(wide, like(x, 0), y)
}

// mulHigh works in halves, since no vector instruction does it.
func (t *translator) mulHigh(x, y *kir.Expr) *kir.Expr {
	high := func(v *kir.Expr) *kir.Expr { return kir.Apply(ir.OpShr, v, like(v, 32)) }
	low := func(v *kir.Expr) *kir.Expr { return kir.Apply(ir.OpAnd, v, like(v, math.MaxUint32)) }
	mulAdd := func(a, b, c *kir.Expr) *kir.Expr { return t.Let(kir.Apply(ir.OpAdd, kir.Apply(ir.OpMul, a, b), c)) }
	first := mulAdd(high(x), low(y), high(kir.Apply(ir.OpMul, low(x), low(y))))
	second := mulAdd(low(x), high(y), low(first))
	return mulAdd(high(x), high(y), kir.Apply(ir.OpAdd, high(first), high(second)))
}

// divide also replaces a divisor of zero, which a lane that is masked off may hold.
func (t *translator) divide(op ir.Op, x, y *kir.Expr) *kir.Expr {
	const minusOne = math.MaxUint64
	if y.Form == kir.Constant && y.Bits != 0 && (y.Bits != minusOne || !y.Type.Kind.IsSigned()) {
		return kir.Apply(op, x, y)
	}
	zero := kir.Apply(ir.OpEq, y, like(y, 0))
	if !y.Type.Kind.IsSigned() {
		return kir.Apply(op, x, choose(zero, like(y, 1), y))
	}
	negates := t.Let(kir.Apply(ir.OpEq, y, like(y, minusOne)))
	z := kir.Apply(op, x, t.Let(choose(kir.Apply(ir.OpOr, zero, negates), like(y, 1), y)))
	if op == ir.OpRem {
		return z
	}
	return choose(negates, kir.Apply(ir.OpNeg, x), z)
}

func (t *translator) extreme(op ir.Op, x, y *kir.Expr) *kir.Expr {
	yWins := kir.Apply(ir.OpLe, y, x)
	if op == ir.OpMax {
		yWins = kir.Apply(ir.OpLe, x, y)
	}
	k := x.Type.Kind
	if !k.IsFloat() {
		return choose(yWins, y, x)
	}
	// One comparison does for a constant, unless it is NaN or the zero that loses to the other.
	if c := ir.FloatValue(k, y.Bits); y.Form == kir.Constant && !math.IsNaN(c) && (c != 0 || math.Signbit(c) == (op == ir.OpMin)) {
		return choose(yWins, y, x)
	}
	if op == ir.OpMax {
		return kir.Apply(ir.OpNeg, floatMin(t.Let(kir.Apply(ir.OpNeg, x)), t.Let(kir.Apply(ir.OpNeg, y))))
	}
	return floatMin(x, y)
}

// floatMin ORs the bits of the operands that are not greater. That keeps a NaN, and makes -0 of
// the two zeros.
func floatMin(x, y *kir.Expr) *kir.Expr {
	unlessGreater := func(a, b *kir.Expr) *kir.Expr {
		return bitsOf(choose(kir.Apply(ir.OpLt, b, a), like(a, 0), a))
	}
	return kir.Cast(ir.OpBitcast, x.Type.Kind, kir.Apply(ir.OpOr, unlessGreater(x, y), unlessGreater(y, x)))
}
