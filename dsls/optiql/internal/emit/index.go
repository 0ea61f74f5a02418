package emit

import (
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// An index finds the rows whose keys are those of a probing row.
type index struct {
	method  string
	mayHave func(row dynamic) truth              // if this is false, there are none
	only    func(row dynamic) dynamic            // unless nil: there is just this one
	all     func(row dynamic) Rep[[]lms.Dynamic] // otherwise
	confirm func(row, match dynamic) truth       // unless nil: all has others too, which this tells apart
}

// directIndex is for a key that is one more in each row.
func directIndex(r *relation, build, probe expr) index {
	count := Len(r.rows)
	start := If(Gt(count, Const(0)), func() Rep[int64] { return build.at(At(r.rows, Const(0))).int64() }, Const[int64](0).Rep)
	offset := func(row dynamic) Rep[int] { return Convert[int](Sub(probe.at(row).int64(), start)) }
	return index{
		method: "direct",
		mayHave: func(row dynamic) truth {
			return And(Not(probe.at(row).null), Lt(Convert[uint64](offset(row)), Convert[uint64](count)))
		},
		only: func(row dynamic) dynamic { return At(r.rows, offset(row)) },
	}
}

// newIndex returns an index of r, whose rows may be known to differ in their keys, or to be in their order.
func newIndex(r *relation, build, probe []expr, work float64, unique, sorted bool) index {
	s := newSet(r, build, probe, work)
	if !s.isExact() {
		return s.hashed(r)
	}
	// The rank of a key's bit is a perfect hash.
	ix := index{method: s.method(), mayHave: s.mayHave}
	count, rank := s.bits.ranks()
	slot := func(side []expr) func(row dynamic) Rep[int] {
		return func(row dynamic) Rep[int] { return rank(s.bits.place(side, row)) }
	}
	r = s.withoutNulls(r)
	if !unique {
		rowsIn := slotted(r, count, slot(build), sorted)
		ix.all = func(row dynamic) Rep[[]lms.Dynamic] { return rowsIn(slot(probe)(row)) }
		return ix
	}
	rows := r.rows
	if !sorted {
		rows = Gather(rows, tally(indices(Len(rows)), r.estimate, count, func(i Rep[int]) Rep[int] { return slot(build)(At(r.rows, i)) }, Rep[int].Rep, Add))
	}
	ix.only = func(row dynamic) dynamic { return At(rows, slot(probe)(row)) }
	return ix
}
