package kernel

import (
	"github.com/kiln-dsl/kiln/codegen/internal/kir"
	"github.com/kiln-dsl/kiln/ir"
)

// storable turns a mask into the bytes that bools are in memory.
func storable(x *kir.Expr) *kir.Expr {
	if x.Type.Kind != ir.Bool {
		return x
	}
	bytes := x.Type.As(ir.Uint8)
	return choose(x, kir.Const(bytes, 1), kir.Const(bytes, 0))
}

// fromMemory returns a vector of the given kind, from a function that reads its storable form.
func (v *vectorizer) fromMemory(kind ir.Kind, read func(t kir.Type, part int) *kir.Expr) value {
	return v.build(func(part int) *kir.Expr {
		if kind != ir.Bool {
			return read(v.typeOf(kind), part)
		}
		bytes := read(v.typeOf(ir.Uint8), part)
		return kir.Apply(ir.OpNe, bytes, like(bytes, 0))
	})
}

// load reads adjacent elements.
func (v *vectorizer) load(kind ir.Kind, address *kir.Expr) value {
	address = v.Let(address)
	return v.fromMemory(kind, func(t kir.Type, part int) *kir.Expr {
		return kir.Element(t, address, kir.Number(part*t.Lanes))
	})
}

// storeAt writes adjacent elements.
func (v *vectorizer) storeAt(address *kir.Expr, x value) {
	address = v.Let(address)
	for part, vector := range each(x, storable) {
		v.Set(kir.Element(vector.Type, address, kir.Number(part*vector.Type.Lanes)), vector)
	}
}

func (v *vectorizer) read(n *ir.Node) value {
	index := n.Arg(1)
	adjacent := func() value { return v.load(n.Kind(), v.address(n, v.scalar(index))) }
	contiguous := v.plan.contiguous(n, n.Type())
	switch masked := v.plan.masked[n]; {
	case v.plan.panelOf(n) != nil:
		return v.readPanel(n)
	case n.Op() == ir.OpAddress, masked && !contiguous:
		return v.inEachLane(n)
	case masked:
		x := v.declare("x", v.zeros([]*ir.Node{n}))
		v.If(v.spans(v.scalar(index), v.value(n.Arg(0))[1]),
			func() { v.assign(x, []value{adjacent()}) },
			func() { v.assign(x, []value{v.inEachLane(n)}) })
		return x[0]
	case contiguous:
		v.lookAhead(n)
		v.prefetchGathers(n, v.width())
		return adjacent()
	}
	return v.fromMemory(n.Kind(), func(t kir.Type, part int) *kir.Expr {
		return v.pack(part, func(lane int) *kir.Expr {
			return kir.Load(kir.Type{Kind: t.Kind}, v.address(n, v.inLane(index, lane)))
		})
	})
}

const cacheLine = 64

// lookAhead prefetches for a read of short rows that an outer loop takes in turn. The processor's own
// prefetcher falls behind when other work comes between the rows, and so it does in a loop that mixes
// gathers with many arrays.
func (v *vectorizer) lookAhead(read *ir.Node) {
	const shortRow, manyStreams, elementsAhead = 128, 6, 192
	distance := 4096
	trips, known := v.plan.loop.Arg(0).KnownInt()
	switch start := rowStart(read, v.plan.loop); {
	case known && trips <= shortRow && start != nil && advances(start, 6):
	case v.plan.gathers > 0 && v.plan.streams >= manyStreams:
		distance = elementsAhead * read.Type().Size()
	default:
		return
	}
	for bytes := 0; bytes < v.width()*read.Type().Size(); bytes += cacheLine {
		v.Add(kir.Prefetch{Address: kir.Address(v.address(read, v.scalar(read.Arg(1))), kir.Number(distance+bytes), 1, 0)})
	}
}

// advances guesses whether n grows evenly with the index of some loop.
func advances(n *ir.Node, depth int) bool {
	switch n.Op() {
	case ir.OpAdd, ir.OpMul:
		return depth > 0 && (advances(n.Arg(0), depth-1) || advances(n.Arg(1), depth-1))
	case ir.OpSub, ir.OpAfter, ir.OpGuard, ir.OpPin:
		return advances(n.Arg(0), depth)
	}
	return n.Op() == ir.OpParam && n.Imm() == 0 && n.Home().Owner() != nil
}

// inLane returns the value of an index in one lane.
func (v *vectorizer) inLane(n *ir.Node, lane int) *kir.Expr {
	if v.plan.shape(n) == linear {
		return kir.Apply(ir.OpAdd, v.scalar(n), kir.Number(lane))
	}
	return kir.Extract(v.vectors[n][lane/v.plan.lanes], lane%v.plan.lanes)
}

func (v *vectorizer) write(n *ir.Node) {
	if v.mask == nil && v.plan.contiguous(n, n.Arg(2).Type()) {
		v.storeAt(v.address(n, v.scalar(n.Arg(1))), v.vector(n.Arg(2)))
	} else {
		v.laneByLane(n, v.mask)
	}
}

func (v *vectorizer) emit(n *ir.Node) {
	s, row := v.sinks[n.Sink()], each(v.Args(n)[1:], v.vector)
	v.makeRoom(s, kir.Number(v.width()))
	if v.mask == nil {
		for part := range v.parts {
			v.put(s, each(partOf(row, part), storable), kir.Number(v.plan.lanes))
		}
		return
	}
	spilled := each(row, v.spill)
	v.eachLaneOf(v.mask, func(lane *kir.Expr) {
		v.put(s, each(spilled, func(l lanes) *kir.Expr { return l.at(lane) }), kir.Number(1))
	})
}
