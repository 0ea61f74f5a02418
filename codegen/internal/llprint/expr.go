package llprint

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// op prints an instruction whose result has the type t.
func (p *printer) op(t kir.Type, format string, args ...any) value {
	return value{t, p.compute(format, args...)}
}

func (p *printer) exprs(xs []*kir.Expr) []value {
	values := make([]value, len(xs))
	for i, x := range xs {
		values[i] = p.expr(x)
	}
	return values
}

func (p *printer) expr(x *kir.Expr) value { return p.narrow(p.perhapsWide(x), x.Type) }

// compound prints any expression but a variable.
func (p *printer) compound(x *kir.Expr) value {
	switch {
	case x.Form == kir.Constant:
		return constant(x.Type, x.Bits)
	case x.Form == kir.Packed:
		return p.pack(x)
	case x.Op == ir.OpSelect && isMask(x.Args[0].Type):
		return p.blend(x)
	case x.Op == ir.OpSelect && slices.ContainsFunc(x.Args[1:], mayFault):
		return p.oneSide(x)
	}
	args := p.exprs(x.Args)
	switch x.Form {
	case kir.Applied:
		return p.apply(x.Op, x.Type, args)
	case kir.Offset:
		return p.op(x.Type, "getelementptr [%d x i8], %s, i64 %d", x.Stride, list(args), x.Bytes)
	case kir.Loaded:
		return p.load(x.Type, args[0])
	case kir.Lane:
		return p.op(x.Type, "extractelement %v, i32 %d", args[0], x.Bits)
	case kir.AnyLane:
		return p.op(x.Type, "icmp ne i%d %s, 0", args[0].typ.Lanes, p.bitset(args[0]))
	case kir.SetLanes:
		return p.op(x.Type, "zext i%d %s to i64", args[0].typ.Lanes, p.bitset(args[0]))
	case kir.LowestBit:
		return p.call(x.Type, "llvm.cttz.i64", args[0], constant(kir.Bool, 0))
	case kir.BitCount:
		return p.call(x.Type, "llvm.ctpop.i64", args[0])
	}
	panic("llprint: an expression has no form in LLVM")
}

// mayFault reports whether it could do harm to evaluate x for nothing. Mere poison does none, since a select drops it.
func mayFault(x *kir.Expr) bool {
	divides := (x.Op == ir.OpDiv || x.Op == ir.OpRem) && x.Type.Kind.IsInteger()
	return x.Form == kir.Loaded || divides || slices.ContainsFunc(x.Args, mayFault)
}

// oneSide prints a select that evaluates only what it selects.
func (p *printer) oneSide(x *kir.Expr) value {
	then, els, end := p.fresh("then"), p.fresh("else"), p.fresh("end")
	p.fork(p.expr(x.Args[0]), then, els, false)
	side := func(label string, x *kir.Expr) string {
		p.begin(label)
		v := p.expr(x)
		p.jump(end)
		return "[" + v.text + ", %" + p.label + "]"
	}
	yes, no := side(then, x.Args[1]), side(els, x.Args[2])
	p.begin(end)
	return p.op(x.Type, "phi %s %s, %s", typ(x.Type), yes, no)
}

// stored returns the type that t has in memory, where a bool is a byte.
func stored(t kir.Type) kir.Type {
	if t.Kind == ir.Bool {
		return t.As(ir.Uint8)
	}
	return t
}

// load assumes no alignment, not even of a scalar: strings are read by words.
func (p *printer) load(t kir.Type, address value) value {
	return p.convert(p.op(stored(t), "load %s, %v, align 1", typ(stored(t)), address), t)
}

func (p *printer) store(address, v value) {
	p.line("store %v, %v, align 1", p.convert(v, stored(v.typ)), address)
}

func (p *printer) pack(x *kir.Expr) value {
	lanes, v := p.exprs(x.Args), value{x.Type, "poison"}
	if len(lanes) > 1 && !slices.ContainsFunc(x.Args, func(lane *kir.Expr) bool { return lane.Form != kir.Constant }) {
		return vector(lanes)
	}
	for i, lane := range lanes {
		v = p.op(x.Type, "insertelement %v, %v, i32 %d", v, lane, i)
	}
	if len(lanes) == 1 {
		v = p.op(x.Type, "shufflevector %v, %s poison, %v", v, typ(x.Type), constant(x.Type.As(ir.Int32), 0))
	}
	return v
}

// An instruction has a spelling for each class of operand. Bools and addresses are unsigned.
type instruction struct{ signed, unsigned, float string }

func (in instruction) on(k ir.Kind) string {
	if k.IsFloat() {
		return in.float
	} else if k.IsSigned() {
		return in.signed
	}
	return in.unsigned
}

var binary = map[ir.Op]instruction{
	ir.OpAdd: {"add", "add", "fadd"},
	ir.OpSub: {"sub", "sub", "fsub"},
	ir.OpMul: {"mul", "mul", "fmul"},
	ir.OpDiv: {"sdiv", "udiv", "fdiv"},
	ir.OpRem: {"srem", "urem", ""},
	ir.OpAnd: {"and", "and", ""},
	ir.OpOr:  {"or", "or", ""},
	ir.OpXor: {"xor", "xor", ""},
	ir.OpShl: {"shl", "shl", ""},
	ir.OpShr: {"ashr", "lshr", ""},
	ir.OpEq:  {"icmp eq", "icmp eq", "fcmp oeq"},
	ir.OpNe:  {"icmp ne", "icmp ne", "fcmp une"},
	ir.OpLt:  {"icmp slt", "icmp ult", "fcmp olt"},
	ir.OpLe:  {"icmp sle", "icmp ule", "fcmp ole"},
}

// apply prints a lanewise op whose result has the type t.
func (p *printer) apply(op ir.Op, t kir.Type, args []value) value {
	x := args[0]
	switch op {
	case ir.OpSelect:
		return p.op(t, "select %s", list(args))
	case ir.OpConvert:
		return p.convert(x, t)
	case ir.OpBitcast:
		return p.bitcast(x, t)
	case ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpFMA:
		return p.call(t, intrinsic(op.String(), t), args...)
	case ir.OpMulHigh:
		product := p.compute("mul i128 %s, %s", p.compute("zext %v to i128", x), p.compute("zext %v to i128", args[1]))
		return p.op(t, "trunc i128 %s to i64", p.compute("lshr i128 %s, 64", product))
	case ir.OpNot:
		return p.op(t, "xor %v, %s", x, constant(t, ^uint64(0)).text)
	case ir.OpNeg:
		if t.Kind.IsFloat() {
			return p.op(t, "fneg %v", x)
		}
		return p.op(t, "sub %v, %s", constant(t, 0), x.text)
	}
	return p.op(t, "%s %v, %s", binary[op].on(x.typ.Kind), x, args[1].text)
}

func (p *printer) convert(x value, to kir.Type) value {
	var in string
	switch from, widens := x.typ.Kind, width(x.typ) < width(to); {
	case typ(x.typ) == typ(to):
		return value{to, x.text}
	case to.Kind == ir.Bool:
		return p.apply(ir.OpNe, to, []value{x, constant(x.typ, 0)})
	case from == kir.Pointer.Kind:
		in = "ptrtoint"
	case to.Kind == kir.Pointer.Kind:
		in = "inttoptr"
	case from.IsFloat() && !to.Kind.IsFloat():
		in = instruction{"fptosi", "fptoui", ""}.on(to.Kind)
	case to.Kind.IsFloat() && !from.IsFloat():
		in = instruction{"sitofp", "uitofp", ""}.on(from)
	case widens:
		in = instruction{"sext", "zext", "fpext"}.on(from)
	default:
		in = instruction{"trunc", "trunc", "fptrunc"}.on(from)
	}
	return p.op(to, "%s %v to %s", in, x, typ(to))
}

// bitcast needs an instruction of its own only between floats and integers.
func (p *printer) bitcast(x value, to kir.Type) value {
	if x.typ.Kind.IsFloat() == to.Kind.IsFloat() {
		return p.convert(x, to)
	}
	return p.op(to, "bitcast %v to %s", x, typ(to))
}
