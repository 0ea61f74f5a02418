package emit

import (
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// A set finds whether the keys of a probing row are among those of the rows that built it. A null is in no set.
type set struct {
	build, probe []expr
	bits         *bitmap // or nil
	inBits       []int   // the keys that the bitmap is of
}

func (s *set) isExact() bool { return s.bits != nil && len(s.inBits) == len(s.build) }

func (s *set) method() string {
	switch {
	case s.isExact():
		return "bitmap"
	case s.bits != nil:
		return "hashed, behind a bitmap"
	}
	return "hashed"
}

func newSet(r *relation, build, probe []expr, work float64) *set {
	s := &set{build: build, probe: probe}
	s.bits, s.inBits = newBitmap(r, build, probe, work)
	return s
}

// has returns the exact test. R is the relation that built the set.
func (s *set) has(r *relation) func(row dynamic) truth {
	if s.isExact() {
		return s.mayHave
	}
	ix := s.hashed(r)
	return func(row dynamic) truth {
		return both(s.mayHave(row), func() truth { return exists(ix.all(row), func(match dynamic) truth { return ix.confirm(row, match) }) })
	}
}

// exists stops at the first row that passes.
func exists(rows Rep[[]lms.Dynamic], test func(row dynamic) truth) truth {
	i := NewVar(Const(0))
	remain := func() truth { return Lt(i.Get(), Len(rows)) }
	While(func() truth { return both(remain(), func() truth { return Not(test(At(rows, i.Get()))) }) }, func() { i.Set(AddC(i.Get(), 1)) })
	return remain()
}

// hashed returns an index whose slots are shared by the keys with one hash.
func (s *set) hashed(r *relation) index {
	r = s.withoutNulls(r)
	count := AddC(Len(r.rows), 1)
	slot := func(side []expr, row dynamic) Rep[int] {
		scaled, _ := MulWide(Hash(s.hashKey(side, row)), Convert[uint64](count))
		return Convert[int](scaled)
	}
	rowsIn := slotted(r, count, func(row dynamic) Rep[int] { return slot(s.build, row) }, false)
	return index{
		method: s.method(), mayHave: s.mayHave,
		all: func(row dynamic) Rep[[]lms.Dynamic] { return rowsIn(slot(s.probe, row)) },
		confirm: func(row, match dynamic) truth {
			same := Const(true)
			for i, x := range s.probe {
				same = And(same, compare(plan.Eq, x.shape, s.build[i].shape, x.at(row), s.build[i].at(match)))
			}
			return same
		},
	}
}

// mayHave is false for most rows that the set lacks, and for all with a null.
func (s *set) mayHave(row dynamic) truth {
	complete := Not(anyNull(valuesAt(s.probe, row)))
	if s.bits == nil {
		return complete
	}
	return And(complete, s.bits.has(s.bits.place(pick(s.probe, s.inBits), row)))
}

func (s *set) withoutNulls(r *relation) *relation {
	if !anyNullable(s.build) {
		return r
	}
	return r.where(func(row dynamic) truth { return Not(anyNull(valuesAt(s.build, row))) })
}

// hashKey returns the keys of either side, in a form that both share.
func (s *set) hashKey(side []expr, row dynamic) dynamic {
	keys := make([]dynamic, len(side))
	for i, x := range side {
		shared := common(s.build[i].shape, s.probe[i].shape)
		if keys[i] = x.as(shared).at(row).data; shared.Kind == table.StringKind && !shared.isCoded() {
			keys[i] = erase(x.text(x.at(row)))
		}
	}
	return tuple(keys...)
}
