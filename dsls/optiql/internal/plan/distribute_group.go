package plan

import (
	"fmt"
	"slices"
)

func (a Aggregate) isOrdered() bool  { return a.Reduction == First || a.Reduction == Custom }
func (a Aggregate) isDistinct() bool { return a.Reduction == CountDistinct }

func (v *divider) group(n *Node, in placed) placed {
	n = n.on(in.rows)
	x := &Exchange{Move: Shuffle, What: "group", Pos: n.Pos}
	switch {
	case in.place != spread || len(n.Columns) == 0: // with no columns, it is one row whatever the input
		return placed{n, onFirst}
	case slices.ContainsFunc(n.Aggregates, Aggregate.isDistinct):
		return v.countDistinct(n, in)
	case splits(n):
		s := &Stream{Result: v.nextResult()}
		final := s.group(n)
		if x.Query = s.Partial; len(n.Exprs) == 0 {
			x.Move, x.What = Gather, "aggregate"
		}
		return placed{final, v.add(x.keyedBy(s.Partial.Outputs[:len(n.Exprs)]), spread)}
	case len(n.Exprs) == 0:
		a := n.Aggregates[slices.IndexFunc(n.Aggregates, Aggregate.isOpaque)]
		v.refusal = &Refusal{a.Pos, fmt.Sprintf("this aggregate needs all rows on one rank, because a state of the type %v cannot be sent; "+
			"use an int, int64, float64, bool or string, or a flat struct of those", a.Merge.Result)}
	}
	in = v.move(x, in, reading(nil, n.expressions()), n.Exprs)
	return placed{n.on(in.rows), in.place}
}

// countDistinct does not bring the values of a group together, since they may be most of the table. It
// finds the distinct pairs of a key and a value, and counts those, beside one row with the other aggregates.
func (v *divider) countDistinct(n *Node, in placed) placed {
	width := len(n.Exprs)
	fresh := func(x *Expr) *Column { return &Column{x.String(), x.Type} }
	byKeys := func() *Node {
		return &Node{Kind: Group, Exprs: slices.Clone(n.Exprs), Columns: mapped(Refs(n.Columns[:width]), fresh), Pos: n.Pos}
	}
	others := byKeys()
	var parts []*Node
	var makers []*Node // for each aggregate, the part that has its column
	var made []*Column // and that column
	for i, a := range n.Aggregates {
		part, c := others, fresh(n.Columns[width+i].Ref())
		if a.isDistinct() {
			part, c = byKeys(), fresh(a.Arg)
			part.Exprs = append(part.Exprs, a.Arg)
		} else {
			part.Aggregates = append(part.Aggregates, a)
		}
		if part.Columns, makers, made = append(part.Columns, c), append(makers, part), append(made, c); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	var all placed
	var row []*Expr // of all: the keys, and then a value or a null for each aggregate
	for _, part := range parts {
		more, values := v.group(part, in), Refs(part.Columns[:width])
		for i, c := range made {
			if values = append(values, c.Ref()); makers[i] != part {
				values[width+i] = NewExpr(Literal, c.Type, nil)
			}
		}
		if row != nil {
			both := &Node{Kind: Union, Columns: mapped(Refs(slices.Concat(part.Columns[:width], made)), fresh), Exprs: slices.Concat(row, values), Pos: n.Pos}
			more, values = v.union(both, all, more, nil, false), Refs(both.Columns)
		}
		all, row = more, values
	}
	final := &Node{Kind: Group, Columns: n.Columns, Exprs: row[:width], Pos: n.Pos}
	for i, a := range n.Aggregates {
		only := Aggregate{Reduction: Max, Arg: row[width+i], Pos: a.Pos} // of one value and nulls
		if a.isDistinct() {
			only.Reduction = Count
		}
		final.Aggregates = append(final.Aggregates, only)
	}
	return v.group(final, all)
}
