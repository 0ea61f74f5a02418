package ir

import (
	"fmt"
	"reflect"
	"strings"
)

// How much of a Go value is shown.
const (
	shownParts = 8 // elements and fields, at all depths together
	shownRunes = 40
)

// abridge writes the start of a Go value. It calls none of its methods, follows no pointer, and
// leaves out the fields that hold staged values.
func abridge(v reflect.Value) string {
	parts := shownParts
	return abridgeTo(&parts, v)
}

func abridgeAll(values []reflect.Value) string { return join(values, abridge) }

func abridgeTo(parts *int, v reflect.Value) string {
	var texts []string
	part := func(label string, x reflect.Value) (more bool) {
		if *parts--; *parts >= 0 {
			texts = append(texts, label+abridgeTo(parts, x))
		}
		return *parts >= 0
	}
	switch k := v.Kind(); {
	case !v.IsValid(), v.IsZero() && (k == reflect.Pointer || k == reflect.Interface):
		return "nil"
	case k == reflect.Interface:
		return abridgeTo(parts, v.Elem())
	case k == reflect.Bool:
		return fmt.Sprint(v.Bool())
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case k == reflect.Float32:
		return fmt.Sprint(float32(v.Float()))
	case k == reflect.Float64:
		return fmt.Sprint(v.Float())
	case v.CanComplex():
		return fmt.Sprint(v.Complex())
	case k == reflect.String:
		if start := fmt.Sprintf("%.*s", shownRunes, v.String()); len(start) < v.Len() {
			return fmt.Sprintf("%q /* %d bytes in all */", start+"...", v.Len())
		}
		return fmt.Sprintf("%q", v.String())
	case k == reflect.Slice, k == reflect.Array:
		for i := 0; i < v.Len() && part("", v.Index(i)); {
			i++
		}
		if len(texts) < v.Len() {
			texts = append(texts, fmt.Sprintf("... /* %d in all */", v.Len()))
		}
	case k == reflect.Struct:
		for f, x := range v.Fields() {
			if !contains(f.Type, reflect.TypeFor[*Node](), map[reflect.Type]bool{}) && !part(f.Name+": ", x) {
				texts = append(texts, "...")
				break
			}
		}
	default:
		return "(" + v.Type().String() + ")(...)"
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
