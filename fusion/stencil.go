package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Storing an element and loading it again takes about as long as this many additions.
const storedElement = 32

// forwardStencils forwards each array that one other loop reads around its own index, if computing
// each element several times costs less than storing it. It returns nil if there is none.
//
// No loop both gives and takes in one round. So the next round sees what a joined stencil really
// costs, with the work that neighbours have in common counted once.
func forwardStencils(s *ir.Schedule) *ir.Graph {
	f := newForwarding(s)
	forwarded, taking := map[*ir.Node]bool{}, map[*ir.Node]bool{}
	for _, loop := range s.Graph().Nodes() {
		if loop.Op() != ir.OpLoop || !s.Live(loop) || taking[loop] || !f.isPureMap(loop) {
			continue
		}
		consumer, places := f.stencilOver(loop)
		if work, simple := f.arithmetic(loop); consumer != nil && simple && max(places-1, 1)*work <= storedElement {
			forwarded[loop], taking[consumer] = true, true
		}
	}
	if len(forwarded) == 0 {
		return nil
	}
	return f.run(func(loop *ir.Node) bool { return forwarded[loop] })
}

// stencilOver returns the loop that makes the only uses of producer, if those are reads at fixed
// distances from its index, and in how many places it reads.
func (f *forwarding) stencilOver(producer *ir.Node) (consumer *ir.Node, places int) {
	r := f.reads[producer]
	if r.whole || len(r.elements) == 0 {
		return nil, 0
	}
	consumer = r.elements[0].Home().Owner()
	if consumer == nil || consumer.Op() != ir.OpLoop || consumer.Home() != producer.Home() {
		return nil, 0
	}
	indices, own := map[*ir.Node]bool{}, consumer.Body().Params()[0]
	for _, read := range r.elements {
		if indices[read.Arg(1)] = true; read.Home() != consumer.Body() || !follows(read.Arg(1), own) {
			return nil, 0
		}
	}
	if len(indices) == 1 && indices[own] { // that is for fusion to decide
		return nil, 0
	}
	return consumer, len(indices)
}

// follows reports whether at is a loop's index, plus or minus what does not change in that loop.
func follows(at, index *ir.Node) bool {
	for at != index {
		varies := func(x *ir.Node) bool { return x.Home() == index.Home() }
		switch op := at.Op(); {
		case op == ir.OpCheckIndex, op == ir.OpAfter, (op == ir.OpAdd || op == ir.OpSub) && !varies(at.Arg(1)):
			at = at.Arg(0)
		case op == ir.OpAdd && !varies(at.Arg(0)):
			at = at.Arg(1)
		default:
			return false
		}
	}
	return true
}

// arithmetic returns the work of one iteration, and whether it is all quick operations and
// sequential reads, which can be done again without waiting for a divider or for memory.
func (f *forwarding) arithmetic(loop *ir.Node) (work int, simple bool) {
	body := f.s.Nodes(loop.Body())
	for _, n := range body {
		if n.Op() != ir.OpEmit {
			work += n.Op().Cost()
		}
	}
	return work, !slices.ContainsFunc(body, func(n *ir.Node) bool {
		return len(n.Regions()) > 0 || n.Op().Cost() > cheapElement || n.Op() == ir.OpIndex && !follows(n.Arg(1), loop.Body().Params()[0])
	})
}
