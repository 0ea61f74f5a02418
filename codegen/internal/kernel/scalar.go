package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A value is the expressions that stand for a node: a scalar's one, a slice's address and length,
// the parts of a vector, or the interleaved vectors of a node that varies across lanes.
type value []*kir.Expr

// A translator writes the scalar code of one kernel.
type translator struct {
	*Unit
	kir.Builder
	values     map[*ir.Node]value
	sinks      map[*ir.Sink]*sink
	carried    []*kir.Expr // the addresses that enclosing loops hold from one iteration to the next
	line       ir.Pos
	activation *activation            // nil in a kernel
	facts      facts                  // of the interior that is being written
	anchors    map[*ir.Node]anchor    // of the innermost loop that is being written
	gatherers  map[*ir.Node]*gatherer // of the loops that are being written, by source
	gpu        *mapping               // nil on the CPU
	tallies    tallies                // nil unless it is profiled
	counts     map[int]*kir.Expr      // the variable for each counter of a kernel
	stackWords int                    // that its stack arrays take
	depth      int                    // of blocks in the kernel; values at 0 may outlive it
}

func typeOf(t *ir.Type) kir.Type { return kir.Type{Kind: t.Kind()} }

func (u *Unit) constant(t *ir.Type, bits uint64) value {
	switch t.Kind() {
	case ir.Slice:
		return value{kir.Const(kir.Pointer, 0), kir.Number(0)}
	case ir.Vector:
		part, count := u.parts(t)
		return slices.Repeat(value{kir.Const(part, bits)}, count)
	}
	return value{kir.Const(typeOf(t), bits)}
}

func (t *translator) value(n *ir.Node) value {
	if n.Op() == ir.OpConst {
		return t.constant(n.Type(), n.Imm())
	}
	return t.values[n]
}

func (t *translator) scalar(n *ir.Node) *kir.Expr { return t.value(n)[0] }

// each returns f of each element.
func each[A, B any](xs []A, f func(A) B) []B {
	ys := make([]B, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}

func (t *translator) let(v value) value { return each(v, t.Let) }

func (t *translator) bind(nodes []*ir.Node, values []value) {
	for i, v := range values {
		t.values[nodes[i]] = v
	}
}

// declare returns variables that start as the given values.
func (t *translator) declare(hint string, values []value) []value {
	return each(values, func(v value) value {
		return each(v, func(x *kir.Expr) *kir.Expr { return t.Var(hint, x) })
	})
}

func (t *translator) assign(vars, values []value) {
	t.SetAll(slices.Concat(vars...), slices.Concat(values...))
}

// call writes the code of b with args for its first parameters, and returns its results.
func (t *translator) call(b *ir.Block, args ...value) []value {
	t.tallyRun(b)
	return t.enter(b, args...)
}

// enter is like call, for a block whose runs have been counted ahead.
func (t *translator) enter(b *ir.Block, args ...value) []value {
	t.bind(b.Params(), args)
	t.depth++
	for _, n := range t.Nodes(b) {
		t.node(n)
	}
	t.depth--
	return each(t.Results(b), t.value)
}

func (t *translator) at(n *ir.Node) {
	if pos := n.Pos(); pos != t.line && pos.File != "" {
		t.line = pos
		t.Add(kir.Line{Pos: pos})
	}
}

func (t *translator) node(n *ir.Node) {
	if t.settle(n) {
		return
	}
	if t.at(n); t.gpu != nil && t.mapNode(n) {
		return
	}
	t.plainNode(n)
}

func (t *translator) plainNode(n *ir.Node) {
	switch n.Op() {
	case ir.OpIf:
		t.branch(n)
	case ir.OpFor, ir.OpWhile:
		t.sequential(n)
	case ir.OpLoop:
		t.loop(n)
	case ir.OpEmit:
		t.emit(t.sinks[n.Sink()], each(t.Args(n)[1:], t.scalar))
	case ir.OpFold:
		accumulators := t.sinks[n.Sink()].accumulators
		t.assign(accumulators, t.call(n.Regions()[0], accumulators...))
	case ir.OpStore:
		t.store(t.cells(n.Arg(2).Type(), t.address(n, t.scalar(n.Arg(1)))), t.value(n.Arg(2)))
	case ir.OpAtomicAdd:
		t.Add(kir.AtomicAdd{Address: t.address(n, t.scalar(n.Arg(1))), X: t.scalar(n.Arg(2))})
	case ir.OpExchange:
		t.values[n] = value{t.Fresh("old", typeOf(n.Type()))}
		t.Add(kir.Exchange{Var: t.scalar(n), Address: t.address(n, t.scalar(n.Arg(1))), Old: t.scalar(n.Arg(2)), New: t.scalar(n.Arg(3))})
	case ir.OpExternal:
		t.callExternal(n)
	case ir.OpForeign:
		t.callForeign(n)
	case ir.OpPrefetch:
		t.Add(kir.Prefetch{Address: t.address(n, t.scalar(n.Arg(1)))})
	case ir.OpCall:
		t.callFunction(n)
	case ir.OpAssert:
		t.check(t.scalar(n.Arg(0)), plan.Site{Pos: n.Pos(), Trap: ir.AssertFailed, Text: n.Text()})
	case ir.OpPrint:
		t.print(n)
	default:
		t.values[n] = t.let(t.expression(n))
		t.keepInRegisters(n)
		t.prefetchGathers(n, 1)
	}
}

func (t *translator) expression(n *ir.Node) value {
	if isShortShift(n) {
		return value{kir.Apply(n.Op(), t.scalar(n.Arg(0)), kir.Cast(ir.OpConvert, n.Kind(), t.scalar(n.Arg(1))))}
	}
	if n.Op().IsLanewise() {
		return value{t.arithmetic(n.Op(), n.Kind(), each(n.Args(), t.scalar))}
	}
	switch n.Op() {
	case ir.OpConst:
		return t.value(n)
	case ir.OpOffload:
		return value{kir.Const(kir.Bool, 0)} // the runtime makes the choice, where it is a step
	case ir.OpData:
		return t.words(kir.Frame, t.slot(n))
	case ir.OpSliceAt:
		return value{kir.Cast(ir.OpBitcast, kir.Pointer.Kind, t.scalar(n.Arg(0))), t.scalar(n.Arg(1))}
	case ir.OpLen:
		return t.value(n.Arg(0))[1:]
	case ir.OpView:
		start := kir.Address(t.scalar(n.Arg(0)), t.scalar(n.Arg(1)), n.Type().Elem().Size(), 0)
		return value{start, t.scalar(n.Arg(2))}
	case ir.OpAddress:
		return value{kir.Cast(ir.OpBitcast, n.Kind(), t.address(n, t.scalar(n.Arg(1))))}
	case ir.OpIndex, ir.OpLoad, ir.OpWord:
		return t.cells(n.Type(), t.address(n, t.scalar(n.Arg(1))))
	case ir.OpPack:
		return t.pack(n)
	case ir.OpLane:
		return value{lane(t.value(n.Arg(0)), int(n.Imm()))}
	case ir.OpLanes:
		return t.lanewise(n)
	case ir.OpNative:
		return value{kir.Code(typeOf(n.Type()), n.Text(), each(n.Args(), t.scalar))}
	case ir.OpNewBuffer:
		return t.newBuffer(n)
	case ir.OpRelease, ir.OpClaim:
		if from, to := n.Arg(0).Type().Elem().Size(), n.Type().Elem().Size(); from != to {
			bytes := kir.Apply(ir.OpMul, t.value(n.Arg(0))[1], kir.Number(from))
			return value{t.scalar(n.Arg(0)), kir.Apply(ir.OpDiv, bytes, kir.Number(to))}
		}
	case ir.OpCheckIndex:
		args := each(n.Args(), t.scalar)
		t.check(inRange(args[0], args[1]), plan.Site{Pos: n.Pos(), Trap: ir.IndexOutOfRange}, args...)
	case ir.OpGuard:
		t.check(t.scalar(n.Arg(1)), plan.Site{Pos: n.Pos(), Trap: n.Trap(), Text: n.Text()}, each(n.Args()[2:], t.scalar)...)
	case ir.OpAgree, ir.OpAfter, ir.OpPin, ir.OpRare, ir.OpBorrow, ir.OpSeal:
	default:
		panic("kernel: " + n.Op().String() + " has not been lowered")
	}
	return t.value(n.Arg(0))
}

// address returns where the access n lands when its index is i.
func (t *translator) address(n *ir.Node, i *kir.Expr) *kir.Expr {
	size := n.Arg(0).Type().Elem().Size()
	if a, ok := t.anchors[n]; ok {
		if a.leads {
			t.Add(kir.Prefetch{Address: kir.Address(a.base, t.scalar(a.index), size, a.bytes+streamDistance)})
		}
		return kir.Address(a.base, t.scalar(a.index), size, a.bytes+int(n.Imm()))
	}
	return kir.Address(t.scalar(n.Arg(0)), i, size, int(n.Imm()))
}

// cells returns the value at an address, which can be read or assigned to.
func (t *translator) cells(typ *ir.Type, address *kir.Expr) value {
	if typ.Kind().IsScalar() {
		return value{kir.Load(typeOf(typ), address)}
	}
	return t.words(t.Let(address), plan.Value{Type: typ}) // Go's header starts with the same two as a slice here
}

func unsigned(x *kir.Expr) *kir.Expr { return kir.Cast(ir.OpConvert, ir.Uint64, x) }

func inRange(i, length *kir.Expr) *kir.Expr { return kir.Apply(ir.OpLt, unsigned(i), unsigned(length)) }

func (t *translator) request(site plan.Site, args ...*kir.Expr) {
	t.Add(kir.Request{Site: len(t.Plan.Sites), Args: args, Final: site.Request == plan.Fail})
	t.Plan.Sites = append(t.Plan.Sites, site)
}

func (t *translator) check(ok *kir.Expr, site plan.Site, details ...*kir.Expr) {
	t.Unlikely(kir.Apply(ir.OpNot, ok), func() { t.request(site, details...) }, nil)
}

func (t *translator) print(n *ir.Node) {
	site := plan.Site{Request: plan.Print, Pos: n.Pos(), Text: n.Text(), Last: n.Imm() == 1}
	var args []*kir.Expr
	for _, arg := range n.Args() {
		x := t.scalar(arg)
		if site.Type = arg.Type(); arg.Kind().IsFloat() {
			x = bitsOf(x)
		}
		args = append(args, kir.Cast(ir.OpConvert, ir.Int64, x))
	}
	if len(args) == 2 {
		site.Type = ir.String.Type() // it has been split
	}
	t.request(site, args...)
}

func (t *translator) branch(n *ir.Node) {
	results := t.LiveResults(n)
	vars := t.declare("r", each(results, func(r *ir.Node) value { return t.constant(r.Type(), 0) }))
	side := func(i int) func() { return func() { t.assign(vars, t.call(n.Regions()[i])) } }
	if cond := n.Arg(0); cond.Op() == ir.OpRare {
		t.Unlikely(t.scalar(cond), side(0), side(1))
	} else {
		t.If(t.scalar(cond), side(0), side(1))
	}
	t.bind(results, vars)
}

// quickLoop is the greatest cost of a loop that need not notice cancellation.
const quickLoop = 1 << 14

func (t *translator) poll(loop *ir.Node) {
	if (loop.Op() == ir.OpFor && loop.IsHelper() || t.gpu == nil && t.skimsRow(loop)) && !t.Preemptible {
		return // it passes once over data that is in memory
	}
	switch cost, exact := t.Cost(loop); {
	case exact && cost <= quickLoop:
	case t.gpu != nil:
		t.burn(loop)
	default:
		t.Add(kir.Poll{})
	}
}

func (t *translator) sequential(n *ir.Node) {
	defer t.release(len(t.carried))
	defer t.findGatherers(n)()
	args := each(t.Args(n), t.value)
	state := t.carry("s", args[len(args)-len(t.LiveResults(n)):])
	run := func(b *ir.Block, index ...value) []value {
		t.bind(t.State(b), state)
		return t.enter(b, index...)
	}
	if n.Op() == ir.OpFor {
		i := t.Var("i", kir.Number(0))
		t.tallyTrips(n, i, args[0][0])
		t.anchored(n, func() {
			t.Count(i, args[0][0], 1, func() {
				t.poll(n)
				t.assign(state, run(n.Body(), value{i}))
			})
		})
	} else {
		t.Loop(func() {
			t.BreakUnless(run(n.Regions()[0])[0][0])
			t.poll(n)
			t.tallyRun(n.Body())
			t.assign(state, run(n.Body()))
		})
	}
	t.bind(t.LiveResults(n), state)
}

func (t *translator) loop(n *ir.Node) {
	defer t.release(len(t.carried))
	size := t.scalar(n.Arg(0))
	for _, s := range t.Sinks(n) {
		if state := t.open(s); s.Dense() {
			t.makeRoom(state, size)
			state.capacity = nil
		}
	}
	t.iterate(n, kir.Number(0), size)
	for _, s := range t.Sinks(n) {
		state := t.sinks[s]
		if !s.Collects() {
			t.bind(s.Results(), state.accumulators)
			continue
		}
		t.values[s.Count()] = value{state.count}
		for i, c := range t.Columns(s) {
			t.values[c] = value{state.columns[i].address, state.count}
		}
	}
}

// iterate runs a loop, whose sinks are open, from lo up to hi.
func (t *translator) iterate(n *ir.Node, lo, hi *kir.Expr) {
	if t.gpu != nil {
		t.mapLoop(n, lo, hi)
		return
	}
	defer t.findGatherers(n)()
	i, in := t.Var("i", lo), findInterior(t.Schedule, n)
	if in == nil {
		t.advance(n, i, hi)
		return
	}
	start, end := t.bounds(in, lo, hi, max(planVectors(t.Schedule, n, in.facts, t.vectorBytes).lanes, 1))
	limit := t.Var("limit", start)
	t.Loop(func() { // twice at most, so that the code for the borders is written once
		t.advance(n, i, limit)
		t.BreakUnless(kir.Apply(ir.OpLt, limit, hi))
		t.facts = in.facts
		t.advance(n, i, end)
		t.facts = nil
		t.Set(limit, hi)
	})
}

// advance runs the iterations from i up to limit: in vectors while they fit.
func (t *translator) advance(n *ir.Node, i, limit *kir.Expr) {
	t.vectorize(n, i, limit)
	t.tallyTrips(n, i, limit)
	t.anchored(n, func() { t.inBlocks(n, i, limit) })
}
