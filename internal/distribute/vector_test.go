package distribute_test

import (
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
	. "github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestSharedLoopsKeepTheirVectors(t *testing.T) {
	type reals = Rep[[]float64]
	nearest := func(points, centres reals, width Rep[int]) Rep[int] {
		return Sum(Map(Rows(points, width), func(p reals) Rep[int] {
			return MinIndex(Map(Rows(centres, width), func(c reals) Rep[float64] { return Sum(Zip(p, c, Mul)) }))
		}))
	}
	loops := func(opts ...kiln.Option) (described []string) {
		f, err := kiln.Compile3(t.Context(), nearest, opts...)
		if err != nil {
			t.Fatal(err)
		}
		for _, loop := range f.Explain().Loops {
			described = append(described, loop.String())
		}
		return described
	}
	err := kiln.Simulate(1, func(w *kiln.World) error {
		if alone, across := loops(), loops(kiln.Across(w, 0)); !slices.Equal(alone, across) {
			t.Errorf("alone the loops are\n%q\nbut across ranks\n%q", alone, across)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
