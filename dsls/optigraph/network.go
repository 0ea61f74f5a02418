package optigraph

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

// An ID is the user's name for a node.
type ID interface{ ops.Integer | ~string }

// A Network is a graph outside a program, with the ids of its nodes. Make one with [Build] or [BuildAcross].
// It never changes, so many goroutines may use it. The slices that its methods return must not be written.
type Network[K ID] struct {
	ids                      []K
	csr                      CSR
	world                    *kiln.World
	edges, loops, duplicates int
}

// NumNodes returns the number of nodes.
func (n *Network[K]) NumNodes() int { return len(n.ids) }

// NumEdges returns the number of edges. An undirected one counts once.
func (n *Network[K]) NumEdges() int { return n.edges }

// Directed reports whether the edges have a direction.
func (n *Network[K]) Directed() bool { return n.csr.directed }

// Weighted reports whether the edges have weights. If not, each weighs 1.
func (n *Network[K]) Weighted() bool { return n.csr.weights != nil }

// LeastWeight returns the least weight of an edge, or 1 if there are none.
func (n *Network[K]) LeastWeight() float64 { return n.csr.leastWeight }

// Loops returns how many entries of the list joined a node to itself, whether or not they were kept.
func (n *Network[K]) Loops() int { return n.loops }

// Merged returns how many entries of the list were merged with another.
func (n *Network[K]) Merged() int { return n.duplicates }

// IDs returns the ids of the nodes, in ascending order.
func (n *Network[K]) IDs() []K { return n.ids }

// Index returns the place of an id in [Network.IDs], and whether it is there.
func (n *Network[K]) Index(id K) (int, bool) { return slices.BinarySearch(n.ids, id) }

// CSR returns what a compiled function takes for a [Graph].
func (n *Network[K]) CSR() CSR { return n.csr }

// World returns the ranks that the edges are spread over, or nil if the network comes from [Build].
func (n *Network[K]) World() *kiln.World { return n.world }

// A Link is an edge outside a program. If it is undirected, From is the lesser id.
type Link[K ID] struct {
	From, To K
	Weight   float64
	Entry    int // its place in the List; of merged entries, the first of the lightest, or with SumWeights the first
}

// Ends returns "from a to b", for a message. An id that would not read as one word is quoted.
func (l Link[K]) Ends() string { return "from " + spell(l.From) + " to " + spell(l.To) }

func spell[K ID](id K) string {
	text := fmt.Sprint(id)
	if quoted := strconv.Quote(text); text == "" || strings.Contains(text, " ") || quoted != `"`+text+`"` {
		return quoted
	}
	return text
}

// Edges yields each edge once, in the order of [EdgeProperty.Slice]. If they are spread over ranks, it yields this rank's part of that order.
func (n *Network[K]) Edges() iter.Seq[Link[K]] {
	c := &n.csr
	return func(yield func(Link[K]) bool) {
		for e, source := range c.sources {
			from, to := c.indices[source], c.indices[c.targets[e]]
			if !c.directed && from > to {
				from, to = to, from
			}
			link := Link[K]{n.ids[from], n.ids[to], 1, int(c.entries[e])}
			if c.weights != nil {
				link.Weight = c.weights[e]
			}
			if !yield(link) {
				return
			}
		}
	}
}
