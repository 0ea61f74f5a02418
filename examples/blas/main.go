// Blas calls the matrix product of OpenBLAS from staged code. On Debian it needs libopenblas-dev.
package main

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/ops"
)

type (
	cInt    = ops.Rep[int32]
	number  = ops.Rep[float64]
	numbers = ops.Rep[[]float64]
)

// The values of two enums in cblas.h.
const rowMajor, noTranspose int32 = 101, 111

// dgemm can crash the process, as any C function can, if its sizes are not those of its slices.
var dgemm = ops.Foreign[func(order, transA, transB, m, n, k cInt,
	alpha number, a numbers, lda cInt, b numbers, ldb cInt, beta number, c ops.Buffer[float64], ldc cInt,
)](ops.CFunc{Library: "libopenblas.so.0", Symbol: "cblas_dgemm", Header: "cblas.h", Pure: true, Go: goDgemm})

// product multiplies two square matrices of order n.
func product(a, b numbers, n cInt) numbers {
	cells := ops.Mul(ops.Convert[int](n), ops.Convert[int](n))
	ops.Assert(ops.Gt(n, ops.Const[int32](0)), "the order must be positive")
	ops.Assert(ops.And(ops.Eq(ops.Len(a), cells), ops.Eq(ops.Len(b), cells)), "a matrix is not of that order")
	c := ops.NewBuffer[float64](cells)
	dgemm(ops.Const(rowMajor), ops.Const(noTranspose), ops.Const(noTranspose), n, n, n,
		ops.Const(1.0), a, n, b, n, ops.Const(0.0), c, n)
	return c.Freeze()
}

// goDgemm is dgemm for the go target and the interpreter.
func goDgemm(order, transA, transB, m, n, k int32,
	alpha float64, a []float64, lda int32, b []float64, ldb int32, beta float64, c []float64, ldc int32,
) {
	if order != rowMajor { // by columns, each matrix is its own transpose by rows
		transA, transB, m, n, a, lda, b, ldb = transB, transA, n, m, b, ldb, a, lda
	}
	transpose := func(t int32) blas.Transpose {
		if t == noTranspose {
			return blas.NoTrans
		}
		return blas.Trans
	}
	gonum.Implementation{}.Dgemm(transpose(transA), transpose(transB), int(m), int(n), int(k), alpha, a, int(lda), b, int(ldb), beta, c, int(ldc))
}

// layer has generated code on both sides of the call, and copies nothing for it.
func layer(weights, xs numbers, n cInt) numbers {
	halved := ops.Map(xs, func(x number) number { return ops.DivC(x, 2) })
	return ops.Map(product(weights, halved, n), func(y number) number { return ops.Max(y, ops.Const(0.0)) })
}

func main() {
	ctx := context.Background()
	f, err := kiln.Compile3(ctx, layer)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Call(ctx, []float64{1, -2, 3, 4}, []float64{8, 2, 2, 4}, 2)) // [2 0 16 11] <nil>
}
