package distribute

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// A recipe is the part of a loop's body that computes the index of one access.
type recipe struct {
	access *ir.Node
	path   []*ir.Block // from the body to the access
	needed map[*ir.Node]bool
}

// recipeOf returns nil unless an access may read anywhere, at most once in an iteration, at an index that can be worked out before the loop.
func (s *sharing) recipeOf(access *ir.Node) *recipe {
	if !ranged.ReadsOne(access) || s.smooth(access.Arg(1)) {
		return nil
	}
	r, work := &recipe{access, []*ir.Block{s.s.Block(access)}, map[*ir.Node]bool{}}, []*ir.Node{access.Arg(1)}
	for owner := r.path[0].Owner(); owner != s.Node; owner = r.path[0].Owner() {
		if owner.Op() == ir.OpIf {
			work = append(work, owner.Arg(0))
		} else if owner.Op() != ir.OpFold {
			return nil
		}
		r.path = slices.Insert(r.path, 0, s.s.Block(owner))
	}
	for len(work) > 0 {
		n := work[0].Def()
		work = work[1:]
		switch {
		case r.needed[n], n == s.Counter(), !s.Inside(n):
		case n.Op() == ir.OpParam, n.HasEffects(), n.Diverges(), n.Unique():
			return nil
		default:
			r.needed[n], work = true, append(work, s.s.Inputs(n)...)
		}
	}
	return r
}

// A motion is how an index follows the loop's counter. Its levels count the strides that multiply a term, and are -1 if there is no such term.
type motion struct {
	steady, wrapping int // the highest level that advances, and the highest that is a remainder
	rough            bool
}

// smooth reports whether neighbouring iterations have an index in one stretch of the array. That holds for
// i/m*m + i%m, as in a grid, but not for i%m*m + i/m or (i+1)%n.
func (s *sharing) smooth(index *ir.Node) bool {
	m := s.motionOf(index, map[*ir.Node]motion{})
	return !m.rough && (m.wrapping < 0 || m.wrapping <= m.steady && m.steady > 0)
}

func (s *sharing) motionOf(v *ir.Node, known map[*ir.Node]motion) motion {
	v = ranged.Unchecked(v)
	m, ok := known[v]
	switch {
	case ok:
		return m
	case v == s.Counter():
		return motion{0, -1, false}
	case !s.Inside(v), v.Kind() == ir.Bool, s.Invariant(v) != nil:
		return motion{-1, -1, false}
	case !v.Op().IsLanewise() || !v.Kind().IsInteger() || slices.Contains([]ir.Op{ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpMulHigh}, v.Op()):
		return motion{rough: true}
	}
	m = motion{-1, -1, false}
	for _, arg := range v.Args() {
		x := s.motionOf(arg, known)
		m = motion{max(m.steady, x.steady), max(m.wrapping, x.wrapping), m.rough || x.rough}
	}
	raise := func(level int) int { return level + min(level+1, 1) }
	switch v.Op() {
	case ir.OpMul, ir.OpShl:
		m.steady, m.wrapping = raise(m.steady), raise(m.wrapping)
	case ir.OpRem:
		m.steady, m.wrapping = -1, min(max(m.steady, m.wrapping), 0)
	}
	known[v] = m
	return m
}

// indices returns the index that an access has in each of this rank's iterations, or -1 where it is not reached.
func (s *sharing) indices(r *recipe) *ir.Node {
	defer func() { s.Order = nil }()
	s.Order = func(b *ir.Block) []*ir.Node {
		return slices.DeleteFunc(slices.Clone(s.s.Nodes(b)), func(n *ir.Node) bool { return slices.Contains(r.path, b) && !r.needed[n] })
	}
	var descend func(path []*ir.Block) *ir.Node
	descend = func(path []*ir.Block) *ir.Node {
		if len(path) == 0 {
			return s.Value(r.access.Arg(1))
		}
		sides := []func() *ir.Node{func() *ir.Node { s.Inline(path[0]); return descend(path[1:]) }, func() *ir.Node { return s.Int(-1) }}
		owner := path[0].Owner()
		if owner.Op() == ir.OpFold {
			return sides[0]()
		}
		taken := slices.Index(owner.Regions(), path[0])
		return s.Choose(s.Value(owner.Arg(0)), sides[taken], sides[1-taken])
	}
	return s.Tabulate(integer, s.Sub(s.Hi, s.Lo), func(turn *ir.Node) *ir.Node {
		s.iterate(turn)
		return descend(r.path[1:])
	})
}

// lookUp returns the elements at some indices, which may be anywhere. A negative one stands for no read.
func (b *builder) lookUp(p part, indices *ir.Node) ranged.Source {
	r := b.step("requests for the elements that a loop looks up", []*ir.Node{p.start, b.end(p), indices}, []*ir.Type{integers, integers, integers}, planLookUp)
	wanted, ends, positions := r[0], r[1], r[2]
	return ranged.Source{Elements: b.exchange(b.gather(p.local, wanted), ends, "broadcast or shuffle of the elements that a loop looks up"), Positions: positions}
}

// planLookUp gives the elements that the ranks want of this one, where those of each rank end, and
// where each of this rank's own will be in the answers. A rank asks for the whole range of its indices if that
// is no more than asking for each, which is how a small table comes to be broadcast.
func planLookUp(_ context.Context, c *ranks.Channel, in, out reflect.Value) error {
	mine, indices := holding{start: intAt(in, 0), end: intAt(in, 1)}, intsAt(in, 2)
	reach, reads := holding{lo: math.MaxInt}, 0
	for _, i := range indices {
		if i >= 0 {
			reach.lo, reach.hi, reads = min(reach.lo, i), max(reach.hi, i+1), reads+1
		}
	}
	reach.lo = min(reach.lo, reach.hi)
	dense := reach.hi-reach.lo <= 2*reads
	if dense {
		mine.lo, mine.hi = reach.lo, reach.hi
	} else {
		mine.lo, mine.hi = reach.hi, reach.hi // no range, but an end that is checked
	}
	all, err := holdings(c, mine)
	if err != nil {
		return err
	}
	requests := make([][]int, len(all))
	if dense { // either way the indices, which are a copy, become the positions
		for k := range indices {
			indices[k] -= reach.lo
		}
	} else {
		requests = askEach(all, indices)
	}
	asked, err := ranks.AllToAll(c, requests)
	var wanted, ends []int
	for r, list := range asked {
		lo, hi := mine.overlap(all[r])
		for wanted = append(wanted, list...); lo < hi; lo++ {
			wanted = append(wanted, lo)
		}
		ends = append(ends, len(wanted))
	}
	setAll(out, wanted, ends, indices)
	return err
}

// askEach returns what to ask of each rank, and replaces the indices with the positions of the answers.
func askEach(all []holding, indices []int) [][]int {
	owners := make([]int, len(indices))
	for k, i := range indices {
		owners[k], _ = slices.BinarySearchFunc(all, i+1, func(h holding, end int) int { return h.end - end })
		if i < 0 {
			owners[k] = len(all)
		}
	}
	order, ends := byOwner(owners, len(all)+1)
	requests, first := make([][]int, len(all)), 0
	for r, end := range ends[:len(all)] {
		for position := first; position < end; position++ {
			k := order[position]
			requests[r], indices[k] = append(requests[r], indices[k]-all[r].start), position
		}
		first = end
	}
	return requests
}

// route returns the positions of some rows in the order of the ranks that they go to, and where those of each rank end.
func (b *builder) route(owners *ir.Node) (order, ends *ir.Node) {
	r := b.step("choice of a rank for each group", []*ir.Node{owners}, []*ir.Type{integers, integers}, func(_ context.Context, c *ranks.Channel, in, out reflect.Value) error {
		order, ends := byOwner(intsAt(in, 0), c.Size())
		setAll(out, order, ends)
		return nil
	})
	return r[0], r[1]
}

// byOwner is a stable counting sort of positions.
func byOwner(owners []int, size int) (order, ends []int) {
	order, ends = make([]int, len(owners)), make([]int, size+1)
	for _, r := range owners {
		ends[r+1]++
	}
	for r := range size {
		ends[r+1] += ends[r]
	}
	for k, r := range owners {
		order[ends[r]] = k
		ends[r]++
	}
	return order, ends[:size]
}
