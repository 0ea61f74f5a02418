package llprint

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// A mask has a bit for each lane, except in a variable that changes. There it is wide: its lanes are
// integers that fill a register, and are 0 or -1. Most machines hold masks so, but LLVM would carry
// the bits around a loop, and pack and unpack them at every use. Logic on a wide mask keeps it wide.

var signedKinds = map[int]ir.Kind{1: ir.Int8, 2: ir.Int16, 4: ir.Int32, 8: ir.Int64}

func isMask(t kir.Type) bool { return t.Kind == ir.Bool && t.Lanes > 0 }

// held returns the type in which a variable that changes is kept.
func (p *printer) held(t kir.Type) kir.Type {
	if isMask(t) {
		return t.As(signedKinds[t.MaskBytes(p.vectorBytes)])
	}
	return t
}

func (p *printer) widen(mask value) value {
	if wide := p.held(mask.typ); wide != mask.typ {
		return p.op(wide, "sext %v to %s", mask, typ(wide))
	}
	return mask
}

// narrow returns a value as the type t, which it has already unless it is a wide mask.
func (p *printer) narrow(v value, t kir.Type) value {
	if isMask(t) && !isMask(v.typ) {
		return p.apply(ir.OpLt, t, []value{v, constant(v.typ, 0)})
	}
	return v
}

// perhapsWide is like expr, but may leave a mask wide.
func (p *printer) perhapsWide(x *kir.Expr) value {
	logic := x.Op == ir.OpAnd || x.Op == ir.OpOr || x.Op == ir.OpXor || x.Op == ir.OpNot
	if x.Form == kir.Variable {
		return p.read(x)
	} else if !logic || !isMask(x.Type) {
		return p.compound(x)
	}
	args := make([]value, len(x.Args))
	for i, arg := range x.Args {
		args[i] = p.perhapsWide(arg)
	}
	if slices.ContainsFunc(args, func(v value) bool { return !isMask(v.typ) }) {
		for i, arg := range args {
			args[i] = p.widen(arg)
		}
	}
	return p.apply(x.Op, args[0].typ, args)
}

// blend prints a select of vectors. With a wide mask of their own width, integers need only logic.
func (p *printer) blend(x *kir.Expr) value {
	t, mask, a, b := x.Type, p.perhapsWide(x.Args[0]), p.expr(x.Args[1]), p.expr(x.Args[2])
	if isMask(mask.typ) || typ(mask.typ) != typ(t) {
		return p.op(t, "select %v, %v, %v", p.narrow(mask, x.Args[0].Type), a, b)
	}
	others := p.apply(ir.OpNot, t, []value{mask})
	return p.apply(ir.OpOr, t, []value{p.apply(ir.OpAnd, t, []value{a, mask}), p.apply(ir.OpAnd, t, []value{b, others})})
}

// bitset returns the name of an integer with a bit for each lane.
func (p *printer) bitset(mask value) string {
	return p.compute("bitcast %v to i%d", mask, mask.typ.Lanes)
}
