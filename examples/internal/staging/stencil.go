package staging

import "github.com/kiln-dsl/kiln/ops"

// Step advances a finite-volume simulation, in whole arrays. A flow crosses each border between two
// cells, and a cell loses the one on its right and gains the one on its left. The two outer cells drop out.
func Step(cells Reals) Reals {
	flows := ops.Zip(butLast(cells), butFirst(cells), ops.Mul)
	return ops.Zip(ops.Zip(butFirst(butLast(cells)), butFirst(flows), ops.Sub), butLast(flows), ops.Add)
}

// TwoSteps makes six arrays as it is written. Compiled, it is one loop that makes one.
func TwoSteps(cells Reals) Reals { return Step(Step(cells)) }

func butFirst(xs Reals) Reals { return ops.Slice(xs, ops.Const(1), ops.Len(xs)) }
func butLast(xs Reals) Reals  { return ops.Slice(xs, ops.Const(0), ops.SubC(ops.Len(xs), 1)) }
