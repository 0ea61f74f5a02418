package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// This file translates the vectors of fixed width that a program makes itself. Each is cut into
// parts that fit a register, or else into scalars.

func (u *Unit) parts(t *ir.Type) (part kir.Type, count int) {
	lanes := min(t.Lanes(), u.vectorBytes/t.Elem().Size())
	if lanes < 2 || 8*lanes < min(u.vectorBytes, narrowBytes) { // too few to fill a mask
		return typeOf(t.Elem()), t.Lanes()
	}
	return kir.Type{Kind: t.Elem().Kind(), Lanes: lanes}, t.Lanes() / lanes
}

func lane(v value, k int) *kir.Expr {
	if lanes := v[0].Type.Lanes; lanes > 0 {
		return kir.Extract(v[k/lanes], k%lanes)
	}
	return v[k]
}

func (t *translator) pack(n *ir.Node) (v value) {
	part, count := t.parts(n.Type())
	lanes := each(n.Args(), t.scalar)
	switch {
	case part.Lanes == 0:
		return lanes
	case len(slices.Compact(slices.Clone(n.Args()))) == 1:
		return slices.Repeat(value{t.Let(kir.Splat(lanes[0], part.Lanes))}, count)
	}
	for some := range slices.Chunk(lanes, part.Lanes) {
		v = append(v, kir.Pack(some))
	}
	return v
}

func (t *translator) lanewise(n *ir.Node) value {
	part, count := t.parts(n.Type())
	v, op := make(value, count), ir.Op(n.Imm())
	for k := range v {
		args := each(n.Args(), func(x *ir.Node) *kir.Expr { return t.value(x)[min(k, len(t.value(x))-1)] })
		if op == ir.OpSelect {
			args[0] = kir.Apply(ir.OpLt, args[0], like(args[0], 0))
		}
		if v[k] = t.arithmetic(op, part.Kind, args); v[k].Type.Kind == ir.Bool {
			v[k] = choose(v[k], kir.Const(part, ^uint64(0)), kir.Const(part, 0))
		}
	}
	return v
}

// keepInRegisters has a vector computed once, and where the program says. Left to itself, gcc loads one
// again for each use, and puts off multiply-adds until their operands no longer fit the registers.
func (t *translator) keepInRegisters(n *ir.Node) {
	if n.Kind() != ir.Vector {
		return
	}
	uses := 0
	if isRead(n.Op()) {
		for _, user := range t.Nodes(t.Block(n)) {
			if slices.Contains(user.Args(), n) {
				uses++
			}
		}
	}
	for _, part := range t.values[n] {
		if (uses > 1 || n.Op() == ir.OpLanes && ir.Op(n.Imm()) == ir.OpFMA) && part.Type.Lanes*part.Type.Size() == t.vectorBytes {
			t.Add(kir.Obscure{Var: part})
		}
	}
}
