package ir

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// An expression is some text of [Code], and how tightly it binds.
type expression struct {
	text       string
	precedence int
}

// Those above Go's five for binary operators.
const (
	unary = 6 + iota
	primary
)

var operators = map[Op]expression{
	OpMul: {"*", 5}, OpDiv: {"/", 5}, OpRem: {"%", 5}, OpAnd: {"&", 5}, OpShl: {"<<", 5}, OpShr: {">>", 5},
	OpAdd: {"+", 4}, OpSub: {"-", 4}, OpOr: {"|", 4}, OpXor: {"^", 4},
	OpEq: {"==", 3}, OpNe: {"!=", 3}, OpLt: {"<", 3}, OpLe: {"<=", 3},
}

var logical = map[Op]expression{OpAnd: {"&&", 2}, OpOr: {"||", 1}}

func atom(format string, args ...any) expression {
	return expression{fmt.Sprintf(format, args...), primary}
}

// operand returns the text of v, in parentheses unless it binds as tightly as asked.
func (c *coder) operand(v *Node, precedence int) string {
	for v.isTransparent() {
		v = v.args[0]
	}
	if _, known := c.texts[v]; !known {
		c.name(v)
		c.free = append(c.free, v)
	}
	if c.texts[v].precedence < precedence {
		return "(" + c.texts[v].text + ")"
	}
	return c.texts[v].text
}

func (c *coder) list(values []*Node) string {
	return join(values, func(v *Node) string { return c.operand(v, 0) })
}

// expression returns the text of a node that shows no regions.
func (c *coder) expression(n *Node) expression {
	args := n.shownArgs()
	arg := func(i int) string { return c.operand(args[i], 0) }
	base := func() string { return c.operand(args[0], primary) }
	call := func(name string, first ...string) expression {
		if len(args) > 0 {
			first = append(first, c.list(args))
		}
		return atom("%s(%s)", name, strings.Join(first, ", "))
	}
	if o, ok := operators[n.op]; ok {
		if l, ok := logical[n.op]; ok && n.Kind() == Bool {
			o = l
		}
		x, y := c.operand(args[0], o.precedence), c.operand(args[1], o.precedence+1)
		if n.op == OpAdd && args[1].op == OpConst && y[0] == '-' { // which is what became of a subtraction
			o.text, y = "-", y[1:]
		}
		return expression{x + " " + o.text + " " + y, o.precedence}
	}
	switch n.op {
	case OpConst:
		return constantText(n)
	case OpData:
		return atom("%s%s", n.typ.goName(), abridge(n.Data()))
	case OpString:
		if bytes := n.args[0]; n.isText() {
			return atom("%s", abridge(reflect.ValueOf(string(bytes.Data().Bytes()))))
		}
		return call("string")
	case OpNeg:
		return expression{"-" + base(), unary}
	case OpNot:
		if n.Kind() == Bool {
			return expression{"!" + base(), unary}
		}
		return expression{"^" + base(), unary}
	case OpConvert:
		return call(n.typ.goName())
	case OpStruct, OpPack:
		return atom("%s{%s}", n.typ.goName(), c.list(args))
	case OpField, OpLane:
		if t := args[0].typ; n.op == OpField && !t.IsArray() {
			return atom("%s.%s", base(), t.fields[n.imm].Name)
		}
		return atom("%s[%d]", base(), n.imm)
	case OpIndex, OpLoad:
		return atom("%s", c.element(args[0], args[1], n.typ))
	case OpStore:
		return atom("%s = %s", c.element(args[0], args[1], args[2].typ), arg(2))
	case OpView:
		return atom("%s[%s:][:%s]", base(), arg(1), arg(2))
	case OpElements:
		return atom("%s[:]", base())
	case OpNewVar:
		return atom("%s", arg(0))
	case OpGetVar:
		return atom("%s", base())
	case OpSetVar:
		return atom("%s = %s", base(), arg(1))
	case OpNewBuffer:
		return call("make", n.typ.goName())
	case OpGuard:
		return call("check", strconv.Quote(n.Text()))
	case OpPrint, OpAssert, OpNative:
		return call(n.op.String(), strconv.Quote(n.Text()))
	case OpExternal:
		return call(n.op.String(), strconv.Quote(n.External().Name))
	case OpForeign:
		return call("C." + n.Foreign().Symbol)
	case OpLanes:
		return call(Op(n.imm).String())
	case OpCall:
		return call(c.functions.name(n.Callee()))
	case OpDef:
		if f := n.Operation().Foreign; f != nil {
			return call("C." + f.Symbol)
		}
		return call(n.Operation().Name + strings.TrimSuffix(abridge(reflect.ValueOf(n.Operation().Value)), "{}"))
	}
	return call(n.op.String() + n.attribute())
}

// element returns the text of xs[i], or of the vector from there on.
func (c *coder) element(xs, i *Node, t *Type) string {
	if t.kind == Vector {
		return fmt.Sprintf("%s[%s:][:%d]", c.operand(xs, primary), c.operand(i, 0), t.Lanes())
	}
	return fmt.Sprintf("%s[%s]", c.operand(xs, primary), c.operand(i, 0))
}

func constantText(n *Node) expression {
	if !n.Kind().IsScalar() {
		return atom("%s{}", n.typ.goName())
	}
	e := atom("%v", GoValue(n.Kind(), n.imm))
	if e.text[0] == '-' || e.text[0] == '+' {
		e.precedence = unary
	}
	return e
}

// goName is like String, but calls the type of lengths int.
func (t *Type) goName() string {
	if goType := t.GoType(); goType != nil {
		return goType.String()
	}
	return t.name
}
