package stage

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A literal is a Go value that belongs to no graph until it is used.
type literal struct{ value reflect.Value }

// Const returns a private copy of the value at p as a literal.
func Const(p any) Value {
	if t := reflect.TypeOf(p).Elem(); !ir.TypeOf(t).Kind().IsScalar() && HoldsValues(t) {
		panic(errorAt(callsite.Caller(), "a %v holds staged values, so it cannot be a constant; build it with ops.SliceOf, ops.Array or ops.Struct", t))
	}
	v := Value{stamped: &stamped{literal: &literal{reflect.ValueOf(Snapshot(p)).Elem()}}}
	if p := current(); p != nil {
		v.scope, v.site = p.scope, callsite.Caller()
	}
	return v
}

// Snapshot returns a pointer to a copy of the value at p, which shares no slice with it that a program can see.
func Snapshot(p any) any {
	value := reflect.New(reflect.TypeOf(p).Elem())
	value.Elem().Set(reflect.ValueOf(p).Elem())
	unshare(value.Elem())
	return value.Interface()
}

// Literal returns the node for the value at p, which is kept and so must not change.
func (b Builder) Literal(p any) *ir.Node { return constant(b.Graph, reflect.ValueOf(p).Elem()) }

func (l *literal) node(g *ir.Graph) *ir.Node { return constant(g, l.value) }

// field returns field i of the addressable struct v, usable even if it is not exported, or
// element i of an array.
func field(v reflect.Value, i int) reflect.Value {
	if v.Kind() == reflect.Array {
		return v.Index(i)
	}
	f := v.Field(i)
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

// unshare replaces each slice that a program can see in v with a copy.
func unshare(v reflect.Value) {
	switch t := ir.TypeOf(v.Type()); {
	case t.Kind() == ir.Struct:
		for i := range t.Fields() {
			unshare(field(v, i))
		}
	case t.IsArray():
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case t.Kind() == ir.Slice:
		clone := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(clone, v)
		v.Set(clone)
		for i := 0; i < v.Len() && !t.IsFlat(); i++ {
			unshare(v.Index(i))
		}
	}
}

// checkConstantsStay refuses a program whose caller could change its constants through a result.
// Slices are copied on their way out, but a long array is copied as by assignment, even if it holds some.
func (b Builder) checkConstantsStay(results []*ir.Type) {
	returned := longArraysOfSlices(results...)
	if len(returned) == 0 {
		return
	}
	for _, g := range append([]*ir.Graph{b.Graph}, b.Functions()...) {
		for _, n := range g.Nodes() {
			if n.Op() != ir.OpData {
				continue
			}
			for _, t := range longArraysOfSlices(n.Type()) {
				if slices.Contains(returned, t) {
					panic(errorAt(n.Sites()[0], "the function returns a %v, which would share its slices with this constant; use a slice of slices", t))
				}
			}
		}
	}
}

// longArraysOfSlices returns the opaque arrays that are among the readable parts of some types, and hold slices.
func longArraysOfSlices(types ...*ir.Type) (arrays []*ir.Type) {
	var holdsSlices func(t *ir.Type) bool
	holdsSlices = func(t *ir.Type) (holds bool) {
		switch {
		case t.Kind() == ir.Slice:
			holdsSlices(t.Elem())
			return true
		case t.Kind() == ir.Opaque && t.IsArray() && holdsSlices(ir.TypeOf(t.GoType().Elem())):
			arrays = append(arrays, t)
			return true
		}
		for _, f := range t.Fields() {
			holds = holdsSlices(f.Type) || holds
		}
		return holds
	}
	for _, t := range types {
		holdsSlices(t)
	}
	return arrays
}

func constant(g *ir.Graph, v reflect.Value) *ir.Node {
	switch t := ir.TypeOf(v.Type()); {
	case t.Kind() == ir.Bool:
		return g.Bool(v.Bool())
	case t.Kind().IsSigned():
		return g.Const(t, uint64(v.Int()))
	case t.Kind().IsInteger():
		return g.Const(t, v.Uint())
	case t.Kind().IsFloat():
		return g.Const(t, ir.FloatBits(t.Kind(), v.Float()))
	case t.Kind() == ir.String:
		return g.Apply(ir.OpString, g.Data(reflect.ValueOf([]byte(v.String()))))
	case t.Kind() == ir.Slice:
		return g.Data(v)
	case t.Kind() == ir.Struct:
		fields := make([]*ir.Node, len(t.Fields()))
		for i := range fields {
			fields[i] = constant(g, field(v, i))
		}
		return g.New(ir.OpStruct, t, 0, fields...)
	}
	// An opaque value is known only by its address, so it needs a slice to live in.
	return g.Apply(ir.OpIndex, g.Data(reflect.SliceAt(v.Type(), v.Addr().UnsafePointer(), 1)), g.Int(0))
}
