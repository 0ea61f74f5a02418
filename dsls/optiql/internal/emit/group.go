package emit

import (
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// A grouping makes a row for each group: the pair of its key, and a tuple of accumulators.
type grouping struct {
	*emitter
	node         *plan.Node
	in           *relation
	accumulators []*accumulator
}

func (e *emitter) group(n *plan.Node, in *relation) *relation {
	g := &grouping{emitter: e, node: n, in: in}
	r := &relation{columns: map[*plan.Column]expr{}, estimate: in.estimate, most: 1, keys: [][]*plan.Column{n.Columns[:len(n.Exprs)]}}
	var keys []expr
	var keyColumns []*plan.Column
	all := e.exprs(n.Exprs, in)
	for i, x := range all {
		// A column of a scanned row that another key identifies needs no comparing.
		by := slices.IndexFunc(all, func(y expr) bool { return y.identifies && y.origin == x.origin })
		if by >= 0 && by != i {
			r.columns[n.Columns[i]] = g.first(n.Exprs[i], x)
		} else {
			keys, keyColumns, r.most = append(keys, x), append(keyColumns, n.Columns[i]), in.most
		}
	}
	for i, a := range n.Aggregates {
		r.columns[n.Columns[len(all)+i]] = g.aggregate(a, n.Columns[len(all)+i].Type)
	}
	key := newKey(keys)
	for i, c := range keyColumns {
		r.columns[c] = key.part(i, first)
	}
	if len(keys) > 0 {
		r.most = min(r.most, key.size)
	}
	switch {
	case len(keys) == 0 && !g.countsDistinct():
		r.rows = SliceOf(tuple(key.of(tuple()), Reduce(Map(in.rows, g.start), g.identity(), g.merge)))
	case g.countsDistinct():
		r.rows = g.withDistinct(key)
	case g.runsOf(key):
		r.rows, r.sorted, n.Method = g.byRuns(key), keyColumns, "runs"
	default:
		r.rows = g.byKey(in.rows, key, key.of, g.start)
	}
	return r
}

func (g *grouping) identity() dynamic {
	return tuple(mapped(g.accumulators, func(a *accumulator) dynamic { return a.identity() })...)
}

// start returns the accumulators of one row.
func (g *grouping) start(row dynamic) dynamic {
	return tuple(mapped(g.accumulators, func(a *accumulator) dynamic { return a.start(row) })...)
}

func (g *grouping) merge(x, y dynamic) dynamic {
	xs, ys := untuple(x, len(g.accumulators)), untuple(y, len(g.accumulators))
	for i, a := range g.accumulators {
		xs[i] = a.merge(xs[i], ys[i])
	}
	return tuple(xs...)
}

// isDense reports whether a table with a cell for every key is no larger than the rows, or is small anyway.
func (g *grouping) isDense(key *key) bool {
	return key.size <= min(max(g.in.estimate, 4*smallRows), mostCells)
}

func (g *grouping) byKey(rows Rep[[]lms.Dynamic], key *key, keyOf, start func(dynamic) dynamic) Rep[[]lms.Dynamic] {
	if !g.isDense(key) {
		g.node.Method = "hashed"
		return lms.Cast[[]lms.Dynamic](GroupReduce(rows, keyOf, start, g.merge))
	}
	g.node.Method = "dense"
	size := g.count(plan.True, expr{})
	cells := GroupReduceDense(rows, Const(int(key.size)), func(row dynamic) Rep[int64] { return lms.Cast[int64](keyOf(row)) }, start, g.identity(), g.merge)
	groups := Zip(indices(Len(cells)), cells, func(i Rep[int], cell dynamic) dynamic { return tuple(erase(Convert[int64](i)), cell) })
	return Filter(groups, func(group dynamic) truth { return Gt(size(group), Const[int64](0)) })
}

// runsOf reports whether each group is a run of rows, and there are too many for a small table.
func (g *grouping) runsOf(key *key) bool {
	return len(g.node.Exprs) == 1 && slices.Contains(g.in.sorted, g.node.Exprs[0].Column()) && key.size > smallRows && g.node.Rows > smallRows
}

func (g *grouping) byRuns(key *key) Rep[[]lms.Dynamic] {
	rows := g.in.rows
	keyAt := func(i Rep[int]) dynamic { return key.of(At(rows, i)) }
	starts := Filter(indices(Len(rows)), func(i Rep[int]) truth { return Or(Eq(i, Const(0)), Ne(keyAt(i), keyAt(Max(SubC(i, 1), Const(0))))) })
	return Tabulate(Len(starts), func(k Rep[int]) dynamic {
		start, next := At(starts, k), AddC(k, 1)
		end := If(Lt(next, Len(starts)), func() Rep[int] { return At(starts, next) }, Len(rows).Rep)
		return tuple(keyAt(start), Fold(Map(Slice(rows, start, end), g.start), g.identity(), g.merge))
	})
}

func (g *grouping) countsDistinct() bool {
	return slices.ContainsFunc(g.accumulators, func(a *accumulator) bool { return a.distinct != nil })
}

// withDistinct makes a row of accumulators for each distinct value in each group, and groups those with the others.
func (g *grouping) withDistinct(key *key) Rep[[]lms.Dynamic] {
	var parts []Rep[[]lms.Dynamic]
	if slices.ContainsFunc(g.accumulators, func(a *accumulator) bool { return a.distinct == nil }) || g.isDense(key) {
		parts = append(parts, g.byKey(g.in.rows, key, key.of, g.start))
	}
	for _, counter := range g.accumulators {
		if counter.distinct == nil {
			continue
		}
		x := *counter.distinct
		both := newKey(append(slices.Clone(key.parts), x))
		value := both.part(len(key.parts), dynamic.Rep)
		parts = append(parts, Map(Distinct(Map(g.in.rows, both.of)), func(pair dynamic) dynamic {
			return tuple(key.within(both, pair), tuple(mapped(g.accumulators, func(a *accumulator) dynamic {
				if a == counter {
					return erase(Select(value.at(pair).null, Const[int64](0), Const[int64](1)))
				}
				return a.identity()
			})...))
		}))
	}
	if len(key.parts) == 0 {
		return SliceOf(tuple(key.of(tuple()), Reduce(Map(Concat(parts...), second), g.identity(), g.merge)))
	}
	return g.byKey(Concat(parts...), key, first, second)
}
