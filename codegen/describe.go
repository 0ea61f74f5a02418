package codegen

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/ir"
)

// A describer says what the kernels of a program are made of, for a profile, and gives each its model.
type describer struct {
	*planner
	out     *recording.Program
	stepOf  map[*ir.Node]int    // the innermost
	kernels map[string]int      // the step of each
	sites   map[[2]*ir.Site]int // the stack of each, with its call
	stacks  map[string]int
}

func (p *planner) describe(program *Program, into recording.Description) {
	d := &describer{p, into.Program, map[*ir.Node]int{}, map[string]int{}, map[[2]*ir.Site]int{}, map[string]int{}}
	d.out.Steps = make([]recording.Step, len(p.tasks))
	d.graph(p.Plan.Root, -1, 0)
	into.Unfused(d.unfused)
	for _, line := range p.Graph().Listing() {
		step, known := d.stepOf[line.Node]
		if !known {
			step = -1
		}
		d.out.IR = append(d.out.IR, recording.Line{Text: line.Text, Step: step, At: d.out.AtAll(line.Positions()...)})
	}
	d.code(program.source + program.deviceSource)
}

func (d *describer) graph(g *plan.Graph, parent, number int) {
	for w, wave := range g.Waves {
		for _, step := range wave.Steps {
			d.out.Steps[step.ID] = recording.Step{Kind: string(step.Kind), Parent: parent, Graph: number, Wave: w, Needs: step.Needs}
			for _, n := range d.tasks[step.ID] {
				d.stepOf[n] = step.ID
				for _, b := range d.Regions(n) {
					d.Walk(b, func(inner *ir.Node) { d.stepOf[inner] = step.ID })
				}
			}
			if step.Whole != nil {
				d.kernel(step.Whole, step.ID)
			} else if step.Graphs == nil {
				d.kernel(step, step.ID)
			}
			for i, inner := range step.Graphs {
				d.graph(inner, step.ID, i)
			}
		}
	}
}

func (d *describer) kernel(step *plan.Step, id int) {
	out, nodes := &d.out.Steps[id], d.tasks[id]
	out.Kernel = d.Plan.Kernels[step.Kernel]
	if step.Kind == plan.Allocate {
		out.Kernel = fmt.Sprint("allocate", id)
	}
	if d.kernels[out.Kernel] = id; step.Loop != nil && step.Loop.Merge >= 0 {
		d.kernels[d.Plan.Kernels[step.Loop.Merge]] = id
	}
	d.charge(out, step, nodes)

	var report Program
	report.report(d.Unit, nodes, Loop{}, nil)
	for _, l := range report.loops {
		out.Loops = append(out.Loops, recording.Loop{At: d.out.AtAll(l.Lines...), Depth: l.Depth, Lanes: l.Lanes, Scalar: l.Scalar})
	}
	if step.Heavy {
		reason, n := d.whySerial(nodes[0])
		out.Notes = append(out.Notes, recording.Note{Topic: recording.Threads, Reason: reason, At: d.out.AtAll(n.Pos())})
	}
	if placement, ok := d.placed[step]; ok && placement.Mapping == "" {
		out.Notes = append(out.Notes, recording.Note{Topic: recording.Device, Reason: placement.Reason, At: d.out.AtAll(placement.Cause)})
	} else {
		out.Mapping = placement.Mapping
	}
}

func (d *describer) charge(out *recording.Step, step *plan.Step, nodes []*ir.Node) {
	model, charges := d.Model(step.Kernel, nodes, step.Outputs)
	step.Model, out.Terms = model, len(model.Parts)
	places, missing := map[[2]int]int{}, map[int]bool{}
	for _, c := range charges {
		key := [2]int{d.stack(c.Site, c.Call), c.Part}
		if _, known := places[key]; !known {
			places[key], out.Charges = len(out.Charges), append(out.Charges, recording.Charge{Stack: key[0], Term: key[1]})
		}
		out.Charges[places[key]].Cost += c.Cost
		if c.Misses {
			missing[d.out.Stacks[key[0]].Frames[0].At] = true
		}
	}
	if len(missing) > 0 {
		out.Notes = append(out.Notes, recording.Note{Topic: recording.Lookups, At: slices.Sorted(maps.Keys(missing))})
	}
}

// stack returns that of a site. In a function, which was staged once for all its calls, it is one line and then the call's.
func (d *describer) stack(site, call *ir.Site) int {
	both := [2]*ir.Site{site, call}
	if number, known := d.sites[both]; known {
		return number
	}
	frames, stack := callsite.Stack(site), recording.Stack{Regions: callsite.Regions(site)}
	if call != nil {
		frames, stack.Regions = slices.Concat(frames[:min(len(frames), 1)], callsite.Stack(call)), slices.Concat(callsite.Regions(call), stack.Regions)
	}
	for _, f := range frames {
		stack.Frames = append(stack.Frames, recording.Frame{At: d.out.Position(f.Pos), Function: f.Function})
	}
	if stack.Frames == nil {
		stack.Frames = []recording.Frame{{At: d.out.At}}
	}
	key := fmt.Sprintf("%v %q", stack.Frames, stack.Regions)
	if _, known := d.stacks[key]; !known {
		d.stacks[key], d.out.Stacks = len(d.out.Stacks), append(d.out.Stacks, stack)
	}
	d.sites[both] = d.stacks[key]
	return d.sites[both]
}

// whySerial explains a slow node that one thread runs, and returns the part of it that is the cause.
func (p *planner) whySerial(n *ir.Node) (reason string, cause *ir.Node) {
	switch op := n.Op(); {
	case op == ir.OpIf:
		for _, b := range p.Regions(n) {
			if i := slices.IndexFunc(p.Nodes(b), p.slow); i >= 0 {
				return p.whySerial(p.Nodes(b)[i])
			}
		}
	case n.IsHelper():
		return "it is the part of a sort, a scan or a group-by that runs in order", n
	case op == ir.OpFor, op == ir.OpWhile:
		return cmp.Or(n.Order().Why, "the iterations of a For or a While run in order"), n
	case op == ir.OpCall:
		return "it calls a Func", n
	case op == ir.OpForeign:
		return "it is a call of a C function", n
	case n.Prints():
		return "it prints, or calls Go or C code that is not pure", n
	case p.Sequential(n):
		return "it folds in order", n
	case slices.ContainsFunc(n.Results(), func(r *ir.Node) bool { return r.Kind() == ir.Vector }):
		return "its result is a Vec", n
	}
	return "its loops are too short to share", n
}

func (d *describer) unfused(first, second *ir.Node, at [2]ir.Pos, reason string) {
	note := recording.Note{Topic: recording.Fusion, Reason: reason, At: d.out.AtAll(at[:]...)}
	same := func(n recording.Note) bool { return n.Reason == note.Reason && slices.Equal(n.At, note.At) }
	for _, n := range []*ir.Node{first, second} {
		if id, known := d.stepOf[n]; known && !slices.ContainsFunc(d.out.Steps[id].Notes, same) {
			d.out.Steps[id].Notes = append(d.out.Steps[id].Notes, note)
		}
	}
}

// kernelStart matches the first line of a kernel in any of the languages.
var kernelStart = regexp.MustCompile(`^\w.* ([a-z]+\d+)(?:_by_\w+)?\(`)

// code adds generated code, whose comments give the lines that it stands for.
func (d *describer) code(source string) {
	// A comment lacks the folder, so each kernel prefers the files that it is made from.
	comments := map[string][]int{}
	for at, pos := range d.out.Positions {
		text := kir.Line{Pos: pos}.Text()
		comments[text] = append(comments[text], at)
	}
	uses := map[[2]int]bool{}
	for _, line := range d.out.IR {
		for _, at := range line.At {
			uses[[2]int{line.Step, at}] = true
		}
	}
	current := recording.Line{Step: -1}
	for text := range strings.Lines(source) {
		current.Text = strings.TrimSuffix(text, "\n")
		if comment, ok := strings.CutPrefix(strings.TrimSpace(text), "// "); ok {
			candidates := comments[strings.TrimPrefix(comment, "at ")]
			first := max(slices.IndexFunc(candidates, func(at int) bool { return uses[[2]int{current.Step, at}] }), 0)
			current.At = candidates[first:min(first+1, len(candidates))]
		} else if name := kernelStart.FindStringSubmatch(text); name != nil {
			if step, ok := d.kernels[name[1]]; ok {
				current.Step = step
			}
		}
		if d.out.Code = append(d.out.Code, current); current.Text == "}" {
			current = recording.Line{Step: -1}
		}
	}
}
