package emit

import (
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// byDictionary evaluates a condition on a coded column once for each code, and for null.
func (e *emitter) byDictionary(x *plan.Expr, r *relation) expr {
	column := r.columns[x.Columns[0]]
	size := column.pool.size()
	entry := expr{anyOf(column.Type, column.nullable), func(code dynamic) value {
		i := lms.Cast[int](code)
		return value{both(Const(column.nullable), Eq(i, size).Rep), erase(column.pool.at(Min(i, SubC(size, 1))))}
	}}
	cond := e.byRow(x, &relation{columns: map[*plan.Column]expr{x.Columns[0]: entry}})
	lookup := func(part func(value) truth) func(code Rep[int64]) truth {
		const few = 32 // codes, with that of null, whose answers are the bits of a word
		if column.span.Size() >= few {
			buf := NewBuffer[bool](AddC(size, 1))
			For(buf.Len(), func(i Rep[int]) { buf.Set(i, part(cond.at(erase(i)))) })
			answers := buf.Freeze()
			return func(code Rep[int64]) truth { return At(answers, Convert[int](code)) }
		}
		flag := func(code Rep[int64]) Rep[uint32] {
			return Shl(Const[uint32](1), BitAnd(Convert[uint32](code), Const[uint32](few-1)))
		}
		mask := Fold(indices(AddC(size, 1)), Const[uint32](0), func(mask Rep[uint32], i Rep[int]) Rep[uint32] {
			return Select(part(cond.at(erase(i))), BitOr(mask, flag(Convert[int64](i))), mask)
		})
		return func(code Rep[int64]) truth { return Ne(BitAnd(mask, flag(code)), Const[uint32](0)) }
	}
	holds, isNull := lookup(value.bool), lookup(func(v value) truth { return v.null })
	return expr{cond.shape, func(row dynamic) value {
		v := column.at(row)
		code := Select(v.null, Convert[int64](size), v.int64())
		if !cond.nullable {
			return present(holds(code))
		}
		return value{isNull(code), erase(holds(code))}
	}}
}
