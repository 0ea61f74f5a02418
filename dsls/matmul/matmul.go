// Package matmul stages the product of two dense matrices: tiled for the registers and
// blocked for the caches.
//
// Each cell of a [Product] is a chain of fused multiply-adds in the order of the inner index. So its
// bits do not depend on the blocking, the threads or the target.
package matmul

import (
	"math"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

func init() { lms.Library() }

type integer = ops.Rep[int]

// Product returns the product of the m×k matrix a and the k×n matrix b.
// All three are in row-major order. It is an error if the lengths do not fit the shapes.
func Product[T ops.Float](a, b ops.Rep[[]T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	return productWith(chosen[T](), a, b, m, k, n)
}

func productWith[T ops.Float](plan blocking, a, b ops.Rep[[]T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	const misfit = "%d elements do not make a %d×%d matrix"
	m = ops.Check(m, isArea(ops.Len(a), m, k), misfit, ops.Len(a), m, k)
	m = ops.Check(m, isArea(ops.Len(b), k, n), misfit, ops.Len(b), k, n)
	rowMajor := func(cells ops.Rep[[]T], width integer) func(i, j integer) ops.Rep[T] {
		return func(i, j integer) ops.Rep[T] { return ops.At(cells, ops.Add(ops.Mul(i, width), j)) }
	}
	return multiply(product[T]{plan, rowMajor(a, k), rowMajor(b, n), m, k, n}, a.Rep)
}

// ProductOf is [Product] for matrices in any layout, such as transposes and blocks of others.
// The functions give the cell in a row and a column. A CPU copies a, whose function runs once for each
// cell. That of b runs again for each band of the result, which has up to about 1,024 rows.
func ProductOf[T ops.Float](a, b func(i, j ops.Rep[int]) ops.Rep[T], m, k, n ops.Rep[int]) ops.Rep[[]T] {
	return multiply(product[T]{chosen[T](), a, b, m, k, n}, func() ops.Rep[[]T] { return tabulate(m, k, a) })
}

// A product is that of the m×k matrix a and the k×n matrix b.
type product[T ops.Float] struct {
	blocking
	a, b    func(i, j integer) ops.Rep[T]
	m, k, n integer
}

// multiply calls rowMajor for all the cells of a, if it needs them so.
func multiply[T ops.Float](p product[T], rowMajor func() ops.Rep[[]T]) ops.Rep[[]T] {
	if err := p.check(); err != nil {
		lms.Fail("%v", err)
	}
	area := ops.Check(checkedArea(p.m, p.n), ops.Ge(p.k, ops.Const(0)), "there can be no %d×%d matrix", p.m, p.k)
	return ops.Offload(ops.Mul(ops.Convert[float64](area), ops.Convert[float64](p.k)),
		func() ops.Rep[[]T] { return multiplyOnDevice(p.a, p.b, p.m, p.k, p.n, area) },
		func() ops.Rep[[]T] { return p.onHost(rowMajor, area) })
}

func tabulate[T any](height, width integer, cell func(i, j integer) ops.Rep[T]) ops.Rep[[]T] {
	return ops.FlatMap(ops.Tabulate(height, integer.Rep), func(i integer) ops.Rep[[]T] {
		return ops.Tabulate(width, func(j integer) ops.Rep[T] { return cell(i, j) })
	})
}

func checkedArea(m, n integer) integer {
	return ops.Check(ops.Mul(m, n), isArea(ops.Mul(m, n), m, n), "there can be no %d×%d matrix", m, n)
}

// isArea reports whether area is height times width, without overflow.
func isArea(area, height, width integer) ops.Rep[bool] {
	zero, one := ops.Const(0), ops.Const(1)
	fits := ops.Le(width, ops.Div(ops.Const(math.MaxInt), ops.Max(height, one)))
	return ops.And(ops.And(ops.Ge(ops.Min(height, width), zero), fits), ops.Eq(area, ops.Mul(height, width)))
}

func ceilDiv(n integer, size int) integer { return ops.DivC(ops.AddC(n, size-1), size) }

func roundUp(n integer, size int) integer { return ops.MulC(ceilDiv(n, size), size) }
