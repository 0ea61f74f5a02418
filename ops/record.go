package ops

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
)

// A Column is one field of a record. Its name may be any text.
type Column struct {
	Name string
	Type reflect.Type
}

// RecordOf returns the Go struct type that has the columns as its fields, in order. Values of that
// type are staged as Rep[lms.Dynamic], and get all that other structs get. Go code reaches field
// i with [reflect.Value.Field].
func RecordOf(columns ...Column) (reflect.Type, error) {
	var fields []reflect.StructField
	for i, c := range columns {
		switch {
		case c.Type == nil:
			return nil, fmt.Errorf("the column %q has no type", c.Name)
		case slices.ContainsFunc(columns[:i], func(d Column) bool { return d.Name == c.Name }):
			return nil, fmt.Errorf("two columns are named %q", c.Name)
		}
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: c.Type, Tag: reflect.StructTag("kiln:" + strconv.Quote(c.Name))})
	}
	return reflect.StructOf(fields), nil
}

// Columns is the inverse of [RecordOf]. The fields of any other struct go by their names in Go.
func Columns(record reflect.Type) (columns []Column) {
	if record == nil || record.Kind() != reflect.Struct {
		return nil
	}
	for f := range record.Fields() {
		name, tagged := f.Tag.Lookup("kiln")
		if !tagged {
			name = f.Name
		}
		columns = append(columns, Column{name, f.Type})
	}
	return columns
}

// Record returns a struct of type t, with a value for each of its fields.
func Record(t reflect.Type, values ...Rep[lms.Dynamic]) Rep[lms.Dynamic] {
	b, args := begin(untypedAll(values)...)
	if t == nil || t.Kind() != reflect.Struct || t.NumField() != len(args) {
		b.Fail("%v is not a struct of %d fields", t, len(args))
	}
	for i, c := range Columns(t) {
		if ir.TypeOf(c.Type) != args[i].Type() {
			b.Fail("the column %q has the type %v, but is given a value of type %v", c.Name, c.Type, args[i].Type())
		}
	}
	return typed[lms.Dynamic](b.Unchecked(b.Struct(ir.TypeOf(t), args...)))
}

// ColumnOf returns the named field of a record. F is its type, or else lms.Dynamic.
func ColumnOf[F any](record Rep[lms.Dynamic], name string) Rep[F] {
	b, args := begin(untyped(record))
	var names []string
	for _, c := range Columns(args[0].Type().GoType()) {
		names = append(names, c.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		b.Fail("there is no column %q among %q", name, names)
	}
	if field := b.Field(args[0], i); !stage.Fits(field.Type(), typeOf[F]()) {
		b.Fail("the column %q has the type %v, not %v", name, field.Type(), typeOf[F]())
	}
	return typed[F](b.Unchecked(b.Field(args[0], i)))
}
