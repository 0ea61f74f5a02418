package emit

import (
	"math/big"
	"math/bits"
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// facts are all that compiled code may assume about a column. They are checked before each call.
type facts struct {
	values, offsets             reflect.Type // nil if it has none
	rows                        int64        // at most
	span                        exact.Range
	nullable                    bool
	sorted, unique, consecutive bool
}

// exactFacts returns what is true of a column.
func exactFacts(c *table.Column) facts {
	d, s := c.Data(), c.Stats()
	f := facts{
		values: reflect.TypeOf(d.Values), rows: int64(c.Len()), span: exact.Range{Lo: s.Min.Big(), Hi: s.Max.Big()},
		nullable: s.Nulls > 0, sorted: s.Sorted, unique: s.Unique, consecutive: plan.Consecutive(c),
	}
	if c.Type().Kind == table.StringKind {
		f.span = exact.Between(0, int64(max(d.Texts.Len()-1, 0)))
		if f.offsets = reflect.TypeOf(offsetsOf(d.Texts)); f.values == nil {
			f.span = f.storable(c.Type())
		}
	}
	return f
}

// offsetsOf gives even an empty pool an index 0, which stands under the nulls.
func offsetsOf(t table.Texts) any {
	if t.Len() == 0 {
		return []int32{0, 0}
	}
	return t.Offsets
}

// parts returns the arguments that a column is passed as.
func (f facts) parts() (parts []part) {
	if f.values != nil {
		parts = append(parts, values)
	}
	if f.nullable {
		parts = append(parts, nulls)
	}
	if f.offsets != nil {
		parts = append(parts, textBytes, textOffsets)
	}
	return parts
}

// loosened leaves room, so that data like these need no new code.
func (f facts) loosened(t table.Type) facts {
	const leastRows = 1 << 20
	f.rows = max(leastRows, int64(2)<<bits.Len64(uint64(f.rows)))
	width := new(big.Int).Sub(f.span.Hi, f.span.Lo)
	room := new(big.Int).Rsh(width, 3)
	lo := new(big.Int).Sub(f.span.Lo, room)
	if f.span.Lo.Sign() >= 0 && (lo.Sign() < 0 || f.span.Lo.Cmp(width) <= 0) {
		lo.SetInt64(0)
	}
	f.span = exact.Range{Lo: lo, Hi: room.Add(room, f.span.Hi)}.Clip(f.storable(t))
	return f
}

// storable returns the range of what the column's layout can hold.
func (f facts) storable(t table.Type) exact.Range {
	r := limit(t)
	if f.values != nil && f.values.Elem().Size() <= 8 {
		most := int64(1)<<(8*f.values.Elem().Size()-1) - 1
		r = r.Clip(exact.Between(-most-1, most))
	}
	if t.Kind == table.StringKind {
		r.Lo = new(big.Int)
	}
	return r.Union(f.span) // a dictionary may have more strings than its codes can reach
}

// cover reports whether code that assumes f is right for a column of which g is true.
func (f facts) cover(g facts) bool {
	implies := func(p, q bool) bool { return !p || q }
	values, offsets := f.layoutWith(g)
	return f.values == values && f.offsets == offsets && g.rows <= f.rows && g.span.Within(f.span) &&
		implies(g.nullable, f.nullable) && implies(f.sorted, g.sorted) && implies(f.unique, g.unique) && implies(f.consecutive, g.consecutive)
}

// after returns f without what earlier data have shown to vary, so that code is seldom made again.
func (f facts) after(earlier facts, t table.Type) facts {
	const manyRows = 1 << 40
	f.values, f.offsets = f.layoutWith(earlier)
	f.nullable = f.nullable || earlier.nullable
	f.sorted, f.unique, f.consecutive = f.sorted && earlier.sorted, f.unique && earlier.unique, f.consecutive && earlier.consecutive
	if f.rows > earlier.rows {
		f.rows = max(f.rows, manyRows)
	}
	f.rows = max(f.rows, earlier.rows)
	if f.span.Within(earlier.span) {
		f.span = earlier.span
	} else {
		f.span = f.storable(t).Union(earlier.span)
	}
	return f
}
