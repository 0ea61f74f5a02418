package optigraph

// A NodeNumber is what a program knows a node by. The numbers run from 0, with the hubs first, so
// that the values that are read most lie together. They are not the indices of the ids.
type NodeNumber int32

// A CSR is the structure of a [Network] in compressed rows, without its ids. The zero CSR has no nodes.
type CSR struct {
	directed bool
	numbers  []NodeNumber // by index
	indices  []int32      // by node number

	// By edge number. An undirected edge has the greater number as its source.
	sources, targets []NodeNumber
	weights          []float64 // nil if there are none
	leastWeight      float64
	entries          []int32 // where each was in the list
	listed           int     // the length of that list

	out, in rows // the same, if the graph is undirected
	back    rows // the edges that out lacks: those of in, or none
}

// Numbers returns the number of each node, in the order of the ids. The slice must not be written.
func (c CSR) Numbers() []NodeNumber { return c.numbers }

// Out returns the arrays in which node v has the out-neighbours neighbours[starts[v]:starts[v+1]],
// in ascending order. They must not be written.
func (c CSR) Out() (starts []int32, neighbours []NodeNumber) { return c.out.starts, c.out.neighbours }

// In is like [CSR.Out], for the in-neighbours.
func (c CSR) In() (starts []int32, neighbours []NodeNumber) { return c.in.starts, c.in.neighbours }

// pieceLength is the most edges of one node that a thread takes at a time.
const pieceLength = 2048

// rows has a slot for each edge of each node, in one direction.
type rows struct {
	starts     []int32 // by node, and one more
	neighbours []NodeNumber
	edges      []int32 // the edge numbers; nil if those are the slots
	weights    []float64

	// The rows are cut into pieces. The nodes up to the last hub have one or more, and the others one.
	cuts        []int32      // as starts, but by piece
	firstPieces []int32      // by node up to the last hub, and one more
	owners      []NodeNumber // by piece of those nodes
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
