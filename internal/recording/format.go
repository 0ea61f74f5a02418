// Package recording is the file that a profiled run leaves, and that package profiler reads.
//
// The file starts with the line "kiln profile N", where N is the version, padded with zeros to 16
// bytes. Sections follow. Each has three words: its kind, the bytes of its description, and how many
// counters it has. Then come the description, as gzipped JSON padded to whole words, and the counters.
// A word is 64 bits, little-endian.
//
// Go runs no code at exit, so counters are updated in place, and the file is complete at every moment.
package recording

import (
	"time"

	"github.com/kiln-dsl/kiln/ir"
)

// Version changes when a reader of the old format would misread the new.
const Version = 1

const (
	magic      = "kiln profile "
	magicBytes = 16
)

// Limits on one recording. Past them, what is left out is counted.
const (
	MaxPrograms    = 4096
	MaxRegions     = 1024    // names
	MaxCollectives = 4096    // that differ in more than their costs
	MaxSpans       = 1 << 16 // the first half of them, and the latest
	MaxSourceBytes = 1 << 20 // of one file
	MaxBytes       = 256 << 20

	maxUnzipped = 1 << 30 // all descriptions together
	maxRatio    = 32      // of one to its zipped form, so that a small file cannot take much memory
)

type sectionKind uint64

const (
	headerSection     sectionKind = iota + 1 // Header; the counters below
	sourceSection                            // Source
	programSection                           // Program; a Row for the program, and one for each step
	regionSection                            // its name; its runs and their time
	spansSection                             // nothing; spanWords for each Span
	limitsSection                            // Limits
	collectiveSection                        // Collective; its runs, and the fields of their Cost
)

// The counters of the header. Like all but those of spans, they are float64s.
const (
	fileBytes = iota
	spansSeen
	programsOmitted
	regionsOmitted
	headerCounters
)

// A Header describes the process.
type Header struct {
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	CPU     string    `json:"cpu"`
	Cores   int       `json:"cores"`
}

// Limits are the greatest rates that were measured on a machine, per second.
type Limits struct {
	Threads     int     `json:"threads"`
	Bytes       float64 `json:"bytes"`
	Flops       float64 `json:"flops"`       // in float64
	DeviceBytes float64 `json:"deviceBytes"` // within the first device, if one was used
}

// A Description asks the code generator to add its kernels to a Program, and to give the steps of the plan their models.
// The code stays the same, but for counting the runs of loops and branches that the data decide.
type Description struct {
	Program *Program
	// Unfused visits each pair of loops that are apart.
	Unfused func(visit func(first, second *ir.Node, at [2]ir.Pos, reason string))
}

// A Program describes one compiled function. A field named At holds indices into Positions.
type Program struct {
	Name      string   `json:"name"`
	At        int      `json:"at"` // where it was compiled
	Target    string   `json:"target"`
	Threads   int      `json:"threads"`
	Phases    []Phase  `json:"phases"`
	Positions []ir.Pos `json:"positions"`
	Stacks    []Stack  `json:"stacks"`
	Steps     []Step   `json:"steps"` // by their numbers in the execution graph
	IR        []Line   `json:"ir"`    // after the last pass
	Code      []Line   `json:"code"`

	positions map[ir.Pos]int
}

// Position returns the index of pos in p.Positions, to which it adds pos if need be.
func (p *Program) Position(pos ir.Pos) int {
	if p.positions == nil {
		p.positions = map[ir.Pos]int{}
	}
	if _, known := p.positions[pos]; !known {
		p.positions[pos], p.Positions = len(p.Positions), append(p.Positions, pos)
	}
	return p.positions[pos]
}

// AtAll returns the [Program.Position] of each that is known.
func (p *Program) AtAll(positions ...ir.Pos) (at []int) {
	for _, pos := range positions {
		if pos.File != "" {
			at = append(at, p.Position(pos))
		}
	}
	return at
}

// A Phase is a part of compiling. Times are since the recording started.
type Phase struct {
	Name  string        `json:"name"`
	Start time.Duration `json:"start"`
	End   time.Duration `json:"end"`
}

// A Stack is the user's calls that led to an operation, the innermost first.
type Stack struct {
	Frames  []Frame  `json:"frames"`
	Regions []string `json:"regions,omitempty"` // the outermost first
}

// A Frame is one of those calls.
type Frame struct {
	At       int    `json:"at"`
	Function string `json:"function,omitempty"`
}

// A Line is one of IR or of generated code.
type Line struct {
	Text string `json:"text"`
	Step int    `json:"step"` // or -1
	At   []int  `json:"at,omitempty"`
}

// A Step is a kernel, or control flow around further steps.
type Step struct {
	Kind   string `json:"kind"`
	Kernel string `json:"kernel,omitempty"`
	Parent int    `json:"parent"` // or -1
	Graph  int    `json:"graph"`  // among those of the parent
	Wave   int    `json:"wave"`
	Needs  []int  `json:"needs,omitempty"`

	Terms   int      `json:"terms"` // how many parts of the kernel have their repeats recorded
	Charges []Charge `json:"charges,omitempty"`
	Loops   []Loop   `json:"loops,omitempty"`
	Notes   []Note   `json:"notes,omitempty"`
	Mapping string   `json:"mapping,omitempty"` // to the threads of a device, if one can run it
}

// A Charge is the estimated cost of the operations of one stack, for each repeat of a term.
type Charge struct {
	Stack int     `json:"stack"`
	Term  int     `json:"term"`
	Cost  float64 `json:"cost"`
}

// A Loop is one with independent iterations, inside a kernel.
type Loop struct {
	At     []int  `json:"at"`
	Depth  int    `json:"depth"`
	Lanes  int    `json:"lanes"`
	Scalar string `json:"scalar,omitempty"` // why Lanes is 0
}

// A Note says why the compiler did not do something.
type Note struct {
	Topic  Topic  `json:"topic"`
	Reason string `json:"reason"`
	At     []int  `json:"at"`
}

// A Topic is what a note is about.
type Topic string

// The topics.
const (
	Fusion  Topic = "fusion" // its positions are those of the two loops
	Threads Topic = "threads"
	Device  Topic = "device"
	Lookups Topic = "lookups" // it has no reason; its positions read at indices that come from memory
)

// A Counter is a place in a [Row]. Times are in nanoseconds.
type Counter int

// The counters. In the row of the program, runs are calls, and transfers are those of no step.
const (
	Runs Counter = iota
	DeviceRuns
	SharedRuns // by more than one thread
	Time       // on the clock, on the CPU; kernels that ran side by side share it
	Waiting    // of all threads
	DeviceTime
	TransferTime
	Uploaded // bytes
	Downloaded
	Allocated
	Moved // estimated, like the next four
	Elements
	Flops32
	Flops64
	GuessedFlops // those of the two that are in loops or branches whose runs were not counted
	Begun        // calls, whether or not they have ended
	Overlapped   // those that began during another, of any program
	Failures
	Builds // by a compiler, or from the cache
	CacheHits
	BuildTime
	counters
)

// rowLength returns the length of a row: the counters, the time of each thread, and the repeats of each term.
func (p *Program) rowLength(terms int) int { return int(counters) + p.Threads + terms }

// A Span is something that happened in a thread or a device.
type Span struct {
	Kind       SpanKind
	Lane       int // the worker, or the device
	Program    int
	Index      int // the step, if there is one, or else -1; or the region, or the collective
	Start, End time.Duration
	Bytes      int64
}

// A SpanKind says what happened.
type SpanKind uint8

// The kinds. A slot that holds no span has none.
const (
	Call SpanKind = iota + 1
	Region
	Build
	Work
	Merge // the caller allocated for a kernel, or put its chunks together
	Wait
	Launch
	Upload
	Download
	Await       // the other ranks had not all come to a collective
	Communicate // the rest of it
	spanKinds
)

const (
	spanWords    = 4
	sectionSpans = 1 << 12
)

func (s Span) words() [spanWords]uint64 {
	who := uint64(s.Kind) | uint64(s.Lane)<<8 | uint64(s.Program)<<24 | uint64(s.Index+1)<<40
	return [...]uint64{who, uint64(s.Start), uint64(s.End), uint64(s.Bytes)}
}

func spanOf(w []uint64) Span {
	return Span{SpanKind(w[0]), int(uint16(w[0] >> 8)), int(uint16(w[0] >> 24)), int(w[0]>>40) - 1, time.Duration(w[1]), time.Duration(w[2]), int64(w[3])}
}
