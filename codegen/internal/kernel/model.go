package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
)

// A Charge is the estimated cost of one operation, for each pass through a part of a model.
type Charge struct {
	Site   *ir.Site
	Call   *ir.Site // of the function that it is in, or nil
	Part   int
	Cost   float64
	Misses bool // it reads at an index that comes from memory
}

// Guesses for what only the data decide, where that is not counted.
const (
	likelyTrips  = 32 // of a While of the user's
	helperTrips  = 2  // of one in a hash table or a search
	segmentTrips = 4  // at least
	rareChance   = 1e-3
	callCost     = 5
	missCost     = 12 // of a read at an index that was read itself
)

// Model returns an estimate of the work of a kernel that has been added, and whose that work is.
func (u *Unit) Model(kernel int, nodes []*ir.Node, outputs []plan.Value) (*plan.Model, []Charge) {
	m := u.model(nodes, u.kernelTallies[kernel])
	for _, v := range slices.Concat(each(u.Touches(nodes), func(a plan.Access) plan.Value { return a.Value }), outputs) {
		if v.IsSlice() {
			m.Arrays = append(m.Arrays, plan.Extent{Length: m.watch(plan.Word, v.Slot+1), ElemSize: v.Type.Elem().Size()})
		}
	}
	m.functions(u.Callees)
	if !slices.ContainsFunc(m.Parts, func(p plan.Part) bool { return p.Elements > 0 }) {
		for _, part := range m.helperLoops {
			m.Parts[part].Elements = 1
		}
	}
	m.prune()
	return m.Model, m.charges
}

type modelling struct {
	formulary
	charges     []Charge
	parts       map[plan.Part]int // by how often they run
	helperLoops []int
	calls       []*ir.Node
	scattered   map[*ir.Node]bool
}

func (u *Unit) newModelling() *modelling {
	m := &modelling{parts: map[plan.Part]int{}, scattered: map[*ir.Node]bool{}}
	m.formulary = formulary{Model: &plan.Model{Parts: []plan.Part{{}}}, slot: u.slot, numbers: map[plan.Formula]formula{}, nodes: map[*ir.Node]formula{}}
	return m
}

// model describes the nodes of a kernel, but not the functions that they call. It adds to the tallies what they lack.
func (u *Unit) model(nodes []*ir.Node, t tallies) *modelling {
	m := u.newModelling()
	_, m.own = u.within(nodes)
	m.block(place{Unit: u, tallies: t, chance: 1, lanes: 1}, nodes)
	return m
}

// A place is where in a kernel some nodes are.
type place struct {
	*Unit
	tallies   tallies
	part      int
	chance    float64 // that they run when the part does
	lanes     int
	inPattern bool // a loop of the user's, whose iterations are the elements
}

// inner returns the place inside a loop or a branch, which runs as often as a part says.
func (m *modelling) inner(at place, p plan.Part) place {
	p.Parent, p.Lanes = at.part, at.lanes
	if _, known := m.parts[p]; !known {
		m.parts[p], m.Parts = len(m.Parts), append(m.Parts, p)
	}
	at.part = m.parts[p]
	return at
}

// tallied is like inner, for a block whose runs are counted.
func (m *modelling) tallied(at place, b *ir.Block, p plan.Part) place {
	first := at.tallies.add(b, at.Plan)
	p.Times, p.Per, p.Counter, p.Guess = unknown, unknown, len(m.Counters), p.Guess*at.chance
	m.Counters, at.chance = append(m.Counters, first, first+1), 1
	return m.inner(at, p)
}

func (m *modelling) block(at place, nodes []*ir.Node) {
	for _, n := range nodes {
		switch m.charge(at, n); {
		case n.Op() == ir.OpIf:
			m.branch(at, n)
		case n.Op().Iterates():
			m.loop(at, n)
		case n.Op() == ir.OpCall:
			m.calls = append(m.calls, n)
		case n.Op() == ir.OpFold:
			m.block(at, at.Nodes(n.Regions()[0]))
		}
	}
}

// isSmallTable reports whether an array is a constant that stays in the nearest cache, as those of math functions do.
func isSmallTable(array *ir.Node) bool {
	return array.Op() == ir.OpData && array.Data().Len()*array.Type().Elem().Size() <= 32<<10
}

func (m *modelling) charge(at place, n *ir.Node) {
	op, value, width := n.Op(), n.Type(), 1
	if op == ir.OpLanes {
		op, value, width = ir.Op(n.Imm()), value.Elem(), value.Lanes()
	}
	part, cost, misses := &m.Parts[at.part], float64(op.Cost()), isRead(op) && m.scatters(n.Arg(1)) && !isSmallTable(n.Arg(0))
	switch flops := at.chance * float64(width*flopsOf(op)); {
	case value.Kind() == ir.Float32 && flops > 0:
		part.Flops32 += flops
	case value.Kind() == ir.Float64 && flops > 0:
		part.Flops64 += flops
	case isRead(op):
		if part.Bytes += at.chance * float64(value.Size()); misses {
			cost += missCost
		}
	case op == ir.OpCall:
		cost = callCost
	case isWrite(op), op == ir.OpEmit:
		for _, v := range at.Args(n)[min(len(at.Args(n)), storedFrom(op)):] {
			part.Bytes += at.chance * float64(v.Type().Size())
		}
	}
	for _, site := range n.Sites() {
		m.charges = append(m.charges, Charge{site, nil, at.part, at.chance * cost / float64(len(n.Sites())), misses})
	}
}

// storedFrom returns the first of the operands that op stores.
func storedFrom(op ir.Op) int {
	if op == ir.OpEmit {
		return 1
	}
	return 2
}

func flopsOf(op ir.Op) int {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpSqrt, ir.OpMin, ir.OpMax:
		return 1
	case ir.OpFMA:
		return 2
	}
	return 0
}

// scatters reports whether an index comes from memory, other than as the start of a run.
func (m *modelling) scatters(index *ir.Node) bool {
	if _, known := m.scattered[index]; !known {
		isCounter := func(n *ir.Node) bool { return n.Op() == ir.OpParam && n.Imm() == 0 }
		switch op := index.Op(); {
		case m.outside(index), op == ir.OpResult, op == ir.OpAdd && slices.ContainsFunc(index.Args(), isCounter):
			m.scattered[index] = false
		default:
			m.scattered[index] = isRead(op) || slices.ContainsFunc(index.Args(), m.scatters)
		}
	}
	return m.scattered[index]
}

func (m *modelling) branch(at place, n *ir.Node) {
	cond, chance := m.of(n.Arg(0)), 0.5
	if n.Arg(0).Op() == ir.OpRare {
		chance = rareChance
	} else if n.IsHelper() && len(at.Nodes(n.Regions()[1])) == 0 {
		chance = 1 // an algorithm checks that it may go on
	}
	for _, side := range n.Regions() {
		inside := at
		switch cost, exact := at.BlockCost(side); {
		case len(at.Nodes(side)) == 0:
		case cond != unknown:
			inside = m.inner(at, plan.Part{Times: cond, Per: m.number(1), Counter: -1})
		case !exact || cost > cheapBranch && chance != 1-rareChance:
			inside = m.tallied(at, side, plan.Part{Guess: chance})
		default:
			inside.chance *= chance
		}
		m.block(inside, at.Nodes(side))
		cond, chance = m.apply(ir.OpEq, cond, m.number(0)), 1-chance
	}
}

func (m *modelling) loop(at place, n *ir.Node) {
	part, counts := plan.Part{Guess: likelyTrips, Counter: -1}, true
	if n.Op() != ir.OpWhile {
		part.Times, part.Per, part.Guess, part.Spread = m.of(n.Arg(0)), m.number(1), segmentTrips, !n.IsHelper()
	} else if part.Times, part.Per = m.counted(n); n.IsHelper() {
		_, simple := at.BlockCost(n.Body())
		part.Guess, counts = helperTrips, !simple
	}
	if v := at.vectors[n]; v != nil && v.lanes > 0 {
		at.lanes, part.Widens = v.lanes, true
	}
	var inside place
	if part.Times == unknown && counts {
		inside = m.tallied(at, n.Body(), part)
	} else {
		inside = m.inner(at, part)
	}
	switch {
	case at.inPattern:
	case n.IsHelper():
		m.helperLoops = append(m.helperLoops, inside.part)
	default:
		m.Parts[inside.part].Elements, inside.inPattern = max(m.Parts[inside.part].Elements, inside.chance), true
	}
	if m.block(inside, at.Nodes(n.Body())); n.Op() == ir.OpWhile {
		m.block(inside, at.Nodes(n.Regions()[0]))
	}
}
