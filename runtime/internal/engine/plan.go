// Package engine runs an execution graph: it cuts loops into chunks for the scheduler, and owns
// the arrays that pass between kernels.
//
// The Go target compiles the source of this package into its workers, so it imports little, and
// nothing from outside the standard library but packages pool and memory. That is why it has a
// form of the plan of its own, without types or positions. Package plan documents the fields.
package engine

// A Plan is what the engine needs to know of a program.
type Plan struct {
	Root     *Graph
	Sites    []Site
	Buffers  int
	Counters int
}

// A Slot is the number of a 64-bit word in the frame of a call.
type Slot int

// A Value is where a scalar is kept, or a slice, whose address and length take two words.
type Value struct {
	Slot     Slot
	IsSlice  bool
	ElemSize int
}

func (v Value) words() int {
	if v.IsSlice {
		return 2
	}
	return 1
}

// A Graph is a sequence of waves.
type Graph struct {
	Waves   []Wave
	Results []Value
	Release []Slot
}

// A Wave is steps that may run side by side.
type Wave struct {
	Steps   []*Step
	Release []Slot
}

// A Control says how a step runs its graphs.
type Control uint8

// The kinds of control. A step that has none is a kernel.
const (
	If Control = iota + 1
	For
	While
)

// A Step is a kernel, or control flow around further graphs.
type Step struct {
	ID       int
	Watched  []Slot // those of its model
	Counters []int  // likewise
	Outputs  []Value
	Work     Work
	Operand  Slot

	Kernel int
	Heavy  bool
	Loop   *Loop

	Control Control
	Graphs  []*Graph
	Start   []Value
	Index   Slot
	Whole   *Step
}

// A Loop describes how a parallel kernel is cut into chunks, and where its results go.
type Loop struct {
	Align   int
	Rows    Rows
	Arrays  []Array
	Lists   []List
	Partial []Value
	Words   int
	Merged  []Value
	Merge   int
}

// Rows describes a loop whose iterations differ in length by a slice of offsets.
type Rows struct {
	Offsets  Value
	PerEntry int
	Rest     Work
}

// Work estimates one iteration of a loop, in additions.
type Work struct {
	Terms     []Term
	Irregular bool
}

// A Term is a coefficient times the product of some slots.
type Term struct {
	Coefficient float64
	Factors     []Slot
}

// An Array is output whose length is known before the loop runs.
type Array struct {
	Factors []Slot
	Columns []Value
	Count   Slot
	Site    int // to report if there is no memory for it
}

// A List is output that each chunk gathers on its own, to be joined in order.
type List struct {
	Columns    []Value
	Count      Slot
	Parts      []Slot
	PartLength Slot
	Site       int // to report if there is no memory for it
}

// A Request is what happens at a site.
type Request uint8

// The requests. All but a Grow that succeeds are passed on to the [Host].
const (
	Fail      Request = iota // stops the call
	Grow                     // enlarges a scratch buffer
	Print                    // adds to a line of output
	PrintLast                // ends the line, after which the host may stop the call
	Send                     // passes the bytes at an address, for Go code of the user
	Invoke                   // runs that code
	Receive                  // fills the bytes at an address with what it returned
)

// Waits reports whether the kernel must wait for the host to answer.
func (r Request) Waits() bool { return r >= PrintLast }

// Transfers reports whether the first two arguments are an address and a number of bytes.
func (r Request) Transfers() bool { return r == Send || r == Receive }

// A Site is a place where a kernel, or the engine on its behalf, needs help.
type Site struct {
	Request    Request
	ElemSize   int  // for Grow
	Collective bool // it serves a step with other ranks, whose time is not the kernel's
}
