package matmul

import (
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// OuterSum returns the m×n sum of the outer products of u(i) and v(i), for each i below k. That is
// the product UᵀV of the matrices with those rows, and where k is far above m and n it is quicker
// than [ProductOf]: the rows are made a strip at a time, and never all stored. The strips' sums are
// added in an order that depends on the sizes alone. It is an error unless u gives m elements, and v n.
func OuterSum[T ops.Float](u, v func(i ops.Rep[int]) ops.Rep[[]T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	return newOuterSum[T](m, n, false).over(k, u, v)
}

// Gram is [OuterSum] of u with itself. It does half the work, and its result is exactly symmetric.
func Gram[T ops.Float](u func(i ops.Rep[int]) ops.Rep[[]T], k, n ops.Rep[int]) ops.Rep[[]T] {
	return newOuterSum[T](n, n, true).over(k, u, u)
}

const (
	stripRows, unroll     = 32, 4
	tileRows, tileVectors = 4, 2    // small, since these matrices often are
	leastChunk, maxChunks = 256, 64 // rows that a thread takes at once, and how many such there are
	maxPartialCells       = 1 << 22
)

// An outerSum is the shape of the sums, which have room for whole tiles.
type outerSum[T ops.Float] struct {
	m, n, height, width integer
	columns             int // of a tile
	symmetric           bool
}

func newOuterSum[T ops.Float](m, n integer, symmetric bool) outerSum[T] {
	columns := tileVectors * ops.RegisterLanes[T]()
	m = ops.Check(m, ops.Ge(checkedArea(m, n), ops.Const(0)), "there can be no such matrix")
	s := outerSum[T]{m, n, roundUp(m, tileRows), roundUp(n, columns), columns, symmetric}
	if symmetric {
		s.height = s.width
	}
	return s
}

func (s outerSum[T]) over(k integer, u, v func(integer) ops.Rep[[]T]) ops.Rep[[]T] {
	one, area := ops.Const(1), checkedArea(s.height, s.width)
	affordable := ops.Min(ops.Div(ops.Const(maxPartialCells), ops.Max(ops.Mul(s.m, s.n), one)), ops.Const(maxChunks))
	chunks := ops.Max(ops.Min(ops.DivC(k, leastChunk), affordable), one)
	each, partials := ops.AddC(ops.Div(k, chunks), 1), ops.NewBuffer[T](ops.Mul(chunks, area))
	ops.Foreach(chunks, func(chunk integer) {
		start := ops.Mul(chunk, each)
		s.add(partials.Row(chunk, area), ops.Min(each, ops.Sub(k, start)),
			func(i integer) ops.Rep[[]T] { return u(ops.Add(start, i)) }, func(i integer) ops.Rep[[]T] { return v(ops.Add(start, i)) })
	})
	sums := ops.Rows(partials.Freeze(), area)
	return ops.FlatMap(ops.Tabulate(s.m, integer.Rep), func(i integer) ops.Rep[[]T] {
		return ops.Tabulate(s.n, func(j integer) ops.Rep[T] {
			if s.symmetric {
				return s.total(sums, ops.Min(i, j), ops.Max(i, j))
			}
			return s.total(sums, i, j)
		})
	})
}

func (s outerSum[T]) total(partials ops.Rep[[][]T], i, j integer) ops.Rep[T] {
	return ops.Fold(partials, ops.Const[T](0), func(total ops.Rep[T], sums ops.Rep[[]T]) ops.Rep[T] {
		return ops.Add(total, ops.At(sums, ops.Add(ops.Mul(i, s.width), j)))
	})
}

// add adds k outer products to the sums. It makes the rows of one strip between the tiles of the
// strip before, so that memory is busy while the tiles compute.
func (s outerSum[T]) add(sums ops.Buffer[T], k integer, u, v func(integer) ops.Rep[[]T]) {
	us := ops.NewBuffer[T](ops.MulC(s.height, 2*stripRows))
	vs := us
	if !s.symmetric {
		vs = ops.NewBuffer[T](ops.MulC(s.width, 2*stripRows))
	}
	across, down := ops.DivC(s.width, s.columns), ceilDiv(s.m, tileRows)
	share := ops.AddC(ops.Div(ops.Const(stripRows-1), ops.Max(ops.Mul(across, down), ops.Const(1))), 1)
	half := func(strip integer) integer { return ops.MulC(ops.BitAnd(strip, ops.Const(1)), stripRows) }
	length := func(strip integer) integer {
		return ops.Min(ops.Sub(k, ops.MulC(strip, stripRows)), ops.Const(stripRows))
	}
	ops.For(ops.AddC(ceilDiv(k, stripRows), 1), func(next integer) {
		strip, made := ops.SubC(next, 1), ops.NewVar(ops.Const(0))
		ops.For(across, func(j integer) {
			ops.For(down, func(i integer) {
				first := made.Get()
				made.Set(ops.Add(first, share))
				ops.For(ops.Min(share, ops.Sub(length(next), first)), func(step integer) {
					row, index := ops.Add(half(next), ops.Add(first, step)), ops.Add(ops.MulC(next, stripRows), ops.Add(first, step))
					if fill(us.Row(row, s.height), u(index), s.m); !s.symmetric {
						fill(vs.Row(row, s.width), v(index), s.n)
					}
				})
				top, left, wanted := ops.MulC(i, tileRows), ops.MulC(j, s.columns), ops.Ge(strip, ops.Const(0))
				if s.symmetric {
					wanted = ops.And(wanted, ops.Lt(top, ops.AddC(left, s.columns)))
				}
				ops.When(wanted, func() { s.tile(sums, us, vs, top, left, half(strip), length(strip)) })
			})
		})
	})
}

func fill[T any](row ops.Buffer[T], xs ops.Rep[[]T], n integer) {
	xs = ops.Check(xs, ops.Eq(ops.Len(xs), n), "a row has %d elements rather than %d", ops.Len(xs), n)
	ops.Foreach(ops.Len(xs), func(j integer) { row.Set(j, ops.At(xs, j)) })
}

// tile holds its sums in registers while it runs down the strips.
func (s outerSum[T]) tile(sums, us, vs ops.Buffer[T], top, left, first, steps integer) {
	lanes := ops.RegisterLanes[T]()
	place := func(r int) integer {
		return ops.Add(ops.Mul(ops.AddC(top, r/tileVectors), s.width), ops.AddC(left, r%tileVectors*lanes))
	}
	registers := make([]ops.VarOf[ops.Vec[T], lms.Dynamic], tileRows*tileVectors)
	for r := range registers {
		registers[r] = ops.NewVar(ops.GetVec(sums, place(r), lanes))
	}
	ops.Unrolled(steps, unroll, func(step integer, _ int) {
		u := us.Row(ops.Add(first, step), s.height).Slice(top, ops.AddC(top, tileRows))
		v := vs.Row(ops.Add(first, step), s.width).Slice(left, ops.AddC(left, s.columns))
		var ys [tileVectors]ops.Vec[T]
		for j := range ys {
			ys[j] = ops.GetVec(v, ops.Const(j*lanes), lanes)
		}
		for i := range tileRows {
			x := ops.Splat(u.Get(ops.Const(i)), lanes)
			for j, sum := range registers[i*tileVectors:][:tileVectors] {
				sum.Set(x.FMA(ys[j], sum.Get()))
			}
		}
	})
	for r, sum := range registers {
		ops.SetVec(sums, place(r), sum.Get())
	}
}
