package optiql

import (
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
)

// On is the condition of a join that a column or an expression of its left side equals one of its right.
func On(left, right any) Expr {
	keys := columns([]any{left, right})
	return Expr{at: here(), bind: func(s *scope) *plan.Expr {
		if s.sides[0] == nil {
			s.fail("On can only be in a join")
		}
		side := func(i int) *plan.Expr { return (&scope{binder: s.binder, view: s.sides[i]}).value(keys[i]) }
		return s.compare(plan.Eq, side(0), side(1))
	}}
}

// Join returns the pairs of a row of q and one of right for which all the conditions are true.
// With no condition, that is every pair. A null key equals nothing.
//
// The columns of right come after those of q. One whose name is taken gets the suffix "_right", in
// the conditions too; it is left out of the result if a condition equates it with its namesake.
func (q Query) Join(right Query, conditions ...Expr) Query {
	return q.join(plan.InnerJoin, right, conditions)
}

// LeftJoin is Join, and also keeps each row of q that has no pair, with nulls for the columns of right.
func (q Query) LeftJoin(right Query, conditions ...Expr) Query {
	return q.join(plan.LeftJoin, right, conditions)
}

// SemiJoin keeps the rows of q that Join would pair, as SQL's EXISTS does.
func (q Query) SemiJoin(right Query, conditions ...Expr) Query {
	return q.join(plan.SemiJoin, right, conditions)
}

// AntiJoin keeps the rows of q that Join would not pair, as NOT EXISTS does. For NOT IN, see [Expr.InQuery].
func (q Query) AntiJoin(right Query, conditions ...Expr) Query {
	return q.join(plan.AntiJoin, right, conditions)
}

func (q Query) join(kind plan.Kind, other Query, conditions []Expr) Query {
	conditions = slices.Clone(conditions)
	return q.step(func(b *binder, left *view) *view {
		right := b.query(other)
		if kind == plan.LeftJoin { // the expression itself must be null where there is no pair
			right.compute(func(x *plan.Expr) bool { return x.Op != plan.Ref })
		}
		n := &plan.Node{Kind: kind, Inputs: []*plan.Node{left.rows, right.rows}}
		both := &view{n, slices.Clone(left.names), slices.Clone(left.values)}
		for i, name := range right.names {
			for slices.Contains(both.names, name) || name != right.names[i] && slices.Contains(right.names, name) {
				name += "_right"
			}
			both.add(b, name, right.values[i])
		}
		n.Conds = (&scope{binder: b, view: both, sides: [2]*view{left, right}}).conditions(conditions)
		out := &view{n, slices.Clone(left.names), slices.Clone(left.values)}
		for i, name := range right.names {
			k := slices.Index(left.names, name)
			if (kind == plan.InnerJoin || kind == plan.LeftJoin) && (k < 0 || !equates(n.Conds, left.values[k], right.values[i])) {
				out.add(b, both.names[len(left.names)+i], right.values[i])
			}
		}
		return out
	})
}

func equates(conds []*plan.Expr, x, y *plan.Expr) bool {
	is := func(arg, x *plan.Expr) bool { return arg == x || arg.Op == plan.Cast && arg.Args[0] == x }
	return slices.ContainsFunc(conds, func(c *plan.Expr) bool {
		return c.Op == plan.Eq && (is(c.Args[0], x) && is(c.Args[1], y) || is(c.Args[0], y) && is(c.Args[1], x))
	})
}
