// Package algo is a library of graph algorithms, written in OptiGraph.
//
// Each comes in two forms. One is for ordinary Go: it takes a network, and gives its results under the ids of the
// nodes. Its first use compiles, and later ones without options share that code. The other, whose name ends in Of,
// is staged, and can be a part of a larger program.
//
// For a network that is spread over ranks, each is collective, and gives every rank the whole result.
//
// Results have the same bits for any number of threads. The file docs/optigraph.md has the definitions.
package algo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kiln-dsl/kiln"
	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

func init() { lms.Library() }

type (
	number  = ops.Rep[float64]
	integer = ops.Rep[int]
	truth   = ops.Rep[bool]
)

// A Result has a value for each node.
type Result[K og.ID, T any] struct {
	IDs    []K // ascending; they are the network's own, and must not be written
	Values []T
}

// Of returns the value for an id, and whether there is such a node.
func (r Result[K, T]) Of(id K) (value T, ok bool) {
	i, ok := slices.BinarySearch(r.IDs, id)
	if ok {
		value = r.Values[i]
	}
	return value, ok
}

// kept has the programs that were compiled without options, by name.
var kept sync.Map

// run compiles a function of a graph and one more argument, and calls it.
func run[K og.ID, A, R any](
	ctx context.Context, opts []kiln.Option, name string, staged func(og.Graph, ops.Rep[A]) ops.Rep[R], net *og.Network[K], a A,
) (r R, err error) {
	if w := net.World(); w != nil {
		opts = append(slices.Clip(opts), kiln.Across(w, 0))
	}
	old, _ := kept.Load(name)
	f, ok := old.(*kiln.Func2[og.CSR, A, R])
	if !ok || len(opts) > 0 {
		if f, err = kiln.Compile2(ctx, staged, opts...); err != nil {
			return r, err
		}
		if len(opts) == 0 {
			kept.Store(name, f)
		}
	}
	r, err = f.Call(ctx, net.CSR(), a)
	if trap, ok := errors.AsType[*kiln.Trap](err); ok && trap.Kind == kiln.CheckFailed {
		err = errors.New(trap.Message) // the fault is in the data, and the line that of whoever called first
	}
	return r, err
}

// perNode is run for a function that gives a property.
func perNode[K og.ID, A, T any](
	ctx context.Context, opts []kiln.Option, name string, staged func(og.Graph, ops.Rep[A]) og.NodeProperty[T], net *og.Network[K], a A,
) (Result[K, T], error) {
	values, err := run(ctx, opts, name, func(g og.Graph, a ops.Rep[A]) ops.Rep[[]T] { return staged(g, a).Slice(g) }, net, a)
	if err != nil {
		return Result[K, T]{}, err
	}
	return Result[K, T]{net.IDs(), values}, nil
}

// named replaces indices with ids.
func named[K og.ID](r Result[K, int32], err error) (Result[K, K], error) {
	ids := make([]K, len(r.Values))
	for i, index := range r.Values {
		ids[i] = r.IDs[index]
	}
	return Result[K, K]{r.IDs, ids}, err
}

func find[K og.ID](net *og.Network[K], id K) (int, error) {
	index, ok := net.Index(id)
	if !ok {
		return 0, fmt.Errorf("the graph has no node %v", id)
	}
	return index, nil
}

// checkWeights names the first edge of the list that has a weight which is not good.
func checkWeights[K og.ID](ctx context.Context, net *og.Network[K], good func(float64) bool, need string) error {
	if net.NumEdges() == 0 || good(net.LeastWeight()) {
		return nil
	}
	first := og.Link[K]{Entry: math.MaxInt}
	for e := range net.Edges() {
		if !good(e.Weight) && e.Entry < first.Entry {
			first = e
		}
	}
	if w := net.World(); w != nil {
		firsts, err := kiln.AllGather(ctx, w, first)
		if err != nil {
			return err
		}
		first = slices.MinFunc(firsts, func(a, b og.Link[K]) int { return a.Entry - b.Entry })
	}
	return fmt.Errorf("the edge %s has the weight %v, but %s", first.Ends(), first.Weight, need)
}

func notNegative(weight float64) bool { return weight >= 0 }

// requireNotNegative is the staged counterpart.
func requireNotNegative(g og.Graph) {
	ops.Assert(ops.Ge(g.LeastWeight(), ops.Const(0.0)), "an edge has a negative weight")
}

// differ returns whether two properties do so at any node.
func differ[T comparable](g og.Graph, p, q og.NodeProperty[T]) truth {
	return og.ReduceNodes(g, og.Any(), func(v og.Node) truth { return ops.Ne(p.At(v), q.At(v)) })
}

// settle applies step until it changes nothing, or has run the most times that it may.
func settle[T comparable](g og.Graph, start og.NodeProperty[T], most integer, step func(og.NodeProperty[T]) og.NodeProperty[T]) og.NodeProperty[T] {
	p, left := ops.NewVar(start), ops.NewVar(most)
	ops.While(func() truth { return ops.Gt(left.Get(), ops.Const(0)) }, func() {
		next := step(p.Get())
		left.Set(ops.Select(differ(g, p.Get(), next), ops.SubC(left.Get(), 1), ops.Const(0)))
		p.Set(next)
	})
	return p.Get()
}

// indices returns the index of each node.
func indices(g og.Graph) og.NodeProperty[int32] {
	return og.MapNodes(g, func(v og.Node) ops.Rep[int32] { return ops.Convert[int32](g.Index(v)) })
}
