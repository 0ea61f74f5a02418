package goprint

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

var boolOperators = map[ir.Op]string{ir.OpAnd: "&&", ir.OpOr: "||", ir.OpXor: "!=", ir.OpEq: "==", ir.OpNe: "!="}

var mathFunctions = map[ir.Op]string{ir.OpSqrt: "Sqrt", ir.OpFloor: "Floor", ir.OpCeil: "Ceil", ir.OpTrunc: "Trunc"}

func typeName(t kir.Type) string {
	if t == kir.Pointer {
		return "address"
	}
	return t.Kind.Type().String()
}

func list(args []*kir.Expr, text func(*kir.Expr) string) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = text(arg)
	}
	return strings.Join(texts, ", ")
}

// expr returns an expression of x's type. Only that of a Constant is a constant to Go, whose
// arithmetic on those is exact, and refuses to overflow.
func (p *printer) expr(x *kir.Expr) string {
	switch x.Form {
	case kir.Constant:
		text, typed := literal(x)
		if typed {
			return text
		}
		return typeName(x.Type) + "(" + text + ")"
	case kir.Variable:
		p.read[x.Name] = true
		return x.Name
	case kir.Offset:
		return p.offset(x)
	case kir.Loaded:
		return fmt.Sprintf("*(*%s)(unsafe.Add(nil, %s))", typeName(x.Type), p.expr(x.Args[0]))
	case kir.Applied:
		return p.applied(x)
	case kir.Verbatim:
		return typeName(x.Type) + "(" + x.Expand(func(arg *kir.Expr) string { return "(" + p.variable(arg) + ")" }) + ")"
	}
	panic("goprint: Go has no vectors")
}

// untyped is expr, for a place that gives a constant its type.
func (p *printer) untyped(x *kir.Expr) string {
	if x.Form != kir.Constant {
		return p.expr(x)
	}
	text, _ := literal(x)
	return text
}

// variable is expr, but never a constant to Go.
func (p *printer) variable(x *kir.Expr) string {
	if x.Form == kir.Constant {
		return "same(" + p.expr(x) + ")"
	}
	return p.expr(x)
}

// operand returns the text of x, in parentheses if it needs them.
func operand(x *kir.Expr, text func(*kir.Expr) string) string {
	if _, infix := kir.Operators[x.Op]; x.Form == kir.Offset || x.Form == kir.Applied && (infix && !rounds(x) || x.Op == ir.OpNeg) {
		return "(" + text(x) + ")"
	}
	return text(x)
}

// rounds reports whether x is printed in a conversion, which keeps Go from fusing it with a sum.
// A quotient may become a product.
func rounds(x *kir.Expr) bool { return x.Type.Kind.IsFloat() && (x.Op == ir.OpMul || x.Op == ir.OpDiv) }

func (p *printer) offset(x *kir.Expr) string {
	text, index, bytes := p.variable(x.Args[0]), x.Args[1], int64(x.Bytes)
	if index.Form == kir.Constant {
		bytes += int64(index.Bits) * int64(x.Stride)
	} else {
		text += fmt.Sprintf(" + %s*%d", operand(index, func(i *kir.Expr) string { return p.converted(kir.Int, i) }), x.Stride)
	}
	if bytes != 0 {
		text += fmt.Sprint(" + ", bytes)
	}
	return text
}

func (p *printer) applied(x *kir.Expr) string {
	first := x.Args[0]
	switch x.Op {
	case ir.OpSelect:
		if isConstant(x.Args[1]) && isConstant(x.Args[2]) {
			return "pick(" + list(x.Args, p.expr) + ")"
		}
		return "pick(" + list(x.Args, p.untyped) + ")"
	case ir.OpConvert:
		return p.converted(x.Type, first)
	case ir.OpBitcast:
		return p.bitcast(x.Type, first)
	case ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpTrunc:
		if x.Type.Kind == ir.Float32 {
			return fmt.Sprintf("float32(math.%s(float64(%s)))", mathFunctions[x.Op], p.expr(first))
		}
		return fmt.Sprintf("math.%s(%s)", mathFunctions[x.Op], p.untyped(first))
	case ir.OpMulHigh:
		return "mulHigh(" + list(x.Args, p.untyped) + ")"
	case ir.OpFMA:
		if x.Type.Kind == ir.Float32 {
			return "fma32(" + list(x.Args, p.untyped) + ")"
		}
		return "math.FMA(" + list(x.Args, p.untyped) + ")"
	case ir.OpNeg:
		return "-" + operand(first, p.variable)
	case ir.OpNot:
		if x.Type == kir.Bool {
			return "!" + operand(first, p.variable)
		}
		return "^" + operand(first, p.variable)
	}
	if rounds(x) {
		return typeName(x.Type) + "(" + p.infix(x) + ")"
	}
	return p.infix(x)
}

func isConstant(x *kir.Expr) bool { return x.Form == kir.Constant }

func (p *printer) infix(x *kir.Expr) string {
	a, b, operator := x.Args[0], x.Args[1], kir.Operators[x.Op]
	if a.Type == kir.Bool {
		operator = boolOperators[x.Op]
	}
	left, right := p.untyped, operand(b, p.untyped)
	switch {
	case isConstant(a) && isConstant(b):
		left = p.variable
	case (x.Op == ir.OpShl || x.Op == ir.OpShr) && !isConstant(b):
		// The mask tells Go that the count is in range.
		left, right = p.expr, fmt.Sprintf("(%s & %d)", right, a.Type.Kind.Bits()-1)
	}
	return operand(a, left) + " " + operator + " " + right
}

func (p *printer) converted(to kir.Type, x *kir.Expr) string {
	switch {
	case x.Type == to:
		return p.untyped(x)
	case x.Type == kir.Bool:
		return fmt.Sprintf("pick[%s](%s, 1, 0)", typeName(to), p.expr(x))
	case to == kir.Bool:
		return "(" + operand(x, p.variable) + " != 0)"
	case to.Kind.IsInteger() && x.Type.Kind.IsInteger() && to.Kind.Bits() < x.Type.Kind.Bits():
		return fmt.Sprintf("narrow(%s(%s))", typeName(to), p.variable(x))
	}
	return typeName(to) + "(" + p.variable(x) + ")"
}

func (p *printer) bitcast(to kir.Type, x *kir.Expr) string {
	switch {
	case x.Type.Kind.IsFloat():
		bits := fmt.Sprintf("math.Float%dbits(%s)", x.Type.Kind.Bits(), p.untyped(x))
		if to == word(x.Type) {
			return bits
		}
		return typeName(to) + "(" + bits + ")"
	case to.Kind.IsFloat():
		return fmt.Sprintf("math.Float%dfrombits(%s)", to.Kind.Bits(), p.converted(word(to), x))
	}
	return p.converted(to, x)
}

// word returns the unsigned type that is as wide as a float.
func word(float kir.Type) kir.Type {
	if float.Kind == ir.Float32 {
		return kir.Type{Kind: ir.Uint32}
	}
	return kir.Type{Kind: ir.Uint64}
}

// literal returns the text of a constant, and whether that has its type.
func literal(x *kir.Expr) (text string, typed bool) {
	switch k := x.Type.Kind; {
	case k == ir.Bool:
		return strconv.FormatBool(x.Bits != 0), true
	case k.IsSigned():
		return strconv.FormatInt(int64(x.Bits), 10), false
	case !k.IsFloat():
		return strconv.FormatUint(x.Bits, 10), false
	}
	v, bits := ir.FloatValue(x.Type.Kind, x.Bits), x.Type.Kind.Bits()
	if math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && math.Signbit(v) { // no constant of Go's is one of these
		return fmt.Sprintf("math.Float%dfrombits(%#x /* %v */)", bits, x.Bits, v), true
	}
	return strconv.FormatFloat(v, 'g', -1, bits), false
}
