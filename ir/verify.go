package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks the invariants of a completed graph: scopes, order, types, effect edges and sinks.
func Verify(g *Graph) error {
	for i, f := range g.functions {
		if err := Verify(f); err != nil {
			return fmt.Errorf("function %d: %w", i, err)
		}
	}
	v := verifier{visible: make([]bool, len(g.nodes)), written: map[*Sink]bool{}}
	v.visible[g.world.id] = true
	return v.block(g.root)
}

type verifier struct {
	visible []bool
	written map[*Sink]bool
}

func (v *verifier) show(nodes []*Node, visible bool) {
	for _, n := range nodes {
		v.visible[n.id] = visible
		v.show(n.results, visible)
	}
}

func (v *verifier) inScope(values []*Node) error {
	for i, x := range values {
		if x == nil || int(x.id) >= len(v.visible) || !v.visible[x.id] {
			return fmt.Errorf("value %d of %d is not in scope", i+1, len(values))
		}
	}
	return nil
}

func (v *verifier) block(b *Block) error {
	v.show(b.params, true)
	for _, n := range b.nodes {
		if err := v.node(n, b); err != nil {
			return fmt.Errorf("%v #%d at %s: %w", n.op, n.id, n.Pos().Short(), err)
		}
		v.show([]*Node{n}, true)
	}
	err := v.inScope(b.results)
	v.show(b.params, false)
	v.show(b.nodes, false)
	return err
}

func (v *verifier) node(n *Node, b *Block) error {
	if arity := opTable[n.op].arity; arity != variadic && arity != len(n.args) {
		return fmt.Errorf("%d operands, want %d", len(n.args), arity)
	}
	if err := v.inScope(n.args); err != nil {
		return err
	}
	for _, region := range n.regions {
		if region.owner != n || region.parent != b {
			return errors.New("a region belongs elsewhere")
		}
		if err := v.block(region); err != nil {
			return err
		}
	}
	if fx := n.effects; fx != nil {
		for _, edge := range slices.Concat(fx.needs, fx.follows) {
			if edge.home != b || edge.id >= n.id {
				return errors.New("an effect edge leaves the block or points forwards")
			}
		}
	}
	if n.op == OpEmit || n.op == OpFold {
		if v.written[n.Sink()] {
			return errors.New("its sink is written in two places")
		}
		v.written[n.Sink()] = true
	}
	if !wellTyped(n) {
		return &TypeError{n}
	}
	return nil
}

// A TypeError is a node whose operands or regions do not have the types that it needs.
type TypeError struct{ Node *Node }

// Error lists the types.
func (e *TypeError) Error() string {
	n := e.Node
	text := fmt.Sprintf("the op %v takes %v", n.op, TypesOf(n.args))
	for _, b := range n.regions {
		text += fmt.Sprintf(", with a block that gives %v", TypesOf(b.results))
	}
	if n.Kind() != Void {
		text += fmt.Sprintf(", and is a %v", n.typ)
	}
	return text
}

func have(values []*Node, types ...*Type) bool { return slices.Equal(TypesOf(values), types) }

func wellTyped(n *Node) bool {
	if n.op.IsLanewise() {
		return wellTypedScalar(n)
	}
	boolean, integer, args := Bool.Type(), Int64.Type(), n.args
	if n.Kind() == Slice && n.typ.elem.Has(Vector) {
		return false
	}
	switch n.op {
	case OpReduce, OpScan:
		return have(n.Body().results, args[2].typ) && args[1].typ.elem == args[2].typ
	case OpFoldLeft:
		return have(n.Body().results, args[2].typ)
	case OpGroupReduce, OpBucketReduce:
		value := n.Body().results[1].typ
		return have(n.regions[1].results, value) && (n.op == OpGroupReduce || args[3].typ == value)
	case OpGuard:
		return have(args[:2], n.typ, boolean) && (n.Trap() == CheckFailed || len(args[2:]) == trapTable[n.Trap()].details)
	case OpCheckIndex, OpAgree:
		return have(args, integer, integer)
	case OpOffload:
		return have(args, Float64.Type(), Float64.Type())
	case OpAssert:
		return have(args, boolean)
	case OpStruct:
		return slices.EqualFunc(args, n.typ.fields, func(x *Node, f Field) bool { return x.typ == f.Type })
	case OpView, OpFreeze:
		return n.Kind() == Slice && have(args, n.typ, integer, integer)
	case OpIndex:
		return !args[0].op.is(allocates) && accesses(n, n.typ)
	case OpLoad:
		return args[0].op.is(allocates) && accesses(n, n.typ)
	case OpStore:
		word := args[2].Kind().IsInteger() && n.imm == 0 && have(args[:2], SliceOf(Uint8.Type()), integer)
		return args[0].op.is(allocates) && (word || accesses(n, args[2].typ))
	case OpAtomicAdd, OpExchange:
		return args[0].op.is(allocates) && accesses(n, args[2].typ)
	case OpRelease:
		return args[0].op.is(allocates) && n.Kind() == Slice
	case OpAppend:
		return have(args, n.typ, integer, integer, n.typ.elem)
	case OpWord:
		return n.Kind().IsInteger() && have(args, SliceOf(Uint8.Type()), integer)
	case OpCompare, OpFind:
		return have(args, String.Type(), String.Type())
	case OpSame:
		return args[0].typ == args[1].typ && args[0].typ.Storable()
	case OpSetVar:
		return args[0].op == OpNewVar && args[0].typ == args[1].typ
	case OpIf:
		types := TypesOf(n.results)
		return have(args, boolean) && have(n.regions[0].results, types...) && have(n.regions[1].results, types...)
	case OpFor:
		return args[0].typ == integer && have(n.Body().results, TypesOf(args[1:])...)
	case OpWhile:
		return have(n.regions[0].results, boolean) && have(n.Body().results, TypesOf(args)...)
	case OpLoop:
		return args[0].typ == integer && !slices.ContainsFunc(n.Sinks(), func(s *Sink) bool {
			return s.merge != nil && !have(s.merge.results, TypesOf(s.merge.params[len(s.merge.params)/2:])...)
		})
	case OpEmit:
		return (n.Sink().Collects() || n.Sink().IsStream()) && have(args[1:], n.Sink().types...)
	case OpFold:
		return !n.Sink().Collects() && !n.Sink().IsStream() && have(n.regions[0].results, n.Sink().types...)
	}
	return true
}

// accesses reports whether n addresses a whole element, or a part of one, that has type t.
func accesses(n *Node, t *Type) bool {
	xs := n.args[0].typ
	if xs.kind != Slice || n.args[1].Kind() != Int64 {
		return false
	}
	_, isPart := xs.elem.Path(int(n.imm), t)
	return isPart || t.kind == Vector && xs.elem == t.elem && n.imm == 0 || slices.ContainsFunc(xs.elem.Leaves(), func(f Field) bool {
		return f.Type == t && f.Offset == int(n.imm)
	})
}

func wellTypedScalar(n *Node) bool {
	t, args := n.typ, n.args
	if !t.kind.IsScalar() || !args[0].Kind().IsScalar() {
		return false
	}
	switch n.op {
	case OpEq, OpNe, OpLt, OpLe:
		return t.kind == Bool && args[0].typ == args[1].typ
	case OpShl, OpShr:
		return t.kind.IsInteger() && have(args, t, Uint64.Type())
	case OpSelect:
		return have(args, Bool.Type(), t, t)
	case OpConvert:
		return t.kind != Bool && args[0].Kind() != Bool
	case OpBitcast:
		return t.size == args[0].typ.size
	}
	return !slices.ContainsFunc(args, func(x *Node) bool { return x.typ != t })
}
