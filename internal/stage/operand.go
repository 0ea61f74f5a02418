package stage

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// An operandWalk copies the struct of an operation, and replaces each value in it. It spells out
// the rest, which are the operation's attributes.
type operandWalk struct {
	Builder
	replace    func(Value) Value
	attributes strings.Builder
	depth      int
}

// mapOperands returns a copy of def that shares no slice with it, and its attributes.
func (b Builder) mapOperands(def any, replace func(Value) Value) (_ any, attributes string) {
	w := &operandWalk{Builder: b, replace: replace}
	v := reflect.ValueOf(&def).Elem()
	w.walk(v, nameOf(def))
	return def, w.attributes.String()
}

func nameOf(def any) string { return fmt.Sprintf("%T", def) }

var partType = reflect.TypeFor[*Part]()

func (w *operandWalk) note(x any) { fmt.Fprintf(&w.attributes, "%#v,", x) }

func (w *operandWalk) walk(v reflect.Value, path string) {
	if w.depth++; w.depth > MaxDepth {
		w.Fail("the fields of %.100s are nested more than %d deep, or lead to themselves", path, MaxDepth)
	}
	defer func() { w.depth-- }()
	switch t := v.Type(); {
	case t == valueType:
		old := v.Interface().(Value)
		if w.note(old == Value{}); old != (Value{}) {
			v.Set(reflect.ValueOf(w.replace(old)))
		}
	case t == partType:
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			w.walk(field(v, i), path+"."+t.Field(i).Name)
		}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		if w.note(v.Len()); t.Kind() == reflect.Slice && v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(t), v))
		}
		for i := range v.Len() {
			w.walk(v.Index(i), path)
		}
	case t.Kind() == reflect.Interface && !v.IsNil():
		inner := reflect.New(v.Elem().Type()).Elem()
		inner.Set(v.Elem())
		fmt.Fprintf(&w.attributes, "%p:", inner.Type())
		w.walk(inner, path)
		v.Set(inner)
	case t.Kind() == reflect.Func:
		w.Fail("%s is a func, which hides the Reps that it uses; use lms.NewLambda", path)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Pointer && HoldsValues(t):
		w.Fail("%s is a map, or a pointer that leads to Reps; use a slice or a struct", path)
	case t.Kind() == reflect.Pointer:
		w.note(v.Pointer())
	case v.CanFloat():
		w.note(math.Float64bits(v.Float()))
	default:
		w.note(v.Interface())
	}
}
