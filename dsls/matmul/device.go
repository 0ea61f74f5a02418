package matmul

import (
	"math"

	"github.com/kiln-dsl/kiln/ops"
)

// On a GPU a block of threads makes one tile. It copies a few steps of both panels to stack arrays,
// which are its shared memory, and each thread then adds to a square of sums.
const (
	square                     = 4 // the side of that
	threadsDown, threadsAcross = 8, 16
	blockThreads               = threadsDown * threadsAcross
	blockRows, blockColumns    = square * threadsDown, square * threadsAcross
	blockSteps                 = 16
)

func multiplyOnDevice[T ops.Float](a, b func(i, j integer) ops.Rep[T], m, k, n, area integer) ops.Rep[[]T] {
	c, depth := ops.NewBuffer[T](area), roundUp(k, blockSteps)
	ops.When(ops.Gt(ops.Min(area, k), ops.Const(0)), func() {
		as := panels(m, k, depth, blockRows, T(math.Copysign(0, -1)), a)
		bs := panels(n, k, depth, blockColumns, 0, func(j, step integer) ops.Rep[T] { return b(step, j) })
		ops.ForeachTile(c, n, ops.Const(blockRows), ops.Const(blockColumns), func(tile ops.Tile[T]) {
			var sums squares[T]
			for r := range sums {
				sums[r] = ops.NewStackArray[T](blockThreads)
			}
			nearA, nearB := ops.NewStackArray[T](blockSteps*blockRows), ops.NewStackArray[T](blockSteps*blockColumns)
			ops.For(ops.DivC(depth, blockSteps), func(trip integer) {
				fetch := func(near ops.Buffer[T], packed ops.Rep[[]T], line integer) {
					start := ops.Add(ops.Mul(line, depth), ops.Mul(trip, near.Len()))
					ops.Foreach(near.Len(), func(i integer) { near.Set(i, ops.At(packed, ops.Add(start, i))) })
				}
				fetch(nearA, as, tile.Top)
				fetch(nearB, bs, tile.Left)
				ops.Foreach(ops.Const(blockThreads), func(thread integer) { sums.add(thread, nearA, nearB) })
			})
			sums.copyTo(tile)
		})
	})
	return c.Freeze()
}

// panels is like [product.pack], for rows or columns, in one flat loop. Padding of the depth that multiplies to -0 changes no sum.
func panels[T ops.Float](lines, k, depth integer, width int, padding T, cell func(line, step integer) ops.Rep[T]) ops.Rep[[]T] {
	return ops.Tabulate(checkedArea(roundUp(lines, width), depth), func(i integer) ops.Rep[T] {
		row := ops.DivC(i, width)
		line := ops.Add(ops.MulC(ops.Div(row, depth), width), ops.Rem(i, ops.Const(width)))
		step := ops.Rem(row, depth)
		x := cell(ops.Min(line, ops.SubC(lines, 1)), ops.Min(step, ops.SubC(k, 1)))
		return ops.If(ops.Lt(step, k), x.Rep, ops.Const(padding).Rep)
	})
}

// squares has an array for each cell of a square, with an element for each thread. The rows and
// columns of a square lie far apart in the tile, so that neighbouring threads read neighbouring cells.
type squares[T ops.Float] [square * square]ops.Buffer[T]

func (s squares[T]) add(thread integer, a, b ops.Buffer[T]) {
	top, left := ops.DivC(thread, threadsAcross), ops.Rem(thread, ops.Const(threadsAcross))
	var sums [square * square]ops.Var[T]
	for r := range sums {
		sums[r] = ops.NewVar(s[r].Get(thread))
	}
	ops.For(ops.Const(blockSteps), func(step integer) {
		var xs, ys [square]ops.Rep[T]
		for i := range square {
			xs[i] = a.Get(ops.Add(ops.MulC(step, blockRows), ops.AddC(top, i*threadsDown)))
			ys[i] = b.Get(ops.Add(ops.MulC(step, blockColumns), ops.AddC(left, i*threadsAcross)))
		}
		for r, sum := range sums {
			sum.Set(ops.FMA(xs[r/square], ys[r%square], sum.Get()))
		}
	})
	for r, sum := range sums {
		s[r].Set(thread, sum.Get())
	}
}

func (s squares[T]) copyTo(tile ops.Tile[T]) {
	ops.For(ops.Const(blockRows), func(i integer) {
		ops.When(ops.Lt(i, tile.Height), func() {
			row := tile.Row(i)
			ops.Foreach(ops.Const(blockColumns), func(j integer) {
				thread := ops.Add(ops.MulC(ops.Rem(i, ops.Const(threadsDown)), threadsAcross), ops.Rem(j, ops.Const(threadsAcross)))
				cell, sum := ops.Add(ops.MulC(ops.DivC(i, threadsDown), square), ops.DivC(j, threadsAcross)), s[0].Get(thread)
				for r := 1; r < len(s); r++ {
					sum = ops.Select(ops.Eq(cell, ops.Const(r)), s[r].Get(thread), sum)
				}
				ops.When(ops.Lt(j, tile.Width), func() { row.Set(j, sum) })
			})
		})
	})
}
