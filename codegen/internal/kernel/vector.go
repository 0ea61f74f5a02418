package kernel

import (
	"maps"
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// A vectorizer writes the code for several iterations of a loop at once. Uniform nodes go through
// the translator, and so does a linear one, which is held as its value in the first lane.
type vectorizer struct {
	*translator
	plan         *vectorPlan
	parts        int // vectors in a value
	vectors      map[*ir.Node]value
	accumulators map[*ir.Sink][]value
	panels       map[*panel]*kir.Expr // the address of each
	mask         value                // nil if all lanes run
}

// smallBody is the greatest work of a loop that also gets a stage with a single vector, for the
// sake of short rows.
const smallBody = 40

// vectorize advances i towards limit in whole vectors, if the loop allows.
func (t *translator) vectorize(loop *ir.Node, i, limit *kir.Expr) {
	p := planVectors(t.Schedule, loop, t.facts, t.vectorBytes)
	t.vectors[loop] = p // that of the interior, if there is one, as it comes last
	if p.lanes == 0 {
		return
	}
	v := &vectorizer{translator: t, plan: p, parts: p.interleave, panels: map[*panel]*kir.Expr{}}
	v.vectors, v.accumulators = map[*ir.Node]value{}, map[*ir.Sink][]value{}
	stage := func() {
		t.Count(i, limit, v.width(), func() {
			t.poll(loop)
			t.values[loop.Body().Params()[0]] = value{i}
			v.block(loop.Body())
		})
	}
	t.If(kir.Apply(ir.OpLe, kir.Number(p.lanes), kir.Apply(ir.OpSub, limit, i)), func() {
		for _, s := range p.spread {
			v.accumulators[s] = t.declare("acc", each(t.sinks[s].identity, func(x value) value { return v.splat(x[0]) }))
		}
		// Only a chunk is sure to be long. Processors with the widest vectors are quicker in one run.
		if p.starved() && limit == kir.Hi && t.vectorBytes < 64 {
			v.halves(i, limit)
		} else {
			stage()
		}
		v.parts = 1
		for _, s := range p.spread {
			v.mergeParts(s)
		}
		if p.interleave > 1 && p.work <= smallBody && !p.looping {
			stage()
		}
		for _, s := range p.spread {
			v.mergeLanes(s)
		}
	}, nil)
}

// halves runs through the two halves of the range side by side, each with half of the vectors.
func (v *vectorizer) halves(i, limit *kir.Expr) {
	loop, all := v.plan.loop, maps.Clone(v.accumulators)
	rounds := kir.Apply(ir.OpDiv, kir.Apply(ir.OpSub, limit, i), kir.Number(v.width()))
	v.parts /= 2
	half := v.Let(kir.Apply(ir.OpMul, rounds, kir.Number(v.width())))
	v.Count(i, v.Let(kir.Apply(ir.OpAdd, i, half)), v.width(), func() {
		v.poll(loop)
		for side, index := range []*kir.Expr{i, kir.Apply(ir.OpAdd, i, half)} {
			for s, accumulators := range all {
				v.accumulators[s] = each(accumulators, func(x value) value { return x[side*v.parts:][:v.parts] })
			}
			v.values[loop.Body().Params()[0]] = value{v.Let(index)}
			v.block(loop.Body())
		}
	})
	v.Set(i, kir.Apply(ir.OpAdd, i, half))
	v.accumulators = all
}

// mergeParts leaves one vector of each accumulator of s.
func (v *vectorizer) mergeParts(s *ir.Sink) {
	part := func(k int) []value { return each(v.accumulators[s], func(x value) value { return x[k : k+1] }) }
	for k := 1; k < v.plan.interleave; k++ {
		v.bindVectors(s.Merge().Params(), slices.Concat(part(0), part(k)))
		v.assign(part(0), each(v.block(s.Merge()), v.vector))
	}
	v.accumulators[s] = part(0)
}

// mergeLanes merges the lanes' accumulators into the sink's own.
func (v *vectorizer) mergeLanes(s *ir.Sink) {
	total, spilled := v.sinks[s].accumulators, each(v.accumulators[s], v.spill)
	v.eachLane(func(lane *kir.Expr) {
		next := each(spilled, func(l lanes) value { return value{v.Let(l.at(lane))} })
		v.assign(total, v.call(s.Merge(), slices.Concat(total, next)...))
	})
}

func (v *vectorizer) width() int { return v.parts * v.plan.lanes }

func (v *vectorizer) typeOf(k ir.Kind) kir.Type { return kir.Type{Kind: k, Lanes: v.plan.lanes} }

// build returns the value whose vectors f makes.
func (v *vectorizer) build(f func(part int) *kir.Expr) value {
	x := make(value, v.parts)
	for part := range x {
		x[part] = v.Let(f(part))
	}
	return x
}

// apply applies an op of the kernel IR to whole values.
func (v *vectorizer) apply(op ir.Op, args ...value) value {
	return v.build(func(part int) *kir.Expr { return kir.Apply(op, partOf(args, part)...) })
}

func partOf(values []value, part int) []*kir.Expr {
	return each(values, func(x value) *kir.Expr { return x[part] })
}

func (v *vectorizer) splat(x *kir.Expr) value {
	return slices.Repeat(value{v.Let(kir.Splat(x, v.plan.lanes))}, v.parts)
}

// vector returns n in vectors, whatever its shape.
func (v *vectorizer) vector(n *ir.Node) value {
	switch v.plan.shape(n) {
	case varying:
		return v.vectors[n]
	case uniform:
		return v.splat(v.scalar(n))
	}
	first := v.splat(v.scalar(n))
	return v.build(func(part int) *kir.Expr { return kir.Apply(ir.OpAdd, first[part], v.pack(part, kir.Number)) })
}

// pack returns one vector from a function of the lane's number among all parts.
func (v *vectorizer) pack(part int, lane func(int) *kir.Expr) *kir.Expr {
	all := make([]*kir.Expr, v.plan.lanes)
	for l := range all {
		all[l] = lane(part*v.plan.lanes + l)
	}
	return kir.Pack(all)
}

func (v *vectorizer) bindVectors(nodes []*ir.Node, values []value) {
	for i, x := range values {
		v.vectors[nodes[i]] = x
	}
}

// bindShaped binds each node to what [vectorizer.shaped] returned for it.
func (v *vectorizer) bindShaped(nodes []*ir.Node, values []value) {
	for i, n := range nodes {
		if v.plan.shape(n) == varying {
			v.vectors[n] = values[i]
		} else {
			v.values[n] = values[i]
		}
	}
}

// shaped returns the values in the forms in which the variables are held.
func (v *vectorizer) shaped(vars, values []*ir.Node) []value {
	forms := make([]value, len(vars))
	for i, n := range values {
		if v.plan.shape(vars[i]) == varying {
			forms[i] = v.vector(n)
		} else {
			forms[i] = v.value(n)
		}
	}
	return forms
}

// block writes the code of b, whose parameters are bound, and returns its result nodes.
func (v *vectorizer) block(b *ir.Block) []*ir.Node {
	v.tallyVectors(b)
	for _, n := range v.Nodes(b) {
		if v.plan.scalar(n) || v.plan.isLinear(n) {
			v.translator.node(n)
		} else {
			v.at(n)
			v.node(n)
		}
	}
	return v.Results(b)
}

func (v *vectorizer) node(n *ir.Node) {
	switch op := n.Op(); {
	case op.IsLanewise():
		args := each(n.Args(), v.vector)
		v.vectors[n] = v.build(func(part int) *kir.Expr { return v.arithmetic(op, n.Kind(), partOf(args, part)) })
	case isRead(op):
		v.vectors[n] = v.read(n)
	case op == ir.OpStore:
		v.write(n)
	case op == ir.OpPrefetch:
		v.laneByLane(n, v.mask)
	case op == ir.OpNative:
		v.vectors[n] = v.inEachLane(n)
	case op == ir.OpEmit:
		v.emit(n)
	case op == ir.OpFold:
		v.fold(n)
	case op == ir.OpIf:
		v.branch(n)
	case slices.Contains(v.plan.turns, n):
		v.inTurn(n)
	case op.Iterates():
		v.innerLoop(n)
	case op == ir.OpAssert:
		v.check(n, v.vector(n.Arg(0)))
	default:
		switch op {
		case ir.OpGuard:
			v.check(n, v.vector(n.Arg(1)))
		case ir.OpCheckIndex:
			v.checkIndex(n)
		}
		self := []*ir.Node{n}
		v.bindShaped(self, v.shaped(self, n.Args()[:1]))
	}
}

func (v *vectorizer) fold(n *ir.Node) {
	if !v.plan.inLanes(n.Sink()) {
		v.laneByLane(n, v.mask)
		return
	}
	accumulators, step := v.accumulators[n.Sink()], n.Regions()[0]
	v.bindVectors(step.Params(), accumulators)
	v.update(accumulators, each(v.block(step), v.vector))
}

// update assigns to vector variables in the lanes that are running.
func (v *vectorizer) update(vars, values []value) {
	if v.mask != nil {
		values = slices.Clone(values)
		for i, x := range values {
			values[i] = v.apply(ir.OpSelect, v.mask, x, vars[i])
		}
	}
	v.assign(vars, values)
}
