package prelude

import "github.com/kiln-dsl/kiln/ir"

// int returns an integer constant of x's type.
func (x expr) int(v int) expr { return x.word(uint64(v)) }

func (x expr) xor(y expr) expr    { return x.apply(ir.OpXor, y) }
func (x expr) ne(y expr) expr     { return x.apply(ir.OpNe, y) }
func (x expr) le(y expr) expr     { return x.apply(ir.OpLe, y) }
func (x expr) min(y expr) expr    { return x.apply(ir.OpMin, y) }
func (x expr) max(y expr) expr    { return x.apply(ir.OpMax, y) }
func (x expr) offset(k int) expr  { return x.add(x.int(k)) }
func (x expr) scale(k int) expr   { return x.mul(x.int(k)) }
func (x expr) over(k int) expr    { return x.div(x.int(k)) }
func (x expr) exceeds(k int) expr { return x.int(k).lt(x) }

func (x expr) clamp(lo, hi int) expr { return x.max(x.int(lo)).min(x.int(hi)) }

// shiftBy shifts a 64-bit x by a count modulo 64.
func (x expr) shiftBy(op ir.Op, count expr) expr {
	return x.apply(op, count.to(ir.Uint64).and(x.count(63)))
}

// ceilDiv divides x, which is not negative, by y, which is positive.
func (x expr) ceilDiv(y expr) expr {
	return x.div(y).add(x.apply(ir.OpRem, y).min(x.int(1)))
}

// bitLen returns how many bits x needs. Above 2^53 it may say one more, but never more than 64.
func (x expr) bitLen() expr {
	f := x.to(ir.Float64)
	return f.bits().shr(f.format().fraction).to(ir.Int64).offset(1-f.format().bias).clamp(0, 64)
}

// exp2 returns 2 to the power x, which is below 63.
func (x expr) exp2() expr { return x.int(1).shiftBy(ir.OpShl, x) }

// reverseBytes swaps the bytes of a Uint64, in steps that C compilers know for one instruction.
func (x expr) reverseBytes() expr {
	for _, step := range []struct {
		bits int
		mask uint64
	}{{8, 0x00ff00ff00ff00ff}, {16, 0x0000ffff0000ffff}, {32, 0x00000000ffffffff}} {
		x = x.and(x.word(step.mask)).shl(step.bits).or(x.shr(step.bits).and(x.word(step.mask)))
	}
	return x
}
