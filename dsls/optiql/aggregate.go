package optiql

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// Groups are the rows of a query, divided by their keys.
type Groups struct {
	rows Query
	keys []Expr
}

// GroupBy divides the rows by some columns or expressions. All nulls are one key.
func (q Query) GroupBy(keys ...any) Groups { return Groups{q, columns(keys)} }

// Agg returns a row for each group, in no given order, with its keys and then the results.
// A result is made of aggregates, such as [Expr.Sum], and of keys.
func (g Groups) Agg(results ...Expr) Query {
	results = slices.Clone(results)
	return g.rows.step(func(b *binder, in *view) *view {
		return b.group(in, (&scope{binder: b, view: in}).named(g.keys), results)
	})
}

// Agg returns one row of aggregates over all the rows, even if there are none.
func (q Query) Agg(results ...Expr) Query { return q.GroupBy().Agg(results...) }

// Distinct returns one of each row, in no given order.
func (q Query) Distinct() Query {
	return q.step(func(b *binder, in *view) *view { return b.group(in, in, nil) })
}

func (b *binder) group(in, keys *view, results []Expr) *view {
	if len(keys.names)+len(results) == 0 {
		b.fail("Agg needs a key or a result")
	}
	n := &plan.Node{Kind: plan.Group, Inputs: []*plan.Node{in.rows}, Exprs: keys.values}
	for i, key := range keys.values {
		n.Columns = append(n.Columns, &plan.Column{Name: keys.names[i], Type: key.Type})
	}
	s := &scope{binder: b, view: &view{n, keys.names, plan.Refs(n.Columns)}, group: n, input: in}
	out, more := &view{n, slices.Clone(s.names), slices.Clone(s.values)}, s.named(results)
	for i, name := range more.names {
		out.add(b, name, more.values[i])
	}
	return out
}

// aggregate returns an expression that is bound in the rows of each group.
func aggregate(name string, f func(group, rows *scope) *plan.Expr) Expr {
	return Expr{name: name, at: here(), bind: func(s *scope) *plan.Expr {
		if s.group == nil {
			s.fail("an aggregate can only be in Agg, and not inside another")
		}
		return f(s, &scope{binder: s.binder, view: s.input})
	}}
}

// reduce returns the column of the group that has an aggregate.
func (s *scope) reduce(a plan.Aggregate, t table.Type) *plan.Expr {
	n := s.group
	i := slices.IndexFunc(n.Aggregates, a.Equal)
	if i < 0 {
		a.Pos, i = s.at.pos(), len(n.Aggregates)
		n.Aggregates, n.Columns = append(n.Aggregates, a), append(n.Columns, &plan.Column{Name: fmt.Sprintf("%v(%v)", a.Reduction, a.Arg), Type: t})
	}
	return n.Columns[len(n.Exprs)+i].Ref()
}

func (e Expr) reduction(r plan.Reduction) Expr {
	return aggregate(e.name, func(group, rows *scope) *plan.Expr {
		x := rows.typed(e)
		if r == plan.Count || r == plan.CountDistinct {
			return group.reduce(plan.Aggregate{Reduction: r, Arg: x}, intType)
		}
		return group.reduce(plan.Aggregate{Reduction: r, Arg: x}, x.Type)
	})
}

// Count returns the number of rows in a group. Its name is "count".
func Count() Expr { return Lit(true).Count().As("count") }

// Count returns how many values in a group are not null.
func (e Expr) Count() Expr { return e.reduction(plan.Count) }

// CountDistinct returns how many different values there are, apart from null.
func (e Expr) CountDistinct() Expr { return e.reduction(plan.CountDistinct) }

// Min returns the least value, or null if all are.
func (e Expr) Min() Expr { return e.reduction(plan.Min) }

// Max returns the greatest value, or null if all are.
func (e Expr) Max() Expr { return e.reduction(plan.Max) }

// First returns the value in the first row of the group, even if that is null.
func (e Expr) First() Expr { return e.reduction(plan.First) }

// total adds up ints as decimals, which have more room.
func (s *scope) total(x *plan.Expr) *plan.Expr {
	if x = s.want(x, "a number to add up", numbers...); x.Type == intType {
		x = s.cast(x, decimalType(0))
	}
	return s.reduce(plan.Aggregate{Reduction: plan.Sum, Arg: x}, x.Type)
}

// Sum adds up the values that are not null, or is null if all are. For ints and decimals it is
// exact, and an error only if the whole sum is beyond the type.
func (e Expr) Sum() Expr {
	return aggregate(e.name, func(group, rows *scope) *plan.Expr {
		x := rows.want(rows.value(e), "a number to add up", numbers...)
		return group.cast(group.total(x), x.Type)
	})
}

// Mean returns the mean of the values that are not null as a float, or null if all are.
// It is an error if their sum has more than 38 digits.
func (e Expr) Mean() Expr {
	return aggregate(e.name, func(group, rows *scope) *plan.Expr { return group.total(rows.value(e)) }).Div(e.Count())
}

// Aggregate returns an aggregate of your own. The state of each row comes from [Apply1] or its like,
// and may be a struct. Merge combines the states of a group in order, and must be associative; finish
// makes the result. Rows with a null argument are left out, and a group with no others gives null.
func Aggregate[S, R any](state Expr, merge func(a, b ops.Rep[S]) ops.Rep[S], finish func(ops.Rep[S]) ops.Rep[R]) Expr {
	a := plan.Aggregate{
		Reduction: plan.Custom,
		Merge:     staged(func(xs []dynamic) ops.Rep[S] { return merge(lms.Cast[S](xs[0]), lms.Cast[S](xs[1])) }),
		Finish:    staged(func(xs []dynamic) ops.Rep[R] { return finish(lms.Cast[S](xs[0])) }),
	}
	return aggregate(state.name, func(group, rows *scope) *plan.Expr {
		a := a
		if a.Arg = rows.expr(state); a.Arg.Op != plan.Apply || a.Arg.Value.(*plan.Func).Result != reflect.TypeFor[S]() {
			rows.fail("the state must come from a function that gives a %v, through Apply1 or its like", reflect.TypeFor[S]())
		}
		t := plan.TypeOf(a.Finish.Result)
		if t.Kind == 0 {
			rows.fail("no column can hold the %v that finish gives", a.Finish.Result)
		}
		return group.reduce(a, t)
	})
}
