package cprint

import (
	"fmt"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

var scalarNames = map[ir.Kind]string{
	ir.Bool: "b8", ir.Float32: "f32", ir.Float64: "f64", kir.Pointer.Kind: "ptr",
	ir.Int8: "i8", ir.Int16: "i16", ir.Int32: "i32", ir.Int64: "i64",
	ir.Uint8: "u8", ir.Uint16: "u16", ir.Uint32: "u32", ir.Uint64: "u64",
}

// TypeName returns the name that generated code has for a scalar or an address.
func TypeName(k ir.Kind) string { return scalarNames[k] }

var signedKinds = map[int]ir.Kind{1: ir.Int8, 2: ir.Int16, 4: ir.Int32, 8: ir.Int64}

// declare adds a definition to the head of the file, the first time that its name is needed.
func (p *printer) declare(name string, definition func() string) string {
	if !p.declared[name] {
		p.declared[name] = true
		text := definition() // may declare what it needs first
		p.head.WriteString(strings.ReplaceAll(text, "NAME", name) + "\n")
	}
	return name
}

func (p *printer) laneBytes(t kir.Type) int {
	if t.Kind == ir.Bool {
		return t.MaskBytes(p.vectorBytes)
	}
	return t.Size()
}

func (p *printer) typ(t kir.Type) string {
	if t.Lanes == 0 {
		return scalarNames[t.Kind]
	}
	elem, bytes := scalarNames[t.Kind], t.Lanes*p.laneBytes(t)
	if t.Kind == ir.Bool {
		return p.declare(fmt.Sprint("mask", t.Lanes), func() string {
			return fmt.Sprintf("typedef %s NAME;", p.typ(t.As(signedKinds[p.laneBytes(t)])))
		})
	}
	return p.declare(fmt.Sprint(elem, "x", t.Lanes), func() string {
		return fmt.Sprintf("typedef %s NAME __attribute__((vector_size(%d)));\n"+
			"typedef %[1]s NAME_unaligned __attribute__((vector_size(%[2]d), aligned(1)));", elem, bytes)
	})
}

func (p *printer) bitcast(from, to kir.Type) string {
	return p.declare(p.typ(to)+"_of_"+p.typ(from), func() string {
		return fmt.Sprintf("helper %s NAME(%s x) { %[1]s y; __builtin_memcpy(&y, &x, sizeof y); return y; }", p.typ(to), p.typ(from))
	})
}

func (p *printer) atomicAdd(t kir.Type) string {
	return p.declare("add_to_"+p.typ(t), func() string {
		return fmt.Sprintf("helper void NAME(ptr at, %s x) {\n  %[1]s old = *(volatile %[1]s *)at, sum;\n"+
			"  do sum = old + x; while (!__atomic_compare_exchange((%[1]s *)at, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));\n}", p.typ(t))
	})
}

// lanes returns the initialiser of a vector from a format that may use the lane number as #.
func lanes(t kir.Type, format string) string {
	texts := make([]string, t.Lanes)
	for i := range texts {
		texts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(texts, ", ")
}

func (p *printer) splat(t kir.Type) string {
	return p.declare("splat_"+p.typ(t), func() string {
		lane := "x"
		if t.Kind == ir.Bool {
			lane = "-x"
		}
		return fmt.Sprintf("helper %s NAME(%s x) { return (%[1]s){%[3]s}; }", p.typ(t), scalarNames[t.Kind], lanes(t, lane))
	})
}

func (p *printer) blend(t kir.Type) string {
	return p.declare("select_"+p.typ(t), func() string {
		return fmt.Sprintf("helper %[1]s NAME(%[2]s m, %[1]s a, %[1]s b) {\n"+
			"  %[3]s k = __builtin_convertvector(m, %[3]s);\n"+
			"  return (%[1]s)(((%[3]s)a & k) | ((%[3]s)b & ~k));\n}",
			p.typ(t), p.typ(t.As(ir.Bool)), p.typ(t.As(signedKinds[p.laneBytes(t)])))
	})
}

// wholeLanes hides from clang that a variable is a mask. It would carry one bit a lane around the
// loop, and pack and unpack those at every use.
func (p *printer) wholeLanes(t kir.Type) string {
	return p.declare("whole_"+p.typ(t), func() string {
		return fmt.Sprintf("helper %s NAME(%[1]s m) {\n#if defined(__clang__) && defined(__AVX__)\n"+
			"  __asm__(\"\" : in_vector(m));\n#endif\n  return m;\n}", p.typ(t))
	})
}
