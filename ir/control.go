package ir

import "slices"

// A Body builds the nodes of a region from its parameters, and returns its results.
type Body func(params []*Node) []*Node

// region builds a block inside the current one.
func (g *Graph) region(params []*Type, body Body) *Block {
	b := &Block{parent: g.current, depth: g.current.depth + 1}
	g.within(b, func() {
		for _, t := range params {
			g.Param(t)
		}
		b.results = body(b.params)
	})
	return b
}

// within adds nodes to a block that is inside the current one, and has no owner yet.
func (g *Graph) within(b *Block, build func()) {
	sites := g.sites
	g.current = b
	build()
	for _, key := range b.shared {
		delete(g.table, key)
	}
	b.shared = nil
	g.current, g.sites = b.parent, sites
}

// counted is like region, for a body whose first parameter runs from 0 up to n.
func (g *Graph) counted(n *Node, rest []*Type, body Body) *Block {
	return g.region(append([]*Type{Int64.Type()}, rest...), func(params []*Node) []*Node {
		params[0].aux = n
		return body(params)
	})
}

// If runs one of two bodies, which take no parameters, and returns the results of that one.
func (g *Graph) If(cond *Node, then, els Body) []*Node {
	switch {
	case g.isConst(cond, 1):
		return then(nil)
	case g.isConst(cond, 0):
		return els(nil)
	}
	return g.branch(cond, g.region(nil, then), g.region(nil, els))
}

// Fork is like If, for branches whose results can only be chosen once both have been built.
// Finish is called for each in turn, and may add to it.
func (g *Graph) Fork(cond *Node, then, els Body, finish func(side int) []*Node) []*Node {
	sides := []*Block{g.region(nil, then), g.region(nil, els)}
	for i, b := range sides {
		g.within(b, func() { b.results = finish(i) })
	}
	return g.branch(cond, sides[0], sides[1])
}

func (g *Graph) branch(cond *Node, yes, no *Block) []*Node {
	n := &Node{op: OpIf, typ: Void.Type(), args: []*Node{cond}, regions: []*Block{yes, no}}
	results := slices.Clone(g.add(n, TypesOf(yes.results)...).results)
	for i, r := range yes.results {
		if r == no.results[i] && !cond.fallible && !g.verbatim {
			results[i] = r
		}
	}
	return results
}

// An Order says whether the iterations of an OpFor or OpWhile must run in order. They must if it is zero.
type Order struct {
	Open        bool   // it is a loop of plain Go, which may become a pattern if that changes no result
	Independent bool   // its author vouches for its stores, and lets its floats be added in any order
	Why         string // it is such a loop, and has stayed in order for this reason
}

// Order returns that of an OpFor or OpWhile.
func (n *Node) Order() Order {
	return Order{Open: n.imm&1 != 0, Independent: n.imm&2 != 0, Why: n.Text()}
}

func (o Order) loop(op Op, args []*Node, regions ...*Block) *Node {
	return &Node{op: op, typ: Void.Type(), imm: bit(o.Open) | bit(o.Independent)<<1, aux: o.Why, args: args, regions: regions}
}

// For runs body n times in order, and returns the final state. The body takes the index and the
// state, and returns the next state.
func (g *Graph) For(n *Node, state []*Node, body Body) []*Node {
	return g.ForIn(Order{}, n, state, body)
}

// ForIn is For with an order.
func (g *Graph) ForIn(o Order, n *Node, state []*Node, body Body) []*Node {
	if g.isConst(n, 0) {
		return state
	}
	types := TypesOf(state)
	return g.add(o.loop(OpFor, append([]*Node{n}, state...), g.counted(n, types, body)), types...).results
}

// While applies body to the state for as long as cond holds for it, and returns the final state.
func (g *Graph) While(state []*Node, cond, body Body) []*Node {
	return g.WhileIn(Order{}, state, cond, body)
}

// WhileIn is While with an order.
func (g *Graph) WhileIn(o Order, state []*Node, cond, body Body) []*Node {
	types := TypesOf(state)
	return g.add(o.loop(OpWhile, state, g.region(types, cond), g.region(types, body)), types...).results
}

// Body returns the region that a loop of any kind repeats.
func (n *Node) Body() *Block {
	if n.op == OpWhile {
		return n.regions[1]
	}
	return n.regions[0]
}

// state picks the part that is the state of an OpFor or OpWhile out of its operands, or out of
// the parameters of one of its regions.
func (n *Node) state(values []*Node) []*Node { return values[len(values)-len(n.results):] }

// Pattern adds a parallel pattern, with a body for each of its regions. The first operand is the
// number of iterations. The type follows from those, except that groups are structs like t's elements.
func (g *Graph) Pattern(op Op, t *Type, imm uint64, bodies []Body, args ...*Node) *Node {
	var first *Block
	switch op {
	case OpTabulate, OpForeach:
		first = g.counted(args[0], nil, bodies[0])
	case OpMap:
		var elems []*Type
		for _, xs := range args[1:] {
			elems = append(elems, xs.typ.elem)
		}
		first = g.region(elems, bodies[0])
	case OpReduce, OpScan, OpFoldLeft:
		first = g.region([]*Type{args[2].typ, args[1].typ.elem}, bodies[0])
	default:
		first = g.region([]*Type{args[1].typ.elem}, bodies[0])
	}
	regions := []*Block{first}
	if len(bodies) > 1 {
		value := first.results[1].typ
		regions = append(regions, g.region([]*Type{value, value}, bodies[1]))
	}
	switch op {
	case OpTabulate, OpMap:
		t = SliceOf(first.results[0].typ)
	case OpFlatMap, OpReduce, OpFoldLeft:
		t = first.results[0].typ
	case OpFilter, OpScan, OpSort, OpTopK:
		t = args[1].typ
	case OpBucketReduce:
		t = SliceOf(args[3].typ)
	case OpGroupBy:
		t = SliceOf(t.elem.withFields(first.results[0].typ, args[1].typ))
	case OpGroupReduce:
		t = SliceOf(t.elem.withFields(TypesOf(first.results)...))
	}
	return g.add(&Node{op: op, typ: t, imm: imm, args: args, regions: regions})
}
