package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/ops"
)

const damping, rankSteps = 0.85, 20

func pagerank(g optigraph.Graph) ops.Rep[[]float64] {
	ranks, _, _ := algo.PageRankOf(g, ops.Const(damping), ops.Const(0.0), ops.Const(rankSteps), false)
	return ranks.Slice(g)
}

func plainPagerank(t *team, c optigraph.CSR) []float64 {
	out, _ := c.Out()
	starts, sources := c.In()
	n := len(c.Numbers())
	rank, share, degrees := slices.Repeat([]float64{1 / float64(n)}, n), make([]float64, n), make([]float64, n)
	for v := range degrees {
		degrees[v] = float64(out[v+1] - out[v])
	}
	degrees = t.total(degrees)
	for range rankSteps {
		stranded := 0.0
		for v, r := range rank {
			if degrees[v] > 0 {
				share[v] = r / degrees[v]
			} else {
				stranded += r
			}
		}
		for v := range rank {
			inflow := 0.0
			for _, u := range sources[starts[v]:starts[v+1]] {
				inflow += share[u]
			}
			rank[v] = inflow
		}
		for v, inflow := range t.total(rank) {
			rank[v] = (1-damping+damping*stranded)/float64(n) + damping*inflow
		}
	}
	return byID(c, rank)
}

// byID takes values in the order of the node numbers.
func byID[T any](c optigraph.CSR, values []T) []T {
	ordered := make([]T, len(values))
	for i, v := range c.Numbers() {
		ordered[i] = values[v]
	}
	return ordered
}

var pagerankApp = app{"pagerank", 1e-9, func(ctx context.Context, opts []kiln.Option) (*kiln.Program, binder, error) {
	f, err := kiln.Compile1(ctx, pagerank, opts...)
	if err != nil {
		return nil, nil, err
	}
	return f.Program, func(in *inputs) trial {
		net, err := in.network()
		if err != nil {
			in.err = cmp.Or(in.err, err)
			return trial{}
		}
		return trial{
			func() (any, error) { return f.Call(ctx, net.CSR()) },
			func() any { return plainPagerank(in.team, net.CSR()) },
		}
	}, nil
}}

func (in *inputs) network() (*optigraph.Network[int32], error) {
	list := in.graph()
	switch {
	case in.err != nil:
		return nil, in.err
	case in.world == nil:
		return optigraph.Build(list)
	}
	return optigraph.BuildAcross(in.ctx, in.world, list)
}

// graph returns this rank's edges of a directed graph whose ids run from 0. A file has the sources of the edges into each node.
func (in *inputs) graph() optigraph.List[int32] {
	list := optigraph.List[int32]{Directed: true, DropLoops: true}
	if in.Dir == "" {
		return in.rmat(list)
	}
	offsets, _ := read[int32](in.whole(), "offsets", "<i4", 1)
	list.From, _ = read[int32](in, "sources", "<i4", 1)
	if edges := int(in.sum(float64(len(list.From)))); len(offsets) == 0 || offsets[0] != 0 || !slices.IsSorted(offsets) || int(offsets[len(offsets)-1]) != edges {
		in.err = cmp.Or(in.err, errors.New("the offsets of the graph do not ascend from 0 to the number of sources"))
		return optigraph.List[int32]{}
	}
	lo, hi := in.own(int(offsets[len(offsets)-1]))
	list.To = make([]int32, 0, hi-lo)
	for v := range int32(len(offsets) - 1) {
		list.Nodes = append(list.Nodes, v)
		for range min(int(offsets[v+1]), hi) - max(int(offsets[v]), lo) {
			list.To = append(list.To, v)
		}
	}
	return list
}

// rmat draws 16 edges for each node. Every bit of their ends picks a quarter of the adjacency matrix,
// and uneven chances for those make the degrees skewed. The ids are then shuffled.
func (in *inputs) rmat(list optigraph.List[int32]) optigraph.List[int32] {
	const a, b, c = 0.57, 0.19, 0.19
	scale := max(bits.Len(uint(in.sized(1<<20)))-1, 1)
	for _, id := range in.random.Perm(1 << scale) {
		list.Nodes = append(list.Nodes, int32(id))
	}
	bit := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	lo, hi := in.own(16 << scale)
	list.From, list.To = make([]int32, 0, hi-lo), make([]int32, 0, hi-lo)
	for range lo * scale { // those of the ranks before
		in.random.Float64()
	}
	for range hi - lo {
		from, to := 0, 0
		for range scale {
			r := in.random.Float64()
			quarter := bit(r >= a) + bit(r >= a+b) + bit(r >= a+b+c)
			from, to = 2*from+quarter/2, 2*to+quarter%2
		}
		list.From, list.To = append(list.From, list.Nodes[from]), append(list.To, list.Nodes[to])
	}
	return list
}
