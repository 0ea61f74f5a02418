package optiql

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// A Query describes a table. Its rows keep their order through Where, Select, SelectMany, Limit and
// UnionAll; after a join, a grouping or Distinct, only OrderBy gives them one.
type Query struct {
	bind func(*binder) *view
	at   site

	unordered *Query // what OrderBy was applied to, if that was the last step
	order     []Expr
}

// step returns the query that f makes of q.
func (q Query) step(f func(b *binder, in *view) *view) Query {
	return Query{at: here(), bind: func(b *binder) *view { return f(b, b.query(q)) }}
}

// From returns the rows of a table, or of a file that has been opened. A file is read at each run,
// in batches, and only for the columns that are needed. A [*table.Partitioned] makes the query collective:
// all its ranks must compile and run it, and must hold equal copies of any other table in it.
func From(source table.Source) Query { return Input("", source) }

// Input is [From] for a table that each run can replace, under a name in its [Args].
func Input(name string, byDefault table.Source) Query {
	return Query{at: here(), bind: func(b *binder) *view {
		if isNil(byDefault) {
			b.fail("the table is nil")
		}
		in := b.input(name, byDefault)
		return b.scan(in, in.Source.Fields())
	}}
}

func isNil(source table.Source) bool {
	v := reflect.ValueOf(source)
	return source == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// FromRows returns the rows of a copy of a slice of structs, as made by [table.FromRows].
func FromRows[T any](rows []T) Query {
	t, err := table.FromRows(rows)
	return Query{at: here(), bind: func(b *binder) *view {
		b.must(err)
		return b.scan(b.input("", t), t.Fields())
	}}
}

// input returns the same Input for each scan of a source, so that the scans share their work.
func (b *binder) input(name string, source table.Source) *plan.Input {
	for i, in := range b.inputs {
		same := reflect.ValueOf(source).Comparable() && b.sources[i] == source
		if in.Name == name && same {
			return in
		}
		if in.Name == name && name != "" {
			b.fail("two different tables are named %q", name)
		}
	}
	part, w, err := partOf(source)
	if w != nil && b.world != nil && w != b.world {
		b.fail("the tables are partitioned over two different Worlds")
	}
	b.world = cmp.Or(b.world, w)
	b.must(err)
	b.inputs, b.sources = append(b.inputs, &plan.Input{Name: name, Source: part, Spread: w != nil}), append(b.sources, source)
	return b.inputs[len(b.inputs)-1]
}

func (b *binder) scan(in *plan.Input, fields []table.Field) *view {
	if len(fields) == 0 {
		b.fail("the table has no columns that a query can read")
	}
	v := &view{rows: &plan.Node{Kind: plan.Scan, Input: in}}
	for _, f := range fields {
		c := &plan.Column{Name: f.Name, Type: f.Type}
		v.rows.Columns = append(v.rows.Columns, c)
		v.add(b, f.Name, c.Ref())
	}
	return v
}

// Where keeps the rows for which all the conditions are true, rather than false or null.
func (q Query) Where(conditions ...Expr) Query {
	conditions = slices.Clone(conditions)
	return q.step(func(b *binder, in *view) *view {
		in.rows = in.rows.Where((&scope{binder: b, view: in}).conditions(conditions))
		return in
	})
}

// named returns a view of the rows of s, with the expressions under their names.
func (s *scope) named(exprs []Expr) *view {
	out := &view{rows: s.rows}
	for _, e := range exprs {
		x := s.typed(e)
		leave := s.enter(e.at)
		if e.name == "" {
			s.fail("the column %v needs a name; give it one with As", x)
		}
		out.add(s.binder, e.name, x)
		leave()
	}
	return out
}

// isLarge reports whether an expression should be computed once, rather than wherever it is named.
func isLarge(x *plan.Expr) bool { return x.Size > 32 }

// Select returns just some columns or expressions.
func (q Query) Select(results ...any) Query {
	exprs := columns(results)
	return q.step(func(b *binder, in *view) *view {
		if len(exprs) == 0 {
			b.fail("Select needs a column")
		}
		return (&scope{binder: b, view: in}).named(exprs).compute(isLarge)
	})
}

// With adds columns, or replaces those that have their names.
func (q Query) With(results ...Expr) Query {
	results = slices.Clone(results)
	return q.step(func(b *binder, in *view) *view {
		more := (&scope{binder: b, view: in}).named(results)
		for i, name := range more.names {
			in.set(b, name, more.values[i])
		}
		return in.compute(isLarge)
	})
}

func (v *view) set(b *binder, name string, x *plan.Expr) {
	if i := slices.Index(v.names, name); i >= 0 {
		v.values[i] = x
	} else {
		v.add(b, name, x)
	}
}

// Drop leaves out some columns.
func (q Query) Drop(names ...string) Query {
	names = slices.Clone(names)
	return q.step(func(b *binder, in *view) *view {
		for _, name := range names {
			i := in.find(b, name)
			in.names, in.values = slices.Delete(in.names, i, i+1), slices.Delete(in.values, i, i+1)
		}
		if len(in.names) == 0 {
			b.fail("Drop leaves no column")
		}
		return in
	})
}

// Prefix puts some text before the name of every column, as for joining a table to itself.
func (q Query) Prefix(prefix string) Query {
	return q.step(func(_ *binder, in *view) *view {
		for i := range in.names {
			in.names[i] = prefix + in.names[i]
		}
		return in
	})
}

// SelectMany repeats each row for each element of a slice, which becomes a column as in With.
// The slice comes from [Apply1] or its like. A row with a null argument gives no rows.
func (q Query) SelectMany(slice Expr) Query {
	return q.step(func(b *binder, in *view) *view {
		x := (&scope{binder: b, view: in}).expr(slice)
		f, ok := x.Value.(*plan.Func)
		if !ok || f.Result.Kind() != reflect.Slice || plan.TypeOf(f.Result.Elem()).Kind == 0 {
			b.fail("SelectMany needs a function that gives a slice of values, through Apply1 or its like")
		}
		c := &plan.Column{Name: slice.name, Type: plan.TypeOf(f.Result.Elem())}
		in.rows = &plan.Node{Kind: plan.Expand, Inputs: []*plan.Node{in.rows}, Columns: []*plan.Column{c}, Exprs: []*plan.Expr{x}}
		in.set(b, slice.name, c.Ref())
		return in
	})
}

// OrderBy sorts by the first of up to 16 keys, ties by the second, and so on. Rows that tie in all
// keep their order. See also [Expr.Desc].
func (q Query) OrderBy(keys ...any) Query { return q.orderBy(columns(keys)) }

func (q Query) orderBy(keys []Expr) Query {
	const most = 16
	sorted := q.step(func(b *binder, in *view) *view {
		if len(keys) == 0 || len(keys) > most {
			b.fail("a sort takes from 1 to %d keys, not %d", most, len(keys))
		}
		n := &plan.Node{Kind: plan.Sort, Inputs: []*plan.Node{in.rows}, Limit: -1}
		for _, key := range keys {
			n.Descending, key.descending = append(n.Descending, key.descending), false
			x := (&scope{binder: b, view: in}).typed(key)
			if n.Exprs = append(n.Exprs, x); x.Op == plan.Literal && key.name == "" {
				b.fail("the constant %v sorts nothing; name a column", x)
			}
		}
		in.rows = n
		return in
	})
	sorted.unordered, sorted.order = &q, keys
	return sorted
}

// ThenBy adds keys to the OrderBy just before it.
func (q Query) ThenBy(keys ...any) Query {
	if q.unordered == nil {
		return q.step(func(b *binder, _ *view) *view {
			b.fail("ThenBy must follow OrderBy")
			return nil
		})
	}
	return q.unordered.orderBy(slices.Concat(q.order, columns(keys)))
}

// Limit keeps the first n rows.
func (q Query) Limit(n int) Query {
	return q.step(func(b *binder, in *view) *view {
		switch rows := in.rows; {
		case n < 0:
			b.fail("a limit cannot be %d", n)
		case rows.Kind != plan.Sort:
			in.rows = &plan.Node{Kind: plan.Sort, Inputs: []*plan.Node{rows}, Limit: n}
		case rows.Limit < 0 || n < rows.Limit:
			rows.Limit = n
		}
		return in
	})
}

// UnionAll returns the rows of q and then those of another query, whose columns have the same names, in any order.
func (q Query) UnionAll(other Query) Query {
	return q.step(func(b *binder, in *view) *view {
		more := b.query(other)
		for _, name := range more.names {
			in.find(b, name)
		}
		n := &plan.Node{Kind: plan.Union, Inputs: []*plan.Node{in.rows, more.rows}, Exprs: make([]*plan.Expr, 2*len(in.names))}
		for i, name := range in.names {
			xs := b.unify("unite", in.values[i], more.get(b, name))
			n.Exprs[i], n.Exprs[len(in.names)+i], n.Columns = xs[0], xs[1], append(n.Columns, &plan.Column{Name: name, Type: xs[0].Type})
		}
		return &view{n, in.names, plan.Refs(n.Columns)}
	})
}

// Union is UnionAll and then Distinct.
func (q Query) Union(other Query) Query { return q.UnionAll(other).Distinct() }
