package matmul

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// On a CPU a thread makes one tall, narrow tile. It packs a block of b into its own cache, and the
// rows of a then stream past that. So an a that is in row-major order is never copied.

func (p product[T]) onHost(rowMajor func() ops.Rep[[]T], area integer) ops.Rep[[]T] {
	c := ops.Thaw(ops.Tabulate(area, func(integer) ops.Rep[T] { return ops.Const[T](0) })) // one thread would clear a new buffer
	ops.When(ops.Gt(ops.Min(area, p.k), ops.Const(0)), func() {
		a := rowMajor()
		height, width := p.tileShape()
		ops.ForeachTile(c, p.n, height, width, func(tile ops.Tile[T]) { p.fill(tile, a) })
	})
	return c.Freeze()
}

func (p product[T]) columns() int { return p.Vectors * ops.RegisterLanes[T]() }

// tileShape leaves several tiles for each thread. It narrows them before it shortens them, since each packs b again.
func (p product[T]) tileShape() (height, width integer) {
	const leastDown = 16
	wanted := 8 * threads()
	rows, columns := ceilDiv(p.m, p.Rows), ceilDiv(p.n, p.columns()) // in runs of the kernel
	bands := ceilDiv(rows, p.Down)
	across := ops.Max(ops.Min(ops.DivC(ops.Mul(bands, columns), 2*wanted), ops.Const(p.Across)), ops.Const(1))
	bands = ops.Max(bands, ops.Min(ops.AddC(ops.Div(ops.Const(wanted-1), columns), 1), ops.DivC(rows, leastDown)))
	return ops.MulC(ops.AddC(ops.Div(ops.SubC(rows, 1), bands), 1), p.Rows), ops.MulC(across, p.columns())
}

func span[T any](xs ops.Rep[[]T], start, n integer) ops.Rep[[]T] {
	return ops.Slice(xs, start, ops.Add(start, n))
}

// rows returns some steps of those rows of a that the kernel takes at once. Any past the end repeat the last.
func (p product[T]) rows(a ops.Rep[[]T], top, first, steps integer) (rows []ops.Rep[[]T]) {
	for i := range p.Rows {
		rows = append(rows, span(a, ops.Add(ops.Mul(ops.Min(ops.AddC(top, i), ops.SubC(p.m, 1)), p.k), first), steps))
	}
	return rows
}

// pack lays out some steps of a tile's columns of b in panels, within which the cells of one step lie together.
func (p product[T]) pack(tile ops.Tile[T], first, steps integer) ops.Rep[[]T] {
	return ops.FlatMap(ops.Tabulate(ceilDiv(tile.Width, p.columns()), integer.Rep), func(panel integer) ops.Rep[[]T] {
		return tabulate(steps, ops.Const(p.columns()), func(step, offset integer) ops.Rep[T] {
			j := ops.Add(ops.MulC(panel, p.columns()), offset)
			return ops.If(ops.Lt(j, tile.Width), func() ops.Rep[T] { return p.b(ops.Add(first, step), ops.Add(tile.Left, j)) }, ops.Const[T](0).Rep)
		})
	})
}

// fill computes a tile. Its cells pass through an array of the kernel's shape, so that the kernel has no edges.
func (p product[T]) fill(tile ops.Tile[T], a ops.Rep[[]T]) {
	columns, near := p.columns(), ops.NewStackArray[T](p.Rows*p.columns())
	ops.Tiled(p.k, ops.Const(p.Depth), func(first, steps integer) {
		b := p.pack(tile, first, steps)
		ops.Tiled(tile.Height, ops.Const(p.Rows), func(top, height integer) {
			ops.Tiled(tile.Width, ops.Const(columns), func(left, width integer) {
				eachRow := func(f func(near, far ops.Buffer[T])) {
					ops.For(height, func(i integer) {
						f(near.Row(i, ops.Const(columns)).Slice(ops.Const(0), width), tile.Row(ops.Add(top, i)).Slice(left, ops.Add(left, width)))
					})
				}
				sums := p.newSums()
				ops.When(ops.Gt(first, ops.Const(0)), func() {
					eachRow(assign)
					sums.load(near)
				})
				panel := span(b, ops.Mul(left, steps), ops.MulC(steps, columns))
				sums.add(p.rows(a, ops.Add(tile.Top, top), first, steps), ops.Rows(panel, ops.Const(columns)))
				sums.store(near)
				eachRow(func(near, far ops.Buffer[T]) { assign(far, near) })
			})
		})
	})
}

func assign[T any](to, from ops.Buffer[T]) {
	ops.Foreach(to.Len(), func(j integer) { to.Set(j, from.Get(j)) })
}

// sums are the kernel's registers, row by row.
type sums[T ops.Float] struct {
	registers      []ops.VarOf[ops.Vec[T], lms.Dynamic]
	vectors, lanes int
}

func (p product[T]) newSums() sums[T] {
	s := sums[T]{vectors: p.Vectors, lanes: ops.RegisterLanes[T]()}
	for range p.Rows * p.Vectors {
		s.registers = append(s.registers, ops.NewVar(ops.Splat(ops.Const[T](0), s.lanes)))
	}
	return s
}

func (s sums[T]) load(cells ops.Buffer[T]) {
	for i, r := range s.registers {
		r.Set(ops.GetVec(cells, ops.Const(i*s.lanes), s.lanes))
	}
}

func (s sums[T]) store(cells ops.Buffer[T]) {
	for i, r := range s.registers {
		ops.SetVec(cells, ops.Const(i*s.lanes), r.Get())
	}
}

// add is the kernel. Its operands have one length, and it reads each step of b at constant offsets, so nothing in it needs a check.
func (s sums[T]) add(a []ops.Rep[[]T], b ops.Rep[[][]T]) {
	steps := ops.Zip(a[0], b, ops.MakePair)
	ops.For(ops.Len(steps), func(step integer) {
		for i, r := range s.registers {
			y := ops.LoadVec(ops.Second(ops.At(steps, step)), ops.Const(i%s.vectors*s.lanes), s.lanes)
			r.Set(ops.Splat(ops.At(a[i/s.vectors], step), s.lanes).FMA(y, r.Get()))
		}
	})
}
