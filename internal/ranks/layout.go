package ranks

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/valuecodec"
	"github.com/kiln-dsl/kiln/ir"
)

// A Layout says what of a value the ranks hold in parts, and what they all hold.
type Layout struct {
	typ     reflect.Type
	pieces  []piece
	methods []piece // the values that have a method Partition
}

// A piece is a value within another.
type piece struct {
	name        string // such as ".Data"
	typ         reflect.Type
	offset      uintptr
	partitioned bool
}

func (p piece) in(value unsafe.Pointer) reflect.Value {
	return reflect.NewAt(p.typ, unsafe.Add(value, p.offset)).Elem()
}

// LayoutOf returns that of a type. World is the second parameter of methods named Partition.
func LayoutOf(t reflect.Type, partitioned bool, world reflect.Type) (l *Layout, err error) {
	l = &Layout{typ: t}
	var visit func(p piece, prepared bool)
	visit = func(p piece, prepared bool) {
		if p.partitioned && !prepared {
			var mistake error
			if prepared, mistake = hasPartition(p.typ, world); prepared {
				l.methods = append(l.methods, p)
			}
			err = cmp.Or(err, mistake)
		}
		switch t := ir.TypeOf(p.typ); {
		case t.Kind() != ir.Struct:
			p.partitioned = p.partitioned && t.Kind() == ir.Slice
			l.pieces = append(l.pieces, p)
		case t.IsArray():
			for i, f := range t.Fields() {
				visit(piece{fmt.Sprintf("%s[%d]", p.name, i), p.typ.Elem(), p.offset + uintptr(f.Offset), p.partitioned}, prepared)
			}
		default:
			for f := range p.typ.Fields() {
				visit(piece{p.name + "." + f.Name, f.Type, p.offset + f.Offset, p.partitioned && f.Tag.Get("kiln") != "whole"}, prepared)
			}
		}
	}
	visit(piece{typ: t, partitioned: partitioned}, false)
	return l, err
}

// hasPartition fails for a method that takes a World but has another signature, since to pass over it would give wrong results.
func hasPartition(t, world reflect.Type) (bool, error) {
	m, ok := reflect.PointerTo(t).MethodByName("Partition")
	if !ok || !slices.Contains(slices.Collect(m.Type.Ins()), world) {
		return false, nil
	}
	in, out := []reflect.Type{reflect.PointerTo(t), reflect.TypeFor[context.Context](), world}, []reflect.Type{t, reflect.TypeFor[error]()}
	if m.Type == reflect.FuncOf(in, out, false) {
		return true, nil
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && m.Type.NumOut() > 0 && m.Type.Out(0) == f.Type { // the method is that of the field
				return false, nil
			}
		}
	}
	return false, fmt.Errorf("the method Partition of %v must take a context.Context and a %v, and return a %v and an error", t, world, t)
}

// Partitioned reports for each of the type's [ir.Type.Leaves] whether it is.
func (l *Layout) Partitioned() (leaves []bool) {
	for _, p := range l.pieces {
		leaves = append(leaves, slices.Repeat([]bool{p.partitioned}, len(ir.TypeOf(p.typ).Leaves()))...)
	}
	return leaves
}

// Prepared reports whether [Layout.Prepare] has anything to do.
func (l *Layout) Prepared() bool { return len(l.methods) > 0 }

func (l *Layout) clone(value unsafe.Pointer) unsafe.Pointer {
	v := reflect.New(l.typ)
	v.Elem().Set(reflect.NewAt(l.typ, value).Elem())
	return v.UnsafePointer()
}

// Prepare returns what the methods named Partition make of a value.
func (l *Layout) Prepare(ctx context.Context, world any, value unsafe.Pointer) (unsafe.Pointer, error) {
	if l.Prepared() {
		value = l.clone(value)
	}
	for _, p := range l.methods {
		out := p.in(value).Addr().MethodByName("Partition").Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(world)})
		if err, _ := out[1].Interface().(error); err != nil {
			return nil, err
		}
		p.in(value).Set(out[0])
	}
	return value, nil
}

// Keep cuts each partitioned slice of a value down to a share of it.
func (l *Layout) Keep(value unsafe.Pointer, share func(n int) (lo, hi int)) {
	for _, p := range l.pieces {
		if xs := p.in(value); p.partitioned {
			xs.Set(xs.Slice(share(xs.Len())))
		}
	}
}

// Gather returns a value with all its slices whole.
func (w *World) Gather(ctx context.Context, l *Layout, value unsafe.Pointer) (unsafe.Pointer, error) {
	value = l.clone(value)
	for _, p := range l.pieces {
		if !p.partitioned {
			continue
		}
		codec, err := valuecodec.Of(p.typ)
		if err != nil {
			return nil, fmt.Errorf("kiln: the interpreter needs partitioned arguments whole, but %w", err)
		}
		err = w.Step(ctx, Step{Kind: "gather of an argument, for the interpreter"}, func(c *Channel) error {
			xs, part := p.in(value), reflect.New(p.typ)
			parts, err := c.AllGatherParts(codec.Encode(xs.Addr().UnsafePointer()))
			xs.SetZero()
			for r := 0; err == nil && r < len(parts); r++ {
				err = codec.Decode(part.UnsafePointer(), parts[r])
				xs.Set(reflect.AppendSlice(xs, part.Elem()))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return value, nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum returns zero for a value that has pointers in it.
func checksum(v reflect.Value) (sum uint32) {
	if codec, err := valuecodec.Of(v.Type()); err == nil {
		codec.Write(v.Addr().UnsafePointer(), func(b []byte) { sum = crc32.Update(sum, castagnoli, b) })
	}
	return sum
}

// CompareArguments fails unless all ranks have the same of whatever is not partitioned, as far as a checksum can tell.
func (w *World) CompareArguments(ctx context.Context, layouts []*Layout, args []unsafe.Pointer) error {
	var sums []uint32
	var where [][2]int
	for i, l := range layouts {
		for k, p := range l.pieces {
			if !p.partitioned && w.Size() > 1 && !strings.HasSuffix(p.name, "._") {
				sums, where = append(sums, checksum(p.in(args[i]))), append(where, [2]int{i, k})
			}
		}
	}
	return w.Step(ctx, Step{Kind: "comparison of the arguments"}, func(c *Channel) error {
		parts, err := c.AllGatherParts(bytesOf(sums))
		for r, part := range parts {
			for k, at := range where {
				if !slices.Equal(part[4*k:][:4], parts[0][4*k:][:4]) {
					return differs(at[0], layouts[at[0]].pieces[at[1]].name, r)
				}
			}
		}
		return err
	})
}

func differs(argument int, field string, rank int) error {
	what := fmt.Sprint("argument ", argument)
	if field != "" {
		what = fmt.Sprintf("%s of %s", field, what)
	}
	return fmt.Errorf("kiln: %s is not partitioned, so it must be equal on all ranks, but rank %d has another than rank 0", what, rank)
}

// Fingerprint returns a number that tells programs apart: their operations and constants, and some texts.
func Fingerprint(g *ir.Graph, texts ...string) uint64 {
	for _, g := range append([]*ir.Graph{g}, g.Functions()...) {
		var text []byte
		ir.ScheduleEarly(g).Walk(g.Root(), func(n *ir.Node) { text = describe(text, n) })
		for _, r := range g.Root().Results() {
			text = fmt.Append(text, r.ID(), " ")
		}
		texts = append(texts, string(text))
	}
	return SiteOf(texts...)
}

// describe leaves out addresses and lines, which may differ between builds of one program.
func describe(text []byte, n *ir.Node) []byte {
	text = fmt.Appendf(text, "%d %v %v %q", n.ID(), n.Op(), n.Type(), n.Text())
	switch n.Op() {
	case ir.OpData:
		data := reflect.New(n.Data().Type()).Elem()
		data.Set(n.Data())
		text = fmt.Append(text, data.Len(), checksum(data))
	case ir.OpExternal:
		text = append(text, n.External().Name...)
	case ir.OpForeign:
		text = append(text, n.Foreign().Symbol...)
	case ir.OpDef:
		text = append(text, n.Operation().Name...)
	default:
		text = fmt.Append(text, n.Imm())
	}
	values := slices.Clone(n.Args())
	for _, b := range n.Regions() {
		values = append(values, b.Results()...)
	}
	for _, v := range values {
		text = fmt.Append(text, " ", v.ID())
	}
	return append(text, '\n')
}
