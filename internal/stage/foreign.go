package stage

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/ir"
)

// An Argument of a C function is a value, or else a part of a buffer.
type Argument struct {
	Value  Value
	Buffer Span
}

// CallForeign stages an operation that becomes a call of f on the targets that can make one. Its
// lowering, for the others, calls the equivalent, which is the zero Value if there is none.
func (b Builder) CallForeign(f *ir.Foreign, equivalent reflect.Value, args []Argument) []Value {
	if !f.Pure && b.InReduction() {
		b.Fail("the function of a reduction runs an unspecified number of times, so it cannot call the C function %s, which is not Pure", f.Symbol)
	}
	operands := make([][]*ir.Node, len(args))
	for i, arg := range args {
		if s := arg.Buffer; f.Writes[i] {
			operands[i] = []*ir.Node{b.Access(s.Root, s.Part, true), b.Node(s.Start), b.Node(s.Length)}
		} else {
			operands[i] = b.Nodes(arg.Value)
		}
	}
	o := &ir.Operation{Name: f.Symbol, Key: fmt.Sprintf("%p", f), Foreign: f}
	n := b.Def(o, func([]*ir.Node) []*ir.Node { return b.callEquivalent(f, equivalent, operands) }, slices.Concat(operands...)...)
	return []Value{b.Value(n)}[:f.Signature.NumOut()]
}

// A window is the part of a buffer that the arguments of one call lie in. Go code gets one copy of
// it, so arguments that overlap in C do so there too.
type window struct{ buffer, start, end *ir.Node }

func (b Builder) windows(f *ir.Foreign, operands [][]*ir.Node) (windows []window, ofParam []int) {
	ofParam = make([]int, len(operands))
	for i, x := range operands {
		if !f.Writes[i] {
			continue
		}
		own := window{x[0], x[1], b.Apply(ir.OpAdd, x[1], x[2])}
		k := slices.IndexFunc(windows, func(w window) bool { return w.buffer == own.buffer })
		if k < 0 {
			k, windows = len(windows), append(windows, own)
		} else {
			windows[k] = window{own.buffer, b.Apply(ir.OpMin, windows[k].start, own.start), b.Apply(ir.OpMax, windows[k].end, own.end)}
		}
		ofParam[i] = k
	}
	return windows, ofParam
}

// callEquivalent sends Go the windows, and then each argument: a buffer's as a start and a length.
// It gets back the windows, and then the result.
func (b Builder) callEquivalent(f *ir.Foreign, equivalent reflect.Value, operands [][]*ir.Node) []*ir.Node {
	windows, ofParam := b.windows(f, operands)
	var in []*ir.Node
	for _, w := range windows {
		in = append(in, b.Apply(ir.OpFreeze, w.buffer, w.start, b.Apply(ir.OpSub, w.end, w.start)))
	}
	result := ir.Bool.Type() // of a function that has none
	for t := range f.Signature.Outs() {
		result = ir.TypeOf(t)
	}
	out := append(ir.TypesOf(in), result)
	for i, x := range operands {
		if f.Writes[i] {
			x = []*ir.Node{b.Apply(ir.OpSub, x[1], windows[ofParam[i]].start), x[2]}
		}
		in = append(in, x...)
	}

	e := &ir.External{Name: f.Symbol, In: golayout.StructOf(ir.TypesOf(in)), Out: golayout.StructOf(out), Of: f}
	if equivalent.IsValid() {
		e.Call = adapt(e, equivalent, ofParam)
	}
	reply := b.CallExternal(e, []*ir.Type{ir.TypeOf(e.Out)}, b.Struct(ir.TypeOf(e.In), in...))[0]
	for k, w := range windows {
		b.For(b.Apply(ir.OpSub, w.end, w.start), nil, func(i []*ir.Node) []*ir.Node {
			b.Apply(ir.OpStore, w.buffer, b.Apply(ir.OpAdd, w.start, i[0]), b.Apply(ir.OpIndex, b.Field(reply, k), i[0]))
			return nil
		})
	}
	return []*ir.Node{b.Field(reply, len(windows))}
}

// adapt returns the Go side of callEquivalent.
func adapt(e *ir.External, equivalent reflect.Value, windowOf []int) func(context.Context, unsafe.Pointer, unsafe.Pointer) error {
	windows := e.Out.NumField() - 1
	return func(_ context.Context, inAt, outAt unsafe.Pointer) error {
		in, out := reflect.NewAt(e.In, inAt).Elem(), reflect.NewAt(e.Out, outAt).Elem()
		var args []reflect.Value
		for next := windows; next < in.NumField(); next++ {
			i, x := len(args), in.Field(next)
			switch t := e.Of.Signature.In(i); {
			case e.Of.Writes[i]:
				next++
				start, end := int(x.Int()), int(x.Int()+in.Field(next).Int())
				x = reinterpret(in.Field(windowOf[i]), t).Slice3(start, end, end)
			case t.Kind() == reflect.String:
				x = x.Slice(0, x.Len()-1).Convert(t)
			default:
				x = reinterpret(x, t)
			}
			args = append(args, x)
		}
		for _, y := range equivalent.Call(args) {
			reinterpret(out.Field(windows), y.Type()).Set(y)
		}
		for k := range windows {
			out.Field(k).Set(in.Field(k))
		}
		return nil
	}
}

// reinterpret gives a variable another type of the same layout, as the graph does not tell int from int64.
func reinterpret(v reflect.Value, t reflect.Type) reflect.Value {
	return reflect.NewAt(t, v.Addr().UnsafePointer()).Elem()
}
