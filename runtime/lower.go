package runtime

import (
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/offload"
)

// lower gives p its plan in the engine's form, in which types are sizes and positions are sites.
func (p *program) lower() {
	l := &lowering{slices.Clone(p.plan.Sites), map[*engine.Step]offload.Step{}}
	lowered := &engine.Plan{Root: l.graph(p.plan.Root), Buffers: p.plan.Buffers, Counters: p.plan.Counters}
	for i, site := range l.sites {
		s := engine.Site{Request: requests[site.Request], Collective: site.External != nil && site.External.Collective}
		switch {
		case site.Request == plan.Grow:
			s.ElemSize, l.sites[i].Trap = site.Type.Size(), ir.OutOfMemory
		case site.Last:
			s.Request = engine.PrintLast
		}
		lowered.Sites = append(lowered.Sites, s)
	}
	p.lowered, p.sites, p.steps = lowered, l.sites, l.steps
}

var requests = map[plan.Request]engine.Request{
	plan.Fail: engine.Fail, plan.Grow: engine.Grow, plan.Print: engine.Print,
	plan.Send: engine.Send, plan.Invoke: engine.Invoke, plan.Receive: engine.Receive,
}

type lowering struct {
	sites []plan.Site
	steps map[*engine.Step]offload.Step
}

func each[A, B any](xs []A, f func(A) B) (ys []B) {
	for _, x := range xs {
		ys = append(ys, f(x))
	}
	return ys
}

func lowerSlots(slots []plan.Slot) []engine.Slot {
	return each(slots, func(s plan.Slot) engine.Slot { return engine.Slot(s) })
}

func lowerValues(values []plan.Value) []engine.Value {
	return each(values, func(v plan.Value) engine.Value {
		if v.IsSlice() {
			return engine.Value{Slot: engine.Slot(v.Slot), IsSlice: true, ElemSize: v.Type.Elem().Size()}
		}
		return engine.Value{Slot: engine.Slot(v.Slot)}
	})
}

func (l *lowering) graph(g *plan.Graph) *engine.Graph {
	waves := each(g.Waves, func(w plan.Wave) engine.Wave {
		return engine.Wave{Steps: each(w.Steps, l.step), Release: lowerSlots(w.Release)}
	})
	return &engine.Graph{Waves: waves, Results: lowerValues(g.Results), Release: lowerSlots(g.Release)}
}

var controls = map[plan.StepKind]engine.Control{plan.If: engine.If, plan.For: engine.For, plan.While: engine.While}

func lowerWork(w plan.Work) engine.Work {
	return engine.Work{Irregular: w.Irregular, Terms: each(w.Terms, func(t plan.Term) engine.Term {
		// The plan may be printed as Go, which has no constant for infinity.
		return engine.Term{Coefficient: min(t.Coefficient, math.MaxFloat64), Factors: lowerSlots(t.Factors)}
	})}
}

func (l *lowering) step(s *plan.Step) *engine.Step {
	if s == nil {
		return nil
	}
	lowered := &engine.Step{
		ID: s.ID, Outputs: lowerValues(s.Outputs), Work: lowerWork(s.Work), Operand: engine.Slot(s.Operand),
		Kernel: s.Kernel, Heavy: s.Heavy, Loop: l.loop(s.Loop),
		Control: controls[s.Kind], Graphs: each(s.Graphs, l.graph), Start: lowerValues(s.Start), Index: engine.Slot(s.Index), Whole: l.step(s.Whole),
	}
	if s.Model != nil {
		lowered.Watched, lowered.Counters = lowerSlots(s.Model.Watched), s.Model.Counters
	}
	step := offload.Step{Step: s, Lowered: lowered}
	if s.Device != nil {
		step.Common = lowerWork(s.Device.Common)
	} else if s.Kind == plan.Allocate {
		step.Site = l.allocation(s.Pos)
	}
	l.steps[lowered] = step
	return lowered
}

func (l *lowering) loop(loop *plan.Loop) *engine.Loop {
	if loop == nil {
		return nil
	}
	return &engine.Loop{
		Align: loop.Align, Rows: lowerRows(loop.Rows), Arrays: each(loop.Arrays, l.array), Lists: each(loop.Lists, l.list),
		Partial: lowerValues(loop.Partial), Words: loop.Words, Merged: lowerValues(loop.Merged), Merge: loop.Merge,
	}
}

func lowerRows(r plan.Rows) engine.Rows {
	if r.PerEntry == 0 {
		return engine.Rows{}
	}
	return engine.Rows{Offsets: lowerValues([]plan.Value{r.Offsets})[0], PerEntry: r.PerEntry, Rest: lowerWork(r.Rest)}
}

func (l *lowering) array(a plan.Array) engine.Array {
	return engine.Array{Factors: lowerSlots(a.Factors), Columns: lowerValues(a.Columns), Count: engine.Slot(a.Count), Site: l.allocation(a.Pos)}
}

func (l *lowering) list(list plan.List) engine.List {
	return engine.List{
		Columns: lowerValues(list.Columns), Count: engine.Slot(list.Count),
		Parts: lowerSlots(list.Parts), PartLength: engine.Slot(list.PartLength), Site: l.allocation(list.Pos),
	}
}

// allocation adds a site at which the engine may run out of memory.
func (l *lowering) allocation(pos ir.Pos) int {
	l.sites = append(l.sites, plan.Site{Request: plan.Fail, Pos: pos, Trap: ir.OutOfMemory})
	return len(l.sites) - 1
}
