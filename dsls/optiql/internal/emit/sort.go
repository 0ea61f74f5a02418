package emit

import (
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

func (e *emitter) sort(n *plan.Node, in *relation) *relation {
	r, keys := in.some(in.rows), e.exprs(n.Exprs, in)
	switch {
	case len(keys) == 0:
	case in.estimate <= mergedRows:
		r.rows, n.Method = mergeSort(in.rows, keys, n.Descending), "merge"
	case n.Limit < 0:
		r.rows, n.Method = SortBy(in.rows, sortKeys(keys, n.Descending)...), "radix"
	default:
		r.rows, n.Method = TopK(in.rows, Const(n.Limit), sortKeys(keys, n.Descending)...), "top-k"
	}
	if len(keys) > 0 {
		r.sorted = nil
	}
	if n.Limit >= 0 {
		r.rows, r.most = Slice(r.rows, Const(0), Min(Len(r.rows), Const(n.Limit))), min(r.most, float64(n.Limit))
	}
	return r
}

func sortKeys(xs []expr, descending []bool) (keys []SortKey[lms.Dynamic]) {
	for i, x := range xs {
		if x.nullable {
			keys = append(keys, Ascending(func(row dynamic) truth { return x.at(row).null }))
		}
		direction := Ascending[lms.Dynamic, lms.Dynamic]
		if descending[i] {
			direction = Descending
		}
		keys = append(keys, direction(func(row dynamic) dynamic { return x.rank(x.at(row)) }))
	}
	return keys
}

// rank returns a key that orders as the values do, and is the same for all nulls.
func (s shape) rank(v value) dynamic {
	if s.pool != nil && !s.pool.ordered {
		s, v = anyOf(s.Type, s.nullable), value{v.null, erase(s.text(v))}
	}
	v.data = Select(v.null, s.zero(), v.data)
	if s.Kind == table.FloatKind {
		return tuple(erase(isNaN(v.float())), v.data)
	}
	return v.data
}

// mergeSort is stable. It merges runs of the rows' numbers that double in each pass.
func mergeSort(rows Rep[[]lms.Dynamic], keys []expr, descending []bool) Rep[[]lms.Dynamic] {
	n, values := Len(rows), Map(rows, func(row dynamic) dynamic { return record(keys, row) })
	before := func(i, j Rep[int]) truth {
		xs, ys := untuple(At(values, i), len(keys)), untuple(At(values, j), len(keys))
		decide := Const(false).Rep
		for k, key := range slices.Backward(keys) {
			later, v, w := decide, key.unpack(xs[k]), key.unpack(ys[k])
			less := func() truth { return compare(plan.Lt, key.shape, key.shape, v, w) }
			if descending[k] {
				less = func() truth { return compare(plan.Lt, key.shape, key.shape, w, v) }
			}
			decide = func() truth {
				null := Or(v.null, w.null)
				tied := If(null, And(v.null, w.null).Rep, func() truth { return compare(plan.Eq, key.shape, key.shape, v, w) })
				return If(tied, later, func() truth { return If(null, w.null.Rep, less) })
			}
		}
		return decide()
	}
	// Each pass goes from one half of the buffer to the other.
	order, from, run := NewBuffer[int](MulC(n, 2)), NewVar(Const(0)), NewVar(Const(1))
	For(n, func(i Rep[int]) { order.Set(i, i) })
	While(func() truth { return Lt(run.Get(), n) }, func() {
		source, target := order.Slice(from.Get(), Add(from.Get(), n)), Sub(n, from.Get())
		Tiled(n, MulC(run.Get(), 2), func(start, length Rep[int]) {
			middle, end := Add(start, Min(run.Get(), length)), Add(start, length)
			left, right := NewVar(start), NewVar(middle)
			For(length, func(k Rep[int]) {
				i, j := left.Get(), right.Get()
				takeRight := If(And(Lt(i, middle), Lt(j, end)), func() truth { return before(source.Get(j), source.Get(i)) }, Lt(j, end).Rep)
				order.Set(Add(target, Add(start, k)), source.Get(Select(takeRight, j, i)))
				left.Set(Select(takeRight, i, AddC(i, 1)))
				right.Set(Select(takeRight, AddC(j, 1), j))
			})
		})
		from.Set(target)
		run.Set(MulC(run.Get(), 2))
	})
	return Gather(rows, Slice(order.Freeze(), from.Get(), Add(from.Get(), n)))
}
