package optiml

import "github.com/kiln-dsl/kiln/ops"

// Entries are a sparse vector outside a program: element Indices[k] is Values[k], and the others are 0.
// The indices must ascend, and be below Len.
type Entries[T ops.Float] struct {
	Len     int
	Indices []int
	Values  []T
}

// A SparseVector is staged [Entries]. As in any sparse algebra, an element that is not stored
// adds nothing to a product, even where the other factor is infinite or NaN.
type SparseVector[T ops.Float] struct {
	length  integer
	indices ops.Rep[[]int]
	values  ops.Rep[[]T]
}

func entriesFields[T ops.Float]() (ops.Field[Entries[T], int], ops.Field[Entries[T], []int], ops.Field[Entries[T], []T]) {
	return ops.FieldOf(func(e *Entries[T]) *int { return &e.Len }), ops.FieldOf(func(e *Entries[T]) *[]int { return &e.Indices }),
		ops.FieldOf(func(e *Entries[T]) *[]T { return &e.Values })
}

// Rep lets SparseVector satisfy lms.Staged.
func (v SparseVector[T]) Rep() ops.Rep[Entries[T]] {
	length, indices, values := entriesFields[T]()
	return ops.Struct(length.Is(v.length), indices.Is(v.indices), values.Is(v.values))
}

// Wrap lets SparseVector satisfy lms.Staged.
func (SparseVector[T]) Wrap(e ops.Rep[Entries[T]]) SparseVector[T] {
	length, indices, values := entriesFields[T]()
	return SparseVector[T]{length.Get(e), indices.Get(e), given(paired(indices.Get(e), values.Get(e)), values.Get(e))}
}

func paired[T any](indices ops.Rep[[]int], values ops.Rep[[]T]) demand {
	return demanding(ops.Eq(ops.Len(indices), ops.Len(values)), "there are %d indices for %d values", ops.Len(indices), ops.Len(values))
}

func stored[T ops.Float](x ops.Rep[T]) ops.Rep[bool] { return ops.Ne(x, ops.Const[T](0)) }

// Sparse returns the elements of v that are not 0.
func (v Vector[T]) Sparse() SparseVector[T] {
	return sparseVector(v.length, ops.Filter(numbered(v.cells), func(e ops.Rep[ops.Pair[int, T]]) ops.Rep[bool] { return stored(ops.Second(e)) }))
}

func sparseVector[T ops.Float](length integer, entries ops.Rep[[]ops.Pair[int, T]]) SparseVector[T] {
	return SparseVector[T]{length, ops.Map(entries, ops.First), ops.Map(entries, ops.Second)}
}

func (v SparseVector[T]) entries() ops.Rep[[]ops.Pair[int, T]] {
	return ops.Zip(v.indices, v.values, ops.MakePair)
}

// Dense returns all elements of v.
func (v SparseVector[T]) Dense() Vector[T] {
	return Vector[T]{scatter(v.length, v.entries()), v.length}
}

// Len returns the number of elements, stored or not.
func (v SparseVector[T]) Len() ops.Rep[int] { return v.length }

// Indices returns the positions of the stored elements.
func (v SparseVector[T]) Indices() ops.Rep[[]int] { return v.indices }

// Values returns the stored elements.
func (v SparseVector[T]) Values() Vector[T] { return VectorOf(v.values) }

// Map applies f to the stored elements. The others stay 0.
func (v SparseVector[T]) Map(f func(ops.Rep[T]) ops.Rep[T]) SparseVector[T] {
	return SparseVector[T]{v.length, v.indices, ops.Map(v.values, f)}
}

// Scale multiplies each element by c.
func (v SparseVector[T]) Scale(c ops.Rep[T]) SparseVector[T] { return v.Map(by(ops.Mul, c)) }

// Sum adds up the elements.
func (v SparseVector[T]) Sum() ops.Rep[T] { return ops.Sum(v.values) }

func (v SparseVector[T]) matching(length integer) demand {
	return demanding(ops.Eq(v.length, length), lengthsDiffer, v.length, length)
}

// Mul multiplies element by element.
func (v SparseVector[T]) Mul(w Vector[T]) SparseVector[T] {
	v.values = ops.Zip(given(v.matching(w.length), v.values), ops.Gather(w.cells, v.indices), ops.Mul)
	return v
}

// Dot returns the inner product of v and w.
func (v SparseVector[T]) Dot(w Vector[T]) ops.Rep[T] {
	return ops.Dot(given(v.matching(w.length), v.values), ops.Gather(w.cells, v.indices))
}

// Plus returns v + w.
func (v SparseVector[T]) Plus(w SparseVector[T]) SparseVector[T] {
	return sparseVector(given(v.matching(w.length), v.length), totals(given(v.matching(w.length), ops.Concat(v.entries(), w.entries()))))
}

// totals adds up the values of each key, and puts the keys in order.
func totals[K comparable, T ops.Float](entries ops.Rep[[]ops.Pair[K, T]]) ops.Rep[[]ops.Pair[K, T]] {
	return ops.SortBy(ops.GroupReduce(entries, ops.First, ops.Second, ops.Add), ops.Ascending(ops.First[K, T]))
}
