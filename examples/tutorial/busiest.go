package main

import "github.com/kiln-dsl/kiln/ops"

// A Load is the name of a depot, and how many homes it serves.
type Load = ops.Pair[string, int]

var name = ops.FieldOf(func(p *Place) *string { return &p.Name })

// busiest returns the k depots that serve the most homes.
func busiest(homes, depots ops.Rep[[]Place], k ops.Rep[int]) ops.Rep[[]Load] {
	depot := func(i ops.Rep[int]) ops.Rep[string] { return name.Get(ops.At(depots, i)) }
	one := func(ops.Rep[int]) ops.Rep[int] { return ops.Const(1) }
	loads := ops.GroupReduce(StagedNearest(homes, depots), depot, one, ops.Add)
	return ops.TopK(loads, k, ops.Descending(ops.Second[string, int]))
}
