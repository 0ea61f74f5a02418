// Package ir is Kiln's intermediate representation: a sea of nodes with regions.
//
// Most programs meet only [Pos] and [Trap]. A pass of a DSL (see lms.Pass) reads a [Graph] through the methods
// of [Node] and [Block], and a back end reads the result of kiln.Lower through a [Schedule]. Later releases may add
// ops, kinds and sinks, and make another graph of the same program, so a switch over those needs a default.
//
// A [Graph] is built once and never edited; a pass reads one graph through a [Schedule] and
// builds the next, usually with a [Copier]. Construction folds constants, applies algebraic
// rewrites and shares equal nodes, so every pass gets those for free.
//
// # Where a node lives
//
// Each node has a home block, the outermost one in which it may run. A pure node floats to the
// block of its innermost operand. A node that may trap, loop or have an effect is pinned to the
// block in which it was made. Checks are values: an unchecked access takes the checked index as
// its operand, so it cannot float above the check, and the check dies with the access.
//
// # Effects
//
// Mutable state is named by keys: the node that allocated it, a loop's sink, or the outside
// world. A read or write needs the previous write of its key, which keeps that write alive. A
// write also follows the reads before it, which only orders them. A block hides the keys that it
// allocates.
package ir
