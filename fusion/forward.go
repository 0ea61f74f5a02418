package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// cheapElement is the greatest cost of an element that is recomputed rather than stored.
const cheapElement = 8

// forward replaces each read of an array whose elements are cheap with the computation of that
// element, so that the array need not exist. Unlike fusion, this works for reads at any index.
// A column that would be a copy of another array becomes a view of that.
func forward(g *ir.Graph) *ir.Graph {
	s := ir.ScheduleEarly(g)
	f := newForwarding(s)
	for _, n := range g.Nodes() {
		if n.Op() == ir.OpLoop && s.Live(n) {
			f.consider(n)
		}
	}
	return f.run(func(loop *ir.Node) bool { _, ok := f.cost[loop]; return ok })
}

func newForwarding(s *ir.Schedule) *forwarding {
	f := &forwarding{s: s, reads: map[*ir.Node]readers{}, cost: map[*ir.Node]elementCost{}}
	f.survey(s.Graph().Root(), 0)
	return f
}

// run copies the graph, and replaces the reads of the forwarded loops.
func (f *forwarding) run(forwarded func(loop *ir.Node) bool) *ir.Graph {
	c := ir.NewCopier(f.s, ir.NewGraph())
	inlining := map[*ir.Node]bool{}
	c.Rewrite = func(n *ir.Node) bool {
		if n.Op() == ir.OpEmit {
			return inlining[n.Sink().Loop()]
		}
		if n.Op() == ir.OpLoop {
			c.Copy(n)
			shareColumns(c, n)
			return true
		}
		if !readsElement(n) {
			return false
		}
		column := n.Arg(0)
		loop := column.Def()
		if !forwarded(loop) {
			return false
		}
		inlining[loop] = true
		c.Inline(loop.Body(), c.Value(n.Arg(1)))
		inlining[loop] = false
		// The element need not depend on the index, but the check on that must stay.
		c.Bind(n, c.To.Apply(ir.OpAfter, c.Value(emitted(column)), c.Value(n.Arg(1))))
		return true
	}
	return c.Run()
}

func readsElement(n *ir.Node) bool { return n.Op() == ir.OpIndex && n.Kind() != ir.Vector }

// shareColumns binds each column whose element i is xs[start+i] to a view of xs.
func shareColumns(c *ir.Copier, loop *ir.Node) {
	index := loop.Body().Params()[0]
	for _, sink := range c.From.Sinks(loop) {
		if !sink.Dense() {
			continue
		}
		for _, column := range c.From.Columns(sink) {
			read := emitted(column)
			if read.Op() != ir.OpIndex || read.Arg(0).Type() != column.Type() || c.From.Inside(read.Arg(0), loop) {
				continue
			}
			at, start := read.Arg(1), c.To.Int(0)
			if at.Op() == ir.OpAdd {
				if k := slices.Index(at.Args(), index); k >= 0 && !c.From.Inside(at.Arg(1-k), loop) {
					at, start = index, c.Value(at.Arg(1-k))
				}
			}
			if at == index {
				c.Bind(column, c.To.Apply(ir.OpView, c.Value(read.Arg(0)), start, c.Value(loop.Arg(0))))
			}
		}
	}
}

// emitted returns the value that its loop puts in a column.
func emitted(column *ir.Node) *ir.Node {
	sink := column.Sink()
	return sink.Writer().Arg(1 + int(column.Imm()-sink.Results()[0].Imm()))
}

type forwarding struct {
	s     *ir.Schedule
	reads map[*ir.Node]readers
	cost  map[*ir.Node]elementCost // of the loops that are forwarded
}

// readers sums up the uses of a loop's results.
type readers struct {
	depth   int  // how many loops are around the producer
	deepest int  // and around the most deeply nested read
	whole   bool // some use is not a read of one element

	elements []*ir.Node // the reads that are
}

type elementCost struct{ work, loads int }

func (f *forwarding) survey(b *ir.Block, depth int) {
	use := func(v, user *ir.Node) {
		r, isLoop := f.reads[v.Def()]
		if !isLoop {
			return
		}
		if r.deepest = max(r.deepest, depth); user != nil && readsElement(user) {
			r.elements = append(r.elements, user)
		} else {
			r.whole = true
		}
		f.reads[v.Def()] = r
	}
	for _, n := range f.s.Nodes(b) {
		for _, arg := range f.s.Args(n) {
			use(arg, n)
		}
		inner := depth
		if n.Op().Iterates() {
			inner++
		}
		for _, region := range f.s.Regions(n) {
			f.survey(region, inner)
		}
		if n.Op() == ir.OpLoop {
			f.reads[n] = readers{depth: depth}
		}
	}
	for _, r := range f.s.Results(b) {
		use(r, nil)
	}
}

// isPureMap reports whether all that a loop does is to give one row for each index.
func (f *forwarding) isPureMap(loop *ir.Node) bool {
	return !loop.HasEffects() && !slices.ContainsFunc(f.s.Sinks(loop), func(sink *ir.Sink) bool { return !sink.Dense() })
}

// consider decides whether to forward a loop. Its cost includes that of the loops forwarded into
// it, or else a chain of stencils would grow exponentially.
func (f *forwarding) consider(loop *ir.Node) {
	if !f.isPureMap(loop) {
		return
	}
	var total elementCost
	f.s.Walk(loop.Body(), func(n *ir.Node) {
		switch {
		case n.Iterates(), n.Op() == ir.OpNewBuffer:
			total.work += cheapElement + 1
		case n.Op() == ir.OpIndex:
			element, forwarded := f.cost[n.Arg(0).Def()]
			if !forwarded {
				element.loads = 1
			}
			total = elementCost{total.work + element.work + 1, total.loads + element.loads}
		case n.Op() != ir.OpEmit:
			total.work += n.Op().Cost()
		}
	})
	r := f.reads[loop]
	readOnce := !r.whole && r.deepest <= r.depth+1
	if total.work <= cheapElement && (readOnce || total.loads == 0) {
		f.cost[loop] = total
	}
}
