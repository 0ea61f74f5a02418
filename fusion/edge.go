package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Why two loops stay apart. The first loop is the producer, or the earlier sibling.
const (
	fusible         = ""
	needsReduction  = "the second needs the finished result of the first"
	needsLength     = "the second needs the length of the first's output"
	needsPosition   = "the second uses positions in the first's output, which are unknown until it ends"
	readsElsewhere  = "the second reads the first's output at other indices than its own"
	readsInBlock    = "the first's output is used inside a branch or a sequential loop"
	lengthsDiffer   = "their lengths are not known to be equal"
	effectsOrdered  = "their effects must stay in order"
	assertsFirst    = "the first has an assertion, which may be what makes the second's While end, or its call safe"
	printsInOrder   = "one of them prints or writes the caller's buffer, which must stay in order"
	foldsInOrder    = "one of them is a fold, which would keep the other to one thread"
	waitsForAnother = "the second must also wait for another loop"
)

// An edge leads to a loop from one in the same block that it uses directly.
type edge struct {
	producer *ir.Node
	obstacle string
}

// edgesInto returns the edges that end at consumer, one for each producer.
func edgesInto(s *ir.Schedule, consumer *ir.Node) []edge {
	var edges []edge
	seen := map[*ir.Node]int{}
	note := func(producer *ir.Node, obstacle string) {
		switch {
		case producer.Observable() || consumer.Observable():
			obstacle = printsInOrder
		case producer.Asserts() && consumer.Diverges():
			obstacle = assertsFirst
		case obstacle == fusible && s.Sequential(consumer) && worthThreads(s, producer):
			obstacle = foldsInOrder
		}
		if i, ok := seen[producer]; !ok {
			seen[producer], edges = len(edges), append(edges, edge{producer, obstacle})
		} else if edges[i].obstacle == fusible {
			edges[i].obstacle = obstacle
		}
	}
	produced := func(v *ir.Node) bool { return v.Def().Op() == ir.OpLoop && s.Block(v) == s.Block(consumer) }
	for _, e := range s.EffectEdges(consumer) {
		if produced(e) {
			note(e, effectsOrdered)
		}
	}
	if !slices.ContainsFunc(s.Inputs(consumer), produced) {
		return edges
	}

	size, index := consumer.Arg(0), consumer.Body().Params()[0]
	positional := false // the index is used for more than reading rows that come with it
	uses(s, consumer, func(v, user *ir.Node) {
		atOwnIndex := user != nil && readsElement(user) && user.Arg(1) == index
		switch {
		case v == index:
			positional = positional || !atOwnIndex || !produced(user.Arg(0)) || !hasLength(user.Arg(0).Sink(), size)
		case produced(v):
			note(v.Def(), obstacleTo(v, size, atOwnIndex))
		}
	})
	if produced(size) {
		switch {
		case !size.Sink().Collects():
			note(size.Def(), needsReduction)
		case positional:
			note(size.Def(), needsPosition)
		default:
			note(size.Def(), fusible)
		}
	}
	return edges
}

// worthThreads reports whether running a loop in parallel repays storing its output.
func worthThreads(s *ir.Schedule, loop *ir.Node) bool {
	const storing = 40
	cost, _ := s.BlockCost(loop.Body())
	return cost > storing
}

func hasLength(sink *ir.Sink, n *ir.Node) bool { return sink.Collects() && sink.Len() == n }

// obstacleTo says what stops a loop of the given size from using v while v is being made.
func obstacleTo(v, size *ir.Node, atOwnIndex bool) string {
	switch sink := v.Sink(); {
	case !sink.Collects():
		return needsReduction
	case v == sink.Count():
		return needsLength
	case !atOwnIndex:
		return readsElsewhere
	case size == sink.Count(), sink.Dense() && slices.ContainsFunc(size.Equals(), sink.Len().KnownEqual):
		return fusible
	}
	return lengthsDiffer
}

// uses calls f for each use of a value by loop, other than as its size. The user is nil if the
// value is an identity or the result of a block.
func uses(s *ir.Schedule, loop *ir.Node, f func(v, user *ir.Node)) {
	yielded := func(n *ir.Node) {
		for _, b := range s.Regions(n) {
			for _, r := range s.Results(b) {
				f(r, nil)
			}
		}
	}
	for _, identity := range s.Args(loop)[1:] {
		f(identity, nil)
	}
	yielded(loop)
	for _, b := range s.Regions(loop) {
		s.Walk(b, func(n *ir.Node) {
			for _, arg := range s.Args(n) {
				f(arg, n)
			}
			yielded(n)
		})
	}
}
