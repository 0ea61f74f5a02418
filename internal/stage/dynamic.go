package stage

import (
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// Dynamic stands in a static type for one that is made at staging. It has a size, so that two
// fields of this type have different addresses.
type Dynamic struct{ _ uint64 }

var dynamicType = ir.TypeOf(reflect.TypeFor[Dynamic]())

// IsDynamic reports whether Dynamic is a part of t.
func IsDynamic(t *ir.Type) bool {
	for _, f := range t.Fields() {
		if IsDynamic(f.Type) {
			return true
		}
	}
	return t == dynamicType || t.Kind() == ir.Slice && IsDynamic(t.Elem())
}

// Fits reports whether a value of the actual type may have the static one.
func Fits(actual, static *ir.Type) bool {
	switch {
	case static == dynamicType:
		return true
	case !IsDynamic(static):
		return actual == static
	case actual.Kind() != static.Kind() || len(actual.Fields()) != len(static.Fields()):
		return false
	case static.Kind() == ir.Slice:
		return Fits(actual.Elem(), static.Elem())
	}
	for i, f := range static.Fields() {
		if !Fits(actual.Fields()[i].Type, f.Type) {
			return false
		}
	}
	return true
}

// Unchecked is [Builder.Value] for a value whose type Go will not know. The program is then
// checked once it is complete.
func (b Builder) Unchecked(n *ir.Node) Value {
	main, _ := b.program.main()
	main.dynamic = true
	return b.Value(n)
}
