// Package tile blocks a stencil through time. A grid that outgrows the cache is cut into bands, and each
// band goes through several steps at once, in the cache. It computes again the edges that it shares
// with its neighbours, so the bands are independent, and every element gets the bits that it would have had.
package tile

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// Sizes are those that decide whether and how to tile, in bytes of all the arrays of a state.
// Bands are made of units, and how far a step reads is found for each unit.
type Sizes struct{ Grid, Band, Unit int }

// Usual are for all but tests, which use less.
var Usual = Sizes{Grid: 8 << 20, Band: 4 << 20, Unit: 8 << 10}

const (
	leastDepth, mostDepth = 3, 32 // steps that a band takes at once
	limitPerBands         = 32    // so that the bands of all threads, with their edges and slots, take about a tenth of the limit on memory
	bandPerEdge           = 4     // so that at most a quarter of the work is done twice
)

// Run gives each sweep of a split graph a tiled form, which the sizes of a call may choose.
func Run(g *ir.Graph, threads int, memoryLimit int64) *ir.Graph {
	if g.IsFunction() || !g.Has(ir.OpFor) {
		return g
	}
	s := ir.ScheduleEarly(g)
	sweeps := map[*ir.Node]*sweep{}
	var search func(b *ir.Block)
	search = func(b *ir.Block) {
		for _, n := range s.Nodes(b) {
			if n.Op() == ir.OpFor {
				if w := match(s, n); w != nil {
					sweeps[n] = w
				}
			}
			if n.Op() != ir.OpLoop && n.Parallel() {
				for _, region := range n.Regions() {
					search(region)
				}
			}
		}
	}
	search(g.Root())
	if len(sweeps) == 0 {
		return g
	}
	c := ir.NewCopier(s, ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if sweeps[n] == nil {
			return false
		}
		outer := c.Rewrite
		c.Rewrite = nil
		(&tiling{Copier: c, Builder: ranged.Builder{G: c.To}, sweep: sweeps[n], machine: []int64{int64(threads), memoryLimit}}).run()
		c.Rewrite = outer
		return true
	}
	return c.Run()
}

type tiling struct {
	*ir.Copier
	ranged.Builder
	*sweep
	shape
	start   []*ir.Node // the first state
	cells   *ir.Node   // of a grid
	machine []int64    // its threads and its limit on memory
}

// A shape is what a call finds out before it tiles.
type shape struct {
	n, width  *ir.Node // iterations of the loop, and the elements that each makes
	unit      *ir.Node // iterations, of which the next two are multiples
	skew      *ir.Node // no unit reads further than this beyond its ends
	height    *ir.Node // of a band
	mostSteps *ir.Node // that a band may take at once
}

func (s shape) values() []*ir.Node {
	return []*ir.Node{s.n, s.width, s.unit, s.skew, s.height, s.mostSteps}
}

func (t *tiling) run() {
	args := t.Values(t.s.Args(t.steps))
	count := args[0]
	t.start = args[1:]
	// The first step's scalars may trap, so they are computed only if there is one.
	v := t.G.If(t.Le(t.Int(leastDepth), count),
		func([]*ir.Node) []*ir.Node { return t.measure(count).values() },
		func([]*ir.Node) []*ir.Node { return slices.Repeat([]*ir.Node{t.Int(0)}, len(t.values())) })
	t.shape = shape{v[0], v[1], v[2], v[3], v[4], v[5]}
	t.cells = t.Mul(t.n, t.width)
	results := t.s.LiveResults(t.steps)
	t.BindAll(results, t.G.If(t.Le(t.Int(leastDepth), t.mostSteps),
		func([]*ir.Node) []*ir.Node { return t.rounds(count) },
		func([]*ir.Node) []*ir.Node {
			t.Copy(t.steps)
			return t.Values(results)
		}))
}

// scalars copies what a step computes before its loop, from grids that are whole.
func (t *tiling) scalars(step *ir.Node) {
	body := t.steps.Body()
	nodes := t.s.Nodes(body)
	t.Order = func(b *ir.Block) []*ir.Node {
		if b == body {
			return nodes[:slices.Index(nodes, t.loop)]
		}
		return t.s.Nodes(b)
	}
	t.BindAll(t.state, t.start)
	t.Inline(body, step)
	t.Order = nil
}

// measure returns the shape of the loop, and that of a band. Its steps are none if tiling does not suit.
func (t *tiling) measure(count *ir.Node) shape {
	const huge = 1 << 31 // two sizes below this have a product that does not wrap round
	zero, one := t.Int(0), t.Int(1)
	t.scalars(zero)
	suits := t.G.Bool(true)
	times := func(x, y *ir.Node) *ir.Node {
		suits = t.And(suits, t.And(t.Lt(zero, y), t.Lt(t.Max(x, y), t.Int(huge))))
		return t.Mul(x, y)
	}
	t.n, t.width = t.Value(t.loop.Arg(0)), one
	for _, n := range t.inner {
		t.width = times(t.width, t.Value(widthOf(n)))
	}
	t.cells = times(t.width, t.n)
	cellBytes := 0
	for _, grid := range t.start {
		suits, cellBytes = t.And(suits, t.Eq(t.Len(grid), t.cells)), cellBytes+grid.Type().Elem().Size()
	}
	suits = t.And(suits, t.Le(t.Int(Usual.Grid/cellBytes), t.cells))
	iterations := func(bytes int) *ir.Node { return t.Div(t.Int(bytes/cellBytes), t.Max(t.width, one)) }

	t.unit = t.Max(iterations(Usual.Unit), one)
	radius := t.Choose(suits, func() *ir.Node { return t.radius(count) }, func() *ir.Node { return one })
	machine := t.G.Data(reflect.ValueOf(t.machine)) // so that one library serves any
	workers, limit := t.Index(machine, zero), t.Index(machine, one)
	affordable := t.Div(t.Div(limit, t.Int(limitPerBands*cellBytes)), t.Max(t.width, one))
	units := t.Max(t.Div(t.Min(iterations(Usual.Band), t.Div(t.Min(t.n, affordable), workers)), t.unit), one)
	steps := t.Min(t.Plus(t.Div(t.Div(units, radius), t.Int(bandPerEdge)), 1), t.Int(mostDepth))
	return shape{t.n, t.width, t.unit, t.Mul(radius, t.unit), t.Mul(units, t.unit), t.Pick(suits, steps, zero)}
}

// radius returns how many units away any unit reads in any of some steps, and at least 1.
func (t *tiling) radius(steps *ir.Node) *ir.Node {
	one := t.Int(1)
	if !t.reachChanges() {
		steps = one
	}
	return t.G.For(steps, []*ir.Node{one}, func(step []*ir.Node) []*ir.Node {
		t.scalars(step[0])
		furthest := t.G.Reduce([]*ir.Node{one}, true, func(p []*ir.Node) []*ir.Node { return []*ir.Node{t.Max(p[0], p[1])} })
		t.Each(t.CeilDiv(t.n, t.unit), func(u *ir.Node) {
			lo, hi := t.Mul(u, t.unit), t.Mul(t.Plus(u, 1), t.unit)
			first, end := t.needs(lo, t.Min(hi, t.n))
			away := t.CeilDiv(t.Max(t.Sub(lo, first), t.Sub(end, hi)), t.unit)
			t.G.Fold(furthest, func(p []*ir.Node) []*ir.Node { return []*ir.Node{t.Max(p[0], away)} })
		}, furthest)
		return []*ir.Node{t.Max(step[1], furthest.Results()[0])}
	})[0]
}

// needs returns the iterations of the step before whose elements some iterations read, with those same iterations.
func (t *tiling) needs(lo, hi *ir.Node) (_, _ *ir.Node) {
	l := ranged.NewLoop(t.Copier, t.loop)
	l.Lo, l.Hi = lo, hi
	reach := l.Reach(t.accesses[0], t.cells)
	for _, n := range t.accesses[1:] {
		reach = t.Union(reach, l.Reach(n, t.cells))
	}
	first, end := t.Bounds(reach)
	width := t.Max(t.width, t.Int(1))
	return t.Pick(t.Lt(first, end), t.Min(lo, t.Div(first, width)), lo), t.Max(hi, t.CeilDiv(end, width))
}

// rounds takes all the steps, a few at a time, and returns the last state.
func (t *tiling) rounds(count *ir.Node) []*ir.Node {
	one := t.Int(1)
	rounds := t.CeilDiv(count, t.Max(t.G.Apply(ir.OpPin, t.mostSteps), one))
	depth, height := t.CeilDiv(count, t.Max(rounds, one)), t.Max(t.height, one)
	return t.G.For(rounds, t.start, func(p []*ir.Node) []*ir.Node {
		first, state := t.Mul(p[0], depth), p[1:]
		next := make([]*ir.Node, len(state))
		for k, grid := range state {
			next[k] = t.G.New(ir.OpNewBuffer, grid.Type(), 0, t.cells)
		}
		t.Each(t.CeilDiv(t.n, height), func(i *ir.Node) {
			lo := t.Mul(i, height)
			t.newBand(lo, t.Min(t.Add(lo, height), t.n), first, t.Min(depth, t.Sub(count, first))).run(state, next)
		})
		for k, buffer := range next {
			next[k] = t.G.Apply(ir.OpSeal, buffer)
		}
		return next
	})
}
