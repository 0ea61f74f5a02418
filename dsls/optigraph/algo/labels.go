package algo

import (
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/ops"
)

// LabelPropagation finds communities. Each node starts with its id as its label. In each step, all take the
// label that is commonest over their edges in both directions, and the least of those that tie.
// The labels may never settle, so the number of steps is given.
func LabelPropagation[K og.ID](ctx context.Context, net *og.Network[K], steps int, opts ...kiln.Option) (Result[K, K], error) {
	if steps < 0 {
		return Result[K, K]{}, fmt.Errorf("there cannot be %d steps", steps)
	}
	return named(perNode(ctx, opts, "labels", LabelPropagationOf, net, steps))
}

// LabelPropagationOf is the staged [LabelPropagation], which gives indices for ids.
func LabelPropagationOf(g og.Graph, steps ops.Rep[int]) og.NodeProperty[int32] {
	type label = ops.Rep[int32]
	return settle(g, indices(g), steps, func(labels og.NodeProperty[int32]) og.NodeProperty[int32] {
		return og.MapNodes(g, func(v og.Node) label {
			heard := og.MapAround(g.Both(), v, func(e og.Edge) label { return labels.At(e.Neighbour) })
			votes := ops.GroupReduce(heard, label.Rep, func(label) integer { return ops.Const(1) }, ops.Add)
			// The score has the label in its low half, and is least for the most votes.
			best := ops.Reduce(ops.Map(votes, func(vote ops.Rep[ops.Pair[int32, int]]) integer {
				return ops.Sub(ops.Convert[int](ops.First(vote)), ops.Shl(ops.Second(vote), ops.Const(32)))
			}), ops.Const(0), ops.Min)
			return ops.Select(ops.Eq(best, ops.Const(0)), labels.At(v), ops.Convert[int32](best))
		})
	})
}
