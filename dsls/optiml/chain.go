package optiml

import (
	"math"

	"github.com/kiln-dsl/kiln/dsls/matmul"
	"github.com/kiln-dsl/kiln/ops"
)

// longestChain bounds the factors that are ordered together.
const longestChain = 8

// A chain is the cells of a product of three or more factors. At each call it finds the order that
// takes the fewest multiplications. One compiled product then serves all its steps.
type chain[T ops.Float] struct{ factors []Matrix[T] }

// A strided is a matrix whose layout is known only when the program runs.
type strided[T ops.Float] struct {
	cells        []T
	down, across int
}

func (c chain[T]) Lower() ops.Rep[[]T] {
	cells := ops.FieldOf(func(s *strided[T]) *[]T { return &s.cells })
	down, across := ops.FieldOf(func(s *strided[T]) *int { return &s.down }), ops.FieldOf(func(s *strided[T]) *int { return &s.across })
	layOut := func(m Matrix[T]) ops.Rep[strided[T]] {
		if m.transposed {
			return ops.Struct(cells.Is(m.cells), down.Is(ops.Const(1)), across.Is(m.stride))
		}
		return ops.Struct(cells.Is(m.cells), down.Is(m.stride), across.Is(ops.Const(1)))
	}
	// Slot i holds the longest product so far that starts with factor i.
	sizes, slots := []integer{c.factors[0].rows}, make([]ops.Var[strided[T]], len(c.factors))
	for i, f := range c.factors {
		sizes, slots[i] = append(sizes, f.cols), ops.NewVar(layOut(f))
	}
	read := func(slot integer) func(i, j integer) ops.Rep[T] {
		s := slots[0].Get()
		for i := 1; i < len(slots); i++ {
			s = ops.Select(ops.Eq(slot, ops.Const(i)), slots[i].Get(), s)
		}
		return func(i, j integer) ops.Rep[T] {
			return ops.At(cells.Get(s), ops.Add(ops.Mul(i, down.Get(s)), ops.Mul(j, across.Get(s))))
		}
	}
	order := newOrder(sizes)
	order.forSteps(func(lo, mid, hi integer) {
		m, k, n := ops.At(order.sizes, lo), ops.At(order.sizes, mid), ops.At(order.sizes, hi)
		result := layOut(packed(matmul.ProductOf(read(lo), read(mid), m, k, n), m, n))
		for i, slot := range slots[:len(slots)-1] {
			slot.Set(ops.Select(ops.Eq(lo, ops.Const(i)), result, slot.Get()))
		}
	})
	return cells.Get(slots[0].Get())
}

// An order says, for each run of factors from lo up to hi, where it is best cut in two.
type order struct {
	factors int
	sizes   ops.Rep[[]int] // factor i is sizes[i]×sizes[i+1]
	cuts    ops.Buffer[int]
}

func (o order) run(lo, hi integer) integer { return ops.Add(ops.MulC(lo, o.factors+1), hi) }

// forRuns visits the runs of two or more factors, the shortest or the longest first.
func (o order) forRuns(shortestFirst bool, visit func(lo, hi integer)) {
	n := ops.Const(o.factors)
	ops.For(ops.SubC(n, 1), func(k integer) {
		length := ops.Sub(n, k)
		if shortestFirst {
			length = ops.AddC(k, 2)
		}
		ops.For(ops.AddC(ops.Sub(n, length), 1), func(lo integer) { visit(lo, ops.Add(lo, length)) })
	})
}

func newOrder(sizes []integer) order {
	runs := ops.Const(len(sizes) * len(sizes))
	o, costs := order{len(sizes) - 1, ops.SliceOf(sizes...), ops.NewBuffer[int](runs)}, ops.NewBuffer[float64](runs)
	size := func(i integer) ops.Rep[float64] { return ops.Convert[float64](ops.At(o.sizes, i)) }
	o.forRuns(true, func(lo, hi integer) {
		run := o.run(lo, hi)
		costs.Set(run, ops.Const(math.Inf(1)))
		ops.For(ops.SubC(ops.Sub(hi, lo), 1), func(k integer) {
			mid := ops.AddC(ops.Add(lo, k), 1)
			cost := ops.Add(ops.Add(costs.Get(o.run(lo, mid)), costs.Get(o.run(mid, hi))), ops.Mul(ops.Mul(size(lo), size(mid)), size(hi)))
			ops.When(ops.Le(cost, costs.Get(run)), func() { // a tie goes from left to right
				costs.Set(run, cost)
				o.cuts.Set(run, mid)
			})
		})
	})
	return o
}

// forSteps runs step for each product in the best order.
func (o order) forSteps(step func(lo, mid, hi integer)) {
	needed, yes := ops.NewBuffer[bool](o.cuts.Len()), ops.Const(true)
	forNeeded := func(shortestFirst bool, visit func(lo, mid, hi integer)) {
		o.forRuns(shortestFirst, func(lo, hi integer) {
			ops.When(needed.Get(o.run(lo, hi)), func() { visit(lo, o.cuts.Get(o.run(lo, hi)), hi) })
		})
	}
	needed.Set(o.run(ops.Const(0), ops.Const(o.factors)), yes)
	forNeeded(false, func(lo, mid, hi integer) {
		needed.Set(o.run(lo, mid), yes)
		needed.Set(o.run(mid, hi), yes)
	})
	forNeeded(true, step)
}
