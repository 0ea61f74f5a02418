package plan

import (
	"math"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

// An Op is what an expression computes. Unless it says otherwise, a null operand gives a null.
type Op uint8

// The operations. Operands that are compared, added or chosen between have one type.
const (
	Ref       Op = iota // Value is a *Column
	Literal             // Value is nil, a bool, a float64, a string or a table.Int128
	Param               // Value is a *Parameter
	Add                 // also of a date and days
	Sub                 // also of two dates
	Mul                 // of any scales
	Div                 // of floats; null if the divisor is zero
	Eq                  // NaN equals itself
	Lt                  // NaN is above all else
	Le                  //
	And                 // false if either is
	Or                  // true if either is
	Not                 //
	IsNull              // never null
	Case                // operand 1 if operand 0 is true, and otherwise operand 2
	IfNull              // operand 0, unless that is null
	Cast                // to a float, to a larger scale, from scale 0 to an int, or between dates and times; Value may be Saturating
	Like                // Value is the pattern
	Substring           // of a string, a start and a length, in characters
	Year                //
	Month               //
	Day                 //
	Apply               // Value is a *Func
	Scalar              // Value is a *Query, of one column and at most one row
	Member              // Value is a *Query of one column, in which the operand is sought
)

// An Expr computes a value from a row. It never changes.
type Expr struct {
	Op    Op
	Type  table.Type // zero for a null literal, and for what a Func gives that no column can hold
	Args  []*Expr
	Value any
	Pos   Pos

	Columns []*Column // that it reads
	Size    int       // as a tree
	ops     uint32    // a bit for each Op in it
}

// Saturating has a Cast give the first integer beyond its type, where it would overflow.
type Saturating struct{}

// A Pos is a line of the user's, or zero.
type Pos struct {
	File string
	Line int
}

// A Parameter is a value that each run may set.
type Parameter struct {
	Name    string
	Type    table.Type
	Default any // as for a Literal
}

// A Func is a staged function of the user's. It takes a date as an int64.
type Func struct {
	Result reflect.Type
	Call   func(args []lms.Rep[lms.Dynamic]) lms.Rep[lms.Dynamic]
}

// TypeOf returns the type of column for which a Func uses t, or else the zero type.
func TypeOf(t reflect.Type) table.Type {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[table.Date](), kind == reflect.Bool, kind == reflect.Int, kind == reflect.Int64, kind == reflect.Float64, kind == reflect.String:
		return table.Type{Kind: table.KindOf(t)}
	}
	return table.Type{}
}

// NewExpr returns an expression.
func NewExpr(op Op, t table.Type, value any, args ...*Expr) *Expr {
	e := &Expr{Op: op, Type: t, Args: args, Value: value, Size: 1, ops: 1 << op}
	if op == Ref {
		e.Columns = []*Column{value.(*Column)}
	}
	for _, arg := range args {
		e.Size, e.ops = e.Size+arg.Size, e.ops|arg.ops
		for _, c := range arg.Columns {
			if !slices.Contains(e.Columns, c) {
				e.Columns = append(e.Columns, c)
			}
		}
	}
	return e
}

// True is the condition that always holds.
var True = NewExpr(Literal, table.Type{Kind: table.BoolKind}, true)

// Logical returns an expression that gives a bool.
func Logical(op Op, args ...*Expr) *Expr {
	return NewExpr(op, table.Type{Kind: table.BoolKind}, nil, args...)
}

// Fold joins one or more conditions with And or Or.
func Fold(op Op, conds []*Expr) *Expr {
	if len(conds) == 1 {
		return conds[0]
	}
	return Logical(op, Fold(op, conds[:len(conds)/2]), Fold(op, conds[len(conds)/2:]))
}

// Terms is the inverse of [Fold].
func (e *Expr) Terms(op Op) []*Expr {
	if e.Op != op {
		return []*Expr{e}
	}
	return append(e.Args[0].Terms(op), e.Args[1].Terms(op)...)
}

// Column returns the column that e merely reads, or else nil.
func (e *Expr) Column() *Column {
	c, _ := e.Value.(*Column)
	return c
}

// Has reports whether any of the operations occurs in e.
func (e *Expr) Has(ops ...Op) bool {
	return slices.ContainsFunc(ops, func(op Op) bool { return e.ops&(1<<op) != 0 })
}

// Within reports whether e reads only columns of n.
func (e *Expr) Within(n *Node) bool {
	return !slices.ContainsFunc(e.Columns, func(c *Column) bool { return !n.provides(c) })
}

// Equal reports whether two expressions are written alike.
func Equal(a, b *Expr) bool {
	if x, ok := a.Value.(float64); ok && a.Value == b.Value {
		return math.Signbit(x) == math.Signbit(b.Value.(float64))
	}
	return a == b || a.Op == b.Op && a.Type == b.Type && a.Value == b.Value && slices.EqualFunc(a.Args, b.Args, Equal)
}

// replace returns e with each of the columns replaced by the expression at its place.
func (e *Expr) replace(columns []*Column, by []*Expr) *Expr {
	if i := slices.Index(columns, e.Column()); i >= 0 {
		return by[i]
	}
	return e.with(e.Value, mapped(e.Args, func(arg *Expr) *Expr { return arg.replace(columns, by) })...)
}

// with returns e with another value and other operands.
func (e *Expr) with(value any, args ...*Expr) *Expr {
	copied := NewExpr(e.Op, e.Type, value, args...)
	copied.Pos = e.Pos
	return copied
}

func mapped[A, B any](xs []A, f func(A) B) []B {
	ys := make([]B, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}
