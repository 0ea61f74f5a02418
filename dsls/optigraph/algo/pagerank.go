package algo

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// PageRankSettings are those of [PageRank]. One that is 0 takes its default.
type PageRankSettings struct {
	Damping   float64 // the chance of following an edge, up to 1; the default is 0.85
	Steps     int     // the most steps; the default is 1,000
	Tolerance float64 // stops after a step that changes the ranks by less in sum; the default is 1e-10, but none if Steps is set
	Weighted  bool    // follows edges in proportion to their weights, which may not be negative

	_ [0]func() // so that fields of any type can be added
}

// Ranks are the result of [PageRank]. They add up to 1.
type Ranks[K og.ID] struct {
	Result[K, float64]
	Steps     int
	Converged bool // whether the last step changed the ranks by less than the tolerance
}

// PageRank returns the share of its time that a random walk spends at each node. The ranks start
// equal and all change at once, and that of a node with no way out is spread over all nodes.
func PageRank[K og.ID](ctx context.Context, net *og.Network[K], s PageRankSettings, opts ...kiln.Option) (Ranks[K], error) {
	switch {
	case !(s.Damping >= 0 && s.Damping <= 1):
		return Ranks[K]{}, fmt.Errorf("the damping is %v, but must be between 0 and 1", s.Damping)
	case s.Steps < 0:
		return Ranks[K]{}, fmt.Errorf("there cannot be %d steps", s.Steps)
	case !(s.Tolerance >= 0):
		return Ranks[K]{}, fmt.Errorf("the tolerance cannot be %v", s.Tolerance)
	case s.Weighted:
		if err := checkWeights(ctx, net, notNegative, "a weighted PageRank needs weights that are not negative"); err != nil {
			return Ranks[K]{}, err
		}
	}
	if s.Damping = cmp.Or(s.Damping, 0.85); s.Steps == 0 {
		s.Steps, s.Tolerance = 1000, cmp.Or(s.Tolerance, 1e-10)
	}
	type outcome = ops.Pair[[]float64, ops.Pair[int, bool]]
	r, err := run(ctx, opts, fmt.Sprint("pagerank", s.Weighted), func(g og.Graph, settings ops.Rep[PageRankSettings]) ops.Rep[outcome] {
		ranks, steps, converged := PageRankOf(g, damping.Get(settings), tolerance.Get(settings), mostSteps.Get(settings), s.Weighted)
		return ops.MakePair(ranks.Slice(g), ops.MakePair(steps, converged))
	}, net, s)
	if err != nil {
		return Ranks[K]{}, err
	}
	return Ranks[K]{Result[K, float64]{net.IDs(), r.First}, r.Second.First, r.Second.Second}, nil
}

var (
	damping   = ops.FieldOf(func(s *PageRankSettings) *float64 { return &s.Damping })
	tolerance = ops.FieldOf(func(s *PageRankSettings) *float64 { return &s.Tolerance })
	mostSteps = ops.FieldOf(func(s *PageRankSettings) *int { return &s.Steps })
)

// PageRankOf is the staged [PageRank], with no defaults. If the tolerance is 0, it takes the most steps.
func PageRankOf(
	g og.Graph, damping, tolerance ops.Rep[float64], most ops.Rep[int], weighted bool,
) (ranks og.NodeProperty[float64], steps ops.Rep[int], converged ops.Rep[bool]) {
	sum, zero, n := og.Sum[float64](), ops.Const(0.0), ops.Convert[float64](g.NumNodes())
	outflow := func(v og.Node) number { return ops.Convert[float64](g.Out().Degree(v)) }
	if weighted {
		requireNotNegative(g)
		outflow = outWeights(g).At
	}
	// Each step ends by preparing the next, so that it is one pass over the edges and one over the nodes.
	rank, share, stranded := ops.NewVar(og.Fill(g, zero)), ops.NewVar(og.Fill(g, zero)), ops.NewVar(zero)
	set := func(next og.NodeProperty[float64]) {
		rank.Set(next)
		share.Set(og.MapNodes(g, func(v og.Node) number {
			return ops.Select(ops.Eq(outflow(v), zero), zero, ops.Div(next.At(v), outflow(v)))
		}))
		stranded.Set(og.ReduceNodes(g, sum, func(v og.Node) number { return ops.Select(ops.Eq(outflow(v), zero), next.At(v), zero) }))
	}
	set(og.Fill(g, ops.Div(ops.Const(1.0), n)))
	taken, settled := ops.NewVar(ops.Const(0)), ops.NewVar(ops.Const(false))
	ops.While(func() truth { return ops.And(ops.Lt(taken.Get(), most), ops.Not(settled.Get())) }, func() {
		old, shares := rank.Get(), share.Get()
		inflow := og.ReduceNeighbours(g.In(), sum, func(e og.Edge) number {
			if weighted {
				return ops.Mul(shares.At(e.Neighbour), e.Weight)
			}
			return shares.At(e.Neighbour)
		})
		base := ops.Div(ops.Add(ops.Sub(ops.Const(1.0), damping), ops.Mul(damping, stranded.Get())), n)
		next := og.MapNodes(g, func(v og.Node) number { return ops.Add(base, ops.Mul(damping, inflow.At(v))) })
		change := og.ReduceNodes(g, sum, func(v og.Node) number { return ops.Abs(ops.Sub(next.At(v), old.At(v))) })
		set(next)
		settled.Set(ops.Lt(change, tolerance))
		taken.Set(ops.AddC(taken.Get(), 1))
	})
	return rank.Get(), taken.Get(), settled.Get()
}

// outWeights returns the total weight that leaves each node, which must be safe to divide a rank by.
func outWeights(g og.Graph) og.NodeProperty[float64] {
	totals := og.ReduceNeighbours(g.Out(), og.Sum[float64](), func(e og.Edge) number { return e.Weight })
	return og.MapNodes(g, func(v og.Node) number {
		total := totals.At(v)
		safe := ops.Or(ops.Eq(total, ops.Const(0.0)), ops.And(ops.Ge(total, ops.Const(1e-280)), ops.Le(total, ops.Const(1e280))))
		return ops.Check(total, safe, "the weights of a node add up to more than 1e280 or less than 1e-280; scale them first")
	})
}
