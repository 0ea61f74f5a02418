package interp

import (
	"math"
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

func constant(t *ir.Type, bits uint64) value {
	switch k := t.Kind(); {
	case k == ir.Bool:
		return value{atom: bits != 0}
	case k == ir.Float32:
		return value{atom: math.Float32frombits(uint32(bits))}
	case k == ir.Float64:
		return value{atom: math.Float64frombits(bits)}
	case k.IsInteger():
		return value{atom: convert(k, bits)}
	case k == ir.String:
		return value{atom: ""}
	}
	var zero value
	for _, f := range t.Fields() {
		zero.parts = append(zero.parts, constant(f.Type, 0))
	}
	return zero
}

// field returns field i of the addressable struct v, usable even if it is not exported, or
// element i of an array.
func field(v reflect.Value, i int) reflect.Value {
	if v.Kind() == reflect.Array {
		return v.Index(i)
	}
	return reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem()
}

func fromGo(v reflect.Value) value {
	var parts []value
	switch k := ir.TypeOf(v.Type()).Kind(); {
	case k == ir.Bool:
		return value{atom: v.Bool()}
	case k.IsSigned():
		return value{atom: convert(k, v.Int())}
	case k.IsInteger():
		return value{atom: convert(k, v.Uint())}
	case k.IsFloat():
		return value{atom: convert(k, v.Float())}
	case k == ir.String:
		return value{atom: v.String()}
	case k == ir.Opaque:
		return value{atom: v}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, fromGo(field(v, i)))
		}
	default:
		parts = make([]value, v.Len())
		for i := range parts {
			parts[i] = fromGo(v.Index(i))
		}
	}
	return value{parts: parts}
}

// toGo stores v in dst. Slices are always fresh, and nil if they are empty.
func toGo(dst reflect.Value, v value) {
	switch k := ir.TypeOf(dst.Type()).Kind(); {
	case k.IsScalar(), k == ir.String:
		dst.Set(reflect.ValueOf(v.atom).Convert(dst.Type()))
	case k == ir.Struct:
		for i, part := range v.parts {
			toGo(field(dst, i), part)
		}
	case k == ir.Opaque && v.atom != nil:
		dst.Set(v.atom.(reflect.Value))
	case len(v.parts) == 0:
		dst.SetZero()
	default:
		dst.Set(reflect.MakeSlice(dst.Type(), len(v.parts), len(v.parts)))
		for i, part := range v.parts {
			toGo(dst.Index(i), part)
		}
	}
}

// elements returns a Go array as a slice.
func elements(t *ir.Type, array value) value {
	if t.Kind() == ir.Struct {
		return array
	}
	v := reflect.New(t.GoType()).Elem()
	toGo(v, array)
	return fromGo(v.Slice(0, v.Len()))
}
