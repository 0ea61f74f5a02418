package distribute

import (
	"cmp"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A sharing is a parallel loop of which each rank runs a range of the iterations.
type sharing struct {
	*distributor
	loop      *ir.Node
	n, lo, hi *ir.Node            // all the iterations, and this rank's
	owned     *part               // whose range that is, or nil
	sources   map[*ir.Node]source // of each access
	intervals map[*ir.Node]interval
	depths    map[*ir.Node]int
	turn      *ir.Node                      // the number of the current iteration among this rank's
	diverted  map[*ir.Sink]func([]*ir.Node) // what becomes of the rows of a sink
}

// A source is where an access finds its elements on this rank.
type source struct {
	elements  *ir.Node
	base      *ir.Node // the index that the first has in the whole
	positions *ir.Node // or else, where that of each iteration is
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
	s := &sharing{distributor: d, loop: n, sources: map[*ir.Node]source{}, diverted: map[*ir.Sink]func([]*ir.Node){}}
	d.Rewrite = s.rewrite
	defer func() { d.Rewrite = d.replicated }()
	if v.level == whole {
		d.Copy(n)
		return
	}
	s.intervals, s.depths = map[*ir.Node]interval{}, map[*ir.Node]int{}
	s.divide(v.accesses)
	s.fetch(v.accesses)
	s.run()
}

// rewrite is offered the nodes inside the loop.
func (s *sharing) rewrite(n *ir.Node) bool {
	if from, ok := s.sources[n]; ok {
		args := s.Values(n.Args())
		if args[0] = from.elements; from.positions == nil {
			args[1] = s.sub(args[1], from.base)
		} else {
			args[1] = s.index(from.positions, s.turn)
		}
		s.CopyWith(n, args)
		return true
	}
	if divert := s.diverted[n.Sink()]; divert != nil && n.Op() == ir.OpEmit {
		divert(s.Values(n.Args()[1:]))
		return true
	}
	return slices.ContainsFunc(s.s.Args(n), s.holdsParts) && s.carry(n)
}

// iterate copies the body, for the given one of this rank's iterations.
func (s *sharing) iterate(turn *ir.Node) {
	s.turn = turn
	s.Inline(s.loop.Body(), s.add(s.lo, turn))
}

func (s *sharing) inside(v *ir.Node) bool { return s.s.Inside(v, s.loop) }

func (s *sharing) counter() *ir.Node { return s.loop.Body().Params()[0] }

// outer returns what a slice or struct that the loop uses is outside it, or nil if the loop makes it.
func (s *sharing) outer(v *ir.Node) *ir.Node {
	switch {
	case !s.inside(v):
		return s.Value(v)
	case !isAlias(v):
		return nil
	}
	x := s.outer(v.Arg(0))
	if x != nil && v.Op() == ir.OpField {
		return s.g.Field(x, int(v.Imm()))
	}
	return x
}

func (s *sharing) arrayOf(access *ir.Node) part {
	return s.asPart(s.outer(access.Arg(0)), access.Arg(0).Type())
}

// readsOwn reports whether every iteration makes an access, of the element that has its own number.
func (s *sharing) readsOwn(access *ir.Node) bool {
	b := s.s.Block(access)
	for b.Owner().Op() == ir.OpFold {
		b = s.s.Block(b.Owner())
	}
	return readsOne(access) && b == s.loop.Body() && unchecked(access.Arg(1)) == s.counter()
}

// fetch finds a source for each access. Those whose indices are read from other parts come after these.
func (s *sharing) fetch(accesses []*ir.Node) {
	waiting := slices.SortedStableFunc(slices.Values(accesses), func(a, b *ir.Node) int { return cmp.Compare(s.depth(a), s.depth(b)) })
	for len(waiting) > 0 {
		first := waiting[0]
		s.at(first)
		if r := s.recipeOf(first); r != nil {
			s.sources[first], waiting = s.lookUp(s.arrayOf(first), s.indices(r)), waiting[1:]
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
			s.sources[n] = from
		}
	}
	s.at(s.loop)
}

func (s *sharing) sourceOf(p part, accesses []*ir.Node) source {
	aligned := s.owned != nil && p.start == s.owned.start && s.len(p.local) == s.len(s.owned.local)
	if aligned && !slices.ContainsFunc(accesses, func(n *ir.Node) bool { return !s.readsOwn(n) }) {
		return source{elements: p.local, base: p.start}
	}
	reach := s.reach(accesses[0], p.total)
	for _, n := range accesses[1:] {
		reach = s.union(reach, s.reach(n, p.total))
	}
	lo, hi := s.bounds(reach)
	return s.window(p, lo, hi)
}

// depth returns the length of the longest chain of accesses that leads to a value, with its own.
func (s *sharing) depth(v *ir.Node) int {
	v = v.Def()
	depth, known := s.depths[v]
	if known || !s.inside(v) {
		return depth
	}
	if count := countOf(v); count != nil {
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
	if slices.Contains(s.surveys[s.loop].accesses, v) {
		depth++
	}
	s.depths[v] = depth
	return depth
}
