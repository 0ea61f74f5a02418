package emit

import (
	"math"
	"math/big"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// An accumulator is a monoid. Aggregates that need the same one share it.
type accumulator struct {
	name     plan.Aggregate
	identity func() dynamic
	start    func(row dynamic) dynamic
	merge    func(x, y dynamic) dynamic
	distinct *expr // if not nil, it counts the distinct values of this, and start gives 0
}

// keep adds an accumulator unless there is one of its name, and returns what reads that from a group.
func (g *grouping) keep(a accumulator) func(group dynamic) dynamic {
	i := slices.IndexFunc(g.accumulators, func(b *accumulator) bool { return b.name.Equal(a.name) })
	if i < 0 {
		i, g.accumulators = len(g.accumulators), append(g.accumulators, &a)
	}
	return func(group dynamic) dynamic { return untuple(second(group), len(g.accumulators))[i] }
}

func counter(name plan.Aggregate, count func(row dynamic) Rep[int64]) accumulator {
	return accumulator{
		name:     name,
		identity: func() dynamic { return erase(Const[int64](0)) },
		start:    func(row dynamic) dynamic { return erase(count(row)) },
		merge:    func(x, y dynamic) dynamic { return erase(Add(lms.Cast[int64](x), lms.Cast[int64](y))) },
	}
}

// count returns what reads the number of values of an expression that are not null.
func (g *grouping) count(arg *plan.Expr, x expr) func(group dynamic) Rep[int64] {
	if !x.nullable {
		arg, x = plan.True, literal(true, plan.True.Type)
	}
	read := g.keep(counter(plan.Aggregate{Reduction: plan.Count, Arg: arg}, func(row dynamic) Rep[int64] {
		return Select(x.at(row).null, Const[int64](0), Const[int64](1))
	}))
	return func(group dynamic) Rep[int64] { return lms.Cast[int64](read(group)) }
}

// isEmpty returns what tells whether a group has no value of x, and whether that can be.
func (g *grouping) isEmpty(arg *plan.Expr, x expr) (_ func(group dynamic) truth, possible bool) {
	if !x.nullable && len(g.node.Exprs) > 0 {
		return func(dynamic) truth { return Const(false) }, false
	}
	count := g.count(arg, x)
	return func(group dynamic) truth { return Eq(count(group), Const[int64](0)) }, true
}

func (g *grouping) counts() exact.Range { return exact.Between(0, int64(math.Ceil(g.in.most))) }

func (g *grouping) aggregate(a plan.Aggregate, t table.Type) expr {
	if a.Reduction == plan.Custom {
		return g.custom(a, t)
	}
	x, s := g.expr(a.Arg, g.in), shape{Type: t, span: g.counts()}
	switch a.Reduction {
	case plan.Count:
		count := g.count(a.Arg, x)
		return expr{s, func(group dynamic) value { return present(count(group)) }}
	case plan.CountDistinct:
		c := counter(a, func(dynamic) Rep[int64] { return Const[int64](0) })
		c.distinct = &x
		read := g.keep(c)
		return expr{s, func(group dynamic) value { return present(read(group)) }}
	case plan.Tally:
		read := g.keep(counter(a, func(row dynamic) Rep[int64] { return x.at(row).int64() }))
		return expr{anyOf(t, false), func(group dynamic) value { return present(read(group)) }}
	case plan.Sum:
		return g.sum(a, x)
	case plan.First:
		return g.first(a.Arg, x)
	}
	return g.extreme(a, x)
}

func (g *grouping) sum(a plan.Aggregate, x expr) expr {
	isEmpty, nullable := g.isEmpty(a.Arg, x)
	s := anyOf(x.Type, nullable)
	term := func(row dynamic) value {
		v := x.at(row)
		return present(Select(v.null, x.zero(), v.data))
	}
	if x.Kind == table.FloatKind {
		read := g.keep(accumulator{
			name: a, identity: x.zero, start: func(row dynamic) dynamic { return term(row).data },
			merge: func(x, y dynamic) dynamic { return erase(Add(lms.Cast[float64](x), lms.Cast[float64](y))) },
		})
		return expr{s, func(group dynamic) value { return value{isEmpty(group), read(group)} }}
	}
	total := exact.Total{Range: x.span.Times(g.counts())}
	join := func(words []Rep[uint64]) dynamic { return tuple(mapped(words, erase[uint64])...) }
	split := func(x dynamic) []Rep[uint64] { return mapped(untuple(x, total.Len()), lms.Cast[uint64, lms.Dynamic]) }
	read := g.keep(accumulator{
		name:     a,
		identity: func() dynamic { return join(total.Term(exact.Constant(new(big.Int)))) },
		start:    func(row dynamic) dynamic { return join(total.Term(x.num(term(row)))) },
		merge:    func(x, y dynamic) dynamic { return join(total.Merge(split(x), split(y))) },
	})
	s.span = total.Clip(s.span)
	return expr{s, func(group dynamic) value {
		sum, ok := total.Result(split(read(group)), limit(s.Type))
		return value{isEmpty(group), check(s.fromNum(sum), ok, a.Pos, overflows(s.Type))}
	}}
}

// optional makes a monoid of an associative function, by adding an element that stands for no value.
func optional(name plan.Aggregate, zero func() dynamic, start func(row dynamic) value, merge func(x, y dynamic) dynamic) accumulator {
	s := shape{nullable: true}
	return accumulator{
		name:     name,
		identity: func() dynamic { return s.pack(value{Const(true), zero()}) },
		start:    func(row dynamic) dynamic { return s.pack(start(row)) },
		merge: func(x, y dynamic) dynamic {
			v, w := s.unpack(x), s.unpack(y)
			return If(Or(v.null, w.null), func() dynamic { return Select(v.null, y, x) }, func() dynamic { return s.pack(present(merge(v.data, w.data))) })
		},
	}
}

func (g *grouping) first(arg *plan.Expr, x expr) expr {
	s := shape{Type: x.Type, nullable: x.nullable || len(g.node.Exprs) == 0, span: x.span, pool: x.pool}
	read := g.keep(optional(plan.Aggregate{Reduction: plan.First, Arg: arg}, func() dynamic { return s.pack(s.null()) },
		func(row dynamic) value { return present(s.pack(x.at(row))) }, func(x, _ dynamic) dynamic { return x }))
	return expr{s, func(group dynamic) value { return s.unpack(second(read(group))) }}
}

func (g *grouping) extreme(a plan.Aggregate, x expr) expr {
	s := shape{Type: x.Type, nullable: x.nullable || len(g.node.Exprs) == 0, span: x.span, pool: x.pool}
	read := g.keep(optional(a, s.zero, x.at, func(x, y dynamic) dynamic {
		if a.Reduction == plan.Min {
			return Select(compare(plan.Lt, s, s, present(y), present(x)), y, x)
		}
		return Select(compare(plan.Lt, s, s, present(x), present(y)), y, x)
	}))
	return expr{s, func(group dynamic) value { return s.unpack(s.pack(s.orNull().unpack(read(group)))) }}
}

func (g *grouping) custom(a plan.Aggregate, t table.Type) expr {
	args, lift := g.exprs(a.Arg.Args, g.in), a.Arg.Value.(*plan.Func)
	zero := func() dynamic { return lms.ConstOf(reflect.Zero(lift.Result).Interface()) }
	name := a
	name.Finish = nil
	read := g.keep(optional(name, zero, func(row dynamic) value {
		null := anyNull(valuesAt(args, row))
		return value{null, If(null, zero, func() dynamic { return call(lift, args, row) })}
	}, func(x, y dynamic) dynamic { return a.Merge.Call([]dynamic{x, y}) }))
	s := anyOf(t, true)
	return expr{s, func(group dynamic) value {
		state := s.unpack(read(group))
		return s.branch(state.null, s.null, func() value { return present(s.load(a.Finish.Call([]dynamic{state.data}), a.Finish.Result)) })
	}}
}
