package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A Parallel is a loop whose chunks run side by side.
type Parallel struct {
	*Unit
	Kernel int // that runs a chunk
	Layout *plan.Loop

	loop     *ir.Node
	partials map[*ir.Sink][]plan.Value // of the reductions
	lengths  map[*ir.Sink]plan.Value   // of a chunk's part of each list
}

// AddParallel adds a kernel that runs a chunk of a loop, and one that merges its reductions.
func (u *Unit) AddParallel(loop *ir.Node) *Parallel {
	p := &Parallel{Unit: u, loop: loop, Layout: &plan.Loop{Merge: -1, Align: 1, Rows: u.rows(loop)}}
	p.partials, p.lengths = map[*ir.Sink][]plan.Value{}, map[*ir.Sink]plan.Value{}
	p.Kernel = u.add("loop", u.Inputs(loop), p.chunk)
	if len(p.partials) > 0 {
		p.Layout.Merge = u.add("merge", u.Inputs(loop), p.merge)
	}
	if v := u.vectors[loop]; v.lanes > 0 && v.turns == nil { // loops that take turns may be long
		p.Layout.Align = v.lanes * v.interleave
	}
	return p
}

// leave stores a partial result in the chunk's next words.
func (p *Parallel) leave(t *translator, typ *ir.Type, v value) plan.Value {
	at := plan.Value{Slot: plan.Slot(p.Layout.Words), Type: typ}
	p.Layout.Words += at.Words()
	p.Layout.Partial = append(p.Layout.Partial, at)
	t.store(p.words(kir.Partial, at), v)
	return at
}

func (p *Parallel) chunk(t *translator) {
	var private []*ir.Sink
	for _, s := range p.Sinks(p.loop) {
		if widths, ok := p.rectangular(s, p.loop); ok {
			p.shareArray(t, s, widths)
		} else {
			t.open(s)
			private = append(private, s)
		}
	}
	t.counting([]*ir.Node{p.loop}, func() { t.iterate(p.loop, kir.Lo, kir.Hi) })
	for _, s := range private {
		state := t.sinks[s]
		if !s.Collects() {
			for i, typ := range s.Types() {
				p.partials[s] = append(p.partials[s], p.leave(t, typ, state.accumulators[i]))
			}
			continue
		}
		list := plan.List{Columns: each(p.Columns(s), p.slot), Count: p.slot(s.Count()).Slot, Pos: state.pos}
		p.lengths[s] = p.leave(t, ir.Int64.Type(), value{state.count})
		list.PartLength = p.lengths[s].Slot
		for i, column := range list.Columns {
			list.Parts = append(list.Parts, p.leave(t, column.Type, value{state.columns[i].address, state.count}).Slot)
		}
		p.Layout.Lists = append(p.Layout.Lists, list)
	}
}

// rectangular reports whether every iteration of a loop emits the same number of rows to s: the product of
// the widths, which are known before the loop.
func (u *Unit) rectangular(s *ir.Sink, loop *ir.Node) (widths []*ir.Node, ok bool) {
	if !s.Collects() || s.Writer() == nil {
		return nil, false
	}
	for inner := s.Writer().Home().Owner(); inner != loop; inner = inner.Home().Owner() {
		if inner.Op() != ir.OpLoop {
			return nil, false
		}
		width := u.invariant(inner.Arg(0), loop)
		if width == nil {
			return nil, false
		}
		widths = append(widths, width)
	}
	return widths, true
}

// shareArray has the chunk write its rows straight to their place in the whole output.
func (p *Parallel) shareArray(t *translator, s *ir.Sink, widths []*ir.Node) {
	array := plan.Array{Columns: each(p.Columns(s), p.slot), Count: p.slot(s.Count()).Slot, Pos: s.Writer().Pos()}
	array.Factors = []plan.Slot{p.slot(p.loop.Arg(0)).Slot}
	first := kir.Lo
	for _, width := range each(widths, p.slot) {
		array.Factors = append(array.Factors, width.Slot)
		first = kir.Apply(ir.OpMul, first, p.words(kir.Frame, width)[0])
	}
	state := &sink{count: t.Var("count", first)}
	for _, c := range array.Columns {
		state.columns = append(state.columns, column{address: t.Var("out", p.words(kir.Frame, c)[0])})
	}
	t.sinks[s] = state
	p.Layout.Arrays = append(p.Layout.Arrays, array)
}

func (p *Parallel) merge(t *translator) {
	read := func(row *kir.Expr, s *ir.Sink) (values []value) {
		for _, at := range p.partials[s] {
			values = append(values, t.let(p.words(row, at)))
		}
		return values
	}
	for _, s := range p.Sinks(p.loop) {
		if s.Collects() {
			continue
		}
		total := t.carry("total", read(kir.Partial, s))
		chunk := t.Var("chunk", kir.Number(1))
		t.Count(chunk, kir.Hi, 1, func() {
			row := t.Let(kir.Address(kir.Partial, chunk, 8*p.Layout.Words, 0))
			t.assign(total, t.call(s.Merge(), slices.Concat(total, read(row, s))...))
		})
		for i, r := range s.Results() {
			if p.Live(r) {
				t.store(p.words(kir.Frame, p.slot(r)), total[i])
				p.Layout.Merged = append(p.Layout.Merged, p.slot(r))
			}
		}
	}
}
