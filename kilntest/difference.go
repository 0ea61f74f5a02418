package kilntest

import (
	"fmt"
	"math"
	"reflect"
)

// difference returns the path to the first place where two values differ, and how; or "". It
// takes nil for empty, and compares by identity what programs can only pass along.
func difference(got, want reflect.Value, tolerance float64) string {
	same := true
	switch got.Kind() {
	case reflect.Float32, reflect.Float64:
		x, y := got.Float(), want.Float()
		same = math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y) ||
			tolerance > 0 && !math.IsInf(y, 0) && math.Abs(x-y) <= tolerance*math.Abs(y)
	case reflect.Slice, reflect.Array:
		if got.Len() != want.Len() {
			return fmt.Sprintf(" has length %d, want %d", got.Len(), want.Len())
		}
		for i := range got.Len() {
			if d := difference(got.Index(i), want.Index(i), tolerance); d != "" {
				return fmt.Sprintf("[%d]%s", i, d)
			}
		}
	case reflect.Struct:
		for i := range got.NumField() {
			if d := difference(got.Field(i), want.Field(i), tolerance); d != "" {
				return "." + got.Type().Field(i).Name + d
			}
		}
	case reflect.Interface:
		if !got.IsNil() && !want.IsNil() && got.Elem().Type() == want.Elem().Type() {
			return difference(got.Elem(), want.Elem(), tolerance)
		}
		same = got.IsNil() && want.IsNil()
	case reflect.Map, reflect.Func:
		same = got.Pointer() == want.Pointer()
	default:
		same = got.Equal(want)
	}
	if same {
		return ""
	}
	return fmt.Sprintf(" is %#v, want %#v", got, want)
}
