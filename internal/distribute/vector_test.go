package distribute_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	reals    = Rep[[]float64]
	integers = Rep[[]int]
)

// The forms of indices decide how a loop is vectorised and what it prefetches, so sharing it must keep them.
func TestSharedLoopsKeepTheirVectorsAndPrefetches(t *testing.T) {
	for name, f := range map[string]func(xs reals, indices integers, whole reals) Rep[float64]{
		"rows that are read many times": func(points reals, _ integers, centres reals) Rep[float64] {
			return Sum(Map(Rows(points, Const(13)), func(p reals) Rep[float64] {
				return Minimum(Map(Rows(centres, Const(13)), func(c reals) Rep[float64] { return Sum(Zip(p, c, Mul)) }))
			}))
		},
		"short rows": func(xs reals, _ integers, weights reals) Rep[float64] {
			return Sum(Map(Rows(xs, Const(32)), func(row reals) Rep[float64] { return Exp(Sum(Zip(row, weights, Mul))) }))
		},
		"gathers": func(xs reals, indices integers, _ reals) Rep[float64] {
			return Sum(Map(Rows(indices, Len(xs)), func(row integers) Rep[float64] { return Sum(Gather(xs, row)) }))
		},
	} {
		describe := func(opts ...kiln.Option) (described []string) {
			compiled, err := kiln.Compile3(t.Context(), f, opts...)
			if err != nil {
				t.Error(err)
				return nil
			}
			e := compiled.Explain()
			for _, loop := range e.Loops {
				described = append(described, loop.String())
			}
			return append(described, fmt.Sprint(strings.Count(e.Code, "prefetch("), " prefetches"))
		}
		err := kiln.Simulate(1, func(w *kiln.World) error {
			if alone, across := describe(), describe(kiln.Across(w, 0, 1)); !slices.Equal(alone, across) {
				t.Errorf("%s: alone the loops are\n%q\nbut across ranks\n%q", name, alone, across)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
