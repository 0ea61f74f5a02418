package cprint

import (
	"fmt"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// This file has the helpers for what the vector extensions cannot say, or gcc would do lane by lane.

// An x86 instruction is reached through a built-in that needs a feature. The zero value is none.
type x86 struct{ feature, builtin, args string }

// orPortable returns the body of a helper that uses the instruction where the compiler has it.
func (in x86) orPortable(result, portable string) string {
	if in.builtin == "" {
		return "{ return " + portable + "; }"
	}
	return fmt.Sprintf("{\n#if defined(__%s__) && __has_builtin(__builtin_ia32_%s)\n  return (%s)__builtin_ia32_%[2]s(%[4]s);\n#else\n  return %s;\n#endif\n}",
		in.feature, in.builtin, result, in.args, portable)
}

// The built-ins for 64 bytes take a mask, which is -1 for all lanes, and a rounding, which is 4 for the usual one.

// floatInstruction returns the one for op on the operands a, b and c.
func floatInstruction(op ir.Op, t kir.Type) x86 {
	floats := map[ir.Kind]string{ir.Float32: "ps", ir.Float64: "pd"}[t.Kind]
	direction := map[ir.Op]string{ir.OpFloor: "9", ir.OpCeil: "10", ir.OpTrunc: "11"}[op]
	byWidth := map[int]x86{
		16: {"SSE4_1", "round" + floats, "a, " + direction},
		32: {"AVX", "round" + floats + "256", "a, " + direction},
		64: {"AVX512F", "rndscale" + floats + "_mask", "a, " + direction + ", a, -1, 4"},
	}
	switch op {
	case ir.OpSqrt:
		byWidth = map[int]x86{
			16: {"SSE2", "sqrt" + floats, "a"},
			32: {"AVX", "sqrt" + floats + "256", "a"},
			64: {"AVX512F", "sqrt" + floats + "512_mask", "a, a, -1, 4"},
		}
	case ir.OpFMA:
		byWidth = map[int]x86{
			16: {"FMA", "vfmadd" + floats, "a, b, c"},
			32: {"FMA", "vfmadd" + floats + "256", "a, b, c"},
			64: {"AVX512F", "vfmadd" + floats + "512_mask", "a, b, c, -1, 4"},
		}
	}
	return byWidth[t.Lanes*t.Size()]
}

func (p *printer) function(op ir.Op, t kir.Type) string {
	return p.declare(op.String()+"_"+p.typ(t), func() string {
		params, lane := "%[1]s a", "a[#]"
		if op == ir.OpFMA {
			params, lane = "%[1]s a, %[1]s b, %[1]s c", "a[#], b[#], c[#]"
		}
		portable := "(" + p.typ(t) + "){" + lanes(t, builtin(op, t.Kind)+"("+lane+")") + "}"
		return fmt.Sprintf("helper %s NAME("+params+") ", p.typ(t)) + floatInstruction(op, t).orPortable(p.typ(t), portable)
	})
}

// signInstruction returns the one that collects the sign of each lane of the mask m.
func (p *printer) signInstruction(t kir.Type) x86 {
	size := p.laneBytes(t)
	as := func(kinds map[int]ir.Kind) string { return "(" + p.typ(t.As(kinds[size])) + ")m" }
	floatKinds, floats := map[int]ir.Kind{4: ir.Float32, 8: ir.Float64}, map[int]string{4: "ps", 8: "pd"}[size]
	switch bytes := t.Lanes * size; {
	case floats == "":
	case bytes == 16:
		return x86{"SSE2", "movmsk" + floats, as(floatKinds)}
	case bytes == 32:
		return x86{"AVX", "movmsk" + floats + "256", as(floatKinds)}
	case bytes == 64:
		return x86{"AVX512DQ", "cvt" + integerLetters[size] + "2mask512", as(signedKinds)}
	}
	return x86{}
}

func (p *printer) anyLane(t kir.Type) string {
	return p.declare("any_"+p.typ(t), func() string {
		return fmt.Sprintf("helper b8 NAME(%s m) ", p.typ(t)) + p.signInstruction(t).orPortable("b8", strings.ReplaceAll(lanes(t, "m[#]"), ",", " |"))
	})
}

func (p *printer) bitset(t kir.Type) string {
	return p.declare("bits_"+p.typ(t), func() string {
		return fmt.Sprintf("helper u64 NAME(%s m) ", p.typ(t)) + p.signInstruction(t).orPortable("u64", strings.ReplaceAll(lanes(t, "(m[#] & 1 << #)"), ",", " |"))
	})
}

var integerLetters = map[int]string{1: "b", 2: "w", 4: "d", 8: "q"}

// convert names the instruction that widens integers to a whole register.
func (p *printer) convert(x string, from, to kir.Type) string {
	portable := func(x string) string { return fmt.Sprintf("__builtin_convertvector(%s, %s)", x, p.typ(to)) }
	if !from.Kind.IsInteger() || !to.Kind.IsInteger() || from.Size() >= to.Size() || to.Lanes*to.Size() < 32 {
		return portable(x)
	}
	return p.declare(p.typ(to)+"_from_"+p.typ(from), func() string {
		// The built-ins take C's own types, in at least 16 bytes.
		vector := func(size, bytes int) string {
			return fmt.Sprintf("(%s __attribute__((vector_size(%d))))", map[int]string{1: "char", 2: "short", 4: "int", 8: "long long"}[size], bytes)
		}
		bytes, operand := from.Lanes*from.Size(), "x"
		if bytes < 16 {
			whole := kir.Type{Kind: signedKinds[bytes], Lanes: 16 / bytes}
			operand = fmt.Sprintf("(%s){(%s)x}", p.typ(whole), scalarNames[whole.Kind])
		}
		operand = vector(from.Size(), max(bytes, 16)) + operand
		name := "pmov" + map[bool]string{true: "s", false: "z"}[from.Kind.IsSigned()] + "x" + integerLetters[from.Size()] + integerLetters[to.Size()]
		in := x86{"AVX2", name + "256", operand}
		if to.Lanes*to.Size() == 64 {
			in = x86{"AVX512BW", name + "512_mask", operand + ", " + vector(to.Size(), 64) + "{0}, -1"}
		}
		return fmt.Sprintf("helper %s NAME(%s x) ", p.typ(to), p.typ(from)) + in.orPortable(p.typ(to), portable("x"))
	}) + "(" + x + ")"
}
