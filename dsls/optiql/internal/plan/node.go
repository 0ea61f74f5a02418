// Package plan is the relational algebra behind OptiQL, and its optimiser.
//
// There is no projection. A name stands for an expression over columns that some node has made, so
// conditions and joins move freely, and a column is read only where its value is needed.
package plan

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

// A Query is rows, and what to give for each.
type Query struct {
	Rows    *Node
	Names   []string
	Outputs []*Expr
}

// A Column is made by one node, and is known by its address.
type Column struct {
	Name string
	Type table.Type
}

// Ref returns the expression that reads c.
func (c *Column) Ref() *Expr { return NewExpr(Ref, c.Type, c) }

// Refs returns the expressions that read the columns.
func Refs(columns []*Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// An Input is where a scan gets its rows.
type Input struct {
	Name   string       // under which a run may replace Source, or ""
	Source table.Source // nil if the rows are staged, or come from a Stream or an Exchange
	Spread bool         // the rows are this rank's part of them
	Staged lms.Rep[[]lms.Dynamic]
	Record reflect.Type // of the staged rows, or nil
}

// A Kind is what a node does.
type Kind uint8

// The kinds of node.
const (
	Scan      Kind = iota // makes Columns of those of Input with the same names
	Filter                // keeps the rows for which all Conds are true
	Compute               // adds Columns, with the values of Exprs
	Expand                // gives a row for each element of Exprs[0], which is Columns[0]
	InnerJoin             // pairs the rows for which all Conds are true
	LeftJoin              // also keeps the other rows of the first input, with nulls
	SemiJoin              // keeps the rows of the first input that have a pair
	AntiJoin              // keeps those that have none
	Group                 // makes Columns of the keys in Exprs, and then of Aggregates
	Sort                  // orders by Exprs, and keeps Limit rows unless that is negative
	Union                 // makes Columns of the first half of Exprs for the first input, and of the rest for the second
)

// A Node makes rows. Its kind says which fields it uses.
type Node struct {
	Kind       Kind
	Inputs     []*Node
	Columns    []*Column
	Exprs      []*Expr
	Conds      []*Expr
	Aggregates []Aggregate
	Descending []bool
	Limit      int
	Input      *Input
	Pos        Pos

	Rows   float64 // an estimate, once the joins are ordered
	Method string  // how it was staged, for people
}

// A Reduction is what an aggregate computes. All but First skip nulls.
type Reduction uint8

// The reductions. Of no values, the counts give 0 and the others null.
const (
	Count Reduction = iota
	CountDistinct
	Tally // adds up counts
	Sum
	Min
	Max
	First
	Custom
)

// An Aggregate reduces the values of an expression over a group.
type Aggregate struct {
	Reduction     Reduction
	Arg           *Expr
	Merge, Finish *Func // for Custom
	Pos           Pos
}

// Equal reports whether two aggregates are written alike.
func (a Aggregate) Equal(b Aggregate) bool {
	return a.Reduction == b.Reduction && a.Merge == b.Merge && a.Finish == b.Finish && Equal(a.Arg, b.Arg)
}

// Where returns the rows of n for which the conditions, if any, are true.
func (n *Node) Where(conds []*Expr) *Node {
	if len(conds) == 0 {
		return n
	}
	return &Node{Kind: Filter, Inputs: []*Node{n}, Conds: conds}
}

// Keys divides the conditions of a join into equalities between its sides, and the rest.
func (n *Node) Keys() (left, right, residual []*Expr) {
	for i, c := range n.Conds {
		// A key is computed for every row, which a condition before a pinned one may be there to prevent.
		if x, y, ok := c.equates(n.Inputs[0], n.Inputs[1]); ok && (i == 0 || !isPinned(c)) {
			left, right = append(left, x), append(right, y)
		} else {
			residual = append(residual, c)
		}
	}
	return left, right, residual
}

func (e *Expr) equates(left, right *Node) (x, y *Expr, ok bool) {
	if e.Op != Eq {
		return nil, nil, false
	}
	if x, y = e.Args[0], e.Args[1]; !x.Within(left) {
		x, y = y, x
	}
	return x, y, len(x.Columns) > 0 && len(y.Columns) > 0 && x.Within(left) && y.Within(right)
}

// passes returns the inputs whose columns are also those of n.
func (n *Node) passes() []*Node {
	switch n.Kind {
	case Group, Union:
		return nil
	case SemiJoin, AntiJoin:
		return n.Inputs[:1]
	}
	return n.Inputs
}

func (n *Node) provides(c *Column) bool {
	return slices.Contains(n.Columns, c) || slices.ContainsFunc(n.passes(), func(in *Node) bool { return in.provides(c) })
}

// expressions returns all that n itself evaluates.
func (n *Node) expressions() []*Expr {
	all := slices.Concat(n.Exprs, n.Conds)
	for _, a := range n.Aggregates {
		all = append(all, a.Arg)
	}
	return all
}

// Walk visits the expressions and the nodes of q, and those of its subqueries.
func (q *Query) Walk(node func(*Node), expr func(*Expr)) {
	var visitAll func(exprs []*Expr)
	visitAll = func(exprs []*Expr) {
		for _, e := range exprs {
			expr(e)
			if sub, ok := e.Value.(*Query); ok {
				sub.Walk(node, expr)
			}
			visitAll(e.Args)
		}
	}
	var visit func(n *Node)
	visit = func(n *Node) {
		node(n)
		visitAll(n.expressions())
		for _, in := range n.Inputs {
			visit(in)
		}
	}
	visitAll(q.Outputs)
	visit(q.Rows)
}

// KeysBelow returns what some columns of a group are in the rows that it groups, if all are its keys.
func (n *Node) KeysBelow(columns []*Expr) (below []*Expr, ok bool) {
	for _, c := range columns {
		i := slices.Index(n.Columns, c.Column())
		if n.Kind != Group || i < 0 || i >= len(n.Exprs) {
			return nil, false
		}
		below = append(below, n.Exprs[i])
	}
	return below, len(below) > 0
}

// Line returns where the user wrote n, or a condition that has been moved to it.
func (n *Node) Line() Pos {
	pos := n.Pos
	for _, c := range n.Conds {
		pos = cmp.Or(pos, c.Pos)
	}
	return pos
}

// on returns a copy of n with other inputs.
func (n *Node) on(inputs ...*Node) *Node {
	copied := *n
	copied.Inputs = inputs
	return &copied
}
