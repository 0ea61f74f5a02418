package optigraph

import "github.com/kiln-dsl/kiln/ops"

// shareEdges lays the edges of a frontier end to end, cuts them into tasks of equal length, and
// joins what f gives for each part of a row. So it balances hubs and leaves alike.
func shareEdges[T any](front Frontier, d Direction, f func(span) ops.Rep[[]T]) ops.Rep[[]T] {
	return overSides(d, concat, func(s side) ops.Rep[[]T] {
		degrees := ops.Map(front.nodes, func(v Node) integer { return s.row(v).length() })
		ends := ops.Scan(degrees, ops.Const(0), ops.Add)
		end := func(i integer) integer { return ops.At(ends, i) }
		total := atOr(ends, ops.SubC(ops.Len(ends), 1), ops.Const(0))
		return ops.FlatMap(count(ops.DivC(ops.AddC(total, pieceLength-1), pieceLength)), func(task integer) ops.Rep[[]T] {
			lo := ops.MulC(task, pieceLength)
			hi := ops.Min(ops.AddC(lo, pieceLength), total)
			first, last := firstAbove(ops.Len(ends), end, lo), firstAbove(ops.Len(ends), end, ops.SubC(hi, 1))
			return ops.FlatMap(count(ops.AddC(ops.Sub(last, first), 1)), func(k integer) ops.Rep[[]T] {
				i := ops.Add(first, k)
				row := s.row(ops.At(front.nodes, i))
				shift := ops.Sub(row.end, end(i))
				return f(span{s, row.node, ops.Max(row.start, ops.Add(lo, shift)), ops.Min(row.end, ops.Add(hi, shift))})
			})
		})
	})
}

// sharePieces returns the values that f finds in each piece of every node, in tasks of about equal length. Kiln would
// balance a loop over the pieces itself, but cannot tell the length of an inner loop that may stop early.
func sharePieces[T any](d Direction, f func(span) maybe[T]) ops.Rep[[]T] {
	const perPiece, perTask = 8, 8 * pieceLength // in edges
	return overSides(d, concat, func(s side) ops.Rep[[]T] {
		p := s.pieces()
		before := func(i integer) integer { return ops.Add(wide(ops.At(p.cuts, i)), ops.MulC(i, perPiece)) }
		start := func(task integer) integer { return firstAbove(p.count(), before, ops.SubC(ops.MulC(task, perTask), 1)) }
		total := ops.Add(ops.Len(s.neighbours()), ops.MulC(p.count(), perPiece))
		return ops.FlatMap(count(ops.AddC(ops.DivC(total, perTask), 1)), func(task integer) ops.Rep[[]T] {
			first := start(task)
			found := ops.Tabulate(ops.Sub(start(ops.AddC(task, 1)), first), func(k integer) maybe[T] { return f(p.span(ops.Add(first, k))) })
			return ops.Map(ops.Filter(found, ops.First), ops.Second)
		})
	})
}

// firstAbove returns the first i below n at which an ascending function is greater than x, or else n.
func firstAbove(n integer, f func(i integer) integer, x integer) integer {
	lo, hi := ops.NewVar(ops.Const(0)), ops.NewVar(n)
	ops.While(func() truth { return ops.Lt(lo.Get(), hi.Get()) }, func() {
		middle := ops.DivC(ops.Add(lo.Get(), hi.Get()), 2)
		above := ops.Gt(f(middle), x)
		lo.Set(ops.Select(above, lo.Get(), ops.AddC(middle, 1)))
		hi.Set(ops.Select(above, middle, hi.Get()))
	})
	return lo.Get()
}
