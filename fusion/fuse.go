package fusion

import "github.com/kiln-dsl/kiln/ir"

// fuse joins loops until no more can be joined, and drops the sinks that this leaves unused.
//
// Loops of the same length become one body with the sinks of all. A consumer runs where its
// producer emits a row, which serves map, filter and flatMap alike.
func fuse(g *ir.Graph) *ir.Graph {
	for {
		g = forward(g)
		if f := planFusion(ir.ScheduleLate(g)); len(f.members) > 0 {
			g = f.Run()
		} else if joined := forwardStencils(ir.ScheduleEarly(g)); joined != nil {
			g = joined
		} else {
			return ir.Simplify(g)
		}
	}
}

type fusing struct {
	*ir.Copier
	order   map[*ir.Block][]*ir.Node
	leader  map[*ir.Node]*ir.Node   // of each loop in a group
	members map[*ir.Node][]*ir.Node // by leader
	fed     map[*ir.Sink][]*ir.Node // the loops that run at each row of a sink
	nested  map[*ir.Node]bool       // those same loops
}

// groupings calls f for each block that has loops.
func groupings(s *ir.Schedule, f func(*ir.Block, *grouping)) {
	visit := func(b *ir.Block) {
		if g := groupBlock(s, b); g != nil {
			f(b, g)
		}
	}
	visit(s.Graph().Root())
	s.Walk(s.Graph().Root(), func(n *ir.Node) {
		for _, b := range s.Regions(n) {
			visit(b)
		}
	})
}

func planFusion(s *ir.Schedule) *fusing {
	f := &fusing{
		Copier:  ir.NewCopier(s, ir.NewGraph()),
		order:   map[*ir.Block][]*ir.Node{},
		leader:  map[*ir.Node]*ir.Node{},
		members: map[*ir.Node][]*ir.Node{},
		fed:     map[*ir.Sink][]*ir.Node{},
		nested:  map[*ir.Node]bool{},
	}
	groupings(s, func(b *ir.Block, g *grouping) {
		if len(g.leader) > 0 {
			f.order[b] = g.order()
		}
		for _, loop := range g.loops {
			leader := g.find(loop)
			if leader == loop {
				continue
			}
			if f.members[leader] == nil {
				f.members[leader], f.leader[leader] = []*ir.Node{leader}, leader
			}
			f.members[leader], f.leader[loop] = append(f.members[leader], loop), leader
			if feed := g.feed(loop); feed != nil {
				f.fed[feed], f.nested[loop] = append(f.fed[feed], loop), true
			}
		}
	})
	f.Order = func(b *ir.Block) []*ir.Node {
		if order, changed := f.order[b]; changed {
			return order
		}
		return s.Nodes(b)
	}
	f.Rewrite = f.rewrite
	return f
}

func (f *fusing) rewrite(n *ir.Node) bool {
	switch {
	case f.members[n] != nil:
		f.join(f.members[n])
	case n.Op() == ir.OpEmit:
		f.Copy(n)
		for _, consumer := range f.fed[n.Sink()] {
			f.Inline(consumer.Body())
		}
	case n.Op() == ir.OpIndex && f.readsOwnGroup(n):
		f.Bind(n, f.Value(emitted(n.Arg(0))))
	default:
		return false
	}
	return true
}

func (f *fusing) readsOwnGroup(read *ir.Node) bool {
	leader, index := f.leader[read.Arg(0).Def()], read.Arg(1)
	return leader != nil && index.Op() == ir.OpParam && f.leader[index.Home().Owner()] == leader
}

func (f *fusing) join(loops []*ir.Node) {
	g := f.To
	var sites []*ir.Site
	var sinks []*ir.Sink
	size := f.Value(loops[0].Arg(0))
	for _, loop := range loops {
		sites, sinks = append(sites, loop.Sites()...), append(sinks, f.From.Sinks(loop)...)
		if !f.nested[loop] {
			size = g.Apply(ir.OpAgree, size, f.Value(loop.Arg(0))) // keeps every check on a length
		}
	}
	g.At(sites...)
	g.Replacing(f.From.Graph(), loops...)
	f.Loop(size, sinks, nil, func(i *ir.Node) {
		for _, loop := range loops {
			if !f.nested[loop] {
				f.Inline(loop.Body(), i)
			}
		}
	})
}
