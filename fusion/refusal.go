package fusion

import (
	"fmt"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A Refusal says why two loops were not fused.
type Refusal struct {
	First, Second ir.Pos
	Reason        string
}

// String returns the refusal as a sentence.
func (r Refusal) String() string {
	return fmt.Sprintf("%s and %s: %s", r.First.Short(), r.Second.Short(), r.Reason)
}

// Refusals explains the loops that are still apart after fusion: each producer and its consumer, and each
// loop and the one before it. With a refusal come the two nodes. Equal refusals may be about different nodes.
func Refusals(g *ir.Graph) iter.Seq2[Refusal, [2]*ir.Node] {
	return func(yield func(Refusal, [2]*ir.Node) bool) {
		more := true
		groupings(ir.ScheduleLate(g), func(_ *ir.Block, group *grouping) {
			group.refusals(func(first, second *ir.Node, at [2]ir.Pos, reason string) {
				more = more && yield(Refusal{at[0], at[1], reason}, [2]*ir.Node{first, second})
			})
		})
	}
}

func (g *grouping) refusals(refuse func(first, second *ir.Node, at [2]ir.Pos, reason string)) {
	awaited := map[*ir.Node]*ir.Node{} // the latest loop that a node depends on
	var previous *ir.Node
	for _, n := range g.nodes {
		for _, first := range g.s.Before(n) {
			if !isLoop(first) {
				first = awaited[first]
			}
			if first != nil && (awaited[n] == nil || first.ID() > awaited[n].ID()) {
				awaited[n] = first
			}
		}
		if n.IsHelper() {
			continue
		}
		if !isLoop(n) {
			for _, v := range g.s.Inputs(n) {
				// One line for both means the offsets of nested slices, which the user did not write.
				made := v.Kind() == ir.Slice && isLoop(v.Def()) && g.s.Block(v) == g.s.Block(n)
				if made && len(n.Regions()) > 0 && !v.IsHelper() && origin(v) != n.Pos() {
					refuse(v.Def(), n, [2]ir.Pos{origin(v), n.Pos()}, readsInBlock)
				}
			}
			continue
		}
		for _, e := range g.edges[n] {
			if e.obstacle == fusible {
				e.obstacle = waitsForAnother
			}
			refuse(e.producer, n, [2]ir.Pos{g.originFor(e.producer, n), n.Pos()}, e.obstacle)
		}
		if previous != nil && !slices.ContainsFunc(g.edges[n], func(e edge) bool { return e.producer == previous }) {
			refuse(previous, n, [2]ir.Pos{previous.Pos(), n.Pos()}, g.siblingObstacle(previous, n, awaited[n]))
		}
		previous = n
	}
}

func (g *grouping) siblingObstacle(first, second, awaited *ir.Node) string {
	switch {
	case first.Observable() || second.Observable():
		return printsInOrder
	case first.Asserts() && second.Diverges():
		return assertsFirst
	case awaited == first:
		return needsReduction
	case g.s.Sequential(first) != g.s.Sequential(second):
		return foldsInOrder
	case g.level[first] != g.level[second] && slices.ContainsFunc(first.Arg(0).Equals(), second.Arg(0).KnownEqual):
		return waitsForAnother
	}
	return lengthsDiffer
}

// originFor returns the line of the part of a fused producer that the consumer uses.
func (g *grouping) originFor(producer, consumer *ir.Node) ir.Pos {
	for _, v := range g.s.Inputs(consumer) {
		if v.Def() == producer {
			return origin(v)
		}
	}
	return producer.Pos()
}

func origin(result *ir.Node) ir.Pos {
	if writer := result.Sink().Writer(); writer != nil {
		return writer.Pos()
	}
	return result.Pos()
}
