package header

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/ir"
)

func compare(f *ir.Foreign, prototype *dwarf.FuncType) error {
	params := parameters(prototype)
	if slices.ContainsFunc(params, is[*dwarf.DotDotDotType]) {
		return errors.New("a variadic function cannot be called")
	}
	if f.Signature.NumIn() != len(params) {
		return fmt.Errorf("it is declared with %d parameters, but has %d", f.Signature.NumIn(), len(params))
	}
	for i, param := range params {
		if err := match(declared(f.Signature.In(i), f.Writes[i]), forParameter(param)); err != nil {
			return fmt.Errorf("parameter %d %w", i+1, err)
		}
	}
	result := prototype.ReturnType
	switch void := result == nil || is[*dwarf.VoidType](underlying(result)); {
	case void && f.Signature.NumOut() > 0:
		return errors.New("it is declared with a result, but has none")
	case void, f.Signature.NumOut() == 0 && forValue(result) != nil: // what comes back in a register can be ignored
		return nil
	}
	got := "nothing"
	for t := range f.Signature.Outs() {
		got = declared(t, false)
	}
	if err := match(got, forValue(result)); err != nil {
		return fmt.Errorf("the result %w", err)
	}
	return nil
}

func match(got string, accepted []string) error {
	switch {
	case slices.Contains(accepted, got):
		return nil
	case accepted == nil:
		return errors.New("has a type that cannot be passed")
	case len(accepted) > 3:
		return fmt.Errorf("is declared as %s, but should be like %s", got, accepted[0])
	}
	return fmt.Errorf("is declared as %s, but should be %s", got, strings.Join(accepted, " or "))
}

// declared spells a type of a signature as package ops has it, but by its kinds.
func declared(t reflect.Type, buffer bool) string {
	switch {
	case buffer:
		return "Buffer[" + sized(t.Elem()).String() + "]"
	case t.Kind() == reflect.Slice:
		return "Rep[[]" + sized(t.Elem()).String() + "]"
	}
	return "Rep[" + sized(t).String() + "]"
}

func sized(t reflect.Type) reflect.Kind {
	switch t.Kind() {
	case reflect.Int:
		return reflect.Int64
	case reflect.Uint:
		return reflect.Uint64
	}
	return t.Kind()
}

// forValue returns the declarations that suit a C value, the likeliest first.
func forValue(t dwarf.Type) []string { return wrap("Rep[%v]", kindsOf(t)) }

// forParameter also has those for the memory that a pointer leads to.
func forParameter(t dwarf.Type) (accepted []string) {
	pointer, ok := underlying(t).(*dwarf.PtrType)
	if !ok {
		return forValue(t)
	}
	elem := innermost(pointer.Type)
	kinds, text := kindsOf(elem), spell(underlying(pointer.Type)) == "char"
	switch {
	case spell(elem) == "char":
		kinds = []reflect.Kind{reflect.Uint8, reflect.Int8}
	case is[*dwarf.VoidType](elem):
		kinds = scalars
	case is[*dwarf.ComplexType](elem): // which C lays out as an array of two
		kinds = floats[elem.Size()/2]
	}
	if isConst(pointer.Type) {
		if accepted = wrap("Rep[[]%v]", kinds); text {
			accepted = slices.Insert(accepted, 0, "Rep[string]")
		}
	}
	return slices.Concat(accepted, wrap("Buffer[%v]", kinds), forValue(t))
}

func wrap(format string, kinds []reflect.Kind) (texts []string) {
	for _, k := range kinds {
		texts = append(texts, fmt.Sprintf(format, k))
	}
	return texts
}

var (
	signed   = map[int64][]reflect.Kind{1: {reflect.Int8}, 2: {reflect.Int16}, 4: {reflect.Int32}, 8: {reflect.Int64}}
	unsigned = map[int64][]reflect.Kind{1: {reflect.Uint8}, 2: {reflect.Uint16}, 4: {reflect.Uint32}, 8: {reflect.Uint64, reflect.Uintptr}}
	floats   = map[int64][]reflect.Kind{4: {reflect.Float32}, 8: {reflect.Float64}}
	scalars  = slices.Concat(unsigned[1], unsigned[2], unsigned[4], unsigned[8], signed[1], signed[2], signed[4], signed[8],
		floats[4], floats[8], []reflect.Kind{reflect.Bool})
)

// kindsOf returns the kinds of Go that are passed as t is.
func kindsOf(t dwarf.Type) []reflect.Kind {
	switch t := underlying(t).(type) {
	case *dwarf.BoolType:
		return []reflect.Kind{reflect.Bool}
	case *dwarf.IntType, *dwarf.CharType:
		return signed[t.Size()]
	case *dwarf.UintType, *dwarf.UcharType:
		return unsigned[t.Size()]
	case *dwarf.EnumType:
		return slices.Concat(signed[t.Size()], unsigned[t.Size()])
	case *dwarf.FloatType:
		return floats[t.Size()]
	case *dwarf.PtrType:
		return []reflect.Kind{reflect.Uintptr}
	}
	return nil
}
