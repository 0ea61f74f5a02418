package ir

import "slices"

// A Body builds the nodes of a region from its parameters, and returns its results.
type Body func(params []*Node) []*Node

// region builds a block inside the current one.
func (g *Graph) region(params []*Type, body Body) *Block {
	b := &Block{parent: g.current, depth: g.current.depth + 1}
	sites := g.sites
	g.current = b
	for _, t := range params {
		g.Param(t)
	}
	b.results = body(b.params)
	for _, key := range b.shared {
		delete(g.table, key)
	}
	b.shared = nil
	g.current, g.sites = b.parent, sites
	return b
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
	yes, no := g.region(nil, then), g.region(nil, els)
	n := &Node{op: OpIf, typ: Void.Type(), args: []*Node{cond}, regions: []*Block{yes, no}}
	results := slices.Clone(g.add(n, TypesOf(yes.results)...).results)
	for i, r := range yes.results {
		if r == no.results[i] && !cond.fallible && !g.verbatim {
			results[i] = r
		}
	}
	return results
}

// For runs body n times in order, and returns the final state. The body takes the index and the
// state, and returns the next state.
func (g *Graph) For(n *Node, state []*Node, body Body) []*Node {
	if g.isConst(n, 0) {
		return state
	}
	types := TypesOf(state)
	regions := []*Block{g.counted(n, types, body)}
	args := append([]*Node{n}, state...)
	return g.add(&Node{op: OpFor, typ: Void.Type(), args: args, regions: regions}, types...).results
}

// While applies body to the state for as long as cond holds for it, and returns the final state.
func (g *Graph) While(state []*Node, cond, body Body) []*Node {
	types := TypesOf(state)
	regions := []*Block{g.region(types, cond), g.region(types, body)}
	return g.add(&Node{op: OpWhile, typ: Void.Type(), args: state, regions: regions}, types...).results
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
		t = SliceOf(t.elem.WithFields(first.results[0].typ, args[1].typ))
	case OpGroupReduce:
		t = SliceOf(t.elem.WithFields(TypesOf(first.results)...))
	}
	return g.add(&Node{op: op, typ: t, imm: imm, args: args, regions: regions})
}
