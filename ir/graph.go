package ir

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
)

// A Graph is a program, and the builder of one. New nodes go in the current block, which is the
// root except while a region is being built.
type Graph struct {
	root     *Block
	current  *Block
	world    *Node
	nodes    []*Node
	table    map[nodeKey]*Node
	sites    []*Site
	verbatim bool
	lineage  lineage // nil unless it is traced
	replaced []*Node

	functions []*Graph // of a program, by number
	called    bool     // it is the body of a function
}

// NewGraph returns an empty graph that simplifies nodes as they are added.
func NewGraph() *Graph {
	g := &Graph{root: new(Block), table: map[nodeKey]*Node{}}
	g.current = g.root
	g.world = g.number(&Node{op: OpWorld, typ: Void.Type(), home: g.root})
	return g
}

// NewVerbatimGraph returns an empty graph that keeps every node as and where it is added.
func NewVerbatimGraph() *Graph {
	g := NewGraph()
	g.verbatim = true
	return g
}

// Verbatim reports whether g keeps its nodes as they are added.
func (g *Graph) Verbatim() bool { return g.verbatim }

// Root returns the block whose parameters and results are those of the program.
func (g *Graph) Root() *Block { return g.root }

// Current returns the block that new nodes go in.
func (g *Graph) Current() *Block { return g.current }

// Nodes returns every node that was made, used or not, indexed by ID.
func (g *Graph) Nodes() []*Node { return g.nodes }

// Has reports whether a node with the op was made.
func (g *Graph) Has(op Op) bool {
	return slices.ContainsFunc(g.nodes, func(n *Node) bool { return n.op == op })
}

// At sets the sites that new nodes stand for, and returns the previous ones.
func (g *Graph) At(sites ...*Site) []*Site {
	previous := g.sites
	g.sites = sites
	return previous
}

// Param adds a parameter to the current block.
func (g *Graph) Param(t *Type) *Node { return g.param(g.current, t) }

// RootParam adds a parameter to the root, whichever block is being built.
func (g *Graph) RootParam(t *Type) *Node { return g.param(g.root, t) }

func (g *Graph) param(b *Block, t *Type) *Node {
	p := g.number(&Node{op: OpParam, typ: t, imm: uint64(len(b.params)), home: b, sites: g.sites})
	b.params = append(b.params, p)
	return p
}

// Return completes the graph.
func (g *Graph) Return(results ...*Node) {
	g.root.results = results
	g.table = nil
}

// Const returns a scalar constant, encoded as for [Node.Imm].
func (g *Graph) Const(t *Type, bits uint64) *Node {
	return g.add(&Node{op: OpConst, typ: t, imm: extend(t.kind, bits)})
}

// Zero returns the zero value of any type.
func (g *Graph) Zero(t *Type) *Node { return g.Const(t, 0) }

// Int returns an Int64 constant, the type of lengths and indices.
func (g *Graph) Int(v int64) *Node { return g.Const(Int64.Type(), uint64(v)) }

// Bool returns a Bool constant.
func (g *Graph) Bool(v bool) *Node { return g.Const(Bool.Type(), bit(v)) }

// Data returns a constant slice. The graph keeps it, so it must never change.
func (g *Graph) Data(slice reflect.Value) *Node {
	t := TypeOf(slice.Type())
	if slice.Len() == 0 {
		return g.Zero(t)
	}
	return g.add(&Node{op: OpData, typ: t, imm: uint64(slice.Pointer()), aux: slice})
}

// Like adds a node with the op, the type and the attributes of n, which has no regions or results.
func (g *Graph) Like(n *Node, args ...*Node) *Node {
	return g.add(&Node{op: n.op, typ: n.typ, imm: n.imm, aux: n.aux, args: args})
}

// New adds a node that has no regions.
func (g *Graph) New(op Op, t *Type, imm uint64, args ...*Node) *Node {
	return g.add(&Node{op: op, typ: t, imm: imm, args: args})
}

// Apply adds a node whose type follows from its op and its operands. For arithmetic it is the
// first operand's.
func (g *Graph) Apply(op Op, args ...*Node) *Node {
	t := args[0].typ
	switch op {
	case OpEq, OpNe, OpLt, OpLe, OpSame, OpOffload:
		t = Bool.Type()
	case OpLen, OpCompare, OpFind:
		t = Int64.Type()
	case OpHash:
		t = Uint64.Type()
	case OpBytes:
		t = SliceOf(Uint8.Type())
	case OpString:
		t = String.Type()
	case OpIndex, OpLoad, OpExchange:
		t = t.elem
	case OpSelect:
		t = args[1].typ
	case OpSetVar, OpStore, OpAtomicAdd, OpPrefetch:
		t = Void.Type()
	}
	return g.New(op, t, 0, args...)
}

// Field returns field number i of a struct.
func (g *Graph) Field(x *Node, i int) *Node {
	return g.New(OpField, x.typ.fields[i].Type, uint64(i), x)
}

// Part returns the field of x that a path of field numbers leads to.
func (g *Graph) Part(x *Node, path []int) *Node {
	for _, i := range path {
		x = g.Field(x, i)
	}
	return x
}

// With returns a copy of x in which that part is v.
func (g *Graph) With(x *Node, path []int, v *Node) *Node {
	if len(path) == 0 {
		return v
	}
	fields := make([]*Node, len(x.typ.fields))
	for i := range fields {
		fields[i] = g.Field(x, i)
	}
	fields[path[0]] = g.With(fields[path[0]], path[1:], v)
	return g.Struct(x.typ, fields...)
}

// Struct returns a struct that is like t, but whose fields have the types of the values.
func (g *Graph) Struct(t *Type, values ...*Node) *Node {
	return g.New(OpStruct, t.withFields(TypesOf(values)...), 0, values...)
}

// Tuple returns a struct of the values, whose type is [TupleOf] theirs.
func (g *Graph) Tuple(values ...*Node) *Node {
	return g.New(OpStruct, TupleOf(TypesOf(values)...), 0, values...)
}

// Guard returns x after checking ok. The details, all Int64, go into the message of the trap.
func (g *Graph) Guard(x, ok *Node, kind TrapKind, details ...*Node) *Node {
	return g.New(OpGuard, x.typ, uint64(kind), append([]*Node{x, ok}, details...)...)
}

// Check is a guard of kind CheckFailed.
func (g *Graph) Check(x, ok *Node, format string, details ...*Node) *Node {
	args := append([]*Node{x, ok}, details...)
	return g.add(&Node{op: OpGuard, typ: x.typ, imm: digest(format)<<8 | uint64(CheckFailed), aux: format, args: args})
}

// Print formats at most one scalar or string, as package fmt does. Output is written once the
// last part of a statement has been formatted.
func (g *Graph) Print(format string, last bool, value ...*Node) {
	g.add(&Node{op: OpPrint, typ: Void.Type(), imm: bit(last), aux: format, args: value})
}

// Assert traps with the message unless ok holds.
func (g *Graph) Assert(ok *Node, message string) {
	if !g.isConst(ok, 1) {
		g.add(&Node{op: OpAssert, typ: Void.Type(), aux: message, args: []*Node{ok}})
	}
}

// isConst reports whether the graph may treat n as the given constant.
func (g *Graph) isConst(n *Node, bits uint64) bool {
	return !g.verbatim && n.op == OpConst && n.imm == bits
}

// add returns a node that means the same as n: a simpler one, an equal one, or n itself.
func (g *Graph) add(n *Node, results ...*Type) *Node {
	if !g.verbatim {
		if simpler := g.simplify(n); simpler != nil {
			return simpler
		}
	}
	n.traits |= opTable[n.op].traits | n.calleeTraits()
	for _, b := range n.regions {
		n.traits |= b.traits
	}
	n.effects = g.effectsOf(n)
	n.home = g.homeOf(n)
	if n.effects == nil && !n.Unique() && !g.verbatim {
		key := g.keyOf(n, results)
		if twin := g.table[key]; twin != nil {
			twin.addSites(g.sites)
			g.noteOrigins(twin)
			return twin
		}
		g.table[key] = n
		n.home.shared = append(n.home.shared, key)
	}
	g.commit(n, results)
	return n
}

func (g *Graph) commit(n *Node, results []*Type) {
	g.number(n)
	n.addSites(g.sites)
	g.noteOrigins(n)
	n.fallible = n.Pinned() || slices.ContainsFunc(n.args, isFallible)
	for _, b := range n.regions {
		b.owner, b.parent, b.depth = n, n.home, n.home.depth+1
		n.fallible = n.fallible || slices.ContainsFunc(b.results, isFallible)
	}
	for i, t := range results {
		r := &Node{op: OpResult, typ: t, imm: uint64(i), args: []*Node{n}}
		r.home, r.sites, r.fallible = n.home, n.sites, n.fallible
		n.results = append(n.results, g.number(r))
	}
	n.home.nodes = append(n.home.nodes, n)
	n.home.traits |= n.traits & inherited
	if n.effects != nil {
		n.home.ledger.record(n)
	}
}

func isFallible(n *Node) bool { return n.fallible }

func (g *Graph) number(n *Node) *Node {
	n.id = int32(len(g.nodes))
	g.nodes = append(g.nodes, n)
	return n
}

// homeOf floats a pure node out to its innermost operand. An OpIf that is not pinned has had all
// its nodes float out of it, so only its results matter.
func (g *Graph) homeOf(n *Node) *Block {
	if n.Pinned() || g.verbatim {
		return g.current
	}
	home := g.root
	within := func(values []*Node) {
		for _, v := range values {
			if v.home.depth > home.depth {
				home = v.home
			}
		}
	}
	within(n.args)
	for _, b := range n.regions {
		within(b.results)
	}
	return home
}

// maxSites bounds the sites of a node, which keeps sharing cheap.
const maxSites = 16

func (n *Node) addSites(sites []*Site) {
	switch {
	case n.op == OpConst:
	case n.sites == nil:
		n.sites = sites
	default:
		for _, s := range sites {
			same := func(t *Site) bool { return callsite.Same(s, t) }
			if len(n.sites) < maxSites && !slices.ContainsFunc(n.sites, same) {
				n.sites = append(slices.Clip(n.sites), s)
			}
		}
	}
}
