package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// An inner loop that is better off with vectors of its own is run by each lane in turn. The rest of
// the body, such as a function of each row's total, still has a row in each lane.

// turnLoss is what the rest must gain to repay another copy of the inner loop.
const turnLoss = 48

func writesBuffers(n *ir.Node) bool {
	return slices.ContainsFunc(n.Writes(), func(key *ir.Node) bool { return key.Sink() == nil })
}

// inTurn reports whether n is an innermost loop that reduces along rows, or that writes buffers.
// Then each lane must see what those before it have written.
func (p *vectorPlan) inTurn(n *ir.Node) bool {
	if n.Op() != ir.OpLoop || slices.ContainsFunc(p.s.Nodes(n.Body()), (*ir.Node).Iterates) ||
		slices.ContainsFunc(n.Writes(), func(key *ir.Node) bool { return key.Sink() != nil }) ||
		slices.ContainsFunc(p.s.Sinks(n), (*ir.Sink).Collects) {
		return false
	}
	alongRows := false
	p.s.Walk(n.Body(), func(read *ir.Node) {
		start := rowStart(read, n)
		alongRows = alongRows || start != nil && p.shape(start) == varying
	})
	trips, known := n.Arg(0).KnownInt()
	return writesBuffers(n) || alongRows && !p.divergent(n) && (!known || trips > tinyRow)
}

// rowStart returns what a read adds to the index of a loop to find its place, or nil.
func rowStart(read, loop *ir.Node) *ir.Node {
	if read.Op() != ir.OpIndex || read.Arg(1).Op() != ir.OpAdd {
		return nil
	}
	if k := slices.Index(read.Arg(1).Args(), loop.Body().Params()[0]); k >= 0 {
		return read.Arg(1).Arg(1 - k)
	}
	return nil
}

func (p *vectorPlan) takeTurns(n *ir.Node) {
	p.turns, p.looping, p.gain = append(p.turns, n), true, p.gain-turnLoss
	p.join(p.s.LiveResults(n), nil, true)
}

func (v *vectorizer) inTurn(n *ir.Node) {
	results := v.LiveResults(n)
	v.bindVectors(results, v.patch(n, v.mask, v.zeros(results), func() []value {
		v.translator.node(n)
		return each(results, v.value)
	}))
}
