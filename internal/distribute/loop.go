package distribute

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// A sharing is a parallel loop of which each rank runs a range of the iterations.
type sharing struct {
	*distributor
	*ranged.Loop
	n        *ir.Node // all the iterations
	owned    *part    // whose range is this rank's, or nil
	depths   map[*ir.Node]int
	turn     *ir.Node                      // the number of the current iteration among this rank's
	diverted map[*ir.Sink]func([]*ir.Node) // what becomes of the rows of a sink
}

func (d *distributor) loop(n *ir.Node) {
	v := d.surveys[n]
	if v.refusal != nil {
		panic(v.refusal)
	}
	defer d.BindAll(v.gathered, d.Values(v.gathered))
	for _, x := range v.gathered {
		d.Bind(x, d.whole(x, "for a loop that needs all of it"))
	}
	s := &sharing{distributor: d, Loop: ranged.NewLoop(d.Copier, n), depths: map[*ir.Node]int{}, diverted: map[*ir.Sink]func([]*ir.Node){}}
	d.Rewrite = s.rewrite
	defer func() { d.Rewrite = d.replicated }()
	if v.level == whole {
		d.Copy(n)
		return
	}
	s.Scans, s.Length = true, func(xs *ir.Node, t *ir.Type) *ir.Node { return d.asPart(xs, t).total }
	s.divide(v)
	s.fetch(v.accesses)
	s.run()
}

// rewrite is offered the nodes inside the loop.
func (s *sharing) rewrite(n *ir.Node) bool {
	if from, ok := s.Sources[n]; ok {
		args := s.Values(n.Args())
		if args[0] = from.Elements; from.Positions == nil {
			args[1] = s.Rebase(args[1], from.Base)
		} else {
			args[1] = s.Index(from.Positions, s.turn)
		}
		s.CopyWith(n, args)
		return true
	}
	if divert := s.diverted[n.Sink()]; divert != nil && n.Op() == ir.OpEmit {
		divert(s.Values(n.Args()[1:]))
		return true
	}
	if !slices.ContainsFunc(s.s.Args(n), s.holdsParts) {
		return false
	}
	if !s.carry(n) { // copying it would read memory unchecked
		panic(fmt.Sprintf("distribute: the %v at %v has no source", n.Op(), n.Pos()))
	}
	return true
}

// iterate copies the body, for the given one of this rank's iterations.
func (s *sharing) iterate(turn *ir.Node) {
	s.turn = turn
	s.Inline(s.Node.Body(), s.Add(s.Lo, turn))
}

func (s *sharing) arrayOf(access *ir.Node) part {
	return s.asPart(s.Outer(access.Arg(0)), access.Arg(0).Type())
}

// readsOwn reports whether every iteration makes an access, of the element that has its own number.
func (s *sharing) readsOwn(access *ir.Node) bool {
	b := s.s.Block(access)
	for b.Owner().Op() == ir.OpFold {
		b = s.s.Block(b.Owner())
	}
	return ranged.ReadsOne(access) && b == s.Node.Body() && ranged.Unchecked(access.Arg(1)) == s.Counter()
}

// fetch finds a source for each access. Those whose indices are read from other parts come after these.
func (s *sharing) fetch(accesses []*ir.Node) {
	waiting := slices.SortedStableFunc(slices.Values(accesses), func(a, b *ir.Node) int { return cmp.Compare(s.depth(a), s.depth(b)) })
	for len(waiting) > 0 {
		first := waiting[0]
		s.at(first)
		if r := s.recipeOf(first); r != nil {
			s.Sources[first], waiting = s.lookUp(s.arrayOf(first), s.indices(r)), waiting[1:]
			continue
		}
		var group []*ir.Node
		waiting = slices.DeleteFunc(waiting, func(n *ir.Node) bool {
			if s.depth(n) != s.depth(first) || s.arrayOf(n) != s.arrayOf(first) || s.recipeOf(n) != nil {
				return false
			}
			group = append(group, n)
			return true
		})
		from := s.sourceOf(s.arrayOf(first), group)
		for _, n := range group {
			s.Sources[n] = from
		}
	}
	s.at(s.Node)
}

func (s *sharing) sourceOf(p part, accesses []*ir.Node) ranged.Source {
	aligned := s.owned != nil && p.start == s.owned.start && s.Len(p.local) == s.Len(s.owned.local)
	if aligned && !slices.ContainsFunc(accesses, func(n *ir.Node) bool { return !s.readsOwn(n) }) {
		return ranged.Source{Elements: p.local, Base: p.start}
	}
	reach := s.Reach(accesses[0], p.total)
	for _, n := range accesses[1:] {
		reach = s.Union(reach, s.Reach(n, p.total))
	}
	lo, hi := s.Bounds(reach)
	return s.window(p, lo, hi)
}

// depth returns the length of the longest chain of accesses that leads to a value, with its own.
func (s *sharing) depth(v *ir.Node) int {
	v = v.Def()
	depth, known := s.depths[v]
	if known || !s.Inside(v) {
		return depth
	}
	if count := ranged.CountOf(v); count != nil {
		return s.depth(count)
	}
	for _, arg := range s.s.Inputs(v) {
		depth = max(depth, s.depth(arg))
	}
	for _, b := range s.s.Regions(v) {
		for _, n := range s.s.Nodes(b) {
			depth = max(depth, s.depth(n))
		}
	}
	if slices.Contains(s.surveys[s.Node].accesses, v) {
		if r := s.recipeOf(v); r != nil { // which has the conditions around it too
			for n := range r.needed {
				depth = max(depth, s.depth(n))
			}
		}
		depth++
	}
	s.depths[v] = depth
	return depth
}
