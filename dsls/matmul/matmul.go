// Package matmul stages the product of two dense matrices: packed, tiled for the registers and
// blocked for the caches.
//
// Each cell of a [Product] is a chain of fused multiply-adds in the order of the inner index. So its
// bits do not depend on the blocking, the threads or the target.
package matmul

import (
	"math"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

func init() { lms.Library() }

type integer = ops.Rep[int]

// unroll is how many steps of the inner index the kernel takes in one trip.
const unroll = 4

// Product returns the product of the m×k matrix a and the k×n matrix b.
// All three are in row-major order. It is an error if the lengths do not fit the shapes.
func Product[T ops.Float](a, b ops.Rep[[]T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	return productWith(chosen[T](), a, b, m, k, n)
}

func productWith[T ops.Float](plan blocking, a, b ops.Rep[[]T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	const misfit = "%d elements do not make a %d×%d matrix"
	m = ops.Check(m, isArea(ops.Len(a), m, k), misfit, ops.Len(a), m, k)
	m = ops.Check(m, isArea(ops.Len(b), k, n), misfit, ops.Len(b), k, n)
	rowMajor := func(cells ops.Rep[[]T], width integer) func(i, j integer) ops.Rep[T] {
		return func(i, j integer) ops.Rep[T] { return ops.At(cells, ops.Add(ops.Mul(i, width), j)) }
	}
	return multiply(plan, rowMajor(a, k), rowMajor(b, n), m, k, n)
}

// ProductOf is [Product] for matrices in any layout, such as transposes and blocks of others.
// The functions give the cell in a row and a column, and run about once for each.
func ProductOf[T ops.Float](a, b func(i, j ops.Rep[int]) ops.Rep[T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	return multiply(chosen[T](), a, b, m, k, n)
}

func multiply[T ops.Float](plan blocking, a, b func(i, j integer) ops.Rep[T], m, k, n integer) ops.Rep[[]T] {
	if err := plan.check(); err != nil {
		lms.Fail("%v", err)
	}
	area := checkedArea(m, n)
	return ops.Offload(ops.Mul(ops.Convert[float64](area), ops.Convert[float64](k)),
		func() ops.Rep[[]T] { return multiplyOnDevice(a, b, m, k, n, area) },
		func() ops.Rep[[]T] { return multiplyOnHost(plan, a, b, m, k, n, area) })
}

func multiplyOnHost[T ops.Float](plan blocking, a, b func(i, j integer) ops.Rep[T], m, k, n, area integer) ops.Rep[[]T] {
	c := ops.Thaw(ops.Tabulate(area, func(integer) ops.Rep[T] { return ops.Const[T](0) })) // one thread would clear a new buffer
	ops.When(ops.Gt(ops.Min(area, k), ops.Const(0)), func() {
		p := product[T]{blocking: plan, lanes: ops.RegisterLanes[T](), depth: roundUp(k, unroll)}
		// The padding of the depth multiplies to -0, which changes no sum.
		p.a = p.pack(m, k, p.Rows, T(math.Copysign(0, -1)), a)
		p.b = p.pack(n, k, p.columns(), 0, func(j, step integer) ops.Rep[T] { return b(step, j) })
		ops.ForeachTile(c, n, ops.Const(p.Rows*p.Down), ops.Const(p.columns()*p.Across), p.fill)
	})
	return c.Freeze()
}

func checkedArea(m, n integer) integer {
	return ops.Check(ops.Mul(m, n), isArea(ops.Mul(m, n), m, n), "there can be no %d×%d matrix", m, n)
}

// isArea reports whether area is height times width, without overflow.
func isArea(area, height, width integer) ops.Rep[bool] {
	zero, one := ops.Const(0), ops.Const(1)
	fits := ops.Le(width, ops.Div(ops.Const(math.MaxInt), ops.Max(height, one)))
	return ops.And(ops.And(ops.Ge(ops.Min(height, width), zero), fits), ops.Eq(area, ops.Mul(height, width)))
}

func ceilDiv(n integer, size int) integer { return ops.DivC(ops.AddC(n, size-1), size) }

func roundUp(n integer, size int) integer { return ops.MulC(ceilDiv(n, size), size) }

// A product is the operands in panels: of a few rows of a, and of a few columns of b. Within a
// panel, the cells of one step of the inner index lie together.
type product[T ops.Float] struct {
	blocking
	lanes int
	depth integer // of a panel
	a, b  ops.Rep[[]T]
}

func (p product[T]) columns() int { return p.Vectors * p.lanes }

func (p product[T]) pack(lines, k integer, width int, padding T, cell func(line, step integer) ops.Rep[T]) ops.Rep[[]T] {
	return ops.FlatMap(ops.Tabulate(ceilDiv(lines, width), integer.Rep), func(panel integer) ops.Rep[[]T] {
		return ops.FlatMap(ops.Tabulate(p.depth, integer.Rep), func(step integer) ops.Rep[[]T] {
			return ops.Tabulate(ops.Const(width), func(offset integer) ops.Rep[T] {
				return padded(lines, k, ops.Add(ops.MulC(panel, width), offset), step, padding, cell)
			})
		})
	})
}

// padded returns a cell of a panel. The sums of a line past the end are never used, so it may repeat the last.
func padded[T ops.Float](lines, k, line, step integer, padding T, cell func(line, step integer) ops.Rep[T]) ops.Rep[T] {
	x := cell(ops.Min(line, ops.SubC(lines, 1)), ops.Min(step, ops.SubC(k, 1)))
	return ops.If(ops.Lt(step, k), x.Rep, ops.Const(padding).Rep)
}

// place returns where a step is in the panel that starts at a line.
func (p product[T]) place(width int, line, step integer) integer {
	return ops.Add(ops.Mul(line, p.depth), ops.MulC(step, width))
}

// prefetcher returns what fetches the block at start, a little in each trip of some runs of the kernel.
func (p product[T]) prefetcher(packed ops.Rep[[]T], width int, start, run integer, runs int) func(trip integer) {
	const cacheLine = 64
	perTrip := (unroll*width-1)/runs + 1
	start = ops.Add(start, ops.MulC(run, p.Depth/unroll*perTrip))
	return func(trip integer) {
		for offset := 0; offset < perTrip; offset += cacheLine / sizeOf[T]() {
			ops.Prefetch(packed, ops.AddC(ops.Add(start, ops.MulC(trip, perTrip)), offset))
		}
	}
}

// trips returns some steps of the panel that starts at a line, as a slice for each trip of the kernel.
func (p product[T]) trips(packed ops.Rep[[]T], width int, line, first, steps integer) ops.Rep[[][]T] {
	start := p.place(width, line, first)
	return ops.Rows(ops.Slice(packed, start, ops.Add(start, ops.MulC(steps, width))), ops.Const(unroll*width))
}

// fill computes a tile in memory of its own, which has room for whole panels, so that the kernel
// has no edges. A block of b's panel stays in a near cache while it meets those of a,
// and meanwhile the blocks that come next are fetched.
func (p product[T]) fill(tile ops.Tile[T]) {
	down, across := ceilDiv(tile.Height, p.Rows), ceilDiv(tile.Width, p.columns())
	stride := ops.MulC(across, p.columns())
	sums := ops.NewBuffer[T](ops.Mul(ops.MulC(down, p.Rows), stride))
	ops.Tiled(p.depth, ops.Const(p.Depth), func(first, steps integer) {
		ops.For(across, func(j integer) {
			left := ops.MulC(j, p.columns())
			deeper := ops.Add(first, steps)
			nextB := ops.Select(ops.Lt(ops.AddC(j, 1), across),
				p.place(p.columns(), ops.Add(tile.Left, ops.AddC(left, p.columns())), first), p.place(p.columns(), tile.Left, deeper))
			ops.For(down, func(i integer) {
				top := ops.MulC(i, p.Rows)
				line := ops.Add(tile.Top, top)
				nextA := ops.Select(ops.Lt(deeper, p.depth), p.place(p.Rows, line, deeper), p.place(p.Rows, ops.Add(line, tile.Height), ops.Const(0)))
				fetchA, fetchB := p.prefetcher(p.a, p.Rows, nextA, j, p.Across), p.prefetcher(p.b, p.columns(), nextB, i, p.Down)
				p.kernel(p.trips(p.a, p.Rows, line, first, steps), p.trips(p.b, p.columns(), ops.Add(tile.Left, left), first, steps),
					sums, func(row, vector int) integer {
						return ops.Add(ops.Mul(ops.AddC(top, row), stride), ops.AddC(left, vector*p.lanes))
					}, func(trip integer) {
						fetchA(trip)
						fetchB(trip)
					})
			})
		})
	})
	ops.For(tile.Height, func(i integer) {
		from, to := sums.Row(i, stride), tile.Row(i)
		ops.Foreach(tile.Width, func(j integer) { to.Set(j, from.Get(j)) })
	})
}

// kernel adds the product of two blocks of panels to the sums, which it holds in registers meanwhile.
// It reads each trip at constant offsets, so none of that needs a check.
func (p product[T]) kernel(a, b ops.Rep[[][]T], sums ops.Buffer[T], place func(row, vector int) integer, meanwhile func(trip integer)) {
	registers := make([]ops.VarOf[ops.Vec[T], lms.Dynamic], p.Rows*p.Vectors)
	for r := range registers {
		registers[r] = ops.NewVar(ops.GetVec(sums, place(r/p.Vectors, r%p.Vectors), p.lanes))
	}
	trips := ops.Zip(a, b, ops.MakePair)
	ops.For(ops.Len(trips), func(trip integer) {
		meanwhile(trip)
		a, b := ops.Unpair(ops.At(trips, trip))
		for step := range unroll {
			for r, sum := range registers {
				x := ops.Splat(ops.At(a, ops.Const(step*p.Rows+r/p.Vectors)), p.lanes)
				sum.Set(x.FMA(ops.LoadVec(b, ops.Const(step*p.columns()+r%p.Vectors*p.lanes), p.lanes), sum.Get()))
			}
		}
	})
	for r, sum := range registers {
		ops.SetVec(sums, place(r/p.Vectors, r%p.Vectors), sum.Get())
	}
}
