package emit

import (
	"math"
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// An integerKind converts between int64 and another of Go's integer types.
type integerKind struct {
	span   exact.Range // that both can hold
	widen  func(dynamic) Rep[int64]
	narrow func(Rep[int64]) dynamic
}

func kindOf[T Integer](lo, hi int64) integerKind {
	return integerKind{
		exact.Between(lo, hi),
		func(x dynamic) Rep[int64] { return Convert[int64](lms.Cast[T](x)) },
		func(x Rep[int64]) dynamic { return erase(Convert[T](x)) },
	}
}

var integerKinds = map[reflect.Kind]integerKind{
	reflect.Int: kindOf[int](math.MinInt64, math.MaxInt64), reflect.Int64: kindOf[int64](math.MinInt64, math.MaxInt64),
	reflect.Int8: kindOf[int8](math.MinInt8, math.MaxInt8), reflect.Uint8: kindOf[uint8](0, math.MaxUint8),
	reflect.Int16: kindOf[int16](math.MinInt16, math.MaxInt16), reflect.Uint16: kindOf[uint16](0, math.MaxUint16),
	reflect.Int32: kindOf[int32](math.MinInt32, math.MaxInt32), reflect.Uint32: kindOf[uint32](0, math.MaxUint32),
}

// A pool is strings that lie one after another.
type pool struct {
	bytes   Rep[string]
	offsets Rep[[]lms.Dynamic]
	offset  integerKind
	ordered bool // they are distinct and ascending, so their indices can stand for them
}

func (p *pool) size() Rep[int] { return SubC(Len(p.offsets), 1) }

func (p *pool) at(i Rep[int]) Rep[string] {
	offset := func(i Rep[int]) Rep[int] { return Convert[int](p.offset.widen(At(p.offsets, i))) }
	return Substring(p.bytes, offset(i), offset(AddC(i, 1)))
}

func indices(n Rep[int]) Rep[[]int] { return Tabulate(n, Rep[int].Rep) }

// scan makes rows that are their own numbers.
func (e *emitter) scan(n *plan.Node) *relation {
	if n.Input.Record != nil {
		return scanStaged(n)
	}
	count := lms.Cast[int](e.arguments[slot{stored: stored{input: n.Input}}])
	r := &relation{rows: lms.Cast[[]lms.Dynamic](indices(count)), columns: map[*plan.Column]expr{}, most: mostRows}
	for _, c := range n.Columns {
		s := stored{n.Input, c.Name}
		f, x := e.facts[s], e.storedColumn(s, c.Type, count)
		x.origin, x.identifies = r, f.unique
		r.columns[c], r.most = x, min(r.most, float64(f.rows))
		if f.unique {
			r.keys = append(r.keys, []*plan.Column{c})
		}
		if f.sorted {
			r.sorted = append(r.sorted, c)
		}
		if f.consecutive {
			r.consecutive = append(r.consecutive, c)
		}
	}
	return r
}

func (e *emitter) storedColumn(s stored, t table.Type, count Rep[int]) expr {
	f := e.facts[s]
	argument := func(p part) Rep[[]lms.Dynamic] { return lms.Cast[[]lms.Dynamic](e.arguments[slot{stored: s, part: p}]) }
	if t.Kind == table.StringKind && e.pools[s] == nil {
		bytes := lms.Cast[string](e.arguments[slot{stored: s, part: textBytes}])
		e.pools[s] = &pool{bytes, argument(textOffsets), integerKinds[f.offsets.Elem().Kind()], f.values != nil}
	}
	x := expr{shape: shape{Type: t, nullable: f.nullable, span: f.span, pool: e.pools[s]}}
	var data, flags Rep[[]lms.Dynamic] // cut to the count, so that one check of a row's number serves all columns
	if f.values != nil {
		data = Slice(argument(values), Const(0), count)
	}
	if f.nullable {
		flags = Slice(argument(nulls), Const(0), count)
	}
	x.at = func(row dynamic) value {
		i := lms.Cast[int](row)
		v := present(Convert[int64](i))
		if f.values != nil {
			v.data = x.load(At(data, i), f.values.Elem())
		}
		if f.nullable {
			if v.null = lms.Cast[bool](At(flags, i)); x.pool != nil {
				v.data = Select(v.null, x.zero(), v.data)
			}
		}
		return v
	}
	return x
}

// load returns the data that an element of type t stands for.
func (s shape) load(x dynamic, t reflect.Type) dynamic {
	if kind, ok := integerKinds[t.Kind()]; ok {
		return s.fromNum(exact.Of(kind.widen(x), kind.span))
	}
	switch t.Kind() {
	case reflect.Float32:
		return erase(Convert[float64](lms.Cast[float32](x)))
	case reflect.Struct:
		words := lms.Cast[table.Int128](x)
		return s.fromNum(exact.OfWords(highWord.Get(words), lowWord.Get(words), exact.Decimal))
	}
	return x
}
