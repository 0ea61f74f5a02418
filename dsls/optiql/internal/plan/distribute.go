package plan

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/internal/bigint"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A place says which ranks have the rows of a node.
type place uint8

const (
	// Each rank has all rows, perhaps in another order. What may depend on that order, or on how a rank
	// rounds its sums, is left to rank 0, so that the ranks never disagree.
	everywhere place = iota
	onFirst          // rank 0 has all, and no other may run the node
	spread           // the rows are those of all ranks, end to end
)

// placed is a node that needs nothing from other ranks.
type placed struct {
	rows  *Node
	place place
}

// A Refusal says why a part of a query cannot be spread over ranks.
type Refusal struct {
	Pos    Pos
	Reason string
}

// A Distribution divides one query into exchanges. What follows an exchange that asks depends on the
// answer, so it is divided anew for each series of answers.
type Distribution struct {
	Query     *Query
	Optimiser *Optimiser // which knows the same on all ranks
	results   []*Input   // of each exchange, whatever the answers
}

// Exchanges returns the steps of the query, given for those that ask whether their rows are few. Where
// the answers run out, they are many. The last step gives the result, whole or in parts.
func (d *Distribution) Exchanges(few []bool, whole bool) ([]*Exchange, *Refusal) {
	v := &divider{Distribution: d, few: few, subqueries: map[*Query]*Query{}}
	q, at := v.query(d.Query, true)
	last := &Exchange{Query: q, Move: Keep, What: "result", Pos: d.Query.Rows.Line()}
	if whole {
		last.Move = Publish
	}
	v.add(last, at)
	markFrees(v.exchanges)
	return v.exchanges, v.refusal
}

// A divider makes the exchanges for one series of answers.
type divider struct {
	*Distribution
	few        []bool
	exchanges  []*Exchange
	subqueries map[*Query]*Query
	refusal    *Refusal
}

// nextResult returns the result of the exchange that is added next.
func (v *divider) nextResult() *Input {
	if len(v.results) == len(v.exchanges) {
		v.results = append(v.results, &Input{Name: fmt.Sprint("exchange ", len(v.results)+1)})
	}
	return v.results[len(v.exchanges)]
}

// add appends an exchange whose fragment has its rows in a place, and returns where they are afterwards.
func (v *divider) add(x *Exchange, from place) place {
	if x.Result, x.OnFirst = v.nextResult(), from != spread; x.Carried == 0 {
		x.Carried = len(x.Query.Outputs)
	}
	v.exchanges = append(v.exchanges, x)
	few := false
	if x.Move.Asks() && len(v.few) > 0 {
		few, v.few = v.few[0], v.few[1:]
	}
	switch {
	case x.Move == Broadcast || x.Move == Build && few:
		return everywhere
	case x.Move == Gather || few:
		return onFirst
	}
	return spread
}

// move completes and adds an exchange of those columns of some rows that are needed.
func (v *divider) move(x *Exchange, in placed, needs []*Column, keys []*Expr) placed {
	carried := slices.DeleteFunc(slices.Clone(needs), func(c *Column) bool { return !in.rows.provides(c) })
	x.Query = store(in.rows, carried)
	x.Carried = len(x.Query.Outputs)
	to := v.add(x.keyedBy(keys), in.place)
	return placed{load(x.Result, carried), to}
}

// reading returns some columns, and those that the expressions read.
func reading(columns []*Column, exprs []*Expr) []*Column {
	columns = slices.Clip(columns)
	for _, e := range exprs {
		for _, c := range e.Columns {
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func (v *divider) query(q *Query, ordered bool) (*Query, place) {
	in := v.node(v.Optimiser.Order(q), reading(nil, q.Outputs), ordered)
	return &Query{in.rows, q.Names, mapped(q.Outputs, v.expr)}, in.place
}

// node places n. What is above it reads some columns, and may depend on the order of the rows.
func (v *divider) node(n *Node, needs []*Column, ordered bool) placed {
	n = n.on(n.Inputs...)
	n.Exprs, n.Conds, n.Rows = mapped(n.Exprs, v.expr), mapped(n.Conds, v.expr), 0
	n.Aggregates = mapped(n.Aggregates, func(a Aggregate) Aggregate {
		a.Arg = v.expr(a.Arg)
		return a
	})
	below := reading(needs, n.expressions())
	switch n.Kind {
	case Scan:
		if n.Input.Spread {
			return placed{n, spread}
		}
		return placed{n, everywhere}
	case Filter, Compute, Expand:
		in := v.node(n.Inputs[0], below, ordered)
		return placed{n.on(in.rows), in.place}
	case Group:
		return v.group(n, v.node(n.Inputs[0], below, slices.ContainsFunc(n.Aggregates, Aggregate.isOrdered)))
	case Sort:
		if !ordered && n.Limit < 0 {
			return v.node(n.Inputs[0], needs, false)
		}
		return v.sort(n, v.node(n.Inputs[0], below, true), needs)
	case Union:
		return v.union(n, v.node(n.Inputs[0], below, ordered), v.node(n.Inputs[1], below, ordered), needs, ordered)
	}
	return v.join(n, v.node(n.Inputs[0], below, false), v.node(n.Inputs[1], below, false), below)
}

// expr returns e with subqueries that every rank can run.
func (v *divider) expr(e *Expr) *Expr {
	if !e.Has(Scalar, Member) {
		return e
	}
	value := e.Value
	if q, ok := value.(*Query); ok {
		if v.subqueries[q] == nil {
			v.subqueries[q] = v.subquery(q, e)
		}
		value = v.subqueries[q]
	}
	return e.with(value, mapped(e.Args, v.expr)...)
}

// subquery broadcasts what its user needs of q: the distinct values, or enough rows to tell one from several.
func (v *divider) subquery(q *Query, user *Expr) *Query {
	local, at := v.query(q, false)
	if at == everywhere {
		return local
	}
	out := local.Outputs[0]
	value := out
	if out.Value == (Saturating{}) { // no column can hold that
		value = out.Args[0]
	}
	c := &Column{q.Names[0], value.Type}
	in, values := placed{local.Rows, at}, &Node{Kind: Group, Columns: []*Column{c}, Exprs: []*Expr{value}, Pos: user.Pos}
	if user.Op == Member {
		in = v.group(values, in)
	} else {
		values.Kind = Compute
		in.rows = values.on(&Node{Kind: Sort, Inputs: []*Node{in.rows}, Limit: 2})
	}
	in = v.move(&Exchange{Move: Broadcast, What: "subquery", Pos: user.Pos}, in, []*Column{c}, nil)
	if value != out {
		return &Query{in.rows, q.Names, []*Expr{out.with(out.Value, c.Ref())}}
	}
	return &Query{in.rows, q.Names, []*Expr{c.Ref()}}
}

func (v *divider) sort(n *Node, in placed, needs []*Column) placed {
	if in.place == spread && len(n.Exprs) > 0 {
		if n.Limit >= 0 {
			in.rows = n.on(in.rows)
		}
		in = v.move(&Exchange{Move: Range, Descending: n.Descending, What: "sort", Pos: n.Pos}, in, reading(needs, n.Exprs), n.Exprs)
	}
	out := placed{n.on(in.rows), max(in.place, onFirst)}
	if out.place == spread && n.Limit >= 0 {
		return v.move(&Exchange{Move: Cut, Limit: n.Limit, What: "limit", Pos: n.Pos}, out, needs, nil)
	}
	return out
}

func (v *divider) union(n *Node, a, b placed, needs []*Column, ordered bool) placed {
	at, width := max(a.place, b.place), len(n.Columns)
	if at != spread {
		return placed{n.on(a.rows, b.rows), at}
	}
	side := func(in placed, exprs []*Expr) *Node {
		if in.place != spread {
			in = v.move(&Exchange{Move: Keep, What: "union", Pos: n.Pos}, in, reading(nil, exprs), nil)
		}
		return in.rows
	}
	n = n.on(side(a, n.Exprs[:width]), side(b, n.Exprs[width:]))
	if !ordered || a.place != spread {
		return placed{n, spread}
	}
	// Each rank has some of both inputs, so a stable sort must put the second after the first.
	second := &Column{"second", True.Type}
	n.Columns = append(slices.Clip(n.Columns), second)
	n.Exprs = slices.Concat(n.Exprs[:width], []*Expr{True.with(false)}, n.Exprs[width:], []*Expr{True})
	return v.sort(&Node{Kind: Sort, Exprs: []*Expr{second.Ref()}, Descending: []bool{false}, Limit: -1, Pos: n.Pos}, placed{n, spread}, needs)
}

func (v *divider) join(n *Node, left, right placed, needs []*Column) placed {
	if n.Kind == InnerJoin && left.place < right.place {
		left, right = right, left
	}
	if at := max(left.place, right.place); right.place == everywhere || at != spread {
		return placed{n.on(left.rows, right.rows), at}
	}
	leftKeys, rightKeys, _ := n.on(left.rows, right.rows).Keys()
	build := &Exchange{Move: Build, What: kindNames[n.Kind], Pos: n.Line()}
	if right = v.move(build, right, needs, mapped(rightKeys, storable)); right.place != everywhere {
		probe := &Exchange{Move: Probe, Symmetric: n.Kind == InnerJoin, What: build.What, Pos: build.Pos}
		left = v.move(probe, left, needs, mapped(leftKeys, storable))
	}
	return placed{n.on(left.rows, right.rows), left.place}
}

// storable returns the key of a join, with null where it has saturated, since that equals nothing either.
func storable(key *Expr) *Expr {
	if key.Value != (Saturating{}) {
		return key
	}
	bound := func(x *big.Int) *Expr {
		lo, hi := bigint.Words(x)
		return NewExpr(Literal, key.Type, table.Int128{Lo: lo, Hi: hi})
	}
	most := new(big.Int).Sub(bigint.PowerOfTen(table.MaxDigits), big.NewInt(1))
	fits := Logical(And, Logical(Le, bound(new(big.Int).Neg(most)), key), Logical(Le, key, bound(most)))
	return NewExpr(Case, key.Type, nil, fits, key, NewExpr(Literal, key.Type, nil))
}
