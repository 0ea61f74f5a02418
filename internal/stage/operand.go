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
	static     bool // it is over the static arguments of a call, whose length is limited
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

func (w *operandWalk) note(x any) {
	if fmt.Fprintf(&w.attributes, "%#v,", x); w.static && w.attributes.Len() > MaxStaticBytes {
		w.Fail("the static arguments take more than %d bytes to write down; pass a large one by pointer, and make one that keeps growing a Rep", MaxStaticBytes)
	}
}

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
		w.note(v.Len())
		if t.Kind() == reflect.Slice {
			if w.note(v.IsNil()); !v.IsNil() {
				v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
			}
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
	case w.static && (t.Kind() == reflect.Func || t.Kind() == reflect.Map):
		w.Fail("%s is a %v, which cannot be compared; pass a pointer to it, or a number that selects it", path, t.Kind())
	case t.Kind() == reflect.Func:
		w.Fail("%s is a func, which hides the Reps that it uses; use lms.NewLambda", path)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Pointer && HoldsValues(t):
		w.Fail("%s is a map, or a pointer that leads to Reps; use a slice or a struct", path)
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.UnsafePointer, t.Kind() == reflect.Chan:
		w.note(v.Pointer())
	case v.CanFloat():
		w.note(math.Float64bits(v.Float()))
	case v.CanComplex():
		w.note([2]uint64{math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex()))})
	case v.CanInt(): // not as its own type, whose GoString might give two values one text
		w.note(v.Int())
	case v.CanUint():
		w.note(v.Uint())
	case t.Kind() == reflect.Bool:
		w.note(v.Bool())
	case t.Kind() == reflect.String:
		w.note(v.String())
	default:
		w.note(nil)
	}
}
