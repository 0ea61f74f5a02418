package optimesh

import (
	"reflect"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// The small vectors and matrices are Go arrays. A matrix is its rows.
type (
	// A Vec2 is a point or a direction in the plane.
	Vec2 = [2]float64
	// A Vec3 is a point or a direction in space.
	Vec3 = [3]float64
	// A Vec4 is four numbers, such as the state of a gas in the plane.
	Vec4 = [4]float64
	// A Mat2 is a 2×2 matrix.
	Mat2 = [2]Vec2
	// A Mat3 is a 3×3 matrix.
	Mat3 = [3]Vec3
)

// A Vector is a small vector.
type Vector interface{ Vec2 | Vec3 | Vec4 }

// A Matrix is a small square matrix.
type Matrix interface{ Mat2 | Mat3 }

// A Tensor is a float, or a vector or matrix of them.
type Tensor interface{ float64 | Vector | Matrix }

// A Value is what a field has at each element.
type Value interface{ Tensor | int }

type (
	scalar  = ops.Rep[float64]
	integer = ops.Rep[int]
	boolean = ops.Rep[bool]
)

// componentsOf returns the number of floats in a tensor, or 1 for an int.
func componentsOf[T Value]() int {
	n := 1
	for t := reflect.TypeFor[T](); t.Kind() == reflect.Array; t = t.Elem() {
		n *= t.Len()
	}
	return n
}

// Components returns the numbers in x; those of a matrix row by row.
func Components[T Tensor](x ops.Rep[T]) []ops.Rep[float64] { return components(x) }

func components[T any](x ops.Rep[T]) (parts []scalar) {
	switch x := any(x).(type) {
	case scalar:
		return []scalar{x}
	case ops.Rep[Mat2]:
		return append(components(item[Vec2](x, 0)), components(item[Vec2](x, 1))...)
	case ops.Rep[Mat3]:
		for k := range 3 {
			parts = append(parts, components(item[Vec3](x, k))...)
		}
		return parts
	}
	for k := range reflect.TypeFor[T]().Len() {
		parts = append(parts, item[float64](x, k))
	}
	return parts
}

func item[T, A any](array ops.Rep[A], k int) ops.Rep[T] { return ops.ArrayAt[T](array, ops.Const(k)) }

// Compose is the inverse of [Components].
func Compose[T Tensor](parts ...ops.Rep[float64]) ops.Rep[T] { return compose[T](parts) }

func compose[T Value](parts []scalar) ops.Rep[T] {
	if len(parts) != componentsOf[T]() {
		lms.Fail("a %v has %d components, not %d", reflect.TypeFor[T](), componentsOf[T](), len(parts))
	}
	switch any(*new(T)).(type) {
	case float64:
		return lms.Cast[T](parts[0])
	case Mat2:
		return ops.Array[T](compose[Vec2](parts[:2]), compose[Vec2](parts[2:]))
	case Mat3:
		return ops.Array[T](compose[Vec3](parts[:3]), compose[Vec3](parts[3:6]), compose[Vec3](parts[6:]))
	}
	return ops.Array[T](parts...)
}

// pairwise applies an operation to corresponding components.
func pairwise[T Value](a, b ops.Rep[T], floats func(x, y scalar) scalar, ints func(x, y integer) integer) ops.Rep[T] {
	if x, ok := any(a).(integer); ok {
		return lms.Cast[T](ints(x, lms.Cast[int](b)))
	}
	parts := components(a)
	for k, y := range components(b) {
		parts[k] = floats(parts[k], y)
	}
	return compose[T](parts)
}

func least[T Value](a, b ops.Rep[T]) ops.Rep[T] { return pairwise(a, b, ops.Min, ops.Min) }

func greatest[T Value](a, b ops.Rep[T]) ops.Rep[T] { return pairwise(a, b, ops.Max, ops.Max) }

// filled returns the value whose components are all x, or the int n.
func filled[T Value](x float64, n int) ops.Rep[T] {
	if _, ok := any(n).(T); ok {
		return lms.Cast[T](ops.Const(n))
	}
	parts := make([]scalar, componentsOf[T]())
	for k := range parts {
		parts[k] = ops.Const(x)
	}
	return compose[T](parts)
}
