package emit

import (
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// tally combines the value of each x with a cell, which starts as 0.
func tally[T any, V Integer](xs Rep[[]T], estimate float64, cells Rep[int], cell func(Rep[T]) Rep[int], of func(Rep[T]) Rep[V], combine func(a, b Rep[V]) Rep[V]) Rep[[]V] {
	if estimate > serialRows {
		return GroupReduceDense(xs, cells, cell, of, Const[V](0), combine)
	}
	totals := NewBuffer[V](cells)
	For(Len(xs), func(i Rep[int]) {
		x := At(xs, i)
		totals.Set(cell(x), combine(totals.Get(cell(x)), of(x)))
	})
	return totals.Freeze()
}

func runningTotals(xs Rep[[]int], estimate float64) Rep[[]int] {
	if estimate > serialRows {
		return Scan(xs, Const(0), Add)
	}
	totals, total := NewBuffer[int](Len(xs)), NewVar(Const(0))
	For(Len(xs), func(i Rep[int]) {
		total.Set(Add(total.Get(), At(xs, i)))
		totals.Set(i, total.Get())
	})
	return totals.Freeze()
}

// slotted puts the rows of r in a number of slots, unless they are in that order already, and
// returns what gives the rows of a slot.
func slotted(r *relation, count Rep[int], slotOf func(row dynamic) Rep[int], sorted bool) func(slot Rep[int]) Rep[[]lms.Dynamic] {
	slots, rows := Map(r.rows, slotOf), r.rows
	sizes := tally(slots, r.estimate, AddC(count, 1), func(slot Rep[int]) Rep[int] { return AddC(slot, 1) }, func(Rep[int]) Rep[int] { return Const(1) }, Add)
	starts := runningTotals(sizes, r.estimate)
	switch {
	case sorted:
	case r.estimate > serialRows:
		rows = Gather(rows, SortBy(indices(Len(rows)), Ascending(func(i Rep[int]) Rep[int] { return At(slots, i) })))
	default:
		next, order := Thaw(starts), NewBuffer[int](Len(rows))
		For(Len(rows), func(i Rep[int]) {
			place := next.Get(At(slots, i))
			next.Set(At(slots, i), AddC(place, 1))
			order.Set(place, i)
		})
		rows = Gather(rows, order.Freeze())
	}
	return func(slot Rep[int]) Rep[[]lms.Dynamic] {
		return Slice(rows, At(starts, slot), At(starts, AddC(slot, 1)))
	}
}
