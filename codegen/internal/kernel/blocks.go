package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// sumBlock is how many terms a scalar loop adds up before it adds them to the total. The lanes of
// vectors keep each chain of roundings short; without them a long float32 sum loses several digits.
const sumBlock = 256

// lightBody is the greatest cost of an iteration beside which a poll would count.
const lightBody = 64

// singleSums returns the sums of float32 in a loop that is long, and has no vectors.
func (t *translator) singleSums(loop *ir.Node) (sums []*ir.Sink) {
	if trips, known := loop.Arg(0).KnownInt(); known && trips <= sumBlock || t.gpu == nil && t.vectors[loop].lanes > 0 {
		return nil
	}
	addsSingles := func(r *ir.Node) bool { return r.Op() == ir.OpAdd && r.Kind() == ir.Float32 }
	for _, s := range t.Sinks(loop) {
		if t.sinks[s] != nil && !s.Collects() && s.Commutes() && slices.ContainsFunc(s.Merge().Results(), addsSingles) {
			sums = append(sums, s)
		}
	}
	return sums
}

// inBlocks runs the iterations from i up to hi one at a time. It takes them in blocks if it has
// sums to start afresh, or if they are so light that polling in each would count.
func (t *translator) inBlocks(loop *ir.Node, i, hi *kir.Expr) {
	cost, exact := t.BlockCost(loop.Body())
	sums, light := t.singleSums(loop), exact && cost <= lightBody && t.vectorBytes == 0 && t.gpu == nil
	run := func(end *kir.Expr) {
		t.Count(i, end, 1, func() {
			if !light {
				t.poll(loop)
			}
			t.enter(loop.Body(), value{i})
		})
	}
	if len(sums) == 0 && !light {
		run(hi)
		return
	}
	t.Loop(func() {
		t.BreakUnless(kir.Apply(ir.OpLt, i, hi))
		t.poll(loop)
		totals := each(sums, func(s *ir.Sink) []value {
			total := t.declare("total", t.sinks[s].accumulators)
			t.assign(t.sinks[s].accumulators, t.sinks[s].identity)
			return total
		})
		length := t.arithmetic(ir.OpMin, ir.Int64, value{t.Let(kir.Apply(ir.OpSub, hi, i)), kir.Number(sumBlock)})
		run(t.Let(kir.Apply(ir.OpAdd, i, length)))
		for k, s := range sums {
			block := t.sinks[s].accumulators
			t.assign(block, t.call(s.Merge(), slices.Concat(totals[k], block)...))
		}
	})
}
