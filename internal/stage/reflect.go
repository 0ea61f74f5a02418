package stage

import "reflect"

// This file does by reflection what the constraint lms.Staged does for types known statically.

var valueType = reflect.TypeFor[Value]()

// Carried returns T if t satisfies lms.Staged[t, T].
func Carried(t reflect.Type) (carried reflect.Type, ok bool) {
	unwrap, hasRep := t.MethodByName("Rep")
	wrap, hasWrap := t.MethodByName("Wrap")
	if t.Kind() == reflect.Interface || !hasRep || !hasWrap || unwrap.Type.NumIn() != 1 || unwrap.Type.NumOut() != 1 {
		return nil, false
	}
	rep := unwrap.Type.Out(0)
	if rep.Kind() != reflect.Struct || rep.NumField() != 2 || rep.Field(1).Type != valueType ||
		wrap.Type != reflect.FuncOf([]reflect.Type{t, rep}, []reflect.Type{t}, false) {
		return nil, false
	}
	return rep.Field(0).Type.Elem().In(0), true
}

// Wrap returns v as the staged type t.
func Wrap(t reflect.Type, v Value) reflect.Value {
	wrap := reflect.Zero(t).MethodByName("Wrap")
	rep := reflect.New(wrap.Type().In(0)).Elem()
	field(rep, 1).Set(reflect.ValueOf(v))
	return wrap.Call([]reflect.Value{rep})[0]
}

// Unwrap returns the value inside x, if x has a staged type.
func Unwrap(x any) (v Value, ok bool) {
	if x == nil {
		return Value{}, false
	}
	if _, ok := Carried(reflect.TypeOf(x)); !ok {
		return Value{}, false
	}
	out := reflect.ValueOf(x).MethodByName("Rep").Call(nil)[0]
	rep := reflect.New(out.Type()).Elem()
	rep.Set(out)
	return field(rep, 1).Interface().(Value), true
}

// HoldsValues reports whether a staged value can be reached from t, other than through an interface.
func HoldsValues(t reflect.Type) bool { return holdsValues(t, map[reflect.Type]bool{}) }

func holdsValues(t reflect.Type, seen map[reflect.Type]bool) bool {
	if t == valueType || seen[t] {
		return t == valueType
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsValues(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsValues(f.Type, seen) {
				return true
			}
		}
	}
	return false
}

// WrapAll wraps each value in the type that has its number.
func WrapAll(typeOf func(int) reflect.Type, values []Value) (wrapped []reflect.Value) {
	for i, v := range values {
		wrapped = append(wrapped, Wrap(typeOf(i), v))
	}
	return wrapped
}

// UnwrapAll unwraps values of staged types.
func UnwrapAll(wrapped []reflect.Value) (values []Value) {
	for _, x := range wrapped {
		v, _ := Unwrap(x.Interface())
		values = append(values, v)
	}
	return values
}
