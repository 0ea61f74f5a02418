package plain

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A fill is a new buffer that a nest of loops writes element by element, in order, and that is
// only read afterwards. It becomes a sink, so it need not be zeroed, and may never be stored at all.
type fill struct {
	*algebra
	buffer *ir.Node
	block  *ir.Block // that has one element to itself
	covers poly      // how many elements the loops reach

	sink    *ir.Sink
	element *ir.Node // the variable that holds it
}

// isFresh reports whether a buffer is made by make, once for each run of the loop.
func (a *algebra) isFresh(buffer *ir.Node) bool {
	return buffer.Op() == ir.OpNewBuffer && buffer.Imm() == ir.Zeroed|ir.Lifted && buffer.Home() == a.loop.Home()
}

// fillOf returns nil if the loop does not fill the buffer.
func (a *algebra) fillOf(buffer *ir.Node) *fill {
	all := a.accesses(buffer, a.loop)
	outside := func(n *ir.Node) bool {
		return !slices.Contains(all, n) && (n.Op() != ir.OpSeal || n.ID() < a.loop.ID())
	}
	if !a.isFresh(buffer) || slices.ContainsFunc(a.users[buffer], outside) {
		return nil
	}
	if slices.ContainsFunc(all, func(n *ir.Node) bool { return !isSimple(n) || !a.of(n.Arg(1)).equals(a.of(all[0].Arg(1))) }) {
		return nil
	}

	f, index := &fill{algebra: a, buffer: buffer, block: a.loop.Home(), covers: constant(1)}, poly{}
	for _, loop := range slices.Backward(a.around(all[0])) {
		if loop.Op() != ir.OpFor || loop.Home() != f.block || a.varies(a.trips(loop)) {
			return nil
		}
		f.block, f.covers = loop.Body(), f.covers.times(a.trips(loop))
		if index = index.times(a.trips(loop)).plus(a.of(indexOf(loop))); !index.equals(a.of(all[0].Arg(1))) {
			continue
		}
		// If the length is made of the same sizes but differs, the ends would have to be mended each time.
		length := a.of(buffer.Arg(0))
		related := length.minus(f.covers)[""] != 0
		for atom := range a.atoms {
			related = related || length.has(rune(atom)) && f.covers.has(rune(atom))
		}
		if related && !length.equals(f.covers) || slices.ContainsFunc(all, func(n *ir.Node) bool { return !a.From.Inside(n, loop) }) {
			return nil
		}
		return f
	}
	return nil
}

// rewrite replaces a load or a store.
func (f *fill) rewrite(n *ir.Node) {
	g, index := f.To, n.Arg(1)
	checked := func(x *ir.Node) *ir.Node {
		if index.Op() == ir.OpCheckIndex && f.of(index.Arg(1)).equals(f.covers) {
			return g.Apply(ir.OpAfter, x, f.Value(index.Arg(0)))
		}
		return g.Apply(ir.OpAfter, x, f.Value(index))
	}
	if old := g.Apply(ir.OpGetVar, f.element); n.Op() == ir.OpLoad {
		f.Bind(n, checked(g.Part(old, pathOf(n))))
	} else {
		g.Apply(ir.OpSetVar, f.element, g.With(old, pathOf(n), checked(f.Value(n.Arg(2)))))
	}
}

// finish returns the elements that the buffer would have had.
func (f *fill) finish() *ir.Node {
	g, made, length := f.To, f.sink.Results()[0], f.Value(f.buffer.Arg(0))
	count := f.sink.Len()
	if count.KnownEqual(length) || length.KnownEqual(count) {
		return made
	}
	defer g.At(g.At(callsite.Helper(f.buffer.Sites()[0]))...)
	return g.If(g.Apply(ir.OpEq, count, length), yield(made), func([]*ir.Node) []*ir.Node {
		return []*ir.Node{tabulate(g, length, func(i *ir.Node) *ir.Node {
			return g.If(g.Apply(ir.OpLt, i, count), func([]*ir.Node) []*ir.Node {
				return []*ir.Node{g.Apply(ir.OpIndex, made, g.Apply(ir.OpPin, i))}
			}, yield(g.Zero(made.Type().Elem())))[0]
		})}
	})[0]
}
