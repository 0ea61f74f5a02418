package optiml_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/kilntest"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	matrix = optiml.Matrix[float64]
	vector = optiml.Vector[float64]
	dense  = optiml.Dense[float64]
	number = Rep[float64]
	Int    = Rep[int]
)

func build(rows, cols int, cell func(i, j int) float64) dense {
	d := dense{Rows: rows, Cols: cols, Stride: cols}
	for k := range rows * cols {
		d.Data = append(d.Data, cell(k/cols, k%cols))
	}
	return d
}

// random returns small integers, so that all sums are exact. NaNs lie between its rows.
func random(r *rand.Rand, rows, cols int) dense {
	gap := r.IntN(3)
	d := build(rows, cols+gap, func(_, j int) float64 {
		if j >= cols {
			return math.NaN()
		}
		return float64(r.IntN(7)-3) * float64(r.IntN(2))
	})
	d.Cols, d.Data = cols, d.Data[:max(len(d.Data)-gap, 0)]
	return d
}

func at(d dense, i, j int) float64 { return d.Row(i)[j] }

func sum(n int, f func(int) float64) (total float64) {
	for i := range n {
		total += f(i)
	}
	return total
}

func transpose(d dense) dense {
	return build(d.Cols, d.Rows, func(i, j int) float64 { return at(d, j, i) })
}

func times(factors ...dense) dense {
	p := factors[0]
	for _, f := range factors[1:] {
		a := p
		p = build(a.Rows, f.Cols, func(i, j int) float64 { return sum(a.Cols, func(k int) float64 { return at(a, i, k) * at(f, k, j) }) })
	}
	return p
}

func cellwise(d dense, f func(x float64, i, j int) float64) dense {
	return build(d.Rows, d.Cols, func(i, j int) float64 { return f(at(d, i, j), i, j) })
}

func plus(a, b dense, sign float64) dense {
	return cellwise(a, func(x float64, i, j int) float64 { return x + sign*at(b, i, j) })
}

func ones(rows, cols int) dense { return build(rows, cols, func(int, int) float64 { return 1 }) }

func column(xs []float64) dense { return dense{Rows: len(xs), Cols: 1, Data: xs} }

func asColumn(v vector) matrix { return optiml.MatrixOf(v.Rep(), v.Len(), Const(1)) }

func pick(d dense, keep func(row []float64) bool) dense {
	kept := dense{Cols: d.Cols}
	for i := range d.Rows {
		if keep(d.Row(i)) {
			kept.Rows, kept.Data = kept.Rows+1, append(kept.Data, d.Row(i)...)
		}
	}
	return kept
}

// members has a row for each of three groups, which marks the rows i for which i%3 is that.
func members(n int) dense {
	return build(3, n, func(g, i int) float64 { return float64(1 - min((i+3-g)%3, 1)) })
}

func thirds(n Int) Rep[[]int] { return Tabulate(n, func(i Int) Int { return Rem(i, Const(3)) }) }

func differences(got, want dense) string {
	same := func(x float64, _, _ int) float64 { return x }
	return cmp.Diff(cellwise(want, same), cellwise(got, same), cmpopts.EquateNaNs(), cmpopts.EquateEmpty())
}

// A formula takes two m×n matrices, and a vector of n elements.
type formula struct {
	staged func(a, b matrix, v vector) []matrix
	plain  func(a, b dense, v []float64) []dense
}

var shapes = [][2]int{{0, 0}, {0, 3}, {3, 0}, {1, 1}, {2, 5}, {37, 13}, {70, 16}, {9, 201}, {3001, 6}}

// The results of a formula come back as one slice, each after its shape.
func (f formula) check(t *testing.T, shapes [][2]int, prepare func(matrix) matrix) {
	t.Parallel()
	compiled := kilntest.Compile3(t, func(a, b matrix, v vector) Rep[[]float64] {
		var parts []Rep[[]float64]
		for _, m := range f.staged(prepare(a), prepare(b), v) {
			parts = append(parts, Map(SliceOf(m.Rows(), m.Cols()), Convert[float64]), m.Flatten().Shift(Const(0.0)).Rep()) // which makes -0 into 0
		}
		return Concat(parts...)
	})
	r := rand.New(rand.NewPCG(5, 5))
	for _, shape := range shapes {
		a, b, v := random(r, shape[0], shape[1]), random(r, shape[0], shape[1]), random(r, 1, shape[1]).Row(0)
		all, err := compiled.Call(a, b, v)
		if err != nil {
			t.Fatalf("%v: %v", shape, err)
		}
		for k, want := range f.plain(a, b, v) {
			got := dense{Rows: int(all[0]), Cols: int(all[1])}
			got.Data, all = all[2:][:got.Rows*got.Cols], all[2+got.Rows*got.Cols:]
			if diff := differences(got, want); diff != "" {
				t.Fatalf("%v, result %d: %.1000s", shape, k, diff)
			}
		}
	}
}

var two = Const(2.0)

func positive(row vector) Rep[bool] { return Gt(row.Sum(), Const(0.0)) }

func isPositive(row []float64) bool { return sum(len(row), func(j int) float64 { return row[j] }) > 0 }

var formulas = map[string]formula{
	"views": {
		func(a, _ matrix, _ vector) []matrix {
			top, left := DivC(a.Rows(), 2), DivC(a.Cols(), 3)
			return []matrix{
				a.T(), a.Block(top, a.Rows(), left, a.Cols()), a.T().Block(left, a.Cols(), Const(0), top), a.Block(Const(0), a.Rows(), a.Cols(), a.Cols()),
				optiml.MatrixFromRows(a.Cols(), a.Col), optiml.NewMatrix(a.Cols(), a.Rows(), a.T().At), a.Above(a),
			}
		},
		func(a, _ dense, _ []float64) []dense {
			top, left := a.Rows/2, a.Cols/3
			return []dense{
				transpose(a), build(a.Rows-top, a.Cols-left, func(i, j int) float64 { return at(a, top+i, left+j) }),
				build(a.Cols-left, top, func(i, j int) float64 { return at(a, j, left+i) }), {Rows: a.Rows},
				transpose(a), transpose(a), build(2*a.Rows, a.Cols, func(i, j int) float64 { return at(a, i%a.Rows, j) }),
			}
		},
	},
	"broadcasting": {
		func(a, b matrix, v vector) []matrix {
			return []matrix{
				a.Plus(b).Mul(v).Scale(two).Minus(b.SumCols().Column()).Shift(two).Over(two),
				a.T().Minus(b.T()).Plus(v.Column()).Map(Abs), a.T().Mul(optiml.MatrixFromRows(b.Cols(), b.Col)), a.T().Plus(b.SumCols()),
			}
		},
		func(a, b dense, v []float64) []dense {
			totals := times(b, ones(b.Cols, 1))
			return []dense{
				cellwise(a, func(x float64, i, j int) float64 { return ((x+at(b, i, j))*v[j]*2 - at(totals, i, 0) + 2) / 2 }),
				transpose(cellwise(a, func(x float64, i, j int) float64 { return math.Abs(x - at(b, i, j) + v[j]) })),
				transpose(cellwise(a, func(x float64, i, j int) float64 { return x * at(b, i, j) })),
				transpose(cellwise(a, func(x float64, i, _ int) float64 { return x + at(totals, i, 0) })),
			}
		},
	},
	"rows and columns": {
		func(a, _ matrix, v vector) []matrix {
			return []matrix{
				a.MapRows(func(row vector) vector { return row.Scale(row.Dot(v)).Concat(v) }),
				a.MapCols(func(col vector) vector { return col.Shift(col.Sum()) }),
				a.FilterRows(positive), a.FilterCols(positive), asColumn(a.ReduceRows(v.SquaredDistance)),
			}
		},
		func(a, _ dense, v []float64) []dense {
			dots, totals := times(a, column(v)), times(ones(1, a.Rows), a)
			return []dense{
				build(a.Rows, 2*a.Cols, func(i, j int) float64 {
					if j >= a.Cols {
						return v[j-a.Cols]
					}
					return at(a, i, j) * at(dots, i, 0)
				}),
				cellwise(a, func(x float64, _, j int) float64 { return x + at(totals, 0, j) }),
				pick(a, isPositive), transpose(pick(transpose(a), isPositive)),
				times(cellwise(a, func(x float64, _, j int) float64 { return (x - v[j]) * (x - v[j]) }), ones(a.Cols, 1)),
			}
		},
	},
	"sums": {
		func(a, b matrix, v vector) []matrix {
			rows := a.GroupRows(thirds(a.Rows()), Const(3))
			return []matrix{
				asColumn(a.SumRows()), asColumn(a.TimesVector(v)), asColumn(b.T().TimesVector(a.TimesVector(v))),
				asColumn(optiml.SumVectors(a.Rows(), func(i Int) vector { return a.Row(i).Mul(b.Row(i)) })),
				optiml.SumMatrices(Const(3), func(i Int) matrix { return a.Scale(Convert[float64](i)) }),
				asColumn(optiml.VectorOf(SliceOf(a.T().Sum()))), rows.Means(), asColumn(rows.Counts()), a.GroupCols(thirds(a.Cols()), Const(3)).Sums(),
			}
		},
		func(a, b dense, v []float64) []dense {
			counts := times(members(a.Rows), ones(a.Rows, 1))
			return []dense{
				times(transpose(a), ones(a.Rows, 1)), times(a, column(v)), times(transpose(b), times(a, column(v))),
				times(transpose(cellwise(a, func(x float64, i, j int) float64 { return x * at(b, i, j) })), ones(a.Rows, 1)),
				plus(a, a, 2), times(ones(1, a.Rows), a, ones(a.Cols, 1)),
				cellwise(times(members(a.Rows), a), func(x float64, g, _ int) float64 { return x / at(counts, g, 0) }), counts, times(a, transpose(members(a.Cols))),
			}
		},
	},
	"nearest": {
		func(a, b matrix, _ vector) []matrix {
			centres := b.SliceRows(Const(0), Min(b.Rows(), Const(3)))
			labels := optiml.PerRow(a, func(row vector) Int { return centres.ReduceRows(row.SquaredDistance).MinIndex() })
			return []matrix{a.GroupRows(labels, Const(3)).Sums()}
		},
		func(a, b dense, _ []float64) []dense {
			return []dense{times(build(3, a.Rows, func(g, i int) float64 {
				var distances []float64
				for c := range min(b.Rows, 3) {
					distances = append(distances, sum(a.Cols, func(j int) float64 { return math.Pow(at(a, i, j)-at(b, c, j), 2) }))
				}
				if slices.Index(distances, slices.Min(distances)) == g {
					return 1
				}
				return 0
			}), a)}
		},
	},
	"outer products": {
		func(a, b matrix, v vector) []matrix {
			z := a.Minus(v)
			return []matrix{
				z.T().Times(z), optiml.SumMatrices(a.Rows(), func(i Int) matrix { return a.Row(i).Outer(b.Row(i).Concat(v)).Scale(two) }),
			}
		},
		func(a, b dense, v []float64) []dense {
			z := cellwise(a, func(x float64, _, j int) float64 { return x - v[j] })
			wide := build(a.Rows, 2*a.Cols, func(i, j int) float64 { return slices.Concat(b.Row(i), v)[j] })
			return []dense{times(transpose(z), z), times(transpose(plus(a, a, 1)), wide)}
		},
	},
	"sparse": {
		func(a, b matrix, v vector) []matrix {
			s := a.Sparse()
			return []matrix{
				s.T().Dense(), asColumn(s.TimesVector(v)), asColumn(s.T().TimesVector(b.SumCols())), s.T().Times(b), s.Times(v.Outer(v)),
				s.Mul(v).Scale(two).Dense(), asColumn(s.SumRows()), s.GroupRows(thirds(a.Rows()), Const(3)).Sums(),
				s.FilterRows(func(row optiml.SparseVector[float64]) Rep[bool] { return positive(row.Dense()) }).Dense(),
			}
		},
		func(a, b dense, v []float64) []dense {
			return []dense{
				transpose(a), times(a, column(v)), times(transpose(a), times(b, ones(b.Cols, 1))), times(transpose(a), b), times(a, column(v), transpose(column(v))),
				cellwise(a, func(x float64, _, j int) float64 { return 2 * x * v[j] }), times(transpose(a), ones(a.Rows, 1)), times(members(a.Rows), a),
				pick(a, isPositive),
			}
		},
	},
}

func TestFormulas(t *testing.T) {
	for name, f := range formulas {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "views", "rows and columns", "sums", "nearest", "sparse")
			f.check(t, shapes, func(m matrix) matrix { return m })
		})
	}
}

func TestFormulasOfKnownWidth(t *testing.T) {
	for _, name := range []string{"sums", "nearest", "outer products"} {
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "nearest")
			formulas[name].check(t, [][2]int{{0, 13}, {1, 13}, {31, 13}, {33, 13}, {2100, 13}}, func(m matrix) matrix { return m.WithCols(13) })
		})
	}
}

func TestProducts(t *testing.T) {
	formula{
		func(a, b matrix, v vector) []matrix {
			return []matrix{
				a.Times(b.T()).Times(a).Times(b.T()).T(), asColumn(a.Times(b.T()).Times(a).TimesVector(v)),
				a.Times(b.T()).Minus(a.Times(a.T())), b.Times(a.T()).Plus(a.Times(a.T())),
			}
		},
		func(a, b dense, v []float64) []dense {
			ab, aa := times(a, transpose(b)), times(a, transpose(a))
			return []dense{transpose(times(ab, ab)), times(ab, a, column(v)), plus(ab, aa, -1), plus(transpose(ab), aa, 1)}
		},
	}.check(t, shapes[:8], func(m matrix) matrix { return m })
}
