package emit

import (
	"maps"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// mostRows is more than any call could count.
const mostRows = 1 << 62

// A relation is staged rows, and what has been proved of them.
type relation struct {
	rows     Rep[[]lms.Dynamic]
	columns  map[*plan.Column]expr
	estimate float64 // of the rows

	most        float64          // rows
	keys        [][]*plan.Column // no two rows agree in all the columns of any of these
	sorted      []*plan.Column   // never null, and ascending
	consecutive []*plan.Column   // one more in each row
}

func (e *emitter) relation(n *plan.Node) *relation {
	r := at(n.Line(), func() *relation { return e.stage(n) })
	r.estimate = n.Rows
	return r
}

func (e *emitter) stage(n *plan.Node) *relation {
	switch n.Kind {
	case plan.Scan:
		return e.scan(n)
	case plan.Filter:
		return e.filter(e.relation(n.Inputs[0]), n.Conds)
	case plan.Compute:
		return e.compute(n, e.relation(n.Inputs[0]))
	case plan.Expand:
		return e.expand(n, e.relation(n.Inputs[0]))
	case plan.Group:
		return e.group(n, e.relation(n.Inputs[0]))
	case plan.Sort:
		return e.sort(n, e.relation(n.Inputs[0]))
	case plan.Union:
		return e.union(n)
	}
	return e.join(n)
}

// some returns a relation of some of the rows of r, in order.
func (r *relation) some(rows Rep[[]lms.Dynamic]) *relation {
	return &relation{rows: rows, columns: r.columns, estimate: r.estimate, most: r.most, keys: r.keys, sorted: r.sorted}
}

func (r *relation) where(keep func(row dynamic) truth) *relation { return r.some(Filter(r.rows, keep)) }

// through returns the columns of r, for rows that each have one of r's.
func (r *relation) through(part func(row dynamic) dynamic) map[*plan.Column]expr {
	columns := maps.Clone(r.columns)
	for c, x := range r.columns {
		columns[c] = expr{x.shape, func(row dynamic) value { return x.at(part(row)) }}
	}
	return columns
}

// isUnique reports whether no two rows agree in all the keys.
func (r *relation) isUnique(keys []*plan.Expr) bool {
	columns := mapped(keys, (*plan.Expr).Column)
	return r.most <= 1 || slices.ContainsFunc(r.keys, func(key []*plan.Column) bool {
		return !slices.ContainsFunc(key, func(c *plan.Column) bool { return !slices.Contains(columns, c) })
	})
}

// filter tests the cheap conditions first and without branches, and then each of the others in turn.
func (e *emitter) filter(r *relation, conds []*plan.Expr) *relation {
	for _, cond := range stages(conds) {
		x := e.expr(cond, r)
		r = r.where(func(row dynamic) truth { return x.at(row).isTrue() })
	}
	return r
}

func stages(conds []*plan.Expr) []*plan.Expr {
	cheap := slices.DeleteFunc(slices.Clone(conds), isDear)
	dear := slices.DeleteFunc(slices.Clone(conds), func(c *plan.Expr) bool { return !isDear(c) })
	if len(cheap) == 0 {
		return dear
	}
	return append([]*plan.Expr{plan.Fold(plan.And, cheap)}, dear...)
}

// isDear reports whether an expression is worth a branch to avoid.
func isDear(x *plan.Expr) bool { return x.Has(plan.Apply, plan.Member, plan.Like, plan.Substring) }

// record returns the values of some expressions as one.
func record(xs []expr, row dynamic) dynamic {
	return tuple(mapped(xs, func(x expr) dynamic { return x.pack(x.at(row)) })...)
}

// unpacking returns the expression that reads field i of n in a record.
func unpacking(s shape, i, n int, part func(row dynamic) dynamic) expr {
	return expr{s, func(row dynamic) value { return s.unpack(untuple(part(row), n)[i]) }}
}

func (e *emitter) compute(n *plan.Node, in *relation) *relation {
	xs := e.exprs(n.Exprs, in)
	r := in.some(Map(in.rows, func(row dynamic) dynamic { return tuple(row, record(xs, row)) }))
	r.columns = in.through(first)
	for i, c := range n.Columns {
		r.columns[c] = unpacking(xs[i].shape, i, len(xs), second)
		if source := n.Exprs[i].Column(); source != nil { // another name for it
			r.alias(c, source, in)
		}
	}
	return r
}

// alias makes a column read another of the rows that r has in its first halves, with all that is known of that.
func (r *relation) alias(c, source *plan.Column, in *relation) {
	r.columns[c] = r.columns[source]
	if in.isUnique([]*plan.Expr{source.Ref()}) {
		r.keys = append(slices.Clip(r.keys), []*plan.Column{c})
	}
	if slices.Contains(in.sorted, source) {
		r.sorted = append(slices.Clip(r.sorted), c)
	}
	if slices.Contains(in.consecutive, source) {
		r.consecutive = append(r.consecutive, c)
	}
}

func (e *emitter) expand(n *plan.Node, in *relation) *relation {
	args, f, c := e.exprs(n.Exprs[0].Args, in), n.Exprs[0].Value.(*plan.Func), n.Columns[0]
	rows := FlatMap(in.where(func(row dynamic) truth { return Not(anyNull(valuesAt(args, row))) }).rows, func(row dynamic) Rep[[]lms.Dynamic] {
		return Map(lms.Cast[[]lms.Dynamic](call(f, args, row)), func(x dynamic) dynamic { return tuple(row, x) })
	})
	r := &relation{rows: rows, columns: in.through(first), most: mostRows, sorted: in.sorted}
	s := anyOf(c.Type, false)
	r.columns[c] = expr{s, func(row dynamic) value { return present(s.load(second(row), f.Result.Elem())) }}
	return r
}

func (e *emitter) union(n *plan.Node) *relation {
	count := len(n.Columns)
	a, b := e.relation(n.Inputs[0]), e.relation(n.Inputs[1])
	xs, ys := e.exprs(n.Exprs[:count], a), e.exprs(n.Exprs[count:], b)
	r := &relation{columns: map[*plan.Column]expr{}, most: min(a.most+b.most, mostRows)}
	for i, c := range n.Columns {
		s := common(xs[i].shape, ys[i].shape)
		xs[i], ys[i], r.columns[c] = xs[i].as(s), ys[i].as(s), unpacking(s, i, count, dynamic.Rep)
	}
	r.rows = Concat(Map(a.rows, func(row dynamic) dynamic { return record(xs, row) }), Map(b.rows, func(row dynamic) dynamic { return record(ys, row) }))
	return r
}

// blank returns a row of zeros.
func (r *relation) blank() dynamic {
	return lms.ConstOf(reflect.Zero(lms.TypeOf(r.rows).Elem()).Interface())
}
