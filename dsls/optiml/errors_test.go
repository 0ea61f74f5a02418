package optiml_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

type mistake struct {
	line    int
	message string
	stage   func(a, b matrix, v vector) number
}

func fails(message string, stage func(a, b matrix, v vector) number) mistake {
	_, _, line, _ := runtime.Caller(1)
	return mistake{line, message, stage}
}

func TestShapeErrors(t *testing.T) {
	t.Parallel()
	zero, three := Const(0), Const(3)
	mistakes := []mistake{ // a is 2×3, b is 4×5, and v has 6 elements
		fails("a 2×3 and a 4×5 matrix do not match", func(a, b matrix, _ vector) number { return a.Plus(b).Sum() }),
		fails("a 3×2 and a 5×4 matrix do not match", func(a, b matrix, _ vector) number { return a.T().Mul(b.T()).At(zero, zero) }),
		fails("a 0×3 and a 0×5 matrix do not match", func(a, b matrix, _ vector) number { return a.SliceRows(zero, zero).Plus(b.SliceRows(zero, zero)).Sum() }),
		fails("a 2×3 matrix cannot be multiplied by a 4×5 matrix", func(a, b matrix, _ vector) number { return a.Times(b).TimesVector(b.Row(zero)).Sum() }),
		fails("a 2×3 matrix cannot be multiplied by a vector of 6 elements", func(a, _ matrix, v vector) number { return a.TimesVector(v).Sum() }),
		fails("a 3×2 matrix cannot be multiplied by a vector of 6 elements", func(a, _ matrix, v vector) number { return a.T().TimesVector(v).Sum() }),
		fails("a 2×3 matrix cannot be multiplied by a vector of 6 elements", func(a, _ matrix, v vector) number { return a.Sparse().TimesVector(v).Sum() }),
		fails("the rows of a 2×3 matrix do not match a vector of 6 elements", func(a, _ matrix, v vector) number { return a.Minus(v).Sum() }),
		fails("the columns of a 2×3 matrix do not match a vector of 6 elements", func(a, _ matrix, v vector) number { return a.Div(v.Column()).Sum() }),
		fails("vectors of 6 and 3 elements do not match", func(a, _ matrix, v vector) number { return a.ReduceRows(v.Dot).Sum() }),
		fails("there is no row 3 in a 2×3 matrix", func(a, _ matrix, _ vector) number { return a.Row(three).Sum() }),
		fails("there is no column 3 in a 2×3 matrix", func(a, _ matrix, _ vector) number { return a.Col(three).Sum() }),
		fails("there is no cell (0, 3) in a 2×3 matrix", func(a, _ matrix, _ vector) number { return a.At(zero, three) }),
		fails("a 2×3 matrix has no rows [0:3]", func(a, _ matrix, _ vector) number { return a.SliceRows(zero, three).Sum() }),
		fails("the matrix is 2×3, but the program was compiled for 2 columns", func(a, _ matrix, _ vector) number { return a.WithCols(2).Sum() }),
		fails("the vector has 6 elements, but the program was compiled for 5", func(_, _ matrix, v vector) number { return v.WithLen(5).Sum() }),
		fails("6 elements do not make a 3×3 matrix", func(_, _ matrix, v vector) number { return optiml.MatrixOf(v.Rep(), three, three).Sum() }),
		fails("there are 3 labels for 2 rows or columns", func(a, _ matrix, _ vector) number { return a.GroupRows(thirds(three), three).Sums().Sum() }),
		fails("the label 1 is outside the range of 1 groups", func(a, _ matrix, _ vector) number { return a.GroupRows(thirds(a.Rows()), Const(1)).Sums().Sum() }),
		fails("a 2×3 matrix is not square", func(a, _ matrix, _ vector) number { return a.Cholesky().Sum() }),
		fails("a 4×5 system cannot have a 6×1 right side", func(_, b matrix, v vector) number { return b.LeastSquares(v).Sum() }),
		fails("a step makes a 2×3 matrix into a 3×2 one", func(a, _ matrix, _ vector) number { return optiml.Iterate(a, three, matrix.T).Sum() }),
	}
	f := kilntest.Compile4(t, func(which Int, a, b matrix, v vector) number {
		result := NewVar(two)
		for k, m := range mistakes {
			When(Eq(which, Const(k)), func() { result.Set(m.stage(a, b, v)) })
		}
		return result.Get()
	})
	for k, m := range mistakes {
		_, err := f.Call(k, ones(2, 3), ones(4, 5), make([]float64, 6))
		trap, ok := errors.AsType[*kiln.Trap](err)
		if !ok || trap.Message != m.message || trap.Pos.Line != m.line || filepath.Base(trap.Pos.File) != "errors_test.go" {
			t.Errorf("got %v, want line %d: %s", err, m.line, m.message)
		}
	}
}

func TestFactoringKeepsErrors(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile3(t, func(a, b, c matrix) matrix { return a.Times(b).Plus(a.Times(c)) })
	for message, c := range map[string]dense{
		"a 2×4 and a 2×5 matrix do not match":                                      ones(3, 5),
		"a 2×3 matrix cannot be multiplied by a 1×4 matrix":                        ones(1, 4),
		"3 elements do not make a 3×4 matrix with the stride 4":                    {Rows: 3, Cols: 4, Data: make([]float64, 3)},
		"12 elements do not make a 3×4 matrix with the stride 4611686018427387904": {Rows: 3, Cols: 4, Stride: 1 << 62, Data: make([]float64, 12)},
	} {
		_, err := f.Call(ones(2, 3), ones(3, 4), c)
		if trap, ok := errors.AsType[*kiln.Trap](err); !ok || trap.Message != message {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}

func TestSingularToItsOwnPrecision(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile2(t, optiml.Matrix[float32].Solve)
	_, err := f.Call(optiml.Dense[float32]{Rows: 3, Cols: 3, Data: []float32{.1, .2, .3, .4, .5, .6, .7, .8, .9}}, []float32{1, 0, 0})
	if !errors.Is(err, optiml.ErrSingular) {
		t.Errorf("got %v", err)
	}
}

func TestMappingNoRows(t *testing.T) {
	t.Parallel()
	f := kilntest.Compile1(t, func(a matrix) matrix {
		return a.MapRows(func(r vector) vector {
			return If(Gt(r.Norm(), Const(0.0)), func() vector { return r.Over(r.Norm()) }, func() vector { return r })
		})
	})
	if got, err := f.Call(optiml.Dense[float64]{Cols: 2}); err != nil || got.Rows != 0 || got.Cols != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}
