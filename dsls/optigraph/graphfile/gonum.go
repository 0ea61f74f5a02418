package graphfile

import (
	"gonum.org/v1/gonum/graph"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
)

// FromGonum returns a copy of a graph, under the ids of its nodes. The copy is undirected if g is a
// [graph.Undirected] and not a [graph.Directed], and has weights if g is a [graph.Weighted].
// The parallel lines of a multigraph become the one edge that g makes of them.
func FromGonum(g graph.Graph) (*optigraph.Network[int64], error) {
	_, directed := g.(graph.Directed)
	_, undirected := g.(graph.Undirected)
	list := optigraph.List[int64]{Directed: directed || !undirected}
	weighted, hasWeights := g.(graph.Weighted)
	if hasWeights {
		list.Weights = []float64{}
	}
	for nodes := g.Nodes(); nodes.Next(); {
		u := nodes.Node().ID()
		list.Nodes = append(list.Nodes, u)
		for neighbours := g.From(u); neighbours.Next(); {
			v := neighbours.Node().ID()
			if !list.Directed && v < u {
				continue
			}
			if list.From, list.To = append(list.From, u), append(list.To, v); hasWeights {
				list.Weights = append(list.Weights, weighted.WeightedEdge(u, v).Weight())
			}
		}
	}
	return optigraph.Build(list)
}
