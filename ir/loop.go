package ir

// A Sink is one output of an OpLoop. The body writes it in one place at most, which may be under
// conditions and in inner loops. A sink either collects rows into columns, or reduces.
type Sink struct {
	types    []*Type // of the columns' elements, or of the accumulators
	identity []*Node
	merge    *Block // nil if the sink collects
	commutes bool

	key    *Node // the parameter of the body that names the sink
	writer *Node
	loop   *Node
	first  int // its first result among the loop's
}

// Collect declares a sink that gathers what is emitted, in order, with a column for each type.
func (g *Graph) Collect(types ...*Type) *Sink { return &Sink{types: types} }

// Reduce declares a sink whose accumulators start as identity. Merge takes the accumulators of
// two adjacent runs of iterations, one set after the other. If it commutes, they need not be adjacent.
func (g *Graph) Reduce(identity []*Node, commutes bool, merge Body) *Sink {
	types := TypesOf(identity)
	b := g.region(append(TypesOf(identity), types...), merge)
	return &Sink{types: types, identity: identity, merge: b, commutes: commutes || b.symmetric()}
}

// symmetric reports whether each result is a commutative op on a parameter and its counterpart.
func (b *Block) symmetric() bool {
	for i, r := range b.results {
		x, y := b.params[i], b.params[len(b.results)+i]
		if !r.op.Commutes() || r.args[0] != x || r.args[1] != y {
			return false
		}
	}
	return b.traits == 0
}

// Loop runs body for each index below n, in any order, and fills the sinks.
func (g *Graph) Loop(n *Node, sinks []*Sink, body func(i *Node)) {
	b := g.counted(n, nil, func(params []*Node) []*Node {
		for _, s := range sinks {
			s.key = g.Param(Void.Type())
			s.key.aux, s.key.imm = s, bit(s.commutes)|bit(s.Collects())<<1|uint64(len(s.types))<<2
		}
		body(params[0])
		return nil
	})
	loop := &Node{op: OpLoop, typ: Void.Type(), aux: sinks, args: []*Node{n}, regions: []*Block{b}}
	var results []*Type
	for _, s := range sinks {
		s.first = len(results)
		if s.Collects() {
			for _, t := range s.types {
				results = append(results, SliceOf(t))
			}
			results = append(results, Int64.Type())
		} else {
			results = append(results, s.types...)
			loop.args = append(loop.args, s.identity...)
			loop.regions = append(loop.regions, s.merge)
		}
	}
	shared := g.add(loop, results...)
	for _, s := range sinks {
		s.loop = shared
		if shared == loop {
			for _, r := range s.outputs() {
				r.aux = s
			}
		}
	}
}

// Emit appends a row to a sink that collects.
func (g *Graph) Emit(s *Sink, row ...*Node) {
	s.writer = g.New(OpEmit, Void.Type(), 0, append([]*Node{s.key}, row...)...)
}

// Fold replaces the accumulators of a sink that reduces with what step makes of them.
func (g *Graph) Fold(s *Sink, step Body) {
	regions := []*Block{g.region(s.types, step)}
	s.writer = g.add(&Node{op: OpFold, typ: Void.Type(), args: []*Node{s.key}, regions: regions})
}

// Sinks returns the outputs of an OpLoop.
func (n *Node) Sinks() []*Sink { return n.aux.([]*Sink) }

// Sink returns the sink that n writes, names or is a result of, or else nil.
func (n *Node) Sink() *Sink {
	if n.op == OpEmit || n.op == OpFold {
		n = n.args[0]
	}
	s, _ := n.aux.(*Sink)
	return s
}

// Collects reports whether s collects rather than reduces.
func (s *Sink) Collects() bool { return s.merge == nil }

// Dense reports whether s collects exactly one row in each iteration.
func (s *Sink) Dense() bool {
	return s.Collects() && s.writer != nil && s.writer.home == s.key.home
}

// Commutes reports whether the order of iterations does not matter to a reduction.
func (s *Sink) Commutes() bool { return s.commutes }

// Types returns the types of the columns' elements, or of the accumulators.
func (s *Sink) Types() []*Type { return s.types }

// Identity returns the accumulators' first values.
func (s *Sink) Identity() []*Node { return s.identity }

// Merge returns the region that joins two sets of accumulators.
func (s *Sink) Merge() *Block { return s.merge }

// Loop returns the loop that owns s.
func (s *Sink) Loop() *Node { return s.loop }

// Writer returns the OpEmit or OpFold that writes s, or nil.
func (s *Sink) Writer() *Node { return s.writer }

// Results returns the columns, or the final accumulators.
func (s *Sink) Results() []*Node { return s.loop.results[s.first : s.first+len(s.types)] }

// Count returns the result of the loop that is the number of rows collected.
func (s *Sink) Count() *Node { return s.loop.results[s.first+len(s.types)] }

// Len is like Count, but does not depend on the loop if s is dense.
func (s *Sink) Len() *Node {
	if s.Dense() {
		return s.loop.args[0]
	}
	return s.Count()
}

func (s *Sink) outputs() []*Node {
	return s.loop.results[s.first : s.first+len(s.types)+int(bit(s.Collects()))]
}
