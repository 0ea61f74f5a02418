package emit

import (
	"reflect"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	. "github.com/kiln-dsl/kiln/ops"
)

func resultType(t table.Type) reflect.Type {
	switch t.Kind {
	case table.BoolKind:
		return reflect.TypeFor[[]bool]()
	case table.FloatKind:
		return reflect.TypeFor[[]float64]()
	case table.DecimalKind:
		return reflect.TypeFor[[]table.Int128]()
	case table.StringKind:
		return reflect.TypeFor[[]string]()
	}
	return reflect.TypeFor[[]int64]()
}

func resultData(t table.Type, values any, nulls []bool) table.Data {
	d := table.Data{Type: t, Values: values}
	if texts, ok := values.([]string); ok {
		d.Values, d.Texts = nil, table.NewTexts(texts)
	}
	if len(nulls) > 0 {
		d.Nulls = nulls
	}
	return d
}

var (
	lowWord  = FieldOf(func(x *table.Int128) *uint64 { return &x.Lo })
	highWord = FieldOf(func(x *table.Int128) *int64 { return &x.Hi })
)

// resultColumns returns the values and the nulls of each output.
func (e *emitter) resultColumns(q *plan.Query) (columns []dynamic) {
	r := e.relation(e.Order(q))
	for _, out := range e.exprs(q.Outputs, r) {
		nulls := Const([]bool{})
		if out.nullable {
			nulls = Map(r.rows, func(row dynamic) truth { return out.at(row).null })
		}
		columns = append(columns, erase(Map(r.rows, func(row dynamic) dynamic {
			v := out.at(row)
			if out.Kind != table.DecimalKind {
				return out.plain(v)
			}
			high, low := out.num(v).Words()
			return erase(Struct(lowWord.Is(low), highWord.Is(high)))
		})), erase(nulls))
	}
	return columns
}

// plain returns the data of v as a function of the user's takes them.
func (s shape) plain(v value) dynamic {
	if s.Kind == table.StringKind {
		return erase(s.text(v))
	}
	return v.data
}
