package ir

import "slices"

// EffectEdges returns the live nodes that must run before n because of their effects.
func (s *Schedule) EffectEdges(n *Node) []*Node {
	if n.effects == nil {
		return nil
	}
	edges := slices.Concat(n.effects.needs, n.effects.follows)
	return slices.DeleteFunc(edges, func(e *Node) bool { return !s.Live(e) })
}

// Before returns the nodes of n's block that must run before it. They may repeat.
func (s *Schedule) Before(n *Node) []*Node {
	before := s.EffectEdges(n)
	for _, v := range s.Inputs(n) {
		if v.op != OpParam && s.Block(v) == s.Block(n) {
			before = append(before, v.Def())
		}
	}
	return before
}

// Levels sorts the nodes of b into as few levels as their dependences allow. Within a level the
// nodes that are not slow run first, in order, and then the slow ones, side by side. So whatever
// depends on a slow node is at a later level, unless the two may run together.
func (s *Schedule) Levels(b *Block, slow func(*Node) bool, together func(first, second *Node) bool) map[*Node]int {
	levels := make(map[*Node]int, len(s.Nodes(b)))
	done := func(n *Node) int { // the first level at which n has ended
		if slow(n) {
			return levels[n] + 1
		}
		return levels[n]
	}
	asserted := 0 // the level by which the assertions so far have passed; one may be what makes a loop end
	for _, n := range s.Nodes(b) {
		level := 0
		for _, first := range s.Before(n) {
			if slow(n) && together(first, n) {
				level = max(level, levels[first])
			} else {
				level = max(level, done(first))
			}
		}
		if n.Diverges() {
			level = max(level, asserted)
		}
		levels[n] = level
		if n.Asserts() {
			asserted = max(asserted, done(n))
		}
	}
	return levels
}

// Trip counts for estimates of work.
const (
	guessedTrips = 64
	maxCost      = 1 << 30
)

// Cost estimates the work of n and its regions, in additions. It is exact in the sense that no
// trip count had to be guessed.
func (s *Schedule) Cost(n *Node) (cost int, exact bool) {
	exact = len(n.regions) > 0 || !n.Iterates() // or else it is a call or a sort
	for _, b := range s.Regions(n) {
		c, e := s.BlockCost(b)
		cost, exact = cost+c, exact && e
	}
	if n.op.Iterates() {
		trips, known := int64(0), false
		if n.op != OpWhile {
			trips, known = n.args[0].KnownInt()
		}
		if !known {
			trips, exact = guessedTrips, false
		}
		cost = (cost + 1) * int(min(max(trips, 0), maxCost))
	}
	return min(cost+n.op.Cost(), maxCost), exact
}

// BlockCost is the [Schedule.Cost] of running b once.
func (s *Schedule) BlockCost(b *Block) (cost int, exact bool) {
	at := s.blocks[b]
	if !at.costed {
		at.costed, at.exact = true, true
		for _, n := range at.nodes {
			c, e := s.Cost(n)
			at.cost, at.exact = min(at.cost+c, maxCost), at.exact && e
		}
	}
	return at.cost, at.exact
}
