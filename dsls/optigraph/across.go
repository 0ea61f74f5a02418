package optigraph

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/kiln-dsl/kiln"
)

// BuildAcross is [Build] for the list that those of all ranks make, end to end in rank order. They may
// be of any lengths. It is collective, and gives each rank all the nodes and a share of the edges.
//
// The CSR of the result is for an argument that [kiln.Across] partitions, and is otherwise
// that of Build: nodes and edges have the same order. The limits are those of the whole graph.
func BuildAcross[K ID](ctx context.Context, w *kiln.World, list List[K]) (n *Network[K], err error) {
	err = w.Together(ctx, "building a graph", func(ctx context.Context) (err error) {
		n, err = buildAcross(builders{ctx, w}, list)
		return err
	})
	if err != nil {
		return nil, err
	}
	return n, nil
}

// A part says which share of a graph a CSR has.
type part struct {
	rank, ranks       int
	firstOut, firstIn int32 // slots
}

// Partition lets c stand for this rank's part of an argument that is partitioned by [kiln.Across].
// The call invokes it. It is an error unless c comes from [BuildAcross].
func (c CSR) Partition(ctx context.Context, w *kiln.World) (CSR, error) {
	mine := c.part
	c.part = part{}
	return c, w.Together(ctx, "partitioning a graph", func(context.Context) error {
		switch {
		case mine.ranks == 0 && w.Size() > 1:
			return errors.New("a partitioned graph must come from BuildAcross, but this one is whole")
		case mine.rank != w.Rank() || max(mine.ranks, 1) != w.Size():
			return fmt.Errorf("the graph is the part of rank %d among %d, but there are %d", mine.rank, mine.ranks, w.Size())
		}
		return nil
	})
}

func buildAcross[K ID](b builders, list List[K]) (*Network[K], error) {
	first, listed, err := settle(b, &list)
	if err != nil {
		return nil, err
	}
	ids, from, to, err := indexAcross(b, list)
	if err != nil {
		return nil, err
	}
	n := &Network[K]{ids: ids, world: b.World, csr: CSR{directed: list.Directed, listed: listed}}
	c := &n.csr
	degrees, err := b.sum(rowStarts(len(ids), from, to))
	if err != nil {
		return nil, err
	}
	n.renumber(degrees, from, to)

	// Each entry goes to the rank that has its source, where it meets its duplicates.
	mine := slots{from, to, make([]int32, len(from)), list.Weights}
	for i := range mine.numbers {
		mine.numbers[i] = int32(first + i)
	}
	_, sources, err := mine.deal(b, len(ids))
	if err != nil {
		return nil, err
	}
	list.Weights = mine.weights
	starts, err := n.makeEdges(list, mine.nodes, mine.others)
	if err != nil {
		return nil, err
	}
	for e, entry := range c.entries {
		c.entries[e] = mine.numbers[entry]
	}
	if starts, err = b.sum(starts); err != nil {
		return nil, err
	}
	if err := c.connectAcross(b, starts, sources); err != nil {
		return nil, err
	}
	return n, n.total(b)
}

// settle checks that the lists fit each other. It returns the place of this rank's first entry, and the number of all.
func settle[K ID](b builders, list *List[K]) (first, listed int, _ error) {
	if err := list.check(); err != nil {
		return 0, 0, err
	}
	type settings struct {
		Directed, DropLoops bool
		Duplicates          Duplicates
	}
	type summary struct {
		Settings settings
		Entries  int
		Weighted bool
	}
	mine := summary{settings{list.Directed, list.DropLoops, list.Duplicates}, len(list.From), list.Weights != nil}
	all, err := kiln.AllGather(b.ctx, b.World, mine)
	if err != nil {
		return 0, 0, err
	}
	for rank, s := range all {
		if rank == b.Rank() {
			first = listed
		}
		listed += s.Entries
	}
	weighted := slices.IndexFunc(all, func(s summary) bool { return s.Weighted })
	switch {
	case mine.Settings != all[0].Settings:
		return 0, 0, fmt.Errorf("its list has the settings %+v, but that of rank 0 has %+v", mine.Settings, all[0].Settings)
	case listed > maxEdges:
		return 0, 0, fmt.Errorf("the lists have %d edges, but a graph can have at most %d", listed, maxEdges)
	case weighted >= 0 && !mine.Weighted && mine.Entries > 0:
		return 0, 0, fmt.Errorf("its list has no weights, but that of rank %d has", weighted)
	case weighted >= 0 && !mine.Weighted:
		list.Weights = []float64{}
	}
	return first, listed, nil
}

// indexAcross is index among the ids of all ranks.
func indexAcross[K ID](b builders, list List[K]) (ids []K, from, to []int32, err error) {
	own, from, to := index(list)
	if ids, err = union(b, own); err != nil {
		return nil, nil, nil, err
	}
	if err := checkNodes(len(ids)); err != nil {
		return nil, nil, nil, err
	}
	indices := make([]int32, 0, len(own))
	for i, id := range ids {
		if k := len(indices); k < len(own) && own[k] == id {
			indices = append(indices, int32(i))
		}
	}
	for i := range from {
		from[i], to[i] = indices[from[i]], indices[to[i]]
	}
	return ids, from, to, nil
}

// total replaces what n knows of this rank's edges with what holds for all.
func (n *Network[K]) total(b builders) error {
	type tally struct {
		Edges, Loops, Duplicates int
		LeastWeight              float64
	}
	all, err := kiln.AllGather(b.ctx, b.World, tally{n.edges, n.loops, n.duplicates, n.csr.leastWeight})
	sum := tally{LeastWeight: math.Inf(1)}
	for _, x := range all {
		sum.Edges, sum.Loops, sum.Duplicates = sum.Edges+x.Edges, sum.Loops+x.Loops, sum.Duplicates+x.Duplicates
		if x.Edges > 0 {
			sum.LeastWeight = min(sum.LeastWeight, x.LeastWeight)
			n.csr.leastWeight = sum.LeastWeight
		}
	}
	n.edges, n.loops, n.duplicates = sum.Edges, sum.Loops, sum.Duplicates
	return err
}

// connectAcross is connect for a rank that has the edges from some nodes.
func (c *CSR) connectAcross(b builders, starts []int32, sources nodeRange) (err error) {
	first, size := starts[sources.lo], len(c.sources)
	if !c.directed {
		size *= 2
	}
	s := slots{make([]int32, 0, size), make([]int32, 0, size), make([]int32, 0, size), nil}
	if c.weights != nil {
		s.weights = make([]float64, 0, size)
	}
	c.eachSlot(func(v, neighbour NodeNumber, e int) {
		s.nodes, s.others, s.numbers = append(s.nodes, int32(v)), append(s.others, int32(neighbour)), append(s.numbers, first+int32(e))
		if c.weights != nil {
			s.weights = append(s.weights, c.weights[e])
		}
	})
	inStarts, targets, err := s.deal(b, len(c.numbers))
	if err != nil {
		return err
	}
	c.in = s.fill(inStarts, targets).share(b, targets)
	c.part = part{b.Rank(), b.Size(), first, inStarts[targets.lo]}
	if c.directed {
		c.out, c.back = rows{starts: starts, neighbours: c.targets, weights: c.weights}.cut().share(b, sources), c.in
	} else {
		c.out, c.back, c.part.firstOut = c.in, rows{starts: make([]int32, len(starts))}.cut().share(b, targets), c.part.firstIn
	}
	return nil
}

// A nodeRange is the nodes from lo up to hi.
type nodeRange struct{ lo, hi int }

// share keeps the cuts that end the pieces of some nodes. The first rank also has the one that starts all.
func (r rows) share(b builders, nodes nodeRange) rows {
	hubs := len(r.firstPieces) - 1
	piece := func(v int) int { return int(r.firstPieces[min(v, hubs)]) + max(v-hubs, 0) }
	r.cuts = r.cuts[piece(nodes.lo)+min(b.Rank(), 1) : piece(nodes.hi)+1]
	return r
}

// slots are entries or edges, each on its way to the row of one of its nodes.
type slots struct {
	nodes, others, numbers []int32
	weights                []float64 // nil if there are none
}

// nodeCost is about how many edges take as long to traverse as one more node does.
const nodeCost = 8

// deal gives each rank a range of the n nodes, with about as much to traverse as any other, and replaces s with
// the slots of those, in their old order. It also returns the starts of the rows of all nodes.
func (s *slots) deal(b builders, n int) (starts []int32, mine nodeRange, err error) {
	if starts, err = b.sum(rowStarts(n, s.nodes)); err != nil {
		return nil, mine, err
	}
	cost := func(v int) int { return int(starts[v]) + nodeCost*v }
	owners := make([]int32, n)
	for rank, lo := 0, 0; rank < b.Size(); rank++ {
		hi := sort.Search(n, func(v int) bool { return cost(v)*b.Size() >= cost(n)*(rank+1) })
		if rank == b.Rank() {
			mine = nodeRange{lo, hi}
		}
		for ; lo < hi; lo++ {
			owners[lo] = int32(rank)
		}
	}
	r := route{b, make([]int32, len(s.nodes)), make([]int, b.Size())}
	for i, v := range s.nodes {
		r.ranks[i] = owners[v]
		r.counts[owners[v]]++
	}
	for _, column := range []*[]int32{&s.nodes, &s.others, &s.numbers} {
		if *column, err = send(r, *column); err != nil {
			return nil, mine, err
		}
	}
	if s.weights != nil {
		s.weights, err = send(r, s.weights)
	}
	return starts, mine, err
}

// fill makes the rows of the nodes whose slots s has.
func (s slots) fill(starts []int32, nodes nodeRange) rows {
	r, slot := newRows(starts, len(s.nodes), s.weights != nil), cursors(starts)
	for i, v := range s.nodes {
		k := slot(v) - starts[nodes.lo]
		r.neighbours[k], r.edges[k] = NodeNumber(s.others[i]), s.numbers[i]
		if s.weights != nil {
			r.weights[k] = s.weights[i]
		}
	}
	return r.cut()
}
