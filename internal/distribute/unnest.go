package distribute

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// unnest runs a parallel loop in order if it is a loop inside it that goes along a partitioned array, as
// in the sum of each column of a matrix. The ranks then share the inner loop, where they would otherwise each fetch all the rows.
func unnest(a *analysis) *ir.Graph {
	u := &unnesting{Copier: ir.NewCopier(a.s, ir.NewGraph()), analysis: a, writes: map[*ir.Sink]func(*ir.Node){}}
	u.Rewrite = u.rewrite
	return u.Run()
}

type unnesting struct {
	*ir.Copier
	*analysis
	nested bool                        // inside a loop that stays parallel
	writes map[*ir.Sink]func(*ir.Node) // what becomes of the writer of a sink
}

func (u *unnesting) rewrite(n *ir.Node) bool {
	if write := u.writes[n.Sink()]; write != nil {
		write(n)
		return true
	}
	if n.Op() != ir.OpLoop || u.nested {
		return false
	}
	parallel := func([]*ir.Node) []*ir.Node {
		u.nested = true
		u.Copy(n)
		u.nested = false
		return u.Values(u.s.LiveResults(n))
	}
	cond := u.To.Bool(false)
	for _, trips := range u.longWalks(n) {
		b := ranged.Builder{G: u.To}
		cond = u.To.Apply(ir.OpOr, cond, b.Le(u.Value(n.Arg(0)), b.Div(u.Value(trips), b.Int(tripsPerStep))))
	}
	u.BindAll(u.s.LiveResults(n), u.To.If(cond, func([]*ir.Node) []*ir.Node { return u.inOrder(n) }, parallel))
	return true
}

// tripsPerStep is how much longer the inner loop must be than the outer. Otherwise a step for each
// outer iteration costs more than fetching the array, which is then not large.
const tripsPerStep = 16

// longWalks returns the counts of the inner loops that may go along a split array, if the loop can run in order.
// With j for its counter and i for an inner one, xs[i] and xs[i*stride + j] do; xs[j*stride + i] is a row, and xs[j] says nothing.
func (u *unnesting) longWalks(loop *ir.Node) (counts []*ir.Node) {
	simple := func(k *ir.Sink) bool {
		return k.Steady() && (k.Kind() == ir.Reducing || k.Collects() && ir.TupleOf(k.Types()...).Storable())
	}
	if slices.ContainsFunc(u.s.Sinks(loop), func(k *ir.Sink) bool { return !simple(k) }) {
		return nil
	}
	inside := func(x *ir.Node) bool { return u.s.Inside(x, loop) }
	innerCount := func(x *ir.Node) *ir.Node {
		count := ranged.CountOf(x)
		if count == nil || x.Home() == loop.Body() || !inside(x) || x.Home().Owner().Op() != ir.OpLoop || inside(ranged.Unchecked(count)) {
			return nil
		}
		return ranged.Unchecked(count)
	}
	accesses, _ := u.uses(loop)
	for _, access := range accesses {
		terms := ranged.FormOf(access.Arg(1), func(x *ir.Node) bool { return inside(x) && x.Op() != ir.OpMul }).Terms()
		terms = slices.DeleteFunc(terms, func(x *ir.Node) bool { return !inside(x) })
		for _, term := range terms {
			counter := unscaled(term, inside)
			if count := innerCount(counter); count != nil && (counter != term || len(terms) == 1) && u.spreads[access.Arg(0)].level() == split {
				counts = append(counts, count)
			}
		}
	}
	return counts
}

// unscaled returns the factor of a product whose other factor is from outside a loop, or else x.
func unscaled(x *ir.Node, inside func(*ir.Node) bool) *ir.Node {
	if x.Op() == ir.OpMul {
		for k := range 2 {
			if !inside(ranged.Unchecked(x.Arg(k))) {
				return ranged.Unchecked(x.Arg(1 - k))
			}
		}
	}
	return x
}

// inOrder adds a sequential form of a loop, and returns its live results.
func (u *unnesting) inOrder(loop *ir.Node) []*ir.Node {
	g, sinks := u.To, u.s.Sinks(loop)
	n := g.Apply(ir.OpMax, u.Value(loop.Arg(0)), g.Int(0))
	var totals, state []*ir.Node
	buffers := map[*ir.Node]*ir.Node{}
	for _, sink := range sinks {
		if !sink.Collects() {
			totals, state = append(totals, sink.Results()...), append(state, u.Values(sink.Operands())...)
			u.writes[sink] = func(fold *ir.Node) { u.BindAll(sink.Results(), u.Inline(fold.Body(), u.Values(sink.Results())...)) }
			continue
		}
		for _, column := range u.s.Columns(sink) {
			buffers[column] = g.New(ir.OpNewBuffer, column.Type(), 0, n)
		}
		u.writes[sink] = func(emit *ir.Node) {
			for k, column := range u.s.Columns(sink) {
				g.Apply(ir.OpStore, buffers[column], u.Value(loop.Body().Params()[0]), u.Value(u.s.Args(emit)[1+k]))
			}
		}
	}
	u.BindAll(totals, g.For(n, state, func(p []*ir.Node) []*ir.Node {
		u.BindAll(totals, p[1:])
		u.Inline(loop.Body(), p[0])
		return u.Values(totals)
	}))
	for _, sink := range sinks {
		delete(u.writes, sink)
		if sink.Collects() {
			u.Bind(sink.Count(), n)
			for _, column := range u.s.Columns(sink) {
				u.Bind(column, g.Apply(ir.OpSeal, buffers[column]))
			}
		}
	}
	return u.Values(u.s.LiveResults(loop))
}
