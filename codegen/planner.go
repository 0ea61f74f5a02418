package codegen

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kernel"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A planner cuts a graph into steps. Each slow node becomes a step of its own, and the quick nodes
// between them share a serial kernel.
type planner struct {
	*kernel.Unit
	slots    map[*ir.Node]plan.Value
	parallel map[*ir.Node]bool
	tasks    []task // by the numbers of their steps

	target     Target
	forced     bool
	side       side
	placements []Placement
	placed     map[*plan.Step]Placement // those too that were not worth repeating
}

func newPlanner(s *ir.Schedule, o Options) *planner {
	p := &planner{target: o.Target, forced: o.ForceDevice, slots: map[*ir.Node]plan.Value{}, parallel: map[*ir.Node]bool{}, placed: map[*plan.Step]Placement{}}
	p.Unit = kernel.NewUnit(s, new(plan.Plan), o.VectorBytes, p.slot)
	p.Preemptible = o.Preemptible
	return p
}

// slot returns where v is kept, giving it a place the first time.
func (p *planner) slot(v *ir.Node) plan.Value {
	if at, ok := p.slots[v]; ok {
		return at
	}
	at := plan.Value{Slot: plan.Slot(len(p.Plan.Frame)), Type: v.Type()}
	words := make([]uint64, at.Words())
	switch v.Op() {
	case ir.OpConst:
		words[0] = v.Imm()
	case ir.OpData:
		words = []uint64{uint64(v.Data().Pointer()), uint64(v.Data().Len())}
		p.Plan.Data = append(p.Plan.Data, plan.Constant{Value: at, Slice: v.Data()})
	}
	p.Plan.Frame = append(p.Plan.Frame, words...)
	p.slots[v] = at
	return at
}

func (p *planner) slotsOf(nodes []*ir.Node) (values []plan.Value) {
	for _, v := range nodes {
		values = append(values, p.slot(v))
	}
	return values
}

func (p *planner) program(root *ir.Block) {
	p.Plan.Params = p.slotsOf(root.Params())
	p.Plan.Root = p.graph(root)
	if i := slices.IndexFunc(root.Results(), func(r *ir.Node) bool { return r.Sites() != nil && r.Op() != ir.OpParam }); i >= 0 {
		p.Plan.Pos = root.Results()[i].Pos()
	}
}

// quickCost is the greatest cost of a node that is not worth a step.
const quickCost = 1 << 12

func (p *planner) slow(n *ir.Node) bool {
	if !n.Iterates() {
		return p.allocates(n)
	}
	cost, exact := p.Cost(n)
	return !exact || cost > quickCost
}

// threaded reports whether n is or contains a loop to be shared among threads.
func (p *planner) threaded(n *ir.Node) bool {
	switch {
	case !n.Parallel() || !p.slow(n):
		return false
	case slices.ContainsFunc(n.Results(), func(r *ir.Node) bool { return r.Kind() == ir.Vector }):
		return false // the runtime moves only scalars and slices
	case n.Op() == ir.OpLoop:
		return !n.Prints() && !p.Sequential(n)
	}
	return slices.ContainsFunc(p.Regions(n), func(b *ir.Block) bool { return slices.ContainsFunc(p.Nodes(b), p.threaded) })
}

// A task is the nodes of one step.
type task []*ir.Node

// waves sorts the nodes of b into tasks, and those into waves.
func (p *planner) waves(b *ir.Block) [][]task {
	levels := p.Levels(b, p.slow, func(_, _ *ir.Node) bool { return false })
	var quick []task
	var slow [][]task
	for _, n := range p.Nodes(b) {
		level := levels[n]
		for level >= len(quick) {
			quick, slow = append(quick, nil), append(slow, nil)
		}
		switch {
		case p.slow(n):
			slow[level] = append(slow[level], task{n})
		case !p.free(n):
			quick[level] = append(quick[level], n)
		}
	}
	var waves [][]task
	for level := range quick {
		if len(quick[level]) > 0 {
			waves = append(waves, []task{quick[level]})
		}
		if len(slow[level]) > 0 {
			waves = append(waves, slow[level])
		}
	}
	return waves
}

// free reports whether n is in the frame already, so that no kernel need compute it.
func (p *planner) free(n *ir.Node) bool {
	if n.Op() == ir.OpLen && n.Arg(0).Op() == ir.OpParam {
		p.slots[n] = plan.Value{Slot: p.slot(n.Arg(0)).Slot + 1, Type: n.Type()}
		return true
	}
	return n.Op() == ir.OpConst || n.Op() == ir.OpData
}

func (p *planner) graph(b *ir.Block) *plan.Graph {
	waves := p.waves(b)
	ids := map[*ir.Node]int{} // of the step that runs each node
	for _, wave := range waves {
		for _, t := range wave {
			for _, n := range t {
				ids[n] = len(p.tasks)
			}
			p.tasks = append(p.tasks, t)
		}
	}
	lastUse := p.lastUses(b, waves, ids)

	g := &plan.Graph{Waves: make([]plan.Wave, len(waves))}
	for i, wave := range waves {
		for _, t := range wave {
			step, outputs := p.step(t, lastUse)
			step.ID, step.Needs, step.Lines = ids[t[0]], p.needs(t, ids), lines(t)
			if step.Whole != nil {
				step.Whole.ID = step.ID
			}
			g.Waves[i].Steps = append(g.Waves[i].Steps, step)
			for _, v := range outputs {
				switch last := max(lastUse[v], i); {
				case v.Kind() != ir.Slice:
				case last == len(waves):
					g.Release = append(g.Release, p.slot(v).Slot)
				default:
					g.Waves[last].Release = append(g.Waves[last].Release, p.slot(v).Slot)
				}
			}
		}
	}
	g.Results = p.slotsOf(p.Results(b))
	return g
}

// lastUses returns the last wave that uses each value from another step. The block's results are
// used after all waves.
func (p *planner) lastUses(b *ir.Block, waves [][]task, ids map[*ir.Node]int) map[*ir.Node]int {
	last := map[*ir.Node]int{}
	for i, wave := range waves {
		for _, n := range slices.Concat(wave...) {
			for _, v := range p.Inputs(n) {
				if id, ok := ids[v.Def()]; !ok || id != ids[n] {
					last[v] = i
				}
			}
			for _, v := range estimatesOf(n) {
				last[v] = i
			}
		}
	}
	for _, r := range p.Results(b) {
		last[r] = len(waves)
	}
	return last
}

func (p *planner) needs(t task, ids map[*ir.Node]int) (needs []int) {
	for _, n := range t {
		for _, first := range p.Before(n) {
			if id, ok := ids[first]; ok && id != ids[n] {
				needs = append(needs, id)
			}
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

func lines(t task) (all []ir.Pos) {
	seen := map[ir.Pos]bool{}
	for _, n := range t {
		for _, pos := range n.Positions() {
			if !seen[pos] {
				seen[pos], all = true, append(all, pos)
			}
		}
	}
	return all
}

// step returns the step for a task, and the values that it leaves in the frame.
func (p *planner) step(t task, used map[*ir.Node]int) (step *plan.Step, outputs []*ir.Node) {
	switch n := t[0]; {
	case p.allocates(n):
		step, outputs = &plan.Step{Kind: plan.Allocate, Operand: p.slot(n.Arg(0)).Slot, Zeroed: n.Imm()&ir.Zeroed != 0, Pos: n.Pos()}, t
	case !p.threaded(n):
		step, outputs = p.serial(t, used)
	case n.Op() == ir.OpLoop:
		step, outputs = p.loop(n), p.LiveResults(n)
	default:
		step, outputs = p.control(n), p.LiveResults(n)
		p.addWhole(step, n)
	}
	step.Outputs = p.slotsOf(outputs)
	return step, outputs
}

// kernelStep returns a step whose kernel runs the nodes on the CPU.
func (p *planner) kernelStep(kind plan.StepKind, kernel int, t task) *plan.Step {
	step := &plan.Step{Kind: kind, Kernel: kernel, Targets: []string{string(C), string(LLVM), string(Go)}}
	if p.target.HasDevices() {
		step.Touches = p.Needs(t)
	}
	return step
}

func (p *planner) loop(n *ir.Node) *plan.Step {
	size := p.slot(n.Arg(0)).Slot
	loop := p.AddParallel(n)
	step := p.kernelStep(plan.Parallel, loop.Kernel, task{n})
	step.Operand, step.Loop, step.Work, p.parallel[n] = size, loop.Layout, p.Work(n), true
	if p.offloads() {
		p.place(step, n, loop)
	}
	return step
}

func (p *planner) serial(t task, used map[*ir.Node]int) (*plan.Step, []*ir.Node) {
	own := map[*ir.Node]bool{}
	var inputs, outputs []*ir.Node
	for _, n := range t {
		own[n] = true
		for _, v := range p.Inputs(n) {
			if !own[v.Def()] {
				inputs = append(inputs, v)
			}
		}
		for _, v := range append(p.LiveResults(n), n) {
			if _, ok := used[v]; ok {
				outputs = append(outputs, v)
			}
		}
	}
	step := p.kernelStep(plan.Serial, p.Serial(t, inputs, outputs), t)
	if step.Heavy = p.slow(t[0]); step.Heavy && p.offloads() {
		p.placeSerial(step, t[0])
	}
	return step, outputs
}

// maxWhole is the most nodes that are worth compiling twice.
const maxWhole = 400

// addWhole gives a sequential loop a second form, in which its patterns run inside one kernel. Many
// iterations over short rows would otherwise spend their time entering and leaving native code.
func (p *planner) addWhole(step *plan.Step, loop *ir.Node) {
	if loop.Op() == ir.OpIf || p.offloads() && (p.forced || p.side == deviceSide) {
		return
	}
	nodes := 0
	for _, b := range loop.Regions() {
		p.Walk(b, func(*ir.Node) { nodes++ })
	}
	// The author of plain Go did not choose its patterns, and it must never be much slower than Go.
	lifted := loop.Order().Why != ""
	if step.Work = p.Work(loop); lifted {
		step.Work = p.SharedWork(loop)
	}
	if lifted || !step.Work.Irregular && nodes <= maxWhole {
		results := p.LiveResults(loop)
		step.Whole = p.kernelStep(plan.Serial, p.Serial(task{loop}, p.Inputs(loop), results), task{loop})
		step.Whole.Outputs = p.slotsOf(results)
	}
}

// control returns the step for a branch or a sequential loop that has parallel loops inside.
func (p *planner) control(n *ir.Node) *plan.Step {
	step := &plan.Step{Kind: plan.While}
	args := p.slotsOf(p.Args(n))
	switch n.Op() {
	case ir.OpIf:
		step.Kind, step.Operand = plan.If, args[0].Slot
		if estimatesOf(n) != nil && p.offloads() {
			p.offer(step, n)
			return step
		}
	case ir.OpFor:
		step.Kind, step.Operand, step.Start = plan.For, args[0].Slot, args[1:]
		step.Index = p.slot(n.Body().Params()[0]).Slot
	default:
		step.Start = args
	}
	for _, b := range n.Regions() {
		if n.Op() != ir.OpIf {
			for i, param := range p.State(b) {
				p.slots[param] = p.slot(p.LiveResults(n)[i])
			}
		}
		step.Graphs = append(step.Graphs, p.graph(b))
	}
	return step
}
