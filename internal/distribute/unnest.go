package distribute

import (
	"slices"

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
	if strides, across := u.goesAcross(n); across {
		cond = u.To.Bool(true)
		for _, stride := range strides { // or else it is a stencil, whose iterations are many
			cond = u.To.Apply(ir.OpAnd, cond, u.To.Apply(ir.OpLe, u.Value(n.Arg(0)), u.Value(stride)))
		}
	}
	u.BindAll(u.s.LiveResults(n), u.To.If(cond, func([]*ir.Node) []*ir.Node { return u.inOrder(n) }, parallel))
	return true
}

// goesAcross reports whether inner parallel loops make all the long moves through the parts that a loop
// reads. That holds if its own counter moves less than the strides.
func (u *unnesting) goesAcross(loop *ir.Node) (strides []*ir.Node, ok bool) {
	v := u.survey(loop)
	simple := func(k *ir.Sink) bool {
		return k.Steady() && (k.Kind() == ir.Reducing || k.Collects() && ir.TupleOf(k.Types()...).Storable())
	}
	if v.level != split || slices.ContainsFunc(u.s.Sinks(loop), func(k *ir.Sink) bool { return !simple(k) }) {
		return nil, false
	}
	inside := func(x *ir.Node) bool { return u.s.Inside(x, loop) }
	own := loop.Body().Params()[0]
	inner := func(x *ir.Node) bool {
		return x != own && inside(x) && countOf(x) != nil && x.Home().Owner().Op() == ir.OpLoop
	}
	for _, access := range v.accesses {
		f := formOf(access.Arg(1), func(x *ir.Node) bool { return inside(x) && x.Op() != ir.OpMul })
		var along, stride *ir.Node
		for _, term := range f.terms() {
			switch counter, factor := scaled(term, inside); {
			case !inside(term), term == own:
			case !inner(counter) || inside(unchecked(countOf(counter))):
				return nil, false
			case along == nil || factor != nil:
				along, stride = counter, factor
			}
		}
		if along == nil || f[own] != 0 && stride == nil {
			return nil, false
		}
		if f[own] != 0 {
			strides = append(strides, stride)
		}
	}
	return strides, true
}

// scaled returns the two factors of a product of which one is from outside a loop, or else x and nil.
func scaled(x *ir.Node, inside func(*ir.Node) bool) (varying, factor *ir.Node) {
	if x.Op() == ir.OpMul {
		for k := range 2 {
			if factor := unchecked(x.Arg(k)); !inside(factor) {
				return unchecked(x.Arg(1 - k)), factor
			}
		}
	}
	return x, nil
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
		if delete(u.writes, sink); sink.Collects() {
			u.Bind(sink.Count(), n)
			for _, column := range u.s.Columns(sink) {
				u.Bind(column, g.Apply(ir.OpSeal, buffers[column]))
			}
		}
	}
	return u.Values(u.s.LiveResults(loop))
}
