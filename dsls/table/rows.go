package table

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// FromRows returns a compact copy of a slice of structs, with a column for each exported field.
//
// A field is a bool, a number, a string, a [Date], a [Decimal] or a [time.Time]; or, if it may be
// null, a pointer to one of those or an sql.Null of one. The tag `kiln:"name"` names its column,
// and `kiln:"-"` leaves it out. A column of decimals gets the largest of their scales.
func FromRows[T any](rows []T) (*Table, error) {
	members, err := membersOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	all, columns := reflect.ValueOf(rows), make([]*Column, len(members))
	for k, m := range members {
		at := func(row int) any { return load(all.Index(row).FieldByIndex(m.index), m.Type.Kind) }
		for row := 0; m.Type.Kind == DecimalKind && row < len(rows); row++ {
			if d, ok := at(row).(Decimal); ok {
				m.Type.Scale = max(m.Type.Scale, d.Scale)
			}
		}
		if columns[k], err = build(m.Field, len(rows), at); err != nil {
			return nil, err
		}
	}
	return New(columns...)
}

// Rows is the inverse of [FromRows]. Each field takes the column of its name or else the one that
// differs only in case and underscores; other columns are ignored. A float field takes any number.
// It is an error if another field cannot hold a value exactly, or cannot hold a null.
func Rows[T any](t *Table) ([]T, error) {
	members, err := membersOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	rows := make([]T, t.Len())
	all := reflect.ValueOf(rows)
	for _, m := range members {
		c, err := t.columnLike(m.Name)
		if err != nil {
			return nil, err
		}
		for row := range rows {
			if field, v := all.Index(row).FieldByIndex(m.index), c.Value(row); !store(field, v) {
				return nil, fmt.Errorf("the column %q has the %v %s at index %d, which a field of type %v cannot hold", c.name, c.Type(), c.cell(row), row, field.Type())
			}
		}
	}
	return rows, nil
}

func (t *Table) columnLike(name string) (*Column, error) {
	c, err := t.Column(name)
	alike := slices.DeleteFunc(t.Columns(), func(c *Column) bool {
		return !strings.EqualFold(strings.ReplaceAll(c.name, "_", ""), strings.ReplaceAll(name, "_", ""))
	})
	if err != nil && len(alike) == 1 {
		return alike[0], nil
	}
	return c, err
}

// A member is a field of a struct that stands for a column.
type member struct {
	Field
	index []int
}

func membersOf(t reflect.Type) (members []member, _ error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row must be a struct, not %v", t)
	}
	for f := range t.Fields() {
		name, tagged := f.Tag.Lookup("kiln")
		if !tagged {
			name = f.Name
		}
		switch kind := KindOf(f.Type); {
		case name == "-":
		case kind == 0 && f.Anonymous && f.Type.Kind() == reflect.Struct:
			inner, err := membersOf(f.Type)
			if err != nil {
				return nil, err
			}
			for _, m := range inner {
				members = append(members, member{m.Field, slices.Concat(f.Index, m.index)})
			}
		case !f.IsExported():
		case kind == 0:
			return nil, fmt.Errorf("no column can hold the field %s of %v, which has the type %v; tag it `kiln:\"-\"`", f.Name, t, f.Type)
		default:
			members = append(members, member{Field{name, Type{Kind: kind}}, f.Index})
		}
	}
	return members, nil
}

// KindOf returns the kind of column that [FromRows] makes of a field of type t, or else 0.
func KindOf(t reflect.Type) Kind {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	} else if isSQLNull(t) {
		t = t.Field(0).Type
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Date]():
		return DateKind
	case t == reflect.TypeFor[Decimal]():
		return DecimalKind
	case t == reflect.TypeFor[time.Time]():
		return TimeKind
	case zero.CanInt() || zero.CanUint():
		return IntKind
	case zero.CanFloat():
		return FloatKind
	}
	return map[reflect.Kind]Kind{reflect.Bool: BoolKind, reflect.String: StringKind}[t.Kind()]
}

func isSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

func load(field reflect.Value, kind Kind) any {
	switch {
	case field.Kind() == reflect.Pointer && field.IsNil(), isSQLNull(field.Type()) && !field.Field(1).Bool():
		return nil
	case field.Kind() == reflect.Pointer:
		field = field.Elem()
	case isSQLNull(field.Type()):
		field = field.Field(0)
	}
	switch {
	case kind == BoolKind:
		return field.Bool()
	case kind == FloatKind:
		return field.Float()
	case kind == StringKind:
		return field.String()
	case kind == IntKind && field.CanInt():
		return field.Int()
	case kind == IntKind && field.Uint() <= math.MaxInt64:
		return int64(field.Uint())
	}
	return field.Interface()
}

// store reports whether the field, which is zero, could take the value.
func store(field reflect.Value, v any) bool {
	switch t := field.Type(); {
	case v == nil:
		return t.Kind() == reflect.Pointer || isSQLNull(t)
	case t.Kind() == reflect.Pointer:
		field.Set(reflect.New(t.Elem()))
		field = field.Elem()
	case isSQLNull(t):
		field.Field(1).SetBool(true)
		field = field.Field(0)
	}
	kind := KindOf(field.Type())
	x := reflect.ValueOf(as(kind, v))
	if KindOf(x.Type()) != kind {
		return false
	}
	if kind == IntKind {
		if n := x.Int(); field.CanInt() && field.OverflowInt(n) || field.CanUint() && (n < 0 || field.OverflowUint(uint64(n))) {
			return false
		}
	}
	field.Set(x.Convert(field.Type()))
	return true
}

// as returns v as a value of the kind if it can, and otherwise as it is.
func as(kind Kind, v any) any {
	switch x := v.(type) {
	case int64:
		if kind == FloatKind || kind == DecimalKind {
			return as(kind, Decimal{Unscaled: widened(x)})
		}
	case Decimal:
		if kind == FloatKind {
			return x.Float64()
		}
		if kind != IntKind {
			break
		}
		if whole, ok := x.Rescale(0); ok && whole.Unscaled == widened(int64(whole.Unscaled.Lo)) {
			return int64(whole.Unscaled.Lo)
		}
	case Date:
		if kind == TimeKind {
			return x.Time()
		}
	}
	return v
}
