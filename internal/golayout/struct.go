package golayout

import (
	"fmt"
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// StructOf returns a Go struct that has a field of each type.
func StructOf(types []*ir.Type) reflect.Type {
	fields := make([]reflect.StructField, len(types))
	for i, t := range types {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: t.GoType()}
	}
	return reflect.StructOf(fields)
}
