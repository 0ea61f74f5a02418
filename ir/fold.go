package ir

import (
	"math"
	"math/bits"
)

var inf = math.Inf(1)

// FloatBits rounds v to a float kind and encodes it as for [Node.Imm].
func FloatBits(k Kind, v float64) uint64 {
	if k == Float32 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

// FloatValue is the inverse of [FloatBits].
func FloatValue(k Kind, bits uint64) float64 {
	if k == Float32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// extend wraps bits to the width of k, and fills the rest as its signedness demands.
func extend(k Kind, bits uint64) uint64 {
	switch {
	case k == Bool:
		return bits & 1
	case !k.IsScalar():
		return 0
	}
	spare := 64 - k.Bits()
	if k.IsSigned() {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// fold evaluates a lanewise node whose operands are all constants. It leaves math functions
// alone: their last bit is the business of the code that implements them.
func fold(n *Node) (bits uint64, ok bool) {
	var x [3]uint64
	for i, arg := range n.args {
		if arg.op != OpConst {
			return 0, false
		}
		x[i] = arg.imm
	}
	switch from := n.args[0].Kind(); {
	case n.op == OpBitcast:
		return x[0], true
	case n.op == OpConvert:
		return foldConvert(from, n.Kind(), x[0]), true
	case from.IsFloat():
		return foldFloat(n.op, from, FloatValue(from, x[0]), FloatValue(from, x[1]), FloatValue(from, x[2]))
	case from.IsSigned():
		return foldInteger(n.op, int64(x[0]), int64(x[1]))
	}
	return foldInteger(n.op, x[0], x[1])
}

// foldShared handles the ops that Go spells alike for integers and floats.
func foldShared[T int64 | uint64 | float64](op Op, a, b T, encode func(T) uint64) (uint64, bool) {
	switch op {
	case OpAdd:
		return encode(a + b), true
	case OpSub:
		return encode(a - b), true
	case OpMul:
		return encode(a * b), true
	case OpDiv:
		return encode(a / b), true
	case OpMin:
		return encode(min(a, b)), true
	case OpMax:
		return encode(max(a, b)), true
	case OpNeg:
		return encode(-a), true
	case OpEq:
		return bit(a == b), true
	case OpNe:
		return bit(a != b), true
	case OpLt:
		return bit(a < b), true
	case OpLe:
		return bit(a <= b), true
	}
	return 0, false
}

func foldInteger[T int64 | uint64](op Op, a, b T) (uint64, bool) {
	if (op == OpDiv || op == OpRem) && b == 0 {
		return 0, false
	}
	switch op {
	case OpMulHigh:
		high, _ := bits.Mul64(uint64(a), uint64(b))
		return high, true
	case OpRem:
		a %= b
	case OpAnd:
		a &= b
	case OpOr:
		a |= b
	case OpXor:
		a ^= b
	case OpShl:
		a <<= uint64(b)
	case OpShr:
		a >>= uint64(b)
	case OpNot:
		a = ^a
	case OpAbs:
		if a < 0 {
			a = -a
		}
	default:
		return foldShared(op, a, b, func(v T) uint64 { return uint64(v) })
	}
	return uint64(a), true
}

// foldFloat computes in float64. Rounding that to float32 is right for every op but OpFMA.
func foldFloat(op Op, k Kind, a, b, c float64) (uint64, bool) {
	switch op {
	case OpAbs:
		a = math.Abs(a)
	case OpSqrt:
		a = math.Sqrt(a)
	case OpFloor:
		a = math.Floor(a)
	case OpCeil:
		a = math.Ceil(a)
	case OpTrunc:
		a = math.Trunc(a)
	case OpFMA:
		return FloatBits(k, math.FMA(a, b, c)), k == Float64
	default:
		return foldShared(op, a, b, func(v float64) uint64 { return FloatBits(k, v) })
	}
	return FloatBits(k, a), true
}

func foldConvert(from, to Kind, x uint64) uint64 {
	switch {
	case from.IsFloat() && to.IsFloat():
		return FloatBits(to, FloatValue(from, x))
	case from.IsFloat():
		return saturate(to, FloatValue(from, x))
	case !to.IsFloat():
		return x
	case from.IsSigned():
		return integerToFloat(to, int64(x))
	}
	return integerToFloat(to, x)
}

func integerToFloat[T int64 | uint64](to Kind, v T) uint64 {
	if to == Float32 {
		return uint64(math.Float32bits(float32(v))) // going through float64 would round twice
	}
	return math.Float64bits(float64(v))
}

func saturate(to Kind, v float64) uint64 {
	least, greatest := to.Limits()
	switch {
	case math.IsNaN(v):
		return 0
	case v <= float64(int64(least)):
		return least
	case v >= float64(greatest):
		return greatest
	case v < 0:
		return uint64(int64(v))
	}
	return uint64(v)
}
