package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// A panel is a transposed copy of the rows that the lanes' inner loops run along, in which their
// elements are adjacent. With it, each lane keeps to its own row, and no sums cross the lanes. It pays
// where a row is read many times, as when it is compared with each of several others.
type panel struct {
	cells, start, length *ir.Node // of the rows; only the start differs between lanes
	before               *ir.Node // the loop ahead of which it is filled
	reads                []*ir.Node
}

// tinyRow is the greatest length of a row that is worth transposing to be read once.
const tinyRow = 10

func (p *vectorPlan) panelOf(read *ir.Node) *panel {
	for _, pn := range p.panels {
		if slices.Contains(pn.reads, read) {
			return pn
		}
	}
	return nil
}

// transposes serves a read from a panel, if that is possible and worth it. The read must be
// unchecked, and at a start plus the index of its loop: then all of the row exists if the loop runs.
func (p *vectorPlan) transposes(read *ir.Node, c context) bool {
	cells, inner := read.Arg(0), read.Home().Owner()
	if c.masked || !read.Kind().IsFloat() || cells.Type().Elem() != read.Type() || p.s.Inside(cells, p.loop) ||
		inner == nil || inner.Op() != ir.OpLoop || !p.s.Inside(inner, p.loop) || read.Home() != inner.Body() {
		return false
	}
	pn := &panel{cells: cells, start: rowStart(read, inner), length: p.outside(inner.Arg(0)), before: inner, reads: []*ir.Node{read}}
	if pn.start == nil || pn.length == nil || p.s.Inside(pn.start, inner) {
		return false
	}
	for n := p.s.Block(inner).Owner(); n != p.loop && !p.s.Inside(pn.start, n); n = p.s.Block(n).Owner() {
		if n.Op() == ir.OpLoop || n.Op() == ir.OpFor {
			pn.before = n
		}
	}
	for _, old := range p.panels {
		if old.cells == cells && old.start == pn.start && old.length == pn.length && p.within(read, p.s.Block(old.before)) {
			old.reads = append(old.reads, read)
			return true
		}
	}
	if n, known := pn.length.Int(); pn.before == inner && (!known || n > tinyRow) {
		return false
	}
	p.panels, p.reused = append(p.panels, pn), p.reused || pn.before != inner
	return true
}

// within reports whether n is in b, at any depth.
func (p *vectorPlan) within(n *ir.Node, b *ir.Block) bool {
	for ; n != p.loop; n = p.s.Block(n).Owner() {
		if p.s.Block(n) == b {
			return true
		}
	}
	return false
}

// outside returns a value that equals n, and that the loop has before it starts, or nil.
func (p *vectorPlan) outside(n *ir.Node) *ir.Node {
	equals := n.Equals()
	if k := slices.IndexFunc(equals, func(v *ir.Node) bool { return v.Op() == ir.OpConst }); k >= 0 {
		return equals[k]
	}
	if k := slices.IndexFunc(equals, func(v *ir.Node) bool { return slices.Contains(p.s.Inputs(p.loop), v) }); k >= 0 {
		return equals[k]
	}
	return nil
}

// A filled is a panel in the code that is being written.
type filled struct {
	*panel
	address *kir.Expr
	starts  lanes
}

func (v *vectorizer) readPanel(read *ir.Node) value {
	j := v.scalar(read.Home().Params()[0])
	return v.load(read.Kind(), kir.Address(v.panels[v.plan.panelOf(read)], j, v.width()*read.Type().Size(), 0))
}

// fillPanels comes before an inner loop. If some row does not exist, a check or an empty loop
// will keep the panel from being read.
func (v *vectorizer) fillPanels(loop *ir.Node) (all []filled) {
	for _, pn := range v.plan.panels {
		if pn.before != loop {
			continue
		}
		cells, length, starts := v.value(pn.cells), v.scalar(pn.length), v.vector(pn.start)
		beyond := v.splat(kir.Apply(ir.OpAdd, kir.Apply(ir.OpSub, cells[1], length), kir.Number(1)))
		missing := v.build(func(part int) *kir.Expr { return kir.Apply(ir.OpNot, inRange(starts[part], beyond[part])) })
		fits := inRange(kir.Apply(ir.OpSub, length, kir.Number(1)), cells[1])
		f := filled{pn, v.Var("panel", kir.Const(kir.Pointer, 0)), v.spill(starts)}
		v.If(kir.Apply(ir.OpAnd, fits, kir.Apply(ir.OpNot, anyOf(missing))), func() {
			v.Set(f.address, v.allocate(pn.cells.Type().Elem(), v.Let(kir.Apply(ir.OpMul, length, kir.Number(v.width()))), loop.Pos()))
			v.transpose(f)
		}, nil)
		v.panels[pn], all = f.address, append(all, f)
	}
	return all
}

// row returns the address of a lane's row.
func (v *vectorizer) row(f filled, lane *kir.Expr) *kir.Expr {
	return v.Let(kir.Address(v.scalar(f.cells), f.starts.at(lane), f.cells.Type().Elem().Size(), 0))
}

// prefetch gives each trip of the loop that reads a panel a share of the rows for the next one, which
// it takes to be evenly spaced. Memory is then busy while the loop computes.
func (v *vectorizer) prefetch(f filled, trip, trips *kir.Expr) {
	const longRow = 512 // bytes
	size, lane := f.cells.Type().Elem().Size(), v.Var("lane", trip)
	length := v.Let(v.arithmetic(ir.OpMin, ir.Int64, value{v.scalar(f.length), kir.Number(longRow / size)}))
	v.Loop(func() {
		v.BreakUnless(kir.Apply(ir.OpLt, lane, kir.Number(v.width())))
		spacing := kir.Apply(ir.OpSub, f.starts.at(kir.Number(1)), f.starts.at(kir.Number(0)))
		next := v.Let(kir.Address(v.row(f, lane), spacing, v.width()*size, 0))
		j := v.Var("j", kir.Number(0))
		v.Count(j, v.Let(kir.Apply(ir.OpAdd, length, kir.Number(cacheLine/size-1))), cacheLine/size, func() {
			v.Add(kir.Prefetch{Address: kir.Address(next, j, size, 0)})
		})
		v.Set(lane, kir.Apply(ir.OpAdd, lane, trips))
	})
}

// transpose copies the rows in squares of one vector each way.
func (v *vectorizer) transpose(f filled) {
	t, length := v.typeOf(f.cells.Type().Elem().Kind()), v.scalar(f.length)
	first, pitch := v.Var("lane", kir.Number(0)), v.width()*t.Size()
	v.Count(first, kir.Number(v.width()), t.Lanes, func() {
		rows := make(value, t.Lanes)
		for k := range rows {
			rows[k] = v.row(f, kir.Apply(ir.OpAdd, first, kir.Number(k)))
		}
		j, corner := v.Var("j", kir.Number(0)), v.Let(kir.Address(f.address, first, t.Size(), 0))
		put := func(k int, x *kir.Expr) { v.Set(kir.Load(t, kir.Address(corner, j, pitch, k*pitch)), x) }
		v.Count(j, length, t.Lanes, func() {
			for k, column := range v.transposed(each(rows, func(row *kir.Expr) *kir.Expr { return v.Let(kir.Element(t, row, j)) })) {
				put(k, column)
			}
		})
		v.Count(j, length, 1, func() {
			put(0, kir.Pack(each(rows, func(row *kir.Expr) *kir.Expr { return kir.Element(kir.Type{Kind: t.Kind}, row, j) })))
		})
	})
}

// transposed swaps ever larger blocks across the diagonal of a square. Each vector is made from
// two, which is one shuffle.
func (v *vectorizer) transposed(square value) value {
	for block := 1; block < len(square); block *= 2 {
		next := make(value, len(square))
		for i := range next {
			lanes := make([]*kir.Expr, len(square))
			for j := range lanes {
				lanes[j] = kir.Extract(square[i&^block|j&block], j&^block|i&block)
			}
			next[i] = v.Let(kir.Pack(lanes))
		}
		square = next
	}
	return square
}
