package plan

import "slices"

// Order returns a copy of the rows of q, with estimates. Its inner joins are in a good order,
// which does not depend on how they were written, and each builds on its second input.
func (o *Optimiser) Order(q *Query) *Node {
	if o.ordered[q] == nil {
		o.ordered[q] = o.order(q.Rows)
	}
	return o.ordered[q]
}

func (o *Optimiser) order(n *Node) *Node {
	if isFreeJoin(n) {
		g := &joinGraph{Optimiser: o}
		g.gather(n)
		return g.assemble()
	}
	inputs := make([]*Node, len(n.Inputs))
	for i, in := range n.Inputs {
		inputs[i] = o.order(in)
	}
	return o.over(*n, inputs...)
}

// over returns n with other inputs, and an estimate.
func (o *Optimiser) over(n Node, inputs ...*Node) *Node {
	n.Inputs = inputs
	if n.Kind == InnerJoin {
		if left, right, _ := n.Keys(); o.buildCost(inputs[0], left) < o.buildCost(inputs[1], right) {
			n.Inputs = []*Node{inputs[1], inputs[0]}
		}
	}
	n.Rows = o.rows(&n)
	return &n
}

// buildCost is that of indexing n by keys. A whole table whose keys are consecutive is its own index.
func (o *Optimiser) buildCost(n *Node, keys []*Expr) float64 {
	if n.Kind == Scan && len(keys) == 1 && o.describe(keys[0]).consecutive {
		return 0
	}
	return n.Rows
}

func isFreeJoin(n *Node) bool {
	return (n.Kind == InnerJoin || n.Kind == SemiJoin || n.Kind == AntiJoin) && !slices.ContainsFunc(n.Conds, isPinned)
}

// A joinGraph is joins that may be done in any order.
type joinGraph struct {
	*Optimiser
	parts []*Node
	conds []*Expr // of inner joins, each over several parts
	tests []*Node // semi and anti joins that lack their first input
	pos   Pos     // of a join with no condition, which would give the line
}

func (g *joinGraph) gather(n *Node) {
	if isFreeJoin(n) && len(n.Conds) == 0 {
		g.pos = n.Pos
	}
	switch {
	case !isFreeJoin(n):
		g.parts = append(g.parts, g.order(n))
	case n.Kind == InnerJoin:
		g.conds = append(g.conds, n.Conds...)
		g.gather(n.Inputs[0])
		g.gather(n.Inputs[1])
	default:
		g.tests = append(g.tests, &Node{Kind: n.Kind, Conds: n.Conds, Inputs: []*Node{nil, g.order(n.Inputs[1])}})
		g.gather(n.Inputs[0])
	}
}

// assemble keeps doing the join that gives the fewest rows. One without keys comes only if there is no other.
func (g *joinGraph) assemble() *Node {
	for len(g.parts)+len(g.tests) > 1 {
		var best, bestTest *Node
		bestKeyed := false
		offer := func(join, test *Node) {
			keys, _, _ := join.Keys()
			if keyed := len(keys) > 0; best == nil || keyed && !bestKeyed || keyed == bestKeyed && join.Rows < best.Rows {
				best, bestTest, bestKeyed = join, test, keyed
			}
		}
		for i, a := range g.parts {
			for _, b := range g.parts[:i] {
				conds, _ := movableInto(&Node{Kind: InnerJoin, Inputs: []*Node{b, a}}, g.conds)
				offer(g.over(Node{Kind: InnerJoin, Conds: conds}, b, a), nil)
			}
			for _, test := range g.tests {
				if _, early := movableInto(&Node{Kind: InnerJoin, Inputs: []*Node{a, test.Inputs[1]}}, test.Conds); len(early) == 0 {
					offer(g.over(*test, a, test.Inputs[1]), test)
				}
			}
		}
		if len(best.Conds) == 0 {
			best.Pos = g.pos
		}
		g.parts = append(slices.DeleteFunc(g.parts, func(p *Node) bool { return slices.Contains(best.Inputs, p) }), best)
		g.tests = slices.DeleteFunc(g.tests, func(test *Node) bool { return test == bestTest })
		_, g.conds = movableInto(best, g.conds)
	}
	return g.parts[0]
}
