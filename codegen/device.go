package codegen

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kernel"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A Placement reports whether a device can run one kernel.
type Placement struct {
	Kernel  string
	Lines   []ir.Pos
	Mapping string // how its iterations are given to threads, or "" if only the CPU runs it
	Reason  string // why that is
	Cause   ir.Pos // the line that the reason is about
}

// String returns the report as a line of text.
func (p Placement) String() string {
	if p.Mapping != "" {
		return fmt.Sprintf("%s(%s: on the device, %s)", shortLines(p.Lines), p.Kernel, p.Mapping)
	}
	return fmt.Sprintf("%s(%s: on the CPU, since at %s %s)", shortLines(p.Lines), p.Kernel, p.Cause.Short(), p.Reason)
}

// A side says which branch of an OpOffload the planner is in.
type side uint8

const (
	eitherSide side = iota
	deviceSide
	hostSide
)

// offloads reports whether the steps that are being planned may go to a device.
func (p *planner) offloads() bool { return p.target.HasDevices() && p.side != hostSide }

// allocates reports whether n is a buffer that should not be made in the host's memory and then moved.
func (p *planner) allocates(n *ir.Node) bool {
	if n.Op() != ir.OpNewBuffer || !p.offloads() {
		return false
	}
	length, known := n.Arg(0).KnownInt()
	return !known || length > quickCost
}

// estimatesOf returns the operands of the OpOffload on which an OpIf branches, or nil.
func estimatesOf(n *ir.Node) []*ir.Node {
	if n.Op() == ir.OpIf && n.Arg(0).Op() == ir.OpOffload {
		return n.Arg(0).Args()
	}
	return nil
}

// offer leaves it to the runtime which branch of n runs.
func (p *planner) offer(step *plan.Step, n *ir.Node) {
	estimates := p.slotsOf(estimatesOf(n))
	step.Offload, step.Touches = &plan.Offer{Additions: estimates[0].Slot, Stored: estimates[1].Slot}, p.Touches(p.Nodes(n.Regions()[0]))
	outer := p.side
	for i, side := range []side{deviceSide, hostSide} {
		p.side = side
		step.Graphs = append(step.Graphs, p.graph(n.Regions()[i]))
	}
	p.side = outer
}

// place gives a parallel step its kernels for a device, if it can have any.
func (p *planner) place(step *plan.Step, n *ir.Node, loop *kernel.Parallel) {
	var refusal *kernel.Refusal
	if n.IsHelper() && p.side == eitherSide {
		if refusal = p.Obstacle(n); refusal == nil {
			refusal = &kernel.Refusal{Reason: "it is part of a group-by, a sort, a scan or the making of nested slices, and devices have no method for this one", Pos: n.Pos()}
		}
	} else if step.Device, refusal = loop.Offload(p.target == CUDA); refusal == nil {
		step.Targets, step.Device.Chosen = append(step.Targets, string(p.target)), p.side == deviceSide
	}
	p.report(step, n, refusal)
}

// placeSerial explains a slow step that has no parallel loop.
func (p *planner) placeSerial(step *plan.Step, n *ir.Node) {
	if n.IsHelper() {
		return
	}
	refusal := p.Obstacle(n)
	if refusal == nil {
		refusal = &kernel.Refusal{Reason: "its steps run in order", Pos: n.Pos()}
	}
	p.report(step, n, refusal)
}

func (p *planner) report(step *plan.Step, n *ir.Node, refusal *kernel.Refusal) {
	placement := Placement{Kernel: p.Plan.Kernels[step.Kernel], Lines: n.Positions()}
	switch d := step.Device; {
	case d == nil:
		placement.Reason, placement.Cause = refusal.Reason, refusal.Pos
	case d.ByBlock == nil:
		placement.Mapping = "a thread for each iteration"
	case d.ByThread == nil:
		placement.Mapping = "a block for each iteration"
	default:
		placement.Mapping = "a thread for each iteration, or a block if its inner loops are long"
	}
	p.placed[step] = placement
	repeats := func(q Placement) bool {
		return q.Mapping == "" && q.Reason == placement.Reason && q.Cause == placement.Cause
	}
	if !n.IsHelper() || !slices.ContainsFunc(p.placements, repeats) {
		p.placements = append(p.placements, placement)
	}
}
