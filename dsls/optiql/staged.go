package optiql

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// FromRep returns the rows of a staged slice of structs, which are read in place. Use it inside a
// staged function, with [Collect].
//
// It has those of the columns of table.FromRows whose fields are bools, floats, strings, dates or integers
// other than uint, uint64 and uintptr, or an sql.Null of those. There are no statistics.
func FromRep[S ~[]T, T any](rows ops.Rep[S]) Query {
	return Query{at: here(), bind: func(b *binder) *view {
		in := &plan.Input{Staged: lms.Cast[[]lms.Dynamic](rows), Record: lms.TypeOf(rows).Elem()}
		if reflect.TypeFor[T]() != reflect.TypeFor[lms.Dynamic]() {
			in.Record = reflect.TypeFor[T]()
		}
		var fields []table.Field
		for _, m := range emit.Members(in.Record) {
			if m.Holds.Kind != 0 {
				fields = append(fields, table.Field{Name: m.Name, Type: m.Holds})
			}
		}
		b.inputs, b.sources = append(b.inputs, in), append(b.sources, nil)
		return b.scan(in, fields)
	}}
}

// Collect stages a query as part of the function that is being staged, and returns its rows as structs.
//
// The fields of T have the types that [FromRep] takes, and find their columns as for table.Rows.
// A value that a field cannot hold is an error of the call. Tables in the query become constants, and
// parameters have their defaults. A mistake in the query is a staging error.
func Collect[T any](q Query) ops.Rep[[]T] {
	record := reflect.TypeFor[T]()
	b, bound, err := bind(q.step(func(b *binder, in *view) *view { return b.fieldsFor(record, in) }), here())
	if mistake, ok := errors.AsType[*Error](err); ok {
		lms.At(mistake.File, mistake.Line, func() { lms.Fail("%s", mistake.Message) })
	}
	if b.world != nil {
		lms.Fail("a staged query cannot read a partitioned table; run it by itself")
	}
	data := emit.Data{Tables: map[*plan.Input]*table.Table{}, Params: defaults(b.params)}
	for _, in := range b.inputs {
		t, inMemory := in.Source.(*table.Table)
		if data.Tables[in] = t; !inMemory && in.Source != nil {
			lms.Fail("a staged query cannot read a file; read it into a table first")
		}
	}
	return lms.Cast[[]T](emit.Collect(bound, data, record, here().pos()))
}

// fieldsFor returns a value for each field of a struct.
func (b *binder) fieldsFor(record reflect.Type, in *view) *view {
	if record.Kind() != reflect.Struct {
		b.fail("a row must be a struct, not %v", record)
	}
	out := &view{rows: in.rows}
	for _, c := range emit.Members(record) {
		name, t := c.Name, c.Holds
		alike := slices.DeleteFunc(slices.Clone(in.names), func(other string) bool {
			return !strings.EqualFold(strings.ReplaceAll(other, "_", ""), strings.ReplaceAll(name, "_", ""))
		})
		if len(alike) == 1 {
			name = alike[0]
		}
		kinds := []table.Kind{t.Kind}
		if t == floatType {
			kinds = numbers
		} else if t.Kind == 0 {
			b.fail("a staged query cannot make the field %s, of the type %v", c.Name, c.Type)
		}
		out.add(b, c.Name, b.cast(b.want(in.get(b, name), "the field "+c.Name+", of the type "+c.Type.String()+",", kinds...), t))
	}
	return out
}
