package staging

import "github.com/kiln-dsl/kiln/ops"

// A Complex exists only at staging. The program sees its two parts.
type Complex struct{ Re, Im Real }

// Times returns the product of a and b.
func (a Complex) Times(b Complex) Complex {
	return Complex{
		ops.Sub(ops.Mul(a.Re, b.Re), ops.Mul(a.Im, b.Im)),
		ops.Add(ops.Mul(a.Re, b.Im), ops.Mul(a.Im, b.Re)),
	}
}

// A Vector is some complex numbers, without saying where they are. It too exists only at staging.
type Vector struct {
	Len Int
	At  func(i Int) Complex
}

func (v Vector) re(i Int) Real { return v.At(i).Re }
func (v Vector) im(i Int) Real { return v.At(i).Im }

// A Layout is a way to keep a vector in a Go value of type T.
type Layout[T any] struct {
	Load  func(ops.Rep[T]) Vector
	Store func(Vector) ops.Rep[T]
}

// Product multiplies two vectors of one length, element by element. It is written once for all layouts.
func (l Layout[T]) Product(xs, ys ops.Rep[T]) ops.Rep[T] {
	a, b := l.Load(xs), l.Load(ys)
	ops.Assert(ops.Eq(a.Len, b.Len), "the vectors differ in length")
	return l.Store(Vector{a.Len, func(i Int) Complex { return a.At(i).Times(b.At(i)) }})
}

// A Pair is a real and an imaginary part, or a slice of each.
type Pair[T any] = ops.Pair[T, T]

func fromParts(re, im Reals) Vector {
	return Vector{ops.Len(re), func(i Int) Complex { return Complex{ops.At(re, i), ops.At(im, i)} }}
}

// The six layouts.
var (
	// Structs is a slice of structs.
	Structs = Layout[[]Pair[float64]]{
		func(xs ops.Rep[[]Pair[float64]]) Vector {
			return Vector{ops.Len(xs), func(i Int) Complex { return Complex{ops.First(ops.At(xs, i)), ops.Second(ops.At(xs, i))} }}
		},
		func(v Vector) ops.Rep[[]Pair[float64]] {
			return ops.Tabulate(v.Len, func(i Int) ops.Rep[Pair[float64]] { return ops.MakePair(v.re(i), v.im(i)) })
		},
	}
	// Slices is a struct of two slices.
	Slices = Layout[Pair[[]float64]]{
		func(xs ops.Rep[Pair[[]float64]]) Vector { return fromParts(ops.Unpair(xs)) },
		func(v Vector) ops.Rep[Pair[[]float64]] {
			return ops.MakePair(ops.Tabulate(v.Len, v.re), ops.Tabulate(v.Len, v.im))
		},
	}
	// Alternating has the real parts at the even indices, and the imaginary parts at the odd ones.
	Alternating = Layout[[]float64]{
		func(xs Reals) Vector {
			return Vector{ops.DivC(ops.Len(xs), 2), func(i Int) Complex {
				return Complex{ops.At(xs, ops.MulC(i, 2)), ops.At(xs, ops.AddC(ops.MulC(i, 2), 1))}
			}}
		},
		func(v Vector) Reals {
			return ops.Tabulate(ops.MulC(v.Len, 2), func(k Int) Real {
				i := ops.DivC(k, 2)
				return ops.Select(ops.Eq(ops.MulC(i, 2), k), v.re(i), v.im(i))
			})
		},
	}
	// Halves has all the real parts, and then all the imaginary parts.
	Halves = Layout[[]float64]{
		func(xs Reals) Vector {
			n := ops.DivC(ops.Len(xs), 2)
			return fromParts(ops.Slice(xs, ops.Const(0), n), ops.Slice(xs, n, ops.Len(xs)))
		},
		func(v Vector) Reals {
			return ops.Tabulate(ops.MulC(v.Len, 2), func(k Int) Real {
				return ops.If(ops.Lt(k, v.Len), func() Real { return v.re(k) }, func() Real { return v.im(ops.Sub(k, v.Len)) })
			})
		},
	}
	// Tall is a matrix of n rows and two columns.
	Tall = Layout[[][2]float64]{
		func(xs ops.Rep[[][2]float64]) Vector {
			return Vector{ops.Len(xs), func(i Int) Complex {
				row := ops.At(xs, i)
				return Complex{ops.ArrayAt[float64](row, ops.Const(0)), ops.ArrayAt[float64](row, ops.Const(1))}
			}}
		},
		func(v Vector) ops.Rep[[][2]float64] {
			return ops.Tabulate(v.Len, func(i Int) ops.Rep[[2]float64] { return ops.Array[[2]float64](v.re(i), v.im(i)) })
		},
	}
	// Wide is a matrix of two rows and n columns.
	Wide = Layout[[2][]float64]{
		func(xs ops.Rep[[2][]float64]) Vector {
			return fromParts(ops.ArrayAt[[]float64](xs, ops.Const(0)), ops.ArrayAt[[]float64](xs, ops.Const(1)))
		},
		func(v Vector) ops.Rep[[2][]float64] {
			return ops.Array[[2][]float64](ops.Tabulate(v.Len, v.re), ops.Tabulate(v.Len, v.im))
		},
	}
)
