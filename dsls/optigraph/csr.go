package optigraph

// A NodeNumber is what a program knows a node by. The numbers run from 0, with the hubs first, so
// that the values that are read most lie together. They are not the indices of the ids.
type NodeNumber int32

// A CSR is the structure of a [Network] in compressed rows, without its ids. The zero CSR has no nodes.
//
// If the network is spread over ranks, the arrays with an element for each edge or piece hold this rank's share.
type CSR struct {
	directed bool
	numbers  []NodeNumber `kiln:"whole"` // by index
	indices  []int32      `kiln:"whole"` // by node number

	// By edge number. An undirected edge has the greater number as its source.
	sources, targets []NodeNumber
	weights          []float64 // nil if there are none
	leastWeight      float64
	entries          []int32 // where each was in the list
	listed           int     // the length of that list

	out, in rows // the same, if the graph is undirected
	back    rows // the edges that out lacks: those of in, or none

	part part // zero if the graph is whole, and once Partition has vouched for it
}

// Numbers returns the number of each node, in the order of the ids. The slice must not be written.
func (c CSR) Numbers() []NodeNumber { return c.numbers }

// Out returns the arrays in which node v has the out-neighbours neighbours[starts[v]:starts[v+1]],
// in ascending order. They must not be written. The rows that other ranks hold are empty.
func (c CSR) Out() (starts []int32, neighbours []NodeNumber) { return c.out.held(c.part.firstOut) }

// In is like [CSR.Out], for the in-neighbours.
func (c CSR) In() (starts []int32, neighbours []NodeNumber) { return c.in.held(c.part.firstIn) }

// pieceLength is the most edges of one node that a thread takes at a time.
const pieceLength = 2048

// rows has a slot for each edge of each node, in one direction.
type rows struct {
	starts     []int32 `kiln:"whole"` // by node, and one more
	neighbours []NodeNumber
	edges      []int32 // the edge numbers; nil if those are the slots
	weights    []float64

	// The rows are cut into pieces. The nodes up to the last hub have one or more, and the others one.
	cuts        []int32      // as starts, but by piece
	firstPieces []int32      `kiln:"whole"` // by node up to the last hub, and one more
	owners      []NodeNumber `kiln:"whole"` // by piece of those nodes
}

// held returns the rows that r has the slots of, given the first of those.
func (r rows) held(first int32) (starts []int32, neighbours []NodeNumber) {
	size := int32(len(r.neighbours))
	if len(r.starts) == 0 || r.starts[len(r.starts)-1] == size {
		return r.starts, r.neighbours
	}
	for _, start := range r.starts {
		starts = append(starts, min(max(start-first, 0), size))
	}
	return starts, r.neighbours
}

// cut returns r with its pieces.
func (r rows) cut() rows {
	hubs := len(r.starts) - 1
	for hubs > 0 && r.starts[hubs]-r.starts[hubs-1] <= pieceLength {
		hubs--
	}
	r.cuts, r.firstPieces = r.starts, make([]int32, hubs+1)
	if hubs == 0 {
		return r
	}
	r.cuts = make([]int32, 0, len(r.starts)+int(r.starts[hubs])/pieceLength)
	for v := range hubs {
		lo, hi := int(r.starts[v]), int(r.starts[v+1])
		for at := lo; at == lo || at < hi; at += pieceLength {
			r.cuts, r.owners = append(r.cuts, int32(at)), append(r.owners, NodeNumber(v))
		}
		r.firstPieces[v+1] = int32(len(r.cuts))
	}
	r.cuts = append(r.cuts, r.starts[hubs:]...)
	return r
}
