// Package codegen turns a fused and split graph into kernels and an execution graph.
//
// It is a layer of the compiler, which package kiln drives. Most programs meet only its reports, [Loop] and
// [Placement], in a kiln.Explanation. [Generate] takes the result of kiln.Lower, and package runtime runs what it
// returns. The generated text changes between releases; kiln.GenerateC and kiln.GenerateGo make code that can be kept.
package codegen

import (
	"fmt"

	"github.com/kiln-dsl/kiln/codegen/internal/cprint"
	"github.com/kiln-dsl/kiln/codegen/internal/goprint"
	"github.com/kiln-dsl/kiln/codegen/internal/gpuprint"
	"github.com/kiln-dsl/kiln/codegen/internal/kernel"
	"github.com/kiln-dsl/kiln/codegen/internal/llprint"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/ir"
)

// Expand replaces each math function with the arithmetic that prelude builds for it. It comes
// after fusion, for which a function is better one costly node than many cheap ones.
func Expand(g *ir.Graph, prelude func(g *ir.Graph, op ir.Op, args []*ir.Node) *ir.Node) *ir.Graph {
	c := ir.NewCopier(ir.ScheduleLate(g), ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if n.Op().IsMath() {
			c.Bind(n, prelude(c.To, n.Op(), c.Values(n.Args())))
		}
		return n.Op().IsMath()
	}
	return c.Run()
}

// A Target is a language that kernels are printed in.
type Target string

// The targets. Those with devices have C for what stays on the CPU.
const (
	C      Target = "c"
	LLVM   Target = "llvm"
	Go     Target = "go"
	CUDA   Target = "cuda"
	OpenCL Target = "opencl"
)

// HasDevices reports whether t runs kernels on GPUs.
func (t Target) HasDevices() bool { return t == CUDA || t == OpenCL }

// A Program is generated code, and the plan for running it.
type Program struct {
	plan         *plan.Plan
	target       Target
	source       string
	deviceSource string
	loops        []Loop
	placements   []Placement
}

// A Loop reports what became of one loop with independent iterations.
type Loop struct {
	Lines      []ir.Pos // of the patterns that were fused into it
	Depth      int      // how many such loops are around it
	Parallel   bool     // its iterations are shared among threads
	Arrays     int      // how many arrays it makes
	Lanes      int      // iterations in one vector, or 0
	Interleave int      // vectors that are worked on at once
	Scalar     string   // why Lanes is 0
}

func shortLines(lines []ir.Pos) (text string) {
	for _, pos := range lines {
		text += pos.Short() + " "
	}
	return text
}

// String returns the report as a line of text.
func (l Loop) String() string {
	threads := "one thread"
	if l.Parallel {
		threads = "parallel"
	}
	vectors := fmt.Sprintf("%d vectors of %d lanes", l.Interleave, l.Lanes)
	if l.Lanes == 0 {
		vectors = "not vectorised: " + l.Scalar
	}
	return fmt.Sprintf("%s(%s; arrays made: %d; %s)", shortLines(l.Lines), threads, l.Arrays, vectors)
}

// Options describe the code to generate.
type Options struct {
	_ struct{}

	Target      Target
	VectorBytes int  // 16, 32 or 64; or 0 for scalar code, as Go always is
	StackBytes  int  // the most that nested calls may take
	ForceDevice bool // devices will get every loop that they can run, however small
	Preemptible bool // even loops that are sure to end soon poll, as Go's collector may be waiting

	Description Description // to fill in for a profile, if it is not zero
}

// A Description is what a profile knows of a program. It is opaque, and only package kiln makes one.
type Description = sealed.Box[recording.Description]

// A Plan is an execution graph. It is opaque, and only package runtime runs one.
type Plan = sealed.Box[*plan.Plan]

// Generate writes the kernels and the plan of a program.
func Generate(g *ir.Graph, o Options) *Program {
	if o.Target == Go {
		o.VectorBytes = 0
	}
	p := newPlanner(ir.ScheduleLate(g), o)
	description := sealed.Open(o.Description)
	if description.Program != nil {
		p.Profile()
	}
	p.AddFunctions(g.Functions(), o.StackBytes)
	p.program(g.Root())
	program := &Program{plan: p.Plan, target: o.Target, placements: p.placements}
	switch o.Target {
	case Go:
		program.source = goprint.Print(p.Kernels, p.Functions)
	case LLVM:
		program.source = llprint.Print(p.Kernels, p.Functions, o.VectorBytes)
	default:
		program.source = cprint.Print(p.Kernels, p.Functions, o.VectorBytes)
	}
	if len(p.DeviceKernels) > 0 {
		program.deviceSource = map[Target]gpuprint.Language{CUDA: gpuprint.CUDA, OpenCL: gpuprint.OpenCL}[o.Target].Print(p.DeviceKernels)
	}
	program.report(p.Unit, p.Nodes(g.Root()), Loop{}, p.parallel)
	for _, u := range p.Callees {
		program.report(u, u.Nodes(u.Graph().Root()), Loop{}, nil)
	}
	if description.Program != nil {
		p.describe(program, description)
	}
	return program
}

// report describes the loops in some nodes, whose depth is that of around. A helper is left out, but if it
// shares out work, then the loops in it count as parallel.
func (p *Program) report(u *kernel.Unit, nodes []*ir.Node, around Loop, parallel map[*ir.Node]bool) {
	for _, n := range nodes {
		inner := Loop{Depth: around.Depth, Parallel: around.Parallel || parallel[n]}
		if n.Op() == ir.OpLoop && !n.IsHelper() {
			l := inner
			l.Lines = n.Positions()
			l.Lanes, l.Interleave, l.Scalar = u.Vectorization(n)
			for _, s := range u.Sinks(n) {
				if s.Collects() {
					l.Arrays += len(u.Columns(s))
				}
			}
			p.loops, inner = append(p.loops, l), Loop{Depth: l.Depth + 1}
		}
		for _, region := range u.Regions(n) {
			p.report(u, u.Nodes(region), inner, parallel)
		}
	}
}

// Target returns the language of the source.
func (p *Program) Target() Target { return p.target }

// Source returns the code of the CPU's kernels.
func (p *Program) Source() string { return p.source }

// DeviceSource returns the code of the devices' kernels, or "" if there are none.
func (p *Program) DeviceSource() string { return p.deviceSource }

// Placements says which of the slow kernels a device can run. Without devices there are none.
func (p *Program) Placements() []Placement { return p.placements }

// Loops describes the loops, each before those inside it.
func (p *Program) Loops() []Loop { return p.loops }

// Plan returns the execution graph.
func (p *Program) Plan() Plan { return sealed.New(p.plan) }
