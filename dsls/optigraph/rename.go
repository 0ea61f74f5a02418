package optigraph

import "fmt"

// Rename returns a network that shares the structure of n, and calls the node with index i ids[i].
// The ids must ascend, and must not be written afterwards. Building from integers and renaming is
// much quicker than building from strings, for a caller who has numbered those already.
func Rename[K, L ID](n *Network[K], ids []L) (*Network[L], error) {
	if len(ids) != len(n.ids) {
		return nil, fmt.Errorf("there are %d ids for %d nodes", len(ids), len(n.ids))
	}
	for i := 1; i < len(ids); i++ {
		if ids[i-1] >= ids[i] {
			return nil, fmt.Errorf("the ids must ascend, but %v follows %v", ids[i], ids[i-1])
		}
	}
	return &Network[L]{ids, n.csr, n.world, n.edges, n.loops, n.duplicates}, nil
}
