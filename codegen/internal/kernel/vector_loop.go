package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// An innerLoop is a loop of any kind that each lane runs for itself.
type innerLoop struct {
	*vectorizer
	node    *ir.Node
	counter *kir.Expr // nil for a While
	state   []*ir.Node
	vars    []value // hold the state
	results []*ir.Node
	kept    []int   // the state that is used after a divergent loop
	copies  []value // of that
}

func (v *vectorizer) innerLoop(n *ir.Node) {
	l, panels := &innerLoop{vectorizer: v, node: n}, v.fillPanels(n)
	if n.Op() == ir.OpLoop {
		for _, s := range v.Sinks(n) {
			v.accumulators[s] = v.declare("acc", each(s.Operands(), v.vector))
			v.bindVectors(s.Results(), v.accumulators[s])
		}
	} else {
		args := v.Args(n)
		l.state, l.results = v.State(n.Body()), v.LiveResults(n)
		l.vars = v.declare("s", v.shaped(l.state, args[len(args)-len(l.state):]))
		for _, b := range n.Regions() {
			v.bindShaped(v.State(b), l.vars)
		}
	}
	if n.Op() != ir.OpWhile {
		l.counter = v.Var("j", kir.Number(0))
		v.values[n.Body().Params()[0]] = value{l.counter}
	}
	if v.plan.divergent(n) {
		l.divergent()
		return
	}
	v.Loop(func() {
		v.poll(n)
		l.test()
		for _, f := range panels {
			v.prefetch(f, l.counter, v.scalar(n.Arg(0)))
		}
		if v.parts <= usualParts {
			l.advance(l.step())
		} else { // the registers hold the state, and little more
			v.OnDemand(func() { l.advance(l.step()) })
		}
	})
	v.bindShaped(l.results, l.vars)
}

// test breaks if a part of the condition that is uniform fails, and returns the other parts.
func (l *innerLoop) test() (masks []value) {
	var conjunct func(*ir.Node)
	conjunct = func(c *ir.Node) {
		switch {
		case !l.plan.differs(c):
			l.BreakUnless(l.scalar(c))
		case c.Op() == ir.OpAnd && l.Inside(c, l.node):
			conjunct(c.Arg(0))
			conjunct(c.Arg(1))
		default:
			masks = append(masks, l.vector(c))
		}
	}
	switch {
	case l.counter == nil:
		conjunct(l.block(l.node.Regions()[0])[0])
	case l.plan.differs(l.node.Arg(0)):
		masks = append(masks, l.apply(ir.OpLt, l.splat(l.counter), l.vector(l.node.Arg(0))))
	default:
		l.BreakUnless(kir.Apply(ir.OpLt, l.counter, l.scalar(l.node.Arg(0))))
	}
	return masks
}

// step writes the body, and returns the next state.
func (l *innerLoop) step() []value { return l.shaped(l.state, l.block(l.node.Body())) }

func (l *innerLoop) advance(next []value) {
	l.assign(l.vars, next)
	if l.counter != nil {
		l.Set(l.counter, kir.Apply(ir.OpAdd, l.counter, kir.Number(1)))
	}
}

// divergent lets lanes leave at different times. Those that have left go on computing garbage,
// which keeps masks out of the state's chains of operations. Only what is used after the loop is
// kept for them, in a copy.
func (l *innerLoop) divergent() {
	for k, r := range l.results {
		if l.Used(r) {
			l.kept, l.copies = append(l.kept, k), append(l.copies, l.vector(l.state[k]))
		}
	}
	l.copies = l.declare("r", l.copies)
	active := l.declare("active", []value{l.running(l.splat(kir.Const(kir.Bool, 1)))})[0]
	l.under(active, func() {
		l.Loop(func() {
			l.poll(l.node)
			if l.tight() {
				l.partByPart()
				l.BreakUnless(anyOf(active))
				return
			}
			l.narrow()
			l.BreakUnless(anyOf(active))
			l.advance(l.keep(l.step()))
		})
	})
	for i, k := range l.kept {
		l.vectors[l.results[k]] = l.copies[i]
	}
}

// narrow masks off the lanes in which the condition fails.
func (l *innerLoop) narrow() {
	for _, cond := range l.test() {
		l.assign([]value{l.mask}, []value{l.running(cond)})
	}
}

// keep brings the copies up to date in the lanes that are running, and returns next.
func (l *innerLoop) keep(next []value) []value {
	for i, k := range l.kept {
		state, x, copied := l.state[k], l.Results(l.node.Body())[k], l.copies[i:i+1]
		if x.Op() != ir.OpAdd || !x.Kind().IsInteger() || x.Arg(0) != state || x.Arg(1).Op() != ir.OpConst {
			l.update(copied, []value{l.vector(x)})
			continue
		}
		// A counter needs no selection: to add 1 is to subtract the mask.
		zero := l.splat(l.constant(x.Type(), 0)[0])
		negated := l.apply(ir.OpSelect, l.mask, l.apply(ir.OpNeg, l.vector(x.Arg(1))), zero)
		l.assign(copied, []value{l.apply(ir.OpSub, copied[0], negated)})
	}
	return next
}

// tightLoop is the greatest cost of an iteration that the processor can overlap with its neighbours.
const tightLoop = 40

// tight reports whether the loop is short, and may run once more after its last lane has left.
func (l *innerLoop) tight() bool {
	total := 0
	for _, b := range l.node.Regions() {
		cost, _ := l.BlockCost(b)
		if total += cost; !l.harmless(b) {
			return false
		}
	}
	return l.node.Op() == ir.OpWhile && total <= tightLoop
}

// partByPart writes a whole iteration for each vector in turn. With no test of the masks in the
// middle, only the state competes for registers.
func (l *innerLoop) partByPart() {
	outer := each(l.Inputs(l.node), l.value)
	last := slices.Clone(l.vars)
	for part := range l.parts {
		one := l.only(part, outer)
		one.narrow()
		next := one.keep(one.step())
		for k, state := range l.state {
			if !l.plan.differs(state) {
				last[k], next[k] = next[k], one.vars[k] // the other parts still need the old value
			}
		}
		one.advance(next)
	}
	l.advance(last)
	l.bind(l.Inputs(l.node), outer)
}

// only returns the loop as one of its vectors sees it. Scalars holds the scalar form of its inputs.
func (l *innerLoop) only(part int, scalars []value) *innerLoop {
	cut := func(x value) value { return x[part : part+1] }
	one := *l
	one.vectorizer = &vectorizer{translator: l.translator, plan: l.plan, parts: 1, vectors: map[*ir.Node]value{}, mask: cut(l.mask)}
	one.copies, one.vars = each(l.copies, cut), slices.Clone(l.vars)
	for i, x := range l.Inputs(l.node) {
		switch l.plan.shape(x) {
		case varying:
			one.vectors[x] = cut(l.vectors[x])
		case linear:
			l.values[x] = value{l.Let(kir.Apply(ir.OpAdd, scalars[i][0], kir.Number(part*l.plan.lanes)))}
		}
	}
	for k, state := range l.state {
		if l.plan.differs(state) {
			one.vars[k] = cut(l.vars[k])
		}
	}
	for _, b := range l.node.Regions() {
		one.bindShaped(l.State(b), one.vars)
	}
	return &one
}
