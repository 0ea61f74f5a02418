package ir

import "reflect"

// A Function is code that is called rather than inlined. Its body is a graph of its own, and sees
// only its parameters.
type Function struct {
	Statics []reflect.Value // the arguments that it is specialised to, for [Code] to show

	number int
	staged *Graph // nil while it is being built
}

// Declare adds a function to the program g. It may be called before it is defined.
func (g *Graph) Declare() *Function {
	g.functions = append(g.functions, nil)
	return &Function{number: len(g.functions) - 1}
}

// NewBody returns an empty graph for the body of a function of g.
func (g *Graph) NewBody() *Graph {
	body := g.NewLike()
	body.called = true
	return body
}

// NewLike returns an empty graph that is verbatim if g is.
func (g *Graph) NewLike() *Graph {
	like := NewGraph()
	like.verbatim = g.verbatim
	return like
}

// Define gives f its completed body.
func (g *Graph) Define(f *Function, body *Graph) { f.staged, g.functions[f.number] = body, body }

// Undeclare removes f, and the functions that were declared after it.
func (g *Graph) Undeclare(f *Function) { g.functions = g.functions[:f.number] }

// Functions returns the bodies of a program's functions. The immediate of an OpCall is an index into them.
func (g *Graph) Functions() []*Graph { return g.functions }

// IsFunction reports whether g is the body of a function, rather than a program.
func (g *Graph) IsFunction() bool { return g.called }

// Transform returns the program that results from running a pass on g, and then on each of its
// functions in order.
func (g *Graph) Transform(pass func(*Graph) *Graph) *Graph {
	next := *pass(g) // a copy, since a pass may return the graph that it was given
	next.functions = nil
	for _, old := range g.functions {
		body := *pass(old)
		body.called, next.functions = true, append(next.functions, &body)
	}
	return &next
}

// Call adds a call of f, and returns its results, which have the given types.
func (g *Graph) Call(f *Function, results []*Type, args ...*Node) []*Node {
	n := &Node{op: OpCall, typ: Void.Type(), imm: uint64(f.number), aux: f, args: args}
	n.traits = f.effects(map[*Function]bool{})
	return g.add(n, results...).results
}

// Callee returns the function of an OpCall.
func (n *Node) Callee() *Function { return n.aux.(*Function) }

// Prints reports whether f may print.
func (f *Function) Prints() bool { return f.effects(map[*Function]bool{})&prints != 0 }

// effects returns whether f may print or assert. If that depends on a body that is not complete,
// it may do both. The first copy of the graph corrects such a guess.
func (f *Function) effects(seen map[*Function]bool) (t traits) {
	if f.staged == nil {
		return prints | asserts
	}
	seen[f] = true
	for _, n := range f.staged.nodes {
		if n.op == OpDef && n.Operation().Ordered {
			t |= prints
		}
		if t |= (opTable[n.op].traits | n.calleeTraits()) & (prints | asserts); n.op == OpCall && !seen[n.Callee()] {
			t |= n.Callee().effects(seen)
		}
	}
	return t
}
