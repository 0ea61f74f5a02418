package ops

import "github.com/kiln-dsl/kiln/internal/stage"

// ForeachSegment cuts buf into consecutive segments of the given lengths, and runs body in parallel
// for each i below n. Iteration i owns every nth segment: segment(k) is number k*n + i. So it can
// add to several lists, such as the buckets of a partition, once its share of each has been counted.
//
// The body may use buf only through its segments. It is an error to use one that does not exist or
// is not within buf, or any at all if some length is negative.
func ForeachSegment[T any](buf Buffer[T], lengths Rep[[]int], n Rep[int], body func(i Rep[int], segment func(k Rep[int]) Buffer[T])) {
	zero, beyond := Const(0), AddC(buf.Len(), 1)
	least := Reduce(lengths, zero, Min)
	// The sums stop just beyond the buffer, so that none wraps round into another's segment.
	clamped := Map(lengths, func(length Rep[int]) Rep[int] { return Min(Max(length, zero), beyond) })
	ends := Scan(clamped, zero, func(a, b Rep[int]) Rep[int] { return Min(Add(a, b), beyond) })
	size := Check(buf.Len(), Eq(least, zero), "a segment cannot have the length %d", least)
	Foreach(n, func(i Rep[int]) {
		whole := buf.span()
		own := view[T](whole.Root, whole.Start, untyped(size), stage.Begin(untyped(i)).Element(whole.Part, untyped(i)))
		// The body's index is another Rep, or buf.Get(i) would pass for a use of its own part.
		body(AddC(i, 0), func(k Rep[int]) Buffer[T] {
			j := Add(Mul(k, n), i)
			j = Check(j, And(Ge(k, zero), Le(k, Div(Len(lengths), n))), "there is no segment %d for iteration %d", k, i)
			start := If(Eq(j, zero), func() Rep[int] { return zero }, func() Rep[int] { return At(ends, SubC(j, 1)) })
			return own.Slice(start, At(ends, j))
		})
	})
}
