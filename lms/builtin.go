package lms

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A builtin is a view of a built-in operation as a [Def].
type builtin interface {
	match(b stage.Builder, n *ir.Node, operands []*ir.Node) bool
}

// A Binary is built-in arithmetic on two numbers, such as ir.OpAdd or ir.OpPow, as [Match] sees it.
// Kiln may have swapped the operands of a commutative one; a constant comes second.
type Binary[T any] struct {
	Op   ir.Op
	X, Y Rep[T]
}

// A Unary is built-in arithmetic on one number, such as ir.OpNeg or ir.OpExp, as [Match] sees it.
type Unary[T any] struct {
	Op ir.Op
	X  Rep[T]
}

// A Constant is a number or a bool that is known at staging, as [Match] sees it.
type Constant[T any] struct{ Value T }

// isArithmetic reports whether op takes that many operands of type t, and gives one.
func isArithmetic(op ir.Op, t *ir.Type, operands int) bool {
	switch k := t.Kind(); op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpMin, ir.OpMax:
		return operands == 2 && (k.IsInteger() || k.IsFloat())
	case ir.OpRem:
		return operands == 2 && k.IsInteger()
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return operands == 2 && (k.IsInteger() || k == ir.Bool && op != ir.OpXor)
	case ir.OpNeg, ir.OpAbs:
		return operands == 1 && (k.IsInteger() || k.IsFloat())
	case ir.OpNot:
		return operands == 1 && (k.IsInteger() || k == ir.Bool)
	case ir.OpPow:
		return operands == 2 && k.IsFloat()
	default:
		return operands == 1 && k.IsFloat() && (op.IsMath() || ir.OpSqrt <= op && op <= ir.OpTrunc)
	}
}

func matches[T any](n *ir.Node, operands int) bool {
	return stage.Fits(n.Type(), typeOf[T]()) && isArithmetic(n.Op(), n.Type(), operands)
}

func arithmetic[T any](op ir.Op, operands ...stage.Value) Rep[T] {
	b := stage.Begin(operands...)
	args := b.Nodes(operands...)
	if !isArithmetic(op, args[0].Type(), len(args)) {
		b.Fail("there is no %v of %v", op, ir.TypesOf(args))
	}
	return typed[T](b.Value(b.Arithmetic(op, args...)))
}

// Lower stages the operation.
func (d Binary[T]) Lower() Rep[T] { return arithmetic[T](d.Op, untyped(d.X), untyped(d.Y)) }

// Lower stages the operation.
func (d Unary[T]) Lower() Rep[T] { return arithmetic[T](d.Op, untyped(d.X)) }

// Lower stages the constant.
func (d Constant[T]) Lower() Rep[T] { return Const(d.Value) }

func (d *Binary[T]) match(b stage.Builder, n *ir.Node, operands []*ir.Node) bool {
	if matches[T](n, 2) {
		*d = Binary[T]{n.Op(), typed[T](b.Value(operands[0])), typed[T](b.Value(operands[1]))}
	}
	return matches[T](n, 2)
}

func (d *Unary[T]) match(b stage.Builder, n *ir.Node, operands []*ir.Node) bool {
	if matches[T](n, 1) {
		*d = Unary[T]{n.Op(), typed[T](b.Value(operands[0]))}
	}
	return matches[T](n, 1)
}

func (d *Constant[T]) match(_ stage.Builder, n *ir.Node, _ []*ir.Node) bool {
	ok := n.Op() == ir.OpConst && n.Kind().IsScalar() && n.Type() == typeOf[T]()
	if ok {
		reflect.ValueOf(&d.Value).Elem().Set(reflect.ValueOf(ir.GoValue(n.Kind(), n.Imm())).Convert(reflect.TypeFor[T]()))
	}
	return ok
}
