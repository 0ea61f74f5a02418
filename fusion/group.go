package fusion

import (
	"cmp"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A grouping decides which loops of one block become one.
//
// Loops are sorted into levels so that only a fusible edge can join two loops of the same level.
// Any loops of one level and one length can then be fused without making a cycle, and finding
// them takes linear time.
type grouping struct {
	s      *ir.Schedule
	nodes  []*ir.Node
	loops  []*ir.Node
	edges  map[*ir.Node][]edge // by consumer
	barred map[[2]*ir.Node]bool
	level  map[*ir.Node]int
	leader map[*ir.Node]*ir.Node // a union-find forest
}

func isLoop(n *ir.Node) bool { return n.Op() == ir.OpLoop }

func groupBlock(s *ir.Schedule, b *ir.Block) *grouping {
	g := &grouping{s: s, nodes: s.Nodes(b)}
	for _, n := range g.nodes {
		if isLoop(n) {
			g.loops = append(g.loops, n)
		}
	}
	if len(g.loops) == 0 {
		return nil
	}
	g.edges, g.barred, g.leader = map[*ir.Node][]edge{}, map[[2]*ir.Node]bool{}, map[*ir.Node]*ir.Node{}
	for _, loop := range g.loops {
		g.edges[loop] = edgesInto(s, loop)
		for _, e := range g.edges[loop] {
			g.barred[[2]*ir.Node{e.producer, loop}] = e.obstacle != fusible
		}
	}
	g.level = s.Levels(b, isLoop, g.together)
	g.postponeProducers()
	g.unite()
	return g
}

func (g *grouping) together(first, second *ir.Node) bool {
	return isLoop(first) && isLoop(second) && !g.barred[[2]*ir.Node{first, second}]
}

// postponeProducers moves a loop up to the level of its consumer, if nothing needs it sooner.
func (g *grouping) postponeProducers() {
	type deadline struct {
		level   int
		fusible bool // a consumer at that level could take it in
	}
	latest := map[*ir.Node]deadline{}
	for _, n := range slices.Backward(g.nodes) {
		if d := latest[n]; d.fusible && !n.Asserts() {
			g.level[n] = d.level
		}
		for _, first := range g.s.Before(n) {
			d := deadline{g.level[n], true}
			if !g.together(first, n) {
				d = deadline{g.level[n] - 1, false}
			}
			if old, ok := latest[first]; !ok || d.level < old.level || d.level == old.level && d.fusible {
				latest[first] = d
			}
		}
	}
}

func (g *grouping) unite() {
	type class struct {
		level      int
		size       *ir.Node
		sequential bool
	}
	first := map[class]*ir.Node{}
	for _, loop := range g.loops {
		if loop.Observable() {
			continue
		}
		if feed := g.feed(loop); feed != nil {
			g.union(feed.Loop(), loop)
			continue
		}
		fed := slices.ContainsFunc(g.edges[loop], func(e edge) bool { return g.level[e.producer] == g.level[loop] })
		for _, size := range loop.Arg(0).Equals() {
			c := class{g.level[loop], size, g.s.Sequential(loop) && !fed}
			if first[c] == nil {
				first[c] = loop
			}
			g.union(first[c], loop)
		}
	}
}

// feed returns the sink at whose every row the loop will run, or nil if it runs once for each
// index of its group.
func (g *grouping) feed(loop *ir.Node) *ir.Sink {
	size := loop.Arg(0)
	if producer := size.Def(); isLoop(producer) && g.s.Block(size) == g.s.Block(loop) && g.level[producer] == g.level[loop] {
		return size.Sink()
	}
	return nil
}

// find returns the first loop of a group.
func (g *grouping) find(loop *ir.Node) *ir.Node {
	if g.leader[loop] == nil {
		return loop
	}
	g.leader[loop] = g.find(g.leader[loop])
	return g.leader[loop]
}

func (g *grouping) union(a, b *ir.Node) {
	switch a, b = g.find(a), g.find(b); {
	case a.ID() < b.ID():
		g.leader[b] = a
	case a != b:
		g.leader[a] = b
	}
}

// order returns the block's nodes level by level, with each group's leader standing for it.
func (g *grouping) order() []*ir.Node {
	rank := func(n *ir.Node) int {
		if isLoop(n) {
			return 2*g.level[n] + 1
		}
		return 2 * g.level[n]
	}
	nodes := slices.DeleteFunc(slices.Clone(g.nodes), func(n *ir.Node) bool { return g.leader[n] != nil })
	slices.SortStableFunc(nodes, func(a, b *ir.Node) int { return cmp.Compare(rank(a), rank(b)) })
	return nodes
}
