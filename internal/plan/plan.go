// Package plan defines the execution graph and the requests that kernels make: what package codegen
// hands to package runtime. The runtime's package engine defines how a kernel is called.
package plan

import (
	"reflect"

	"github.com/kiln-dsl/kiln/ir"
)

// A Slot is the number of a 64-bit word in the frame of a call.
type Slot int

// A Value is where a scalar or a vector is kept, or a slice, whose address and length take two words.
type Value struct {
	Slot Slot
	Type *ir.Type
}

// IsSlice reports whether v takes two words.
func (v Value) IsSlice() bool { return v.Type.Kind() == ir.Slice }

// Words returns how many words v takes.
func (v Value) Words() int {
	if v.IsSlice() {
		return 2
	}
	return (v.Type.Size() + 7) / 8
}

// A Plan is everything about a compiled program but the code of its kernels.
type Plan struct {
	Frame    []uint64 // the slots as a call starts, constants included
	Data     []Constant
	Imports  []Import
	Params   []Value
	Pos      ir.Pos // of a result, for errors in handing those over
	Root     *Graph
	Kernels  []string // the symbols, by number
	Sites    []Site
	Buffers  int // scratch buffers for each worker
	Counters int // for each worker, if the program is profiled
}

// A Constant is a slice whose address and length are in the frame from the start.
type Constant struct {
	Value
	Slice reflect.Value
}

// An Import is a C function, whose address must be put in the frame.
type Import struct {
	Slot     Slot
	Function *ir.Foreign
	Pos      ir.Pos // of a call
}

// A Graph is a sequence of waves. The steps of one wave do not depend on each other.
type Graph struct {
	Waves   []Wave
	Results []Value
	Release []Slot // the slices among Results that the graph made
}

// A Wave is steps that may run side by side.
type Wave struct {
	Steps   []*Step
	Release []Slot // the slices that no later wave uses
}

// A StepKind says how a step runs.
type StepKind string

// The kinds of step.
const (
	Serial   StepKind = "serial"   // one call of a kernel
	Parallel StepKind = "parallel" // a call for each chunk of a loop, and then a merge
	Allocate StepKind = "allocate" // a buffer, which takes room wherever it is first used
	If       StepKind = "if"       // Graphs: then, else
	For      StepKind = "for"      // Graphs: body
	While    StepKind = "while"    // Graphs: condition, body
)

// A Step is a kernel, or control flow around further graphs.
type Step struct {
	ID      int
	Kind    StepKind
	Needs   []int    // the steps of the same graph that come first
	Targets []string // those that can run the kernel
	Lines   []ir.Pos
	Outputs []Value // for a For or While, these hold the state while it runs
	Work    Work    // of a Parallel step, or of one that has a Whole
	Operand Slot    // the condition of an If, the iterations of a For or Parallel, or the length of an Allocate

	Model *Model // of a kernel that is profiled

	Kernel int
	Heavy  bool  // a Serial step that is worth a thread
	Loop   *Loop // of a Parallel step

	Graphs []*Graph
	Start  []Value // the first state of a For or While
	Index  Slot    // of a For
	Whole  *Step   // the For or While as one serial kernel, for when an iteration is too little to share; or nil

	// The rest is set only in a program for devices.
	Touches []Access // the slices whose elements it uses
	Zeroed  bool     // of an Allocate
	Pos     ir.Pos   // the same
	Device  *Device  // of a Parallel step that a device can run
	Offload *Offer   // of an If that runs its first graph only if devices take it
}

// A Loop describes how a parallel kernel is cut into chunks, and where its results go.
type Loop struct {
	Align int // chunks start at multiples of this
	Rows  Rows

	Arrays  []Array
	Lists   []List
	Partial []Value // within the words of a chunk
	Words   int     // of partial results for each chunk
	Merged  []Value // what the merge leaves in the frame
	Merge   int     // the kernel that merges the reductions of chunks lo up to hi, or -1
}

// Rows describes a loop in which iteration i has inner loops that run Offsets[i+1]-Offsets[i] times.
type Rows struct {
	Offsets  Value // integers of 4 or 8 bytes
	PerEntry int   // additions in one trip of those, or 0 if there are none
	Rest     Work  // of the iteration without them
}

// Work estimates one iteration of a loop, in additions.
type Work struct {
	Terms     []Term // to be added up
	Irregular bool   // there is more, which may take any time
}

// A Term is a coefficient times the product of some slots.
type Term struct {
	Coefficient float64
	Factors     []Slot
}

// An Array is output whose length, the product of some slots, is known before the loop runs.
type Array struct {
	Factors []Slot
	Columns []Value
	Count   Slot
	Pos     ir.Pos
}

// A List is output that each chunk gathers on its own, to be joined in order.
type List struct {
	Columns    []Value
	Count      Slot
	Parts      []Slot // each column's part, within the words of a chunk
	PartLength Slot
	Pos        ir.Pos
}
