package flow

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// A Value is a node, a record or a *[Slice]. Its type in the graph is that of its [Form].
type Value any

// A record is a struct or a short array that has been taken apart.
type record struct {
	typ    *ir.Type
	fields []Value
}

// expand takes apart the structs and slices in x.
func (o Op) expand(x Value) Value {
	switch x := x.(type) {
	case *ir.Node:
		if x.Kind() == ir.Slice {
			return o.fixed(x)
		}
		if x.Kind() == ir.Struct {
			return o.expand(o.record(x))
		}
	case record:
		r := record{x.typ, make([]Value, len(x.fields))}
		for i, f := range x.fields {
			r.fields[i] = o.expand(f)
		}
		return r
	}
	return x
}

// record returns a struct as a record that the caller may change.
func (o Op) record(x Value) record {
	if r, ok := x.(record); ok {
		return record{r.typ, append([]Value(nil), r.fields...)}
	}
	n := x.(*ir.Node)
	r := record{n.Type(), make([]Value, len(n.Type().Fields()))}
	for i := range r.fields {
		if n.Op() == ir.OpConst { // so that its slices are seen to be nil, even where nothing folds
			r.fields[i] = o.Zero(n.Type().Fields()[i].Type)
		} else {
			r.fields[i] = o.Field(n, i)
		}
	}
	return r
}

// leaves appends the nodes and slices of an expanded value.
func leaves(all []Value, x Value) []Value {
	r, ok := x.(record)
	if !ok {
		return append(all, x)
	}
	for _, f := range r.fields {
		all = leaves(all, f)
	}
	return all
}

// rebuild returns a value like x, whose leaves next gives in turn.
func rebuild(x Value, next func() Value) Value {
	r, ok := x.(record)
	if !ok {
		return next()
	}
	fields := make([]Value, len(r.fields))
	for i, f := range r.fields {
		fields[i] = rebuild(f, next)
	}
	return record{r.typ, fields}
}

// Snapshot returns a node for x as it is now.
func (o Op) Snapshot(x Value) *ir.Node {
	switch x := x.(type) {
	case *Slice:
		return o.freeze(x)
	case record:
		fields := make([]*ir.Node, len(x.fields))
		for i, f := range x.fields {
			fields[i] = o.Snapshot(f)
			if fields[i].Type() != x.typ.Fields()[i].Type {
				o.Fail(longArray, x.typ.Fields()[i].Type)
			}
		}
		return o.New(ir.OpStruct, x.typ, 0, fields...)
	}
	return x.(*ir.Node)
}

const longArray = "an array as long as a %v can be a variable or an argument, but the program cannot return one or put one in another value; use a slice"

// snapshotAs is Snapshot for a value that must have a type.
func (o Op) snapshotAs(t *ir.Type, x Value) *ir.Node {
	n := o.Snapshot(x)
	if n.Type() != t {
		o.Fail(longArray, t)
	}
	return n
}

// A virtual is a value on its way between two operations. Only code that is not lifted makes it a node.
type virtual struct {
	value Value
	form  *Form
}

// Node is part of [stage.Virtual].
func (v *virtual) Node(b stage.Builder) *ir.Node {
	o := resume(b)
	return v.form.plain(o, o.snapshotAs(v.form.Type, v.value))
}

// Parts is part of [stage.Virtual].
func (v *virtual) Parts() []*ir.Node { return parts(v.value) }

func parts(x Value) (nodes []*ir.Node) {
	for _, leaf := range leaves(nil, x) {
		s, isSlice := leaf.(*Slice)
		if !isSlice {
			nodes = append(nodes, leaf.(*ir.Node))
			continue
		}
		if s.fixed != nil {
			nodes = append(nodes, s.fixed)
		}
		for _, h := range s.holds {
			nodes = append(nodes, h.buffer)
		}
		nodes = append(nodes, s.start, s.length)
	}
	return nodes
}

// Open returns the value in a Rep of a Go type.
func (o Op) Open(t reflect.Type, v stage.Value) Value {
	if x, ok := o.VirtualOf(v).(*virtual); ok {
		return x.value
	}
	return FormOf(t).lifted(o, o.Node(v))
}

// Close is the inverse of Open.
func (o Op) Close(t reflect.Type, x Value) stage.Value {
	form := FormOf(t)
	if n, ok := x.(*ir.Node); ok && form.isPlain() && n.Type() == form.Type {
		return o.Value(n)
	}
	return o.Virtual(&virtual{x, form})
}

// Global returns the value that the Go variable at p had when this program first used it.
func (o Op) Global(p any) Value {
	if o.globals[p] == nil {
		o.globals[p] = stage.Snapshot(p)
	}
	return FormOf(reflect.TypeOf(p).Elem()).lifted(o, o.Literal(o.globals[p]))
}
