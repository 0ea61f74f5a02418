package ir

import "slices"

// A Schedule gives each live node of a graph a block, and each block an order.
type Schedule struct {
	graph  *Graph
	live   []bool
	used   []bool
	place  []*Block
	blocks map[*Block]*placement
	inputs map[*Node][]*Node
}

// A placement is where a block ended up, which changes when its owner moves.
type placement struct {
	parent *Block
	depth  int
	nodes  []*Node

	cost          int // of running it once, when that has been asked for
	costed, exact bool
}

// maxSinkDepth keeps a long chain of conditionals from becoming a deep nest.
const maxSinkDepth = 24

// ScheduleEarly leaves every live node in its home block.
func ScheduleEarly(g *Graph) *Schedule { return schedule(g, false) }

// ScheduleLate moves each pure node into the innermost branch that holds all its uses, but never
// into a loop.
func ScheduleLate(g *Graph) *Schedule { return schedule(g, true) }

func schedule(g *Graph, sink bool) *Schedule {
	s := &Schedule{
		graph:  g,
		live:   liveNodes(g),
		used:   make([]bool, len(g.nodes)),
		place:  make([]*Block, len(g.nodes)),
		blocks: map[*Block]*placement{g.root: {}},
		inputs: map[*Node][]*Node{},
	}
	// Users come before their operands here. Until then, place holds the block around all uses.
	use := func(v *Node, in *Block) {
		s.used[v.id] = true
		if sink {
			s.place[v.Def().id] = s.common(s.place[v.Def().id], in)
		}
	}
	for _, r := range g.root.results {
		use(r, g.root)
	}
	for _, n := range slices.Backward(g.nodes) {
		if !s.live[n.id] || n.op == OpResult {
			continue
		}
		b := n.home
		if sink && n.movable() {
			b = s.deepestBranch(n.home, s.place[n.id])
		}
		s.place[n.id] = b
		if n.op == OpParam || n.op == OpWorld {
			continue
		}
		at := s.blocks[b]
		at.nodes = append(at.nodes, n)
		for _, arg := range s.Args(n) {
			use(arg, b)
		}
		for _, region := range s.Regions(n) {
			s.blocks[region] = &placement{parent: b, depth: at.depth + 1}
			for _, r := range s.Results(region) {
				use(r, region)
			}
		}
	}
	for _, at := range s.blocks {
		slices.Reverse(at.nodes)
	}
	return s
}

func (n *Node) movable() bool {
	return n.effects == nil && n.traits&joint == 0 && n.op != OpParam && n.op != OpConst && n.op != OpData && n.op != OpPrefetch
}

// common returns the innermost block around a, which may be nil, and b.
func (s *Schedule) common(a, b *Block) *Block {
	for a != nil && a != b {
		if s.blocks[a].depth > s.blocks[b].depth {
			a = s.blocks[a].parent
		} else {
			b = s.blocks[b].parent
		}
	}
	return b
}

// deepestBranch descends from home towards uses for as long as blocks run at most once.
func (s *Schedule) deepestBranch(home, uses *Block) *Block {
	best := uses
	for b := uses; b != home; b = s.blocks[b].parent {
		if at := s.blocks[b]; b.owner.op.Iterates() || at.depth > maxSinkDepth {
			best = at.parent
		}
	}
	return best
}

// Graph returns the graph that was scheduled.
func (s *Schedule) Graph() *Graph { return s.graph }

// Live reports whether the program needs n.
func (s *Schedule) Live(n *Node) bool { return s.live[n.id] }

// Used reports whether a live node or block uses v. The result of a loop is live but unused if
// only the loop needs that state.
func (s *Schedule) Used(v *Node) bool { return s.used[v.id] }

// Nodes returns the nodes to run in b, in order. Parameters and results are not among them.
func (s *Schedule) Nodes(b *Block) []*Node { return s.blocks[b].nodes }

// Block returns the block in which the value v is computed.
func (s *Schedule) Block(v *Node) *Block {
	if v.op == OpParam { // which has one even if nothing uses it
		return v.home
	}
	return s.place[v.Def().id]
}

// Inside reports whether v is computed in a region of n, at any depth.
func (s *Schedule) Inside(v, n *Node) bool {
	for b := s.Block(v); b.owner != nil; b = s.blocks[b].parent {
		if b.owner == n {
			return true
		}
	}
	return false
}

// Sinks returns the sinks of a loop that are in use.
func (s *Schedule) Sinks(loop *Node) []*Sink {
	return slices.DeleteFunc(slices.Clone(loop.Sinks()), func(k *Sink) bool { return !s.Live(k.key) })
}

// Sequential reports whether a loop has a sink that needs all its iterations on one thread.
func (s *Schedule) Sequential(loop *Node) bool {
	return slices.ContainsFunc(s.Sinks(loop), func(k *Sink) bool { return k.kind == Folding })
}

// Columns returns the columns of a sink that are in use.
func (s *Schedule) Columns(k *Sink) []*Node { return s.feeding(k.Results(), k.Results()) }

// LiveResults returns the results of n that are in use.
func (s *Schedule) LiveResults(n *Node) []*Node { return s.feeding(n.results, n.results) }

// State returns the parameters that are live state, for a region of an OpFor or OpWhile.
func (s *Schedule) State(b *Block) []*Node {
	return s.feeding(b.owner.state(b.params), b.owner.results)
}

// Regions returns the regions of n that are in use.
func (s *Schedule) Regions(n *Node) []*Block {
	if n.op != OpLoop {
		return n.regions
	}
	regions := []*Block{n.Body()}
	for _, k := range s.Sinks(n) {
		if k.merge != nil {
			regions = append(regions, k.merge)
		}
	}
	return regions
}

// Args returns the operands of n, less those that only feed unused results.
func (s *Schedule) Args(n *Node) []*Node {
	switch n.op {
	case OpFor:
		return append(n.args[:1:1], s.feeding(n.args[1:], n.results)...)
	case OpWhile:
		return s.feeding(n.args, n.results)
	case OpEmit:
		if n.Sink().Collects() {
			return append(n.args[:1:1], s.feeding(n.args[1:], n.Sink().Results())...)
		}
	case OpLoop:
		args := n.args[:1:1]
		for _, k := range s.Sinks(n) {
			args = append(args, k.operands...)
		}
		return args
	}
	return n.args
}

// Results returns the results of b, less those that only feed unused results of its owner.
func (s *Schedule) Results(b *Block) []*Node {
	if b.yields() {
		return s.feeding(b.results, b.owner.results)
	}
	return b.results
}

// yields reports whether the results of b correspond to those of its owner.
func (b *Block) yields() bool {
	n := b.owner
	return n != nil && (n.op == OpIf || (n.op == OpFor || n.op == OpWhile) && b == n.Body())
}

// feeding returns the values whose counterpart among results is live.
func (s *Schedule) feeding(values, results []*Node) []*Node {
	var kept []*Node
	for i, v := range values {
		if s.Live(results[i]) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Walk calls visit for every node scheduled in b or deeper, each before the nodes inside it.
func (s *Schedule) Walk(b *Block, visit func(*Node)) {
	for _, n := range s.Nodes(b) {
		visit(n)
		for _, region := range s.Regions(n) {
			s.Walk(region, visit)
		}
	}
}

// Free returns the values from outside n that its regions use.
func (s *Schedule) Free(n *Node) []*Node { return s.Inputs(n)[len(s.Args(n)):] }

// Inputs returns the values from outside n that it or its regions use. They may repeat.
func (s *Schedule) Inputs(n *Node) []*Node {
	if len(n.regions) == 0 {
		return s.Args(n)
	}
	if inputs, ok := s.inputs[n]; ok {
		return inputs
	}
	inputs := slices.Clone(s.Args(n))
	seen := map[*Node]bool{}
	for _, b := range s.Regions(n) {
		add := func(values []*Node) {
			for _, v := range values {
				if s.Block(v) != b && !seen[v] {
					seen[v] = true
					inputs = append(inputs, v)
				}
			}
		}
		for _, inner := range s.Nodes(b) {
			add(s.Inputs(inner))
		}
		add(s.Results(b))
	}
	s.inputs[n] = inputs
	return inputs
}
