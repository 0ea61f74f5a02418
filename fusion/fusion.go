// Package fusion has loop fusion and the graph passes around it.
//
// It is a layer of the compiler, which package kiln drives. Most programs meet only its reports,
// [Refusal] and [Serial], in a kiln.Explanation. The author of a DSL can run its passes on a graph,
// to see what an operation will become.
package fusion

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// Options choose among the passes, and the form that an operation of a DSL takes.
type Options struct {
	_ struct{}

	Target      string // whose code an operation's emitter is asked for, or ""
	Devices     bool   // the target has GPUs
	CallsC      bool   // it can call C functions
	NoFusion    bool   // each pattern stays a loop of its own
	Overlapping bool   // the slices that lifted code takes may share memory
}

// A Pass builds a new program from an old one.
type Pass struct {
	_ struct{}

	Name string
	Run  func(program *ir.Graph) *ir.Graph
}

// Passes returns two series of passes, which change between releases. The first leads from a staged program to
// fused loops over rows, in which a row passes from producer to consumer as one value. The second splits rows into
// columns, and fuses the loops that this makes. Between the two, package kiln writes out sorts, groups and
// operations on strings as loops; the second series takes no program that still has them.
//
// After the second, every value is a scalar or a slice, and every slice that a loop makes or that passes through control flow is a slice of scalars.
// The program's parameters become their [ir.Type.Leaves], an opaque leaf being its address. Its results become
// their leaves too, except that a slice which is not flat becomes its length and then a column for each leaf of its
// element. The column of a leaf that is itself a slice is one more offset than there are elements, and then the
// columns that those offsets index. A function has its results in that form, and also each parameter for which
// some call has no slice in Go's layout.
func Passes(o Options) (rows, columns []Pass) {
	each := func(name string, wanted bool, run func(*ir.Graph) *ir.Graph) []Pass {
		if !wanted {
			return nil
		}
		return []Pass{{Name: name, Run: func(program *ir.Graph) *ir.Graph { return program.Transform(run) }}}
	}
	rows = slices.Concat(
		each("overlap", o.Overlapping, overlap),
		each("lower-defs", true, o.lowerDefs),
		each("regroup", !o.NoFusion, regroup),
		each("parallelise", true, parallelise),
		each("lower", true, Lower),
		each("hoist", true, hoist),
		each("fuse", !o.NoFusion, fuse),
	)
	columns = slices.Concat(
		[]Pass{{Name: "split", Run: splitProgram}},
		each("hoist-columns", true, hoist),
		each("fuse-columns", !o.NoFusion, fuse),
	)
	return rows, columns
}
