// Package optiml is linear algebra for machine learning: dense and sparse vectors and matrices of
// float32 or float64, whose operations fuse.
//
// Its types are staged. As parameters and results of a compiled function, a [Vector] stands for a
// slice, a [Matrix] for a [Dense], a [Sparse] for a [CSR], and a [SparseVector] for [Entries].
//
// OptiML may regroup floats and use fused multiply-adds: it reorders sums, factors AB + AC, and
// chooses the order of a chain of products. So a result may differ in rounding from the formula as
// written, and between targets, and where a value overflows or is infinite, in more than that.
// It never depends on the number of threads.
//
// The functions that an operation takes for rows or terms may be staged and run more than once, so they
// may not print, assert, solve, or use a Var or Buffer from outside. Shapes that do not fit are an error of the
// call, which names both and the line. The file docs/optiml.md is the manual.
package optiml

import "github.com/kiln-dsl/kiln/lms"

func init() { lms.Library() }
