package optiml

import "github.com/kiln-dsl/kiln/ops"

// A Vector is a staged []T.
type Vector[T ops.Float] struct {
	cells  ops.Rep[[]T]
	length integer
}

// VectorOf returns the vector with the given elements.
func VectorOf[T ops.Float](xs ops.Rep[[]T]) Vector[T] { return Vector[T]{xs, ops.Len(xs)} }

// NewVector returns the vector of f(0), f(1), ... f(n-1).
func NewVector[T ops.Float](n ops.Rep[int], f func(i ops.Rep[int]) ops.Rep[T]) Vector[T] {
	return Vector[T]{ops.Tabulate(n, f), n}
}

// Zeros returns a vector of n zeros.
func Zeros[T ops.Float](n ops.Rep[int]) Vector[T] { return filled(n, ops.Const[T](0)) }

func filled[T ops.Float](n integer, x ops.Rep[T]) Vector[T] {
	return NewVector(n, func(integer) ops.Rep[T] { return x })
}

// Rep returns the elements, so that Vector satisfies lms.Staged.
func (v Vector[T]) Rep() ops.Rep[[]T] { return v.cells }

// Wrap is [VectorOf], so that Vector satisfies lms.Staged.
func (Vector[T]) Wrap(xs ops.Rep[[]T]) Vector[T] { return VectorOf(xs) }

func (v Vector[T]) given(d demand) Vector[T] { return Vector[T]{given(d, v.cells), given(d, v.length)} }

// sized returns v, whose length is then known by the name n.
func (v Vector[T]) sized(n integer, format string) Vector[T] {
	d := demanding(ops.Eq(v.length, n), format, v.length, n)
	return Vector[T]{ops.Slice(given(d, v.cells), ops.Const(0), n), given(d, n)}
}

// WithLen returns v, and specialises the code that uses it to the length n. Any other is an error.
func (v Vector[T]) WithLen(n int) Vector[T] {
	return v.sized(ops.Const(n), "the vector has %d elements, but the program was compiled for %d")
}

// Len returns the number of elements.
func (v Vector[T]) Len() ops.Rep[int] { return v.length }

// At returns element i.
func (v Vector[T]) At(i ops.Rep[int]) ops.Rep[T] { return ops.At(v.cells, i) }

// Slice returns a view of the elements from lo up to hi.
func (v Vector[T]) Slice(lo, hi ops.Rep[int]) Vector[T] {
	return Vector[T]{ops.Slice(v.cells, lo, hi), ops.Sub(hi, lo)}
}

// Concat returns the elements of v, and then those of w.
func (v Vector[T]) Concat(w Vector[T]) Vector[T] {
	return Vector[T]{ops.Concat(v.cells, w.cells), ops.Add(v.length, w.length)}
}

// Filter returns the elements that satisfy f.
func (v Vector[T]) Filter(f func(ops.Rep[T]) ops.Rep[bool]) Vector[T] {
	return VectorOf(ops.Filter(v.cells, f))
}

// Map returns f of each element.
func (v Vector[T]) Map(f func(ops.Rep[T]) ops.Rep[T]) Vector[T] {
	return Vector[T]{ops.Map(v.cells, f), v.length}
}

func (v Vector[T]) matching(w Vector[T]) Vector[T] {
	return v.given(demanding(ops.Eq(v.length, w.length), lengthsDiffer, v.length, w.length))
}

// Zip returns f of each element and its counterpart in w.
func (v Vector[T]) Zip(w Vector[T], f func(a, b ops.Rep[T]) ops.Rep[T]) Vector[T] {
	v = v.matching(w)
	return Vector[T]{ops.Zip(v.cells, w.cells, f), v.length}
}

// Plus returns v + w.
func (v Vector[T]) Plus(w Vector[T]) Vector[T] { return v.Zip(w, ops.Add) }

// Minus returns v - w.
func (v Vector[T]) Minus(w Vector[T]) Vector[T] { return v.Zip(w, ops.Sub) }

// Mul multiplies element by element.
func (v Vector[T]) Mul(w Vector[T]) Vector[T] { return v.Zip(w, ops.Mul) }

// Div divides element by element.
func (v Vector[T]) Div(w Vector[T]) Vector[T] { return v.Zip(w, ops.Div) }

// Scale multiplies each element by c.
func (v Vector[T]) Scale(c ops.Rep[T]) Vector[T] { return v.Map(by(ops.Mul, c)) }

// Over divides each element by c.
func (v Vector[T]) Over(c ops.Rep[T]) Vector[T] { return v.Map(by(ops.Div, c)) }

// Shift adds c to each element.
func (v Vector[T]) Shift(c ops.Rep[T]) Vector[T] { return v.Map(by(ops.Add, c)) }

func by[T ops.Float](f func(a, b ops.Rep[T]) ops.Rep[T], c ops.Rep[T]) func(ops.Rep[T]) ops.Rep[T] {
	return func(x ops.Rep[T]) ops.Rep[T] { return f(x, c) }
}

// Sum adds up the elements.
func (v Vector[T]) Sum() ops.Rep[T] { return ops.Sum(v.cells) }

// Dot returns the inner product of v and w.
func (v Vector[T]) Dot(w Vector[T]) ops.Rep[T] { return ops.Dot(v.matching(w).cells, w.cells) }

// Norm returns the square root of v.Dot(v).
func (v Vector[T]) Norm() ops.Rep[T] { return ops.Sqrt(v.Dot(v)) }

// SquaredDistance returns the sum of the squares of v - w.
func (v Vector[T]) SquaredDistance(w Vector[T]) ops.Rep[T] {
	difference := v.Minus(w).cells
	return ops.Dot(difference, difference)
}

// Min returns the least element, or NaN if there is one. It is an error if v is empty.
func (v Vector[T]) Min() ops.Rep[T] { return ops.Minimum(v.cells) }

// Max returns the greatest element, or NaN if there is one. It is an error if v is empty.
func (v Vector[T]) Max() ops.Rep[T] { return ops.Maximum(v.cells) }

// MinIndex returns where [Vector.Min] first occurs.
func (v Vector[T]) MinIndex() ops.Rep[int] { return ops.MinIndex(v.cells) }

// MaxIndex returns where [Vector.Max] first occurs.
func (v Vector[T]) MaxIndex() ops.Rep[int] { return ops.MaxIndex(v.cells) }

// Sigmoid returns 1 / (1 + exp(-x)).
func Sigmoid[T ops.Float](x ops.Rep[T]) ops.Rep[T] {
	return ops.Div(ops.Const[T](1), ops.AddC(ops.Exp(ops.Neg(x)), 1))
}
