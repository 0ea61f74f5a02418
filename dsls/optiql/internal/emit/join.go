package emit

import (
	"maps"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// A join runs through its left rows in order, and looks up each in an index of the right.
type join struct {
	*emitter
	node                *plan.Node
	left, right         *relation
	leftKeys, rightKeys []*plan.Expr
	residual            []*plan.Expr
}

func (e *emitter) join(n *plan.Node) *relation {
	j := &join{emitter: e, node: n, left: e.relation(n.Inputs[0])}
	j.leftKeys, j.rightKeys, j.residual = n.Keys()
	j.right = j.narrowed(n.Inputs[1], j.rightKeys)
	switch n.Kind {
	case plan.InnerJoin:
		return j.inner()
	case plan.LeftJoin:
		return j.outer()
	}
	has := j.hasPair()
	return j.left.where(func(row dynamic) truth { return Eq(has(row), Const(n.Kind == plan.SemiJoin)) })
}

func (j *join) work() float64 { return j.node.Inputs[0].Rows + j.node.Inputs[1].Rows }

// narrowed returns the right rows. If the left are far fewer, it builds a set of their keys first,
// and keeps only the right rows that have those; if it can, even before they are grouped.
func (j *join) narrowed(right *plan.Node, keys []*plan.Expr) *relation {
	const ratio = 4
	narrow := func(n *plan.Node, keys []*plan.Expr) *relation {
		r := j.relation(n)
		if len(keys) == 0 || n.Rows < max(ratio*j.node.Inputs[0].Rows, smallRows) || n == right && j.isDirect(r) {
			return r
		}
		s := newSet(j.left, j.exprs(j.leftKeys, j.left), j.exprs(keys, r), n.Rows)
		j.node.Method = "right side narrowed to the left's keys; "
		r.estimate = min(r.estimate, j.left.estimate*max(j.PerKey(n, keys), 1))
		if s.bits != nil {
			return r.where(s.mayHave)
		}
		return r.where(s.has(j.left))
	}
	if below, ok := right.KeysBelow(keys); ok {
		groups := j.group(right, narrow(right.Inputs[0], below))
		groups.estimate = min(groups.estimate, right.Rows)
		return groups
	}
	return narrow(right, keys)
}

func (j *join) isDirect(right *relation) bool {
	return len(j.rightKeys) == 1 && slices.Contains(right.consecutive, j.rightKeys[0].Column()) &&
		!math.IsInf(spanOf(j.expr(j.rightKeys[0], right).shape, j.expr(j.leftKeys[0], j.left).shape), 1)
}

func (j *join) index() (ix index) {
	build, probe := j.exprs(j.rightKeys, j.right), j.exprs(j.leftKeys, j.left)
	switch {
	case len(build) == 0:
		ix = index{method: "every pair", mayHave: func(dynamic) truth { return Const(true) }, all: func(dynamic) Rep[[]lms.Dynamic] { return j.right.rows }}
	case j.isDirect(j.right):
		ix = directIndex(j.right, build[0], probe[0])
	default:
		sorted := len(build) == 1 && slices.Contains(j.right.sorted, j.rightKeys[0].Column())
		ix = newIndex(j.right, build, probe, j.work(), j.right.isUnique(j.rightKeys), sorted)
	}
	j.node.Method += ix.method
	return ix
}

// paired returns the relation of rows that are pairs of a left and a right row.
func (j *join) paired(rows Rep[[]lms.Dynamic]) *relation {
	r := &relation{rows: rows, columns: j.left.through(first), sorted: j.left.sorted, most: min(j.left.most*max(j.right.most, 1), mostRows)}
	maps.Copy(r.columns, j.right.through(second))
	if j.right.isUnique(j.rightKeys) {
		r.most, r.keys = j.left.most, j.left.keys
	}
	return r
}

func (j *join) inner() *relation {
	ix := j.index()
	rows := Filter(j.left.rows, ix.mayHave)
	if ix.only != nil {
		rows = Map(rows, func(row dynamic) dynamic { return tuple(row, ix.only(row)) })
	} else {
		rows = FlatMap(rows, func(row dynamic) Rep[[]lms.Dynamic] {
			return Map(ix.all(row), func(match dynamic) dynamic { return tuple(row, match) })
		})
	}
	r := j.paired(rows)
	if j.left.isUnique(j.leftKeys) {
		r.most, r.keys = min(r.most, j.right.most), slices.Concat(r.keys, j.right.keys)
	}
	if ix.confirm != nil {
		r = r.where(func(pair dynamic) truth { return ix.confirm(first(pair), second(pair)) })
	}
	return j.filter(r, j.residual)
}

// test returns whether a left row and one that the index has found for it make a pair.
func (j *join) test(ix index) func(row, match dynamic) truth {
	conds := j.exprs(stages(j.residual), j.paired(j.left.rows))
	return func(row, match dynamic) truth {
		holds := Const(true)
		if ix.confirm != nil {
			holds = ix.confirm(row, match)
		}
		for _, c := range conds {
			holds = both(holds, func() truth { return c.at(tuple(row, match)).isTrue() })
		}
		return holds
	}
}

// hasPair returns whether a left row has any right row.
func (j *join) hasPair() func(row dynamic) truth {
	if len(j.residual) == 0 && len(j.leftKeys) > 0 && !j.isDirect(j.right) {
		s := newSet(j.right, j.exprs(j.rightKeys, j.right), j.exprs(j.leftKeys, j.left), j.work())
		j.node.Method += s.method()
		return s.has(j.right)
	}
	ix := j.index()
	test := j.test(ix)
	return func(row dynamic) truth {
		return both(ix.mayHave(row), func() truth {
			if ix.only != nil {
				return test(row, ix.only(row))
			}
			return exists(ix.all(row), func(match dynamic) truth { return test(row, match) })
		})
	}
}

// outer pairs a left row that has no right row with a blank one, which is never read.
func (j *join) outer() *relation {
	ix := j.index()
	test := j.test(ix)
	blank := func() dynamic { return tuple(erase(Const(false)), j.right.blank()) }
	found := func(match dynamic) dynamic { return tuple(erase(Const(true)), match) }
	var rows Rep[[]lms.Dynamic]
	if ix.only != nil {
		rows = Map(j.left.rows, func(row dynamic) dynamic {
			has := both(ix.mayHave(row), func() truth { return test(row, ix.only(row)) })
			return tuple(row, If(has, func() dynamic { return found(ix.only(row)) }, blank))
		})
	} else {
		rows = FlatMap(j.left.rows, func(row dynamic) Rep[[]lms.Dynamic] {
			matches := If(ix.mayHave(row), func() Rep[[]lms.Dynamic] { return ix.all(row) }, func() Rep[[]lms.Dynamic] { return Slice(j.right.rows, Const(0), Const(0)) })
			if len(j.residual) > 0 || ix.confirm != nil {
				matches = Filter(matches, func(match dynamic) truth { return test(row, match) })
			}
			return Tabulate(Max(Len(matches), Const(1)), func(i Rep[int]) dynamic {
				return tuple(row, If(Lt(i, Len(matches)), func() dynamic { return found(At(matches, i)) }, blank))
			})
		})
	}
	r := j.paired(rows)
	for c, x := range j.right.columns {
		s := x.orNull()
		r.columns[c] = expr{s, func(row dynamic) value {
			return s.branch(lms.Cast[bool](first(second(row))), func() value { return x.at(second(second(row))) }, s.null)
		}}
	}
	return r
}
