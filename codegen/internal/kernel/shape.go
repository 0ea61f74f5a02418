package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A shape says how a value differs between the lanes of a vectorised loop.
type shape uint8

const (
	uniform shape = iota // the same in all lanes that are running
	linear               // one more in each lane
	varying
)

// A vectorPlan is the decision whether and how to run the iterations of a loop in lanes.
type vectorPlan struct {
	lanes, interleave int
	refusal           string

	s         *ir.Schedule
	loop      *ir.Node
	facts     facts
	shapes    map[*ir.Node]shape
	masked    map[*ir.Node]bool // values that are garbage in lanes that are masked off
	selective map[*ir.Node]bool // branches whose first side is scalar code, for each lane that takes it
	spread    []*ir.Sink        // the reductions around the body that get an accumulator in each lane
	tally
}

// A tally is what one pass over the body found.
type tally struct {
	changed bool
	widest  int        // bytes of a value in a vector
	work    int        // the cost of the ops that run in vectors
	gain    int        // over scalar code, by a rough model
	looping bool       // it has inner loops
	gathers int        // reads that go lane by lane
	streams int        // arrays that are read in order
	ordered bool       // there is output that depends on the order of the iterations, or fills an array
	turns   []*ir.Node // the inner loops that the lanes run in turn
	writers []*ir.Sink // an ordered sink for each place that writes it
	panels  []*panel
	reused  bool // some panel is read many times
}

// A context is where in the body a node is.
type context struct {
	masked bool
	weight int  // how often it runs, by a guess; above 1 in an inner loop
	inner  bool // in an inner loop that could be vectorised instead
}

// The model, per element.
const (
	gainPerCost = 3
	gatherLoss  = 4
	laneLoss    = 8
	innerWeight = 8
)

func planVectors(s *ir.Schedule, loop *ir.Node, known facts, vectorBytes int) *vectorPlan {
	p := &vectorPlan{s: s, loop: loop, facts: known, shapes: map[*ir.Node]shape{}, masked: map[*ir.Node]bool{}, selective: map[*ir.Node]bool{}}
	if vectorBytes == 0 {
		p.refuse("vectors are turned off")
	}
	p.shapes[loop.Body().Params()[0]] = linear
	for p.changed = true; p.changed && p.refusal == ""; {
		p.tally, p.spread = tally{widest: 4}, nil
		p.block(loop.Body(), context{weight: 1})
	}
	lanes := vectorBytes / max(p.widest, 1)
	if vectorBytes > narrowBytes && p.wastes(lanes) {
		lanes /= 2
	}
	interleave := min(p.interleaving(), maxWidth/max(lanes, 1))
	if trips, known := loop.Arg(0).KnownInt(); known {
		if trips < int64(lanes) {
			p.refuse("it is shorter than a vector")
		}
		for interleave > 1 && int64(lanes*interleave) > trips {
			interleave--
		}
	}
	if start, _ := span(loop.Arg(0)); start != nil {
		p.gain -= gatherLoss * p.gathers // most such rows are short, and pay for vectors that they do not fill
	}
	if p.gain <= 0 {
		p.refuse("too much of its work would still be done lane by lane")
	}
	if p.refusal == "" {
		p.lanes, p.interleave = lanes, interleave
	}
	return p
}

const (
	usualParts  = 4
	maxWidth    = 64 // lanes in all parts, as a word has a bit for each
	narrowBytes = 32 // vectors that are no wider are never halved
)

// wastes reports whether the loop is likely to leave to scalar code much that half as many lanes could take.
func (p *vectorPlan) wastes(lanes int) bool {
	if trips, known := p.loop.Arg(0).KnownInt(); known {
		return trips < int64(usualParts*lanes) && int(trips)%lanes >= lanes/2
	}
	start, _ := span(p.loop.Arg(0))
	return start != nil
}

// interleaving returns how many vectors to work on at once. More of them hide the latency of
// chains of operations, at the price of registers and compile time.
func (p *vectorPlan) interleaving() int {
	switch {
	case p.reused && p.work <= 100:
		return 2 * usualParts // each has one chain of additions, and the processor can keep eight going
	case p.work <= 20*p.gathers && len(p.spread) == 0 && !p.looping:
		return 1 // it waits for loads, which overlap anyway
	case p.work <= 300:
		return usualParts
	case p.work <= 800:
		return 2
	}
	return 1
}

// starved reports whether the loop is a light reduction over so few arrays that the processor's
// prefetcher could follow more.
func (p *vectorPlan) starved() bool {
	return p.interleave == usualParts && p.work <= smallBody && !p.looping && !p.ordered && 0 < p.streams && p.streams <= 2
}

func (p *vectorPlan) refuse(reason string) {
	if p.refusal == "" {
		p.refusal = reason
	}
}

func (p *vectorPlan) shape(v *ir.Node) shape {
	if v.Op() == ir.OpParam && v.Sink() != nil {
		return varying // every lane writes it
	}
	return p.shapes[v]
}

func (p *vectorPlan) differs(v *ir.Node) bool { return p.shape(v) != uniform }

// scalar reports whether n runs once for all lanes.
func (p *vectorPlan) scalar(n *ir.Node) bool {
	f, known := p.facts[n]
	return known && f.operand == nil || !slices.ContainsFunc(p.s.Inputs(n), p.differs) && (!n.Iterates() || !writesBuffers(n))
}

// raise never lowers a shape, so that the passes come to an end.
func (p *vectorPlan) raise(v *ir.Node, to shape) {
	if to != uniform && v.Kind() == ir.Slice {
		p.refuse("it uses a slice that differs between iterations")
	}
	if to > p.shapes[v] {
		p.shapes[v], p.changed = to, true
	}
}

// inVectors notes values that must be held in vectors.
func (p *vectorPlan) inVectors(values ...*ir.Node) {
	for _, v := range values {
		// A constant Uint64 may be a shift count, which takes the type of what it shifts.
		if v.Kind().IsScalar() && (v.Op() != ir.OpConst || v.Kind() != ir.Uint64) {
			p.widest = max(p.widest, v.Type().Size())
		}
	}
}

// join makes variables varying if control is, or if what is assigned to them is not uniform.
func (p *vectorPlan) join(vars, values []*ir.Node, divergent bool) {
	for i, v := range vars {
		if divergent || p.differs(values[i]) {
			p.raise(v, varying)
			p.inVectors(v)
		}
	}
}

func (p *vectorPlan) block(b *ir.Block, c context) {
	for _, param := range b.Params() {
		p.masked[param] = c.masked
	}
	for _, n := range p.s.Nodes(b) {
		garbage := c.masked && n.Pinned() || slices.ContainsFunc(p.s.Inputs(n), func(v *ir.Node) bool { return p.masked[v.Def()] })
		p.masked[n] = c.masked && garbage
		switch {
		case n.Op() == ir.OpForeign:
			p.refuse("it calls a C function")
		case n.Prints():
			p.refuse("it prints")
		case n.Kind() == ir.Vector || slices.ContainsFunc(p.s.Inputs(n), func(v *ir.Node) bool { return v.Kind() == ir.Vector }):
			p.refuse("it has vectors of its own")
		case n.Op() == ir.OpAtomicAdd, n.Op() == ir.OpExchange:
			p.refuse("it has atomic operations")
		case n.Op() == ir.OpFold && len(n.Writes()) > 1:
			p.refuse("it writes running totals")
		case n.Op() == ir.OpCall:
			p.refuse("it calls a function")
		case c.weight > 1 && n.Op() == ir.OpStore:
			p.refuse("its inner loop writes memory")
		case n.Op() == ir.OpNewBuffer, n.Op() == ir.OpClaim:
			p.refuse("it allocates in each iteration")
		case !p.scalar(n):
			p.node(n, c)
		}
	}
}

// isLinear reports whether n adds a uniform value to a linear one, or is known to equal one.
func (p *vectorPlan) isLinear(n *ir.Node) bool {
	if n.Op() != ir.OpAdd && n.Op() != ir.OpSub {
		return p.facts[n].operand != nil
	}
	x, y := p.shape(n.Arg(0)), p.shape(n.Arg(1))
	return x == linear && y == uniform || n.Op() == ir.OpAdd && x == uniform && y == linear
}

// linearCheck reports whether an index check need only look at the first lane and the last.
func (p *vectorPlan) linearCheck(n *ir.Node) bool {
	return p.shape(n.Arg(0)) == linear && !p.differs(n.Arg(1))
}

// contiguous reports whether the lanes of an access to values of type t touch adjacent memory.
func (p *vectorPlan) contiguous(n *ir.Node, t *ir.Type) bool {
	return p.shape(n.Arg(1)) == linear && n.Arg(0).Type().Elem().Size() == t.Size()
}

func (p *vectorPlan) count(cost int, c context) {
	p.work += cost
	p.gain += gainPerCost * cost * c.weight
}

func (p *vectorPlan) laneByLane(n *ir.Node, c context) {
	p.gain -= laneLoss * c.weight
	for _, v := range p.s.Inputs(n) {
		if p.shape(v) == varying {
			p.gain -= gatherLoss * c.weight
		}
	}
}

func (p *vectorPlan) node(n *ir.Node, c context) {
	switch op := n.Op(); {
	case p.isLinear(n):
		p.raise(n, linear)
	case op.IsLanewise():
		p.raise(n, varying)
		p.inVectors(n)
		p.inVectors(n.Args()...)
		switch integer := n.Kind().IsInteger(); {
		case integer && (op == ir.OpDiv || op == ir.OpRem || op == ir.OpMulHigh):
			p.gain -= gatherLoss * c.weight // no vector instruction does it
		case integer && op == ir.OpConvert && n.Arg(0).Kind().IsInteger():
			p.work++ // in scalar code it is free
		default:
			p.count(op.Cost(), c)
		}
	case isRead(op):
		p.read(n, c)
	case op == ir.OpStore:
		p.ordered = true
		p.inVectors(n.Arg(2))
		if c.masked || !p.contiguous(n, n.Arg(2).Type()) {
			p.laneByLane(n, c)
		} else {
			p.gain++ // enough for a loop that only fills
		}
	case op == ir.OpPrefetch:
		p.laneByLane(n, c)
	case op == ir.OpNative:
		p.raise(n, varying)
		p.inVectors(n)
		p.laneByLane(n, c)
	case op == ir.OpIf:
		p.branch(n, c)
	case c.weight == 1 && p.inTurn(n):
		p.takeTurns(n)
	case op.Iterates():
		p.innerLoop(n, c)
	case op == ir.OpEmit, op == ir.OpFold:
		p.write(n, c)
	case op == ir.OpView, op == ir.OpSliceAt:
		p.raise(n, varying)
	case op == ir.OpCheckIndex && !p.linearCheck(n):
		p.inVectors(n.Args()...)
		p.raise(n, p.shape(n.Arg(0)))
	case op != ir.OpAssert:
		p.raise(n, p.shape(n.Arg(0)))
	}
}

func isRead(op ir.Op) bool {
	return op == ir.OpIndex || op == ir.OpLoad || op == ir.OpWord || op == ir.OpAddress
}

func (p *vectorPlan) read(n *ir.Node, c context) {
	p.raise(n, varying)
	p.inVectors(n)
	switch {
	case n.Op() != ir.OpAddress && p.contiguous(n, n.Type()):
		p.streams++
		p.count(1, c)
	case p.transposes(n, c):
		p.count(1, c)
	case c.inner:
		p.refuse("its inner loop reads memory in a better order")
	case p.masked[n]:
		p.laneByLane(n, c)
	default:
		p.gain -= gatherLoss * c.weight
		p.gathers++
	}
}

func (p *vectorPlan) branch(n *ir.Node, c context) {
	divergent, results := p.differs(n.Arg(0)), p.s.LiveResults(n)
	c.masked = c.masked || divergent
	for i, b := range n.Regions() {
		switch {
		case i == 0 && p.rare(n):
		case i == 0 && divergent && c.weight == 1:
			p.maskOrSelect(n, c)
		default:
			p.block(b, c)
		}
		p.join(results, p.s.Results(b), divergent)
	}
	if divergent {
		p.count(2, c) // a scalar branch might be mispredicted
	}
}

// maskOrSelect plans the first side of a branch in vectors if that pays. Otherwise only its
// condition is, as suits a filter before lookups, inner loops or output.
func (p *vectorPlan) maskOrSelect(n *ir.Node, c context) {
	then, before, spread, refusal := n.Regions()[0], p.tally, p.spread, p.refusal
	if !p.selective[n] {
		if p.block(then, c); p.refusal == refusal && p.gain >= before.gain {
			return
		}
		p.tally, p.spread, p.refusal = before, spread, refusal
		p.selective[n], p.changed = true, true
	}
	p.looping = true
	var written []*ir.Sink
	p.s.Walk(then, func(w *ir.Node) {
		if (w.Op() == ir.OpEmit || w.Op() == ir.OpFold) && !p.inLanes(w.Sink()) && !slices.Contains(written, w.Sink()) {
			written = append(written, w.Sink())
			p.writesInOrder(w.Sink())
		}
	})
	for _, v := range p.s.Inputs(n)[1:] {
		if p.shape(v) == varying && v.Sink() == nil {
			p.gain -= gatherLoss
		}
	}
}

// writesInOrder notes a place where each lane in turn writes to s. With two, the rows would mingle.
func (p *vectorPlan) writesInOrder(s *ir.Sink) {
	if slices.Contains(p.writers, s) {
		p.refuse("it writes one output in two places")
	}
	p.ordered, p.writers = true, append(p.writers, s)
}

// rare reports whether the first branch of n is run lane by lane.
func (p *vectorPlan) rare(n *ir.Node) bool { return n.Arg(0).Op() == ir.OpRare && p.differs(n.Arg(0)) }

// divergent reports whether lanes may leave an inner loop at different times.
func (p *vectorPlan) divergent(n *ir.Node) bool {
	if n.Op() == ir.OpWhile {
		return p.differs(n.Regions()[0].Results()[0])
	}
	return p.differs(n.Arg(0))
}

func (p *vectorPlan) innerLoop(n *ir.Node, c context) {
	divergent := p.divergent(n)
	p.looping = true
	c.masked, c.weight = c.masked || divergent, min(c.weight*innerWeight, 1<<20)
	if divergent && n.Op() != ir.OpWhile {
		p.inVectors(n.Arg(0))
	}
	if n.Op() == ir.OpLoop {
		for _, s := range p.s.Sinks(n) {
			if s.Collects() {
				p.refuse("it makes an array in each iteration")
				return
			}
			p.join(s.Results(), s.Operands(), true)
		}
		trips, known := n.Arg(0).KnownInt()
		c.inner = c.inner || !known || trips >= innerWeight
		p.block(n.Body(), c)
		return
	}
	state, args := p.s.State(n.Body()), p.s.Args(n)
	p.join(state, args[len(args)-len(state):], false)
	for _, b := range n.Regions() {
		p.join(p.s.State(b), state, false)
		p.block(b, c)
	}
	p.join(state, p.s.Results(n.Body()), false)
	p.join(p.s.LiveResults(n), state, divergent)
}

// inLanes reports whether each lane has its own accumulators for s. Either the lane runs all of
// s's loop, or the order of the iterations does not matter.
func (p *vectorPlan) inLanes(s *ir.Sink) bool {
	holdsSlices := slices.ContainsFunc(s.Types(), func(t *ir.Type) bool { return t.Kind() == ir.Slice })
	return !s.Collects() && !holdsSlices && (s.Commutes() || p.s.Inside(s.Loop(), p.loop))
}

func (p *vectorPlan) write(n *ir.Node, c context) {
	if !p.inLanes(n.Sink()) {
		p.writesInOrder(n.Sink())
	}
	switch s := n.Sink(); {
	case p.inLanes(s):
		step := n.Regions()[0]
		p.join(step.Params(), nil, true)
		p.block(step, c)
		if !p.s.Inside(s.Loop(), p.loop) {
			p.spread = append(p.spread, s)
			body := p.tally
			p.join(s.Merge().Params(), nil, true)
			p.block(s.Merge(), context{weight: 1})
			p.work, p.gain = body.work, body.gain
		}
	case c.weight > 1:
		p.refuse("its inner loop writes output whose order matters")
	case s.Collects():
		if p.inVectors(p.s.Args(n)[1:]...); c.masked {
			p.laneByLane(n, c)
		} else {
			p.count(1, c)
		}
	case n.Iterates():
		p.refuse("it reduces to an array")
	default:
		p.laneByLane(n, c)
	}
}
