package emit

import (
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	. "github.com/kiln-dsl/kiln/ops"
)

// subquery stages the rows of q once, however often a name stands for it.
func (e *emitter) subquery(q *plan.Query) *relation {
	if e.subqueries[q] == nil {
		e.subqueries[q] = e.relation(e.Order(q))
	}
	return e.subqueries[q]
}

func (e *emitter) scalar(x *plan.Expr) expr {
	q := x.Value.(*plan.Query)
	r := e.subquery(q)
	out := e.expr(q.Outputs[0], r)
	s := out.orNull()
	s.origin, s.identifies = nil, false
	v := s.branch(Eq(Len(r.rows), Const(0)), s.null, func() value { return out.at(At(r.rows, Const(0))) })
	return expr{s, func(dynamic) value {
		return s.unpack(check(s.pack(v), Le(Len(r.rows), Const(1)), x.Pos, "a scalar subquery gives more than one row"))
	}}
}

// member is true if the value is found; or else null, if that might be because something is null.
func (e *emitter) member(x *plan.Expr, sought expr) expr {
	q := x.Value.(*plan.Query)
	r := e.subquery(q)
	out := e.expr(q.Outputs[0], r)
	has := newSet(r, []expr{out}, []expr{sought}, r.estimate).has(r)
	hasNull, hasRows := Const(false), Const(false)
	if out.nullable {
		hasNull = Any(r.rows, func(row dynamic) truth { return out.at(row).null })
	}
	if sought.nullable {
		hasRows = Gt(Len(r.rows), Const(0))
	}
	return expr{anyOf(x.Type, out.nullable || sought.nullable), func(row dynamic) value {
		found := has(row)
		return value{And(Not(found), Or(hasNull, And(hasRows, sought.at(row).null))), erase(found)}
	}}
}
