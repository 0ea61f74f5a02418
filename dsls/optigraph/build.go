package optigraph

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// The limits of a [Network], which keeps its numbers in 32 bits.
const (
	maxNodes = 1<<30 - 1
	maxEdges = 1<<30 - 1 // entries of the list, duplicates included
)

// A List describes a graph. Entry i is an edge from From[i] to To[i].
type List[K ID] struct {
	From, To []K
	Weights  []float64 // nil, or a finite number for each entry
	Nodes    []K       // ids that are nodes even if no edge has them, in any order and perhaps repeated

	Directed   bool
	DropLoops  bool // leaves out the edges from a node to itself, but not the node
	Duplicates Duplicates
}

// Duplicates says what becomes of entries that join the same nodes. In an undirected graph,
// those include an edge that is listed from both ends.
type Duplicates int

// The treatments of duplicates.
const (
	KeepLightest Duplicates = iota // one edge, with the least of the weights
	SumWeights                     // one edge, with the sum of the weights, or the count if there are none
	KeepAll                        // parallel edges
)

// Build returns the graph that a list describes. It keeps no part of the list.
// It is an error if there are 2³⁰ or more nodes, or entries.
func Build[K ID](list List[K]) (*Network[K], error) {
	if err := list.check(); err != nil {
		return nil, err
	}
	ids, from, to := index(list)
	if err := checkNodes(len(ids)); err != nil {
		return nil, err
	}
	n := &Network[K]{ids: ids, csr: CSR{directed: list.Directed, listed: len(from)}}
	n.renumber(rowStarts(len(ids), from, to), from, to)
	starts, err := n.makeEdges(list, from, to)
	if err != nil {
		return nil, err
	}
	n.csr.connect(starts)
	return n, nil
}

func checkNodes(n int) error {
	if n > maxNodes {
		return fmt.Errorf("there are %d nodes, but a graph can have at most %d", n, maxNodes)
	}
	return nil
}

// renumber numbers the nodes, and replaces the indices in the entries with those numbers.
func (n *Network[K]) renumber(starts, from, to []int32) {
	c := &n.csr
	c.numbers, c.indices = number(starts)
	for i := range from {
		from[i], to[i] = int32(c.numbers[from[i]]), int32(c.numbers[to[i]])
		if from[i] == to[i] {
			n.loops++
		} else if !c.directed {
			from[i], to[i] = max(from[i], to[i]), min(from[i], to[i])
		}
	}
}

// makeEdges makes the edges of some entries, whose weights are in the list, and returns the first for each source.
func (n *Network[K]) makeEdges(list List[K], from, to []int32) (starts []int32, _ error) {
	starts, ends := sortEntries(len(n.ids), from, to)
	n.merge(list, starts, ends)
	if list.Duplicates == SumWeights {
		for e := range n.Edges() {
			if math.IsInf(e.Weight, 0) {
				return nil, fmt.Errorf("the sum of the weights %s overflows", e.Ends())
			}
		}
	}
	c := &n.csr
	if n.edges, c.leastWeight = len(c.sources), 1; len(c.weights) > 0 {
		c.leastWeight = slices.Min(c.weights)
	}
	return starts, nil
}

func (l List[K]) check() error {
	switch m := len(l.From); {
	case len(l.To) != m:
		return fmt.Errorf("the list has %d sources but %d targets", m, len(l.To))
	case l.Weights != nil && len(l.Weights) != m:
		return fmt.Errorf("the list has %d edges but %d weights", m, len(l.Weights))
	case m > maxEdges:
		return fmt.Errorf("the list has %d edges, but a graph can have at most %d", m, maxEdges)
	case l.Duplicates < KeepLightest || l.Duplicates > KeepAll:
		return fmt.Errorf("%d is not a treatment of duplicates", l.Duplicates)
	}
	for i, w := range l.Weights {
		if math.IsNaN(w - w) {
			return fmt.Errorf("the edge %s has the weight %v, but it must be a finite number", Link[K]{From: l.From[i], To: l.To[i]}.Ends(), w)
		}
	}
	return nil
}

// An end is an entry of the list, in the row of one of its nodes.
type end struct{ other, entry int32 }

// rowStarts returns where the rows of n nodes start, if each has a slot for every time that it is listed.
func rowStarts[T ~int32](n int, lists ...[]T) []int32 {
	starts := make([]int32, n+1)
	for _, list := range lists {
		for _, v := range list {
			starts[v+1]++
		}
	}
	for v := range n {
		starts[v+1] += starts[v]
	}
	return starts
}

// cursors returns a function that hands out the slots of each row in turn.
func cursors(starts []int32) func(v int32) int32 {
	next := slices.Clone(starts)
	return func(v int32) int32 {
		next[v]++
		return next[v] - 1
	}
}

// sortEntries orders the entries by source, then by target, then by their place, in two counting sorts.
func sortEntries(n int, from, to []int32) (starts []int32, ends []end) {
	targetStarts, byTarget := rowStarts(n, to), make([]end, len(to))
	slot := cursors(targetStarts)
	for i, v := range to {
		byTarget[slot(v)] = end{from[i], int32(i)}
	}
	starts, ends = rowStarts(n, from), make([]end, len(from))
	slot = cursors(starts)
	for v := range n {
		for _, e := range byTarget[targetStarts[v]:targetStarts[v+1]] {
			ends[slot(e.other)] = end{int32(v), e.entry}
		}
	}
	return starts, ends
}

// merge makes edges of the sorted entries, and changes starts to suit.
func (n *Network[K]) merge(list List[K], starts []int32, ends []end) {
	c, most := &n.csr, len(ends)
	c.sources, c.targets, c.entries = kiln.Make[NodeNumber](most)[:0], kiln.Make[NodeNumber](most)[:0], make([]int32, 0, most)
	if list.Weights != nil || list.Duplicates == SumWeights {
		c.weights = make([]float64, 0, most)
	}
	for v := range NodeNumber(len(n.ids)) {
		row := ends[starts[v]:starts[v+1]]
		starts[v] = int32(len(c.sources))
		for i, e := range row {
			weight, last := 1.0, len(c.sources)-1
			if list.Weights != nil {
				weight = list.Weights[e.entry]
			}
			switch {
			case list.DropLoops && NodeNumber(e.other) == v:
			case i == 0 || row[i-1].other != e.other || list.Duplicates == KeepAll:
				c.sources, c.targets, c.entries = append(c.sources, v), append(c.targets, NodeNumber(e.other)), append(c.entries, e.entry)
				if c.weights != nil {
					c.weights = append(c.weights, weight)
				}
			default:
				n.duplicates++
				if list.Duplicates == SumWeights {
					c.weights[last] += weight
				} else if c.weights != nil && weight < c.weights[last] {
					c.weights[last], c.entries[last] = weight, e.entry
				}
			}
		}
	}
	starts[len(n.ids)] = int32(len(c.sources))
}

// connect makes the rows from the edges, of which starts has the first for each source.
func (c *CSR) connect(starts []int32) {
	n := len(c.numbers)
	if c.directed {
		c.out = rows{starts: starts, neighbours: c.targets, weights: c.weights}.cut()
		c.in = c.fill(rowStarts(n, c.targets))
		c.back = c.in
		return
	}
	var others []NodeNumber // a loop has one slot
	for e, v := range c.targets {
		if v != c.sources[e] {
			others = append(others, v)
		}
	}
	c.out = c.fill(rowStarts(n, c.sources, others))
	c.in, c.back = c.out, rows{starts: make([]int32, n+1)}.cut()
}

// eachSlot puts each edge in the row of its target, and if it is undirected, in that of its source too.
// The order of the edges leaves every row ascending.
func (c *CSR) eachSlot(put func(v, neighbour NodeNumber, e int)) {
	for e, source := range c.sources {
		put(c.targets[e], source, e)
		if !c.directed && source != c.targets[e] {
			put(source, c.targets[e], e)
		}
	}
}

func newRows(starts []int32, size int, weighted bool) rows {
	r := rows{starts: starts, neighbours: kiln.Make[NodeNumber](size), edges: make([]int32, size)}
	if weighted {
		r.weights = kiln.Make[float64](size)
	}
	return r
}

// fill makes the rows of eachSlot.
func (c *CSR) fill(starts []int32) rows {
	r, slot := newRows(starts, int(starts[len(starts)-1]), c.weights != nil), cursors(starts)
	c.eachSlot(func(v, neighbour NodeNumber, e int) {
		k := slot(int32(v))
		r.neighbours[k], r.edges[k] = neighbour, int32(e)
		if c.weights != nil {
			r.weights[k] = c.weights[e]
		}
	})
	return r.cut()
}
