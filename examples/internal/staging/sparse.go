package staging

import "github.com/kiln-dsl/kiln/ops"

// Reals is a slice that is known only when the program runs.
type Reals = ops.Rep[[]float64]

// SparseProduct returns a·v for a matrix that is known at staging. A row with at most limit entries
// that are not zero becomes an expression in just those, so a NaN in v reaches only the results that
// use it. A fuller row stays a loop, which bounds the size of the code.
func SparseProduct(a [][]float64, limit int, v Reals) Reals {
	ops.Assert(ops.Eq(ops.Len(v), ops.Const(len(a[0]))), "the vector does not fit the matrix")
	product := ops.NewBuffer[float64](ops.Const(len(a)))
	for i, row := range a {
		switch columns := nonZeros(row); {
		case len(columns) > limit:
			product.Set(ops.Const(i), ops.Dot(ops.Const(row), v))
		case len(columns) > 0:
			term := func(j int) Real { return ops.MulC(ops.At(v, ops.Const(j)), row[j]) }
			total := term(columns[0])
			for _, j := range columns[1:] {
				total = ops.Add(total, term(j))
			}
			product.Set(ops.Const(i), total)
		}
	}
	return product.Freeze()
}

func nonZeros(row []float64) (columns []int) {
	for j, x := range row {
		if x != 0 {
			columns = append(columns, j)
		}
	}
	return columns
}
