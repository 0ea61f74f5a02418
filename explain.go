package kiln

import (
	"context"
	"fmt"
	"strings"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/fusion"
	"github.com/kiln-dsl/kiln/internal/distribute"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/ir"
)

// An Explanation is what Kiln made of a function. For the interpreter it has only the target and
// the staged graph. Its texts are for people, and change between releases.
type Explanation struct {
	Target         string
	Passes         []Snapshot
	Loops          []codegen.Loop      // each before those inside it
	InOrder        []fusion.Serial     // why loops of lifted code have stayed so
	Refusals       []fusion.Refusal    // why loops were not fused
	Placements     []codegen.Placement // which kernels a GPU can run, and why not the others
	Communications []Communication     // the steps that ranks take together, in order
	Code           string              // the generated kernels of the CPU
	DeviceCode     string              // those of a GPU
	GraphJSON      string              // the execution graph
	GraphDOT       string              // the same, for Graphviz
}

// A Snapshot is the graph as one pass left it.
type Snapshot struct {
	Name string // of the pass
	IR   string
}

// A Communication is a step that all ranks take together.
type Communication struct {
	Pos      ir.Pos
	Kind     string
	Repeated bool // it is in a loop
}

// String returns the line and the kind.
func (c Communication) String() string {
	if c.Repeated {
		return fmt.Sprintf("%s: %s, in each turn of a loop", c.Pos.Short(), c.Kind)
	}
	return fmt.Sprintf("%s: %s", c.Pos.Short(), c.Kind)
}

func communications(g *ir.Graph) (all []Communication) {
	ir.ScheduleEarly(g).Walk(g.Root(), func(n *ir.Node) {
		if distribute.IsStep(n) {
			c := Communication{Pos: n.Pos(), Kind: n.External().Name}
			for around := n.Home().Owner(); around != nil; around = around.Home().Owner() {
				c.Repeated = c.Repeated || around.Op().Iterates()
			}
			all = append(all, c)
		}
	})
	return all
}

// Explain describes the program. It runs the passes again, so keeping it ready costs nothing.
func (p *Program) Explain() *Explanation {
	e := &Explanation{Target: p.Target()}
	if e.Target == targetInterp {
		e.Passes = []Snapshot{{"stage", p.staged.String()}}
		return e
	}
	g, err := p.config.optimize(context.Background(), p.staged, func(name string, g *ir.Graph) {
		e.Passes = append(e.Passes, Snapshot{name, g.String()})
	})
	if err != nil {
		panic(err) // the same passes succeeded on the same graph before
	}
	if e.InOrder = fusion.Serials(g); p.config.fuse {
		seen := map[fusion.Refusal]bool{}
		for r := range fusion.Refusals(g) {
			if !seen[r] {
				seen[r], e.Refusals = true, append(e.Refusals, r)
			}
		}
	}
	code := p.config.generate(g, nil)
	plan := sealed.Open(code.Plan())
	e.Loops, e.Code, e.GraphJSON, e.GraphDOT = code.Loops(), code.Source(), plan.JSON(), plan.DOT()
	e.Communications = communications(g)
	e.Placements, e.DeviceCode = code.Placements(), code.DeviceSource()
	return e
}

// String summarises the loops, what kept them apart, and where they can run.
func (e *Explanation) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "target: %s\n", e.Target)
	for _, loop := range e.Loops {
		fmt.Fprintf(&b, "%sloop: %v\n", strings.Repeat("  ", loop.Depth), loop)
	}
	for _, s := range e.InOrder {
		fmt.Fprintf(&b, "in order: %v\n", s)
	}
	for _, r := range e.Refusals {
		fmt.Fprintf(&b, "not fused: %v\n", r)
	}
	for _, p := range e.Placements {
		fmt.Fprintf(&b, "kernel: %v\n", p)
	}
	for _, c := range e.Communications {
		fmt.Fprintf(&b, "communication: %v\n", c)
	}
	return b.String()
}
