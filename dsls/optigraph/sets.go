package optigraph

import (
	"math"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// NodeSets have a set of neighbours for each node, in a form that intersects quickly.
type NodeSets struct {
	g     Graph
	words ops.Rep[[][]word]
}

// A word has a bit for each of the 64 nodes from 64*First on. Hubs have adjacent numbers, as do
// the neighbours in a graph with locality, so a set often has far fewer words than members.
type word = ops.Pair[int32, uint64]

// Sets returns, for each node, the distinct neighbours at the edges for which keep holds.
func (d Direction) Sets(keep func(Edge) ops.Rep[bool]) NodeSets {
	return NodeSets{d.required().g, MapNodes(d.g, func(v Node) ops.Rep[[]word] {
		return appended(d.Degree(v), func(add func(ops.Rep[word])) { d.pack(v, keep, add) })
	}).values}
}

// pack merges the ascending rows of v, a word at a time.
func (d Direction) pack(v Node, keep func(Edge) truth, add func(ops.Rep[word])) {
	const beyond = math.MaxInt32
	var (
		peeks []func() ops.Rep[int32] // the word of the next neighbour in each row
		takes []func() Edge
	)
	for _, s := range d.sides {
		n, edge := s.row(v).edges()
		k := ops.NewVar(ops.Const(0))
		peeks = append(peeks, func() ops.Rep[int32] {
			return ops.If(ops.Lt(k.Get(), n), func() ops.Rep[int32] {
				return ops.Convert[int32](ops.Shr(edge(k.Get()).Neighbour, ops.Const(6)))
			}, ops.Const[int32](beyond).Rep)
		})
		takes = append(takes, func() Edge {
			e := edge(k.Get())
			k.Set(ops.AddC(k.Get(), 1))
			return e
		})
	}
	least := func() ops.Rep[int32] { return ops.Min(peeks[0](), peeks[len(peeks)-1]()) }
	ops.While(func() truth { return ops.Lt(least(), ops.Const[int32](beyond)) }, func() {
		place, bits := least(), ops.NewVar(ops.Const[uint64](0))
		for i, peek := range peeks {
			ops.While(func() truth { return ops.Eq(peek(), place) }, func() {
				e := takes[i]()
				bit := ops.Select(keep(e), ops.Const[uint64](1), ops.Const[uint64](0))
				bits.Set(ops.BitOr(bits.Get(), ops.Shl(bit, ops.BitAnd(e.Neighbour, ops.Const[NodeNumber](63)))))
			})
		}
		ops.When(ops.Ne(bits.Get(), ops.Const[uint64](0)), func() { add(ops.MakePair(place, bits.Get())) })
	})
}

// Len returns the size of the set of v.
func (s NodeSets) Len(v Node) ops.Rep[int] {
	return ops.Sum(ops.Map(at(s.words, v), func(w ops.Rep[word]) integer { return ones(ops.Second(w)) }))
}

// The nodes are dealt to tasks in short runs, which spreads the hubs and keeps some locality.
const tasks, run = 256, 8

// Common returns, for each node v, the sum over the members u of its set of how many members that set shares
// with the set of u in other. That is the number of edges of other that lie within the set of v.
func (s NodeSets) Common(other NodeSets) NodeProperty[int] {
	n := s.g.NumNodes()
	width := ops.MulC(ops.DivC(ops.AddC(n, tasks*run-1), tasks*run), run)
	totals := ops.NewBuffer[int](ops.MulC(width, tasks))
	ops.Foreach(ops.Const(tasks), func(task integer) {
		own, members := totals.Row(task, width), ops.NewBuffer[uint64](ops.AddC(ops.DivC(n, 64), 1))
		ops.For(width, func(k integer) {
			v := ops.Add(ops.MulC(ops.Add(ops.MulC(ops.DivC(k, run), tasks), task), run), ops.Rem(k, ops.Const(run)))
			ops.When(ops.Lt(v, n), func() { own.Set(k, other.within(ops.At(s.words, v), members)) })
		})
	})
	dealt := totals.Freeze()
	return NodeProperty[int]{ops.Tabulate(n, func(v integer) integer {
		task, k := ops.Rem(ops.DivC(v, run), ops.Const(tasks)), ops.Add(ops.MulC(ops.DivC(v, tasks*run), run), ops.Rem(v, ops.Const(run)))
		return ops.At(dealt, ops.Add(ops.Mul(task, width), k))
	})}
}

// within counts the edges of s that lie within a set. It needs a bitmap of zeros, and leaves it so.
func (s NodeSets) within(set ops.Rep[[]word], members ops.Buffer[uint64]) integer {
	forEach(set, func(w ops.Rep[word]) { members.Set(wide(ops.First(w)), ops.Second(w)) })
	total := ops.NewVar(ops.Const(0))
	eachMember(set, func(u integer) {
		forEach(ops.At(s.words, u), func(w ops.Rep[word]) {
			total.Set(ops.Add(total.Get(), ones(ops.BitAnd(members.Get(wide(ops.First(w))), ops.Second(w)))))
		})
	})
	forEach(set, func(w ops.Rep[word]) { members.Set(wide(ops.First(w)), ops.Const[uint64](0)) })
	return total.Get()
}

func eachMember(set ops.Rep[[]word], body func(u integer)) {
	forEach(set, func(w ops.Rep[word]) {
		left := ops.NewVar(ops.Second(w))
		ops.While(func() truth { return ops.Ne(left.Get(), ops.Const[uint64](0)) }, func() {
			bits := left.Get()
			left.Set(ops.BitAnd(bits, ops.SubC(bits, 1)))
			body(ops.Add(ops.MulC(wide(ops.First(w)), 64), ones(ops.BitAnd(ops.BitNot(bits), ops.SubC(bits, 1)))))
		})
	})
}

func ones(x ops.Rep[uint64]) integer { return lms.New(onesCount{x}) }

type onesCount struct{ x ops.Rep[uint64] }

// Lower adds the bits in pairs, in fours and in bytes, and the bytes by a product.
func (o onesCount) Lower() integer {
	x := o.x
	for i, mask := range []uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
		x = ops.Add(ops.BitAnd(x, ops.Const(mask)), ops.BitAnd(ops.Shr(x, ops.Const(1<<i)), ops.Const(mask)))
	}
	return ops.Convert[int](ops.Shr(ops.MulC(x, 0x0101010101010101), ops.Const(56)))
}

// Emit gives the instruction.
func (onesCount) Emit(target string) (string, bool) {
	code, ok := map[string]string{"c": "__builtin_popcountll($0)", "go": "bits.OnesCount64($0)"}[target]
	return code, ok
}
