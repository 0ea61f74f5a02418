package optimesh

import (
	"reflect"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// Plus returns a + b.
func Plus[T Value](a, b ops.Rep[T]) ops.Rep[T] { return pairwise(a, b, ops.Add, ops.Add) }

// Minus returns a - b.
func Minus[T Value](a, b ops.Rep[T]) ops.Rep[T] { return pairwise(a, b, ops.Sub, ops.Sub) }

// Scale returns x times the number s.
func Scale[T Tensor](x ops.Rep[T], s ops.Rep[float64]) ops.Rep[T] {
	parts := components(x)
	for k := range parts {
		parts[k] = ops.Mul(s, parts[k])
	}
	return compose[T](parts)
}

// Dot returns the sum of the products of corresponding components.
func Dot[T Tensor](a, b ops.Rep[T]) ops.Rep[float64] { return dot(components(a), components(b)) }

func dot(a, b []scalar) scalar {
	sum := ops.Mul(a[0], b[0])
	for k := 1; k < len(a); k++ {
		sum = ops.Add(sum, ops.Mul(a[k], b[k]))
	}
	return sum
}

// Norm returns the square root of Dot(x, x).
func Norm[T Tensor](x ops.Rep[T]) ops.Rep[float64] { return ops.Sqrt(Dot(x, x)) }

// XY returns the first two components of v.
func XY(v ops.Rep[Vec3]) ops.Rep[Vec2] { return compose[Vec2](components(v)[:2]) }

// Cross returns the cross product.
func Cross(a, b ops.Rep[Vec3]) ops.Rep[Vec3] {
	x, y := components(a), components(b)
	minor := func(i, j int) scalar { return ops.Sub(ops.Mul(x[i], y[j]), ops.Mul(x[j], y[i])) }
	return Compose[Vec3](minor(1, 2), minor(2, 0), minor(0, 1))
}

// rows returns the components of a matrix.
func rows[M Matrix](m ops.Rep[M]) (rows [][]scalar) {
	for parts, n := components(m), reflect.TypeFor[M]().Len(); len(parts) > 0; parts = parts[n:] {
		rows = append(rows, parts[:n])
	}
	return rows
}

func matrixOf[M Matrix](at func(i, j int) scalar) ops.Rep[M] {
	n := reflect.TypeFor[M]().Len()
	parts := make([]scalar, n*n)
	for k := range parts {
		parts[k] = at(k/n, k%n)
	}
	return compose[M](parts)
}

func requireRow[M Matrix, V Vector]() {
	if m, v := reflect.TypeFor[M](), reflect.TypeFor[V](); m.Elem() != v {
		lms.Fail("a %v does not go with a %v", m, v)
	}
}

// Outer returns the matrix of the products a[i] b[j].
func Outer[M Matrix, V Vector](a, b ops.Rep[V]) ops.Rep[M] {
	requireRow[M, V]()
	x, y := components(a), components(b)
	return matrixOf[M](func(i, j int) scalar { return ops.Mul(x[i], y[j]) })
}

// TimesVector returns the product of a matrix and a vector.
func TimesVector[M Matrix, V Vector](m ops.Rep[M], v ops.Rep[V]) ops.Rep[V] {
	requireRow[M, V]()
	var parts []scalar
	for _, row := range rows(m) {
		parts = append(parts, dot(row, components(v)))
	}
	return compose[V](parts)
}

// Times returns the product of two matrices.
func Times[M Matrix](a, b ops.Rep[M]) ops.Rep[M] {
	x, y := rows(a), rows(Transpose(b))
	return matrixOf[M](func(i, j int) scalar { return dot(x[i], y[j]) })
}

// Transpose returns the transpose.
func Transpose[M Matrix](m ops.Rep[M]) ops.Rep[M] {
	x := rows(m)
	return matrixOf[M](func(i, j int) scalar { return x[j][i] })
}

// Trace returns the sum of the diagonal.
func Trace[M Matrix](m ops.Rep[M]) ops.Rep[float64] {
	x := rows(m)
	sum := x[0][0]
	for k := 1; k < len(x); k++ {
		sum = ops.Add(sum, x[k][k])
	}
	return sum
}

func cofactors[M Matrix](m ops.Rep[M]) ops.Rep[M] {
	x := rows(m)
	if len(x) == 2 {
		return Compose[M](x[1][1], ops.Neg(x[1][0]), ops.Neg(x[0][1]), x[0][0])
	}
	return matrixOf[M](func(i, j int) scalar {
		a, b, k, l := x[(i+1)%3], x[(i+2)%3], (j+1)%3, (j+2)%3
		return ops.Sub(ops.Mul(a[k], b[l]), ops.Mul(a[l], b[k]))
	})
}

// Det returns the determinant.
func Det[M Matrix](m ops.Rep[M]) ops.Rep[float64] { return dot(rows(m)[0], rows(cofactors(m))[0]) }

// Inverse returns the inverse, by cofactors. That of a singular matrix is not finite.
func Inverse[M Matrix](m ops.Rep[M]) ops.Rep[M] {
	return Scale(Transpose(cofactors(m)), ops.Div(ops.Const(1.0), Det(m)))
}
