package distribute

import (
	"context"
	"errors"
	"reflect"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// A holding is what a rank has of an array, and what it wants.
type holding struct{ start, end, lo, hi int }

var errDrifted = errors.New("the ranks disagree on the length of an array; Go and C functions must give all ranks the same results")

// holdings returns those of all ranks, given this rank's.
func holdings(c *ranks.Channel, mine holding) ([]holding, error) {
	numbers, err := c.Numbers(int64(mine.start), int64(mine.end), int64(mine.lo), int64(mine.hi))
	if err != nil {
		return nil, err
	}
	all, end, total := make([]holding, len(numbers)), 0, int(numbers[len(numbers)-1][1])
	for r, n := range numbers {
		h := holding{int(n[0]), int(n[1]), int(n[2]), int(n[3])}
		if h.start != end || h.lo < 0 || h.hi > total {
			return nil, errDrifted
		}
		all[r], end = h, h.end
	}
	return all, nil
}

// overlap returns the range of what h has that another wants, counted from its start.
func (h holding) overlap(other holding) (lo, hi int) {
	lo = min(max(other.lo, h.start), h.end)
	return lo - h.start, min(max(other.hi, lo), h.end) - h.start
}

// window returns the elements from lo up to hi. If every rank has what it wants, nothing is sent or copied.
func (b *builder) window(p part, lo, hi *ir.Node) ranged.Source {
	r := b.step("check that a loop's reads are local", []*ir.Node{p.start, b.end(p), lo, hi}, []*ir.Type{ir.Bool.Type(), integers, integers}, planWindow)
	lacking, starts, ends := r[0], r[1], r[2]
	elem, zero := p.local.Type().Elem(), b.Int(0)
	fetch := func([]*ir.Node) []*ir.Node {
		wanted := b.Collect(elem, b.size, func(r *ir.Node, emit func(*ir.Node)) {
			start := b.Index(starts, r)
			b.Each(b.Sub(b.Index(ends, b.Plus(r, 1)), b.Index(ends, r)), func(i *ir.Node) { emit(b.Index(p.local, b.Add(start, i))) })
		})
		halo := b.exchange(wanted, b.Slice(ends, b.Int(1), b.Len(ends)), "halo exchange if they are not, of up to the whole array")
		n := b.Sub(hi, lo)
		before := b.Clamp(b.Sub(p.start, lo), zero, n)
		own := b.Sub(n, b.Len(halo))
		return []*ir.Node{b.concat(elem, b.Slice(halo, zero, before), b.G.Apply(ir.OpView, p.local, b.Max(b.Sub(lo, p.start), zero), own), b.Slice(halo, before, b.Len(halo))), lo}
	}
	either := b.G.If(lacking, fetch, func([]*ir.Node) []*ir.Node { return []*ir.Node{p.local, p.start} })
	return ranged.Source{Elements: either[0], Base: either[1]}
}

// planWindow gives whether any rank lacks elements, where those start that each wants of this one, and the running total of their numbers.
func planWindow(_ context.Context, c *ranks.Channel, in, out reflect.Value) error {
	mine := holding{intAt(in, 0), intAt(in, 1), intAt(in, 2), intAt(in, 3)}
	all, err := holdings(c, mine)
	lacking, starts, ends := false, make([]int, len(all)), make([]int, len(all)+1)
	for r, h := range all {
		lacking = lacking || h.lo < h.hi && (h.lo < h.start || h.hi > h.end)
		lo, hi := mine.overlap(h)
		if r == c.Rank() {
			hi = lo
		}
		starts[r], ends[r+1] = lo, ends[r]+hi-lo
	}
	setAll(out, lacking, starts, ends)
	return err
}

// concat returns the elements of some slices, one after the other.
func (b *builder) concat(elem *ir.Type, pieces ...*ir.Node) *ir.Node {
	starts := []*ir.Node{b.Int(0)}
	for k, xs := range pieces {
		starts = append(starts, b.Add(starts[k], b.Len(xs)))
	}
	total := starts[len(pieces)]
	if elem.Kind().IsScalar() { // plain copies, which are vectorised
		all := b.G.New(ir.OpNewBuffer, ir.SliceOf(elem), 0, total)
		for k, xs := range pieces {
			b.Each(b.Len(xs), func(i *ir.Node) { b.G.Apply(ir.OpStore, all, b.Add(starts[k], i), b.Index(xs, i)) })
		}
		return b.G.Apply(ir.OpSeal, all)
	}
	var from func(k int, i *ir.Node) *ir.Node
	from = func(k int, i *ir.Node) *ir.Node {
		here := func() *ir.Node { return b.Index(pieces[k], b.Sub(i, starts[k])) }
		if k == len(pieces)-1 {
			return here()
		}
		return b.Choose(b.Lt(i, starts[k+1]), here, func() *ir.Node { return from(k+1, i) })
	}
	return b.Tabulate(elem, total, func(i *ir.Node) *ir.Node { return from(0, i) })
}
