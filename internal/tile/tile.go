// Package tile blocks a stencil through time. A grid that outgrows the cache is cut into bands, and each
// band goes through several steps while it is in the cache. It computes again the edges that it shares
// with its neighbours, so the bands are independent, and every element gets the bits that it would have had.
package tile

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// Sizes are those that decide whether and how to tile, in bytes of all the arrays of a state.
type Sizes struct{ Grid, Band int }

// Usual suits a cache of some megabytes for each core. Tests use less.
var Usual = Sizes{Grid: 8 << 20, Band: 2 << 20}

const (
	leastDepth, mostDepth = 3, 32 // steps that a band takes at once
	bandPerEdge           = 4     // so that at most a quarter of the work is done twice
)

// Run gives each sweep of a split graph a tiled form, which the sizes of a call may choose.
func Run(g *ir.Graph, threads int) *ir.Graph {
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
		(&tiling{Copier: c, Builder: ranged.Builder{G: c.To}, sweep: sweeps[n]}).run(threads)
		c.Rewrite = outer
		return true
	}
	return c.Run()
}

type tiling struct {
	*ir.Copier
	ranged.Builder
	*sweep
	start             []*ir.Node // the first state
	n, width, cells   *ir.Node   // iterations of the loop, the elements that each makes, and those of a grid
	height, mostSteps *ir.Node   // iterations in a band, and the steps that it may take at once
}

func (t *tiling) run(threads int) {
	args := t.Values(t.s.Args(t.steps))
	count, zero := args[0], t.Int(0)
	t.start = args[1:]
	// The first step's scalars may trap, so they are computed only if there is one.
	shape := t.G.If(t.Le(t.Int(leastDepth), count),
		func([]*ir.Node) []*ir.Node { return t.measure(count, threads) },
		func([]*ir.Node) []*ir.Node { return []*ir.Node{zero, zero, zero, zero} })
	t.n, t.width, t.height, t.mostSteps = shape[0], shape[1], shape[2], shape[3]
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

// measure returns the shape of the loop, and that of a band. Its steps are none if tiling does not suit.
func (t *tiling) measure(count *ir.Node, threads int) []*ir.Node {
	const huge = 1 << 31 // two sizes below this have a product that does not wrap round
	zero, one := t.Int(0), t.Int(1)
	t.scalars(zero)
	suits := t.G.Bool(true)
	times := func(x, y *ir.Node) *ir.Node {
		suits = t.And(suits, t.And(t.Lt(zero, y), t.Lt(t.Max(x, y), t.Int(huge))))
		return t.Mul(x, y)
	}
	t.n, t.width = t.Value(t.loop.Arg(0)), one
	for _, w := range t.widths {
		t.width = times(t.width, t.Value(w))
	}
	t.cells = times(t.width, t.n)
	cellBytes := 0
	for _, grid := range t.start {
		if grid.Kind() == ir.Slice {
			suits, cellBytes = t.And(suits, t.Eq(t.Len(grid), t.cells)), cellBytes+grid.Type().Elem().Size()
		}
	}
	suits = t.And(suits, t.Le(t.Int(Usual.Grid/cellBytes), t.cells))

	radius := t.radius(t.Pick(suits, count, zero))
	workers := t.Index(t.G.Data(reflect.ValueOf([]int{threads})), zero) // data, so that one library serves every count
	height := t.Max(t.Min(t.Div(t.Int(Usual.Band/cellBytes), t.Max(t.width, one)), t.Div(t.n, workers)), one)
	steps := t.Min(t.Plus(t.Div(t.Div(height, radius), t.Int(bandPerEdge)), 1), t.Int(mostDepth))
	return []*ir.Node{t.n, t.width, height, t.Pick(suits, steps, zero)}
}

// radius returns how many iterations away any of some steps reads. The first, middle and last iterations
// stand for all: if others reach further, their bands are only slower.
func (t *tiling) radius(steps *ir.Node) *ir.Node {
	return t.G.For(steps, []*ir.Node{t.Int(1)}, func(step []*ir.Node) []*ir.Node {
		t.scalars(step[0])
		return t.G.For(t.Int(3), step[1:], func(p []*ir.Node) []*ir.Node {
			i := t.Div(t.Mul(p[0], t.Plus(t.n, -1)), t.Int(2))
			lo, hi := t.needs(i, t.Plus(i, 1))
			return []*ir.Node{t.Max(p[1], t.Max(t.Sub(i, lo), t.Sub(t.Plus(hi, -1), i)))}
		})
	})[0]
}

// rounds takes all the steps, a few at a time, and returns the last state.
func (t *tiling) rounds(count *ir.Node) []*ir.Node {
	one := t.Int(1)
	rounds := t.CeilDiv(count, t.Max(t.G.Apply(ir.OpPin, t.mostSteps), one))
	depth, height := t.CeilDiv(count, t.Max(rounds, one)), t.Max(t.height, one)
	return t.G.For(rounds, t.start, func(p []*ir.Node) []*ir.Node {
		first, state := t.Mul(p[0], depth), p[1:]
		next := slices.Clone(state)
		t.eachGrid(func(k int) { next[k] = t.G.New(ir.OpNewBuffer, state[k].Type(), 0, t.cells) })
		t.Each(t.CeilDiv(t.n, height), func(band *ir.Node) {
			lo := t.Mul(band, height)
			t.band(lo, t.Min(t.Add(lo, height), t.n), first, t.Min(depth, t.Sub(count, first)), state, next)
		})
		t.eachGrid(func(k int) { next[k] = t.G.Apply(ir.OpSeal, next[k]) })
		return next
	})
}

func (t *tiling) eachGrid(f func(k int)) {
	for k, v := range t.state {
		if v.Kind() == ir.Slice {
			f(k)
		}
	}
}

// band takes some steps for a range of iterations, and stores their elements in the buffers of the next state.
func (t *tiling) band(lo, hi, first, depth *ir.Node, state, next []*ir.Node) {
	// What each step must compute is found from the last step backwards.
	ranges := func() *ir.Node { return t.G.New(ir.OpNewBuffer, ir.SliceOf(lo.Type()), ir.OnStack, t.Int(mostDepth)) }
	los, his := ranges(), ranges()
	t.G.For(depth, []*ir.Node{lo, hi}, func(p []*ir.Node) []*ir.Node {
		k := t.Sub(t.Plus(depth, -1), p[0])
		t.G.Apply(ir.OpStore, los, k, p[1])
		t.G.Apply(ir.OpStore, his, k, p[2])
		t.scalars(t.Add(first, k))
		lo, hi := t.needs(p[1], p[2])
		return []*ir.Node{lo, hi}
	})
	// The state of a band has a window on each grid, and then the index at which each starts.
	bases := slices.Repeat([]*ir.Node{t.Int(0)}, len(state))
	last := t.G.For(depth, slices.Concat(state, bases), func(p []*ir.Node) []*ir.Node {
		return t.step(t.Add(first, p[0]), t.G.Apply(ir.OpLoad, los, p[0]), t.G.Apply(ir.OpLoad, his, p[0]), p[1:1+len(state)], p[1+len(state):])
	})
	start := t.Mul(lo, t.width)
	t.eachGrid(func(k int) {
		from := t.Sub(start, last[len(state)+k])
		t.Each(t.Mul(t.Sub(hi, lo), t.width), func(i *ir.Node) {
			t.G.Apply(ir.OpStore, next[k], t.Add(start, i), t.Index(last[k], t.Add(from, i)))
		})
	})
}

// step copies the body for a range of iterations, and returns the next windows and their bases.
func (t *tiling) step(number, lo, hi *ir.Node, windows, bases []*ir.Node) []*ir.Node {
	baseOf := func(grid *ir.Node) *ir.Node {
		if k := slices.Index(t.state, ranged.Unchecked(grid)); k >= 0 {
			return bases[k]
		}
		return t.Mul(lo, t.width)
	}
	t.Rewrite = func(n *ir.Node) bool {
		switch {
		case n == t.loop:
			t.Loop(t.Sub(hi, lo), t.s.Sinks(n), nil, func(i *ir.Node) { t.Inline(n.Body(), t.Add(lo, i)) })
			for _, sink := range t.s.Sinks(n) {
				t.Bind(sink.Count(), t.cells)
			}
		case n.Op() == ir.OpLen && t.isGrid(n.Arg(0)):
			t.Bind(n, t.G.Apply(ir.OpAfter, t.cells, t.Len(t.Value(n.Arg(0)))))
		case ranged.IsAccess(n) && t.isGrid(n.Arg(0)):
			args := t.Values(n.Args())
			args[1] = t.Rebase(args[1], baseOf(n.Arg(0)))
			t.CopyWith(n, args)
		default:
			return false
		}
		return true
	}
	defer func() { t.Rewrite = nil }()
	t.BindAll(t.state, windows)
	next := t.Inline(t.steps.Body(), number)
	for _, r := range t.s.Results(t.steps.Body()) {
		next = append(next, baseOf(r))
	}
	return next
}
