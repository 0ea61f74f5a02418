package emit

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/optiql/internal/exact"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// A Member is a field of a staged struct that stands for a column.
type Member struct {
	Column
	Holds table.Type // zero if staged code cannot take it for one
	path  []string
}

type role uint8

const (
	skipped role = iota
	embedded
	member
)

// roleOf follows the rules of table.FromRows.
func roleOf(f reflect.StructField) role {
	switch {
	case f.Tag.Get("kiln") == "-":
	case f.Anonymous && f.Type.Kind() == reflect.Struct && table.KindOf(f.Type) == 0:
		return embedded
	case f.IsExported():
		return member
	}
	return skipped
}

// Members returns those of a struct, and of the structs embedded in it.
func Members(record reflect.Type) (members []Member) {
	for i, c := range Columns(record) {
		switch roleOf(record.Field(i)) {
		case member:
			members = append(members, Member{c, stagedType(c.Type), []string{c.Name}})
		case embedded:
			for _, m := range Members(c.Type) {
				members = append(members, Member{m.Column, m.Holds, slices.Insert(m.path, 0, c.Name)})
			}
		}
	}
	return members
}

func stagedType(field reflect.Type) table.Type {
	kind := table.KindOf(field)
	if kind != 0 && field.Kind() == reflect.Struct && field.PkgPath() == "database/sql" {
		field = field.Field(0).Type
	}
	if _, known := integerKinds[field.Kind()]; field.Kind() == reflect.Pointer || field.Kind() == reflect.Struct || kind == table.IntKind && !known {
		return table.Type{}
	}
	return table.Type{Kind: kind}
}

// scanStaged reads the user's structs in place. Nothing is known of them but their types.
func scanStaged(n *plan.Node) *relation {
	r := &relation{rows: n.Input.Staged, columns: map[*plan.Column]expr{}, most: mostRows}
	for _, field := range Members(n.Input.Record) {
		for _, c := range n.Columns {
			if c.Name == field.Name {
				r.columns[c] = stagedColumn(field)
			}
		}
	}
	return r
}

func stagedColumn(field Member) expr {
	x := expr{shape: anyOf(field.Holds, field.Type.Kind() == reflect.Struct)}
	inner := field.Column
	if x.nullable {
		inner = Columns(field.Type)[0]
	}
	if kind, ok := integerKinds[inner.Type.Kind()]; ok {
		x.span = kind.span
	}
	x.at = func(row dynamic) value {
		for _, name := range field.path {
			row = ColumnOf[lms.Dynamic](row, name)
		}
		v := present(row)
		if x.nullable {
			v = value{Not(ColumnOf[bool](v.data, "Valid")), ColumnOf[lms.Dynamic](v.data, inner.Name)}
		}
		return value{v.null, x.load(v.data, inner.Type)}
	}
	return x
}

// Collect stages q in the current program, with its tables as constants. Its outputs are the members of a record.
func Collect(q *plan.Query, d Data, record reflect.Type, pos plan.Pos) Rep[[]lms.Dynamic] {
	p := prepare(q, d, nil)
	e := p.emitter(d, mapped(p.arguments(d), lms.ConstOf))
	r := e.relation(e.Order(q))
	outputs := e.exprs(q.Outputs, r)
	return Map(r.rows, func(row dynamic) dynamic {
		next := 0
		return assemble(record, func(c Column) dynamic {
			x := outputs[next]
			next++
			return x.field(x.at(row), c, pos)
		})
	})
}

// assemble returns a struct whose members come from a function, in order. Its other fields are zero.
func assemble(record reflect.Type, of func(Column) dynamic) dynamic {
	var fields []dynamic
	for i, c := range Columns(record) {
		switch roleOf(record.Field(i)) {
		case member:
			fields = append(fields, of(c))
		case embedded:
			fields = append(fields, assemble(c.Type, of))
		default: // in a struct, even a nil interface has a type
			box := reflect.StructOf([]reflect.StructField{{Name: "Zero", Type: c.Type}})
			fields = append(fields, ColumnOf[lms.Dynamic](lms.ConstOf(reflect.Zero(box).Interface()), "Zero"))
		}
	}
	return Record(record, fields...)
}

// field returns v as a field of the user's struct.
func (s shape) field(v value, c Column, pos plan.Pos) dynamic {
	if c.Type.Kind() == reflect.Struct { // an sql.Null
		inner := s.field(present(Select(v.null, s.zero(), v.data)), Column{Name: c.Name, Type: c.Type.Field(0).Type}, pos)
		return Record(c.Type, inner, erase(Not(v.null)))
	}
	x := check(s.plain(v), Not(v.null), pos, "the field "+c.Name+" cannot hold a null")
	switch {
	case c.Type.Kind() == reflect.Float32:
		return erase(Convert[float32](lms.Cast[float64](x)))
	case s.isExact():
		n := integerKinds[c.Type.Kind()]
		fitted, ok := exact.Of(lms.Cast[int64](x), s.span).Fit(n.span)
		return n.narrow(check(fitted.Int64(), ok, pos, "overflow: the field "+c.Name+" cannot hold a value"))
	}
	return x
}
