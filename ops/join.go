package ops

import "github.com/kiln-dsl/kiln/ir"

// An Index finds the elements of a slice by their keys. It is a value: it can be kept in a
// variable, returned as a [HashTable], and passed to another compiled function.
type Index[K comparable, T any] struct{ table Rep[HashTable[K, T]] }

// A HashTable is an [Index] outside a program. The zero table is empty.
type HashTable[K comparable, T any] struct {
	ends []int // of each bucket among the rows; their number is a power of two
	rows []Pair[K, T]
}

func (HashTable[K, T]) fields() (ends Field[HashTable[K, T], []int], rows Field[HashTable[K, T], []Pair[K, T]]) {
	return FieldOf(func(t *HashTable[K, T]) *[]int { return &t.ends }), FieldOf(func(t *HashTable[K, T]) *[]Pair[K, T] { return &t.rows })
}

// Rep returns the table, so that Index satisfies lms.Staged.
func (ix Index[K, T]) Rep() Rep[HashTable[K, T]] { return ix.table }

// Wrap returns the index whose table is r, so that Index satisfies lms.Staged.
func (Index[K, T]) Wrap(r Rep[HashTable[K, T]]) Index[K, T] { return Index[K, T]{r} }

// NewIndex returns an index of xs. Keys are as for [GroupReduce].
func NewIndex[S ~[]T, T any, K comparable](xs Rep[S], key func(Rep[T]) Rep[K]) Index[K, T] {
	rows := Map(xs, func(x Rep[T]) Rep[Pair[K, T]] { return MakePair(key(x), x) })
	buckets := powerOfTwoAbove(Len(rows))
	bucket := func(row Rep[Pair[K, T]]) Rep[int] { return bucketOf(First(row), buckets) }
	sizes := GroupReduceDense(rows, buckets, bucket, func(Rep[Pair[K, T]]) Rep[int] { return Const(1) }, Const(0), Add)
	endsField, rowsField := HashTable[K, T]{}.fields()
	return Index[K, T]{Struct(endsField.Is(Scan(sizes, Const(0), Add)), rowsField.Is(SortBy(rows, Ascending(bucket))))}
}

func powerOfTwoAbove(n Rep[int]) Rep[int] {
	for shift := 1; shift < 64; shift *= 2 {
		n = BitOr(n, Shr(n, Const(shift)))
	}
	return AddC(n, 1)
}

func bucketOf[K comparable](key Rep[K], buckets Rep[int]) Rep[int] {
	return BitAnd(Convert[int](Hash(key)), SubC(buckets, 1))
}

// Lookup returns the elements that have the key, in their order. It fuses with what uses it, so
// a count or a sum of the matches stores nothing.
func (ix Index[K, T]) Lookup(key Rep[K]) Rep[[]T] {
	endsField, rowsField := HashTable[K, T]{}.fields()
	ends, rows := endsField.Get(ix.table), rowsField.Get(ix.table)
	bucket := bucketOf(key, Max(Len(ends), Const(1)))
	endOf := func(k Rep[int]) Rep[int] {
		exists := And(Ge(k, Const(0)), Lt(k, Len(ends)))
		return If(exists, func() Rep[int] { return At(ends, k) }, func() Rep[int] { return Const(0) })
	}
	matches := func(row Rep[Pair[K, T]]) Rep[bool] { return apply[bool](ir.OpSame, untyped(First(row)), untyped(key)) }
	return Map(Filter(Slice(rows, endOf(SubC(bucket, 1)), endOf(bucket)), matches), Second)
}

// Join returns f(x, y) for each x in xs and each y that the index has for key(x), in the order of
// xs and then in that of the indexed slice.
func Join[S ~[]A, A, B, C any, K comparable](
	xs Rep[S], index Index[K, B], key func(Rep[A]) Rep[K], f func(Rep[A], Rep[B]) Rep[C],
) Rep[[]C] {
	return FlatMap(xs, func(x Rep[A]) Rep[[]C] {
		return Map(index.Lookup(key(x)), func(y Rep[B]) Rep[C] { return f(x, y) })
	})
}
