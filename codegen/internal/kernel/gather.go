package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// A loop that reads table[indices[start+i]] waits for memory, and the processor cannot see past the
// end of a short row to the reads of the next. So whatever reads an index also prefetches for one
// further on. That is a waste if the table is in the cache or is read nearly in order, which a few
// samples tell before the outermost loop starts.

const (
	gatherDistance = 96        // indices
	cachedTable    = 2 << 20   // bytes
	nearby         = 256 << 10 // bytes
	gatherSamples  = 16
	maxGathers     = 3 // for one index
)

// A gatherer is a read of an index, with the reads that it leads to.
type gatherer struct {
	source  *ir.Node
	gathers []*ir.Node
	until   *kir.Expr // the position in the indices at which prefetching ends
}

// findGatherers plans for the gathers in a loop whose arrays exist before it. The result ends their scope.
func (t *translator) findGatherers(loop *ir.Node) (forget func()) {
	if t.gpu != nil || t.vectorBytes == 0 {
		return func() {}
	}
	var found []*gatherer
	t.Walk(loop.Body(), func(n *ir.Node) {
		source := t.sourceOf(n, loop)
		if source == nil || t.gatherers[source] != nil && !slices.Contains(found, t.gatherers[source]) {
			return
		}
		if t.gatherers[source] == nil {
			found = append(found, &gatherer{source: source})
			t.gatherers[source] = found[len(found)-1]
		}
		g := t.gatherers[source]
		if len(g.gathers) < maxGathers && !slices.ContainsFunc(g.gathers, func(m *ir.Node) bool { return m.Arg(0) == n.Arg(0) }) {
			g.gathers = append(g.gathers, n)
		}
	})
	for _, g := range found {
		t.sample(g)
	}
	return func() {
		for _, g := range found {
			delete(t.gatherers, g.source)
		}
	}
}

// sourceOf returns the read of an index that decides what n reads, or nil. That goes through
// its array in order, and n is read whenever it is.
func (t *translator) sourceOf(n, outermost *ir.Node) *ir.Node {
	if n.Op() != ir.OpIndex && n.Op() != ir.OpLoad || t.Inside(n.Arg(0), outermost) {
		return nil
	}
	body, source := t.around(n), t.beneath(n.Arg(1), outermost)
	loop := body.Owner()
	if loop.Op() != ir.OpLoop && loop.Op() != ir.OpFor || body != loop.Body() ||
		source.Op() != ir.OpIndex || t.around(source) != body || t.Inside(source.Arg(0), outermost) {
		return nil
	}
	if t.peel(source.Arg(1), loop, func(*ir.Node, int) {}) != body.Params()[0] ||
		slices.ContainsFunc(t.Nodes(body), func(m *ir.Node) bool { return m.Op() == ir.OpPrefetch }) {
		return nil
	}
	return source
}

// around returns the block that n runs with. That of a fold runs whenever the fold does.
func (t *translator) around(n *ir.Node) *ir.Block {
	if owner := t.Block(n).Owner(); owner != nil && owner.Op() == ir.OpFold {
		n = owner
	}
	return t.Block(n)
}

// beneath returns what is left of an index without the steps that [translator.follow] can take.
func (t *translator) beneath(index, loop *ir.Node) *ir.Node {
	for t.Inside(index, loop) {
		switch scales := index.Op() == ir.OpAdd || index.Op() == ir.OpSub || index.Op() == ir.OpMul; {
		case index.Op().Forwards(), isResize(index), scales && !t.Inside(index.Arg(1), loop):
			index = index.Arg(0)
		default:
			return index
		}
	}
	return index
}

// follow returns what an index would be if the source were read at another position. It checks nothing.
func (t *translator) follow(g *gatherer, index *ir.Node, position *kir.Expr) *kir.Expr {
	switch {
	case index == g.source:
		indices := index.Arg(0)
		return kir.Load(typeOf(index.Type()), kir.Address(t.scalar(indices), position, indices.Type().Elem().Size(), int(index.Imm())))
	case index.Op().Forwards():
		return t.follow(g, index.Arg(0), position)
	case isResize(index):
		return kir.Cast(ir.OpConvert, index.Kind(), t.follow(g, index.Arg(0), position))
	}
	return kir.Apply(index.Op(), t.follow(g, index.Arg(0), position), t.scalar(index.Arg(1)))
}

func plus(x *kir.Expr, n int) *kir.Expr { return kir.Apply(ir.OpAdd, x, kir.Number(n)) }

// sample decides whether to prefetch.
func (t *translator) sample(g *gatherer) {
	gather, count := g.gathers[0], t.value(g.source.Arg(0))[1]
	size := max(gather.Arg(0).Type().Elem().Size(), 1)
	g.until = t.Var("until", kir.Number(0))
	large := kir.Apply(ir.OpLt, kir.Number(cachedTable/size), t.value(gather.Arg(0))[1])
	t.If(kir.Apply(ir.OpAnd, large, kir.Apply(ir.OpLt, kir.Number(2*gatherSamples*gatherDistance), count)), func() {
		k, far := t.Var("sample", kir.Number(0)), t.Var("far", kir.Number(0))
		t.Count(k, kir.Number(gatherSamples), 1, func() {
			at := t.Let(kir.Apply(ir.OpMul, k, kir.Apply(ir.OpDiv, count, kir.Number(gatherSamples))))
			leap := kir.Apply(ir.OpSub, t.follow(g, gather.Arg(1), plus(at, gatherDistance)), t.follow(g, gather.Arg(1), at))
			near := inRange(plus(leap, nearby/size), kir.Number(2*nearby/size))
			t.If(kir.Apply(ir.OpNot, near), func() { t.Set(far, plus(far, 1)) }, nil)
		})
		t.If(kir.Apply(ir.OpLt, kir.Number(gatherSamples/8), far), func() { t.Set(g.until, plus(count, -gatherDistance)) }, nil)
	}, nil)
}

// prefetchGathers comes with a read of some adjacent elements, which may be indices.
func (t *translator) prefetchGathers(read *ir.Node, width int) {
	g := t.gatherers[read]
	if g == nil {
		return
	}
	position := t.scalar(read.Arg(1))
	t.If(kir.Apply(ir.OpLt, plus(position, width-1), g.until), func() {
		for lane := range width {
			for _, n := range g.gathers {
				index := t.follow(g, n.Arg(1), plus(position, gatherDistance+lane))
				t.Add(kir.Prefetch{Address: kir.Address(t.scalar(n.Arg(0)), index, n.Arg(0).Type().Elem().Size(), int(n.Imm()))})
			}
		}
	}, nil)
}
