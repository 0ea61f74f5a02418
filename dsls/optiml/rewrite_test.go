package optiml_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// operations returns how many of each of OptiML's operations are left after the rewrites.
func operations(t *testing.T, f func(a, b, c matrix) matrix) map[string]int {
	found, enough := map[string]int{}, errors.New("enough")
	count := lms.Pass{Name: "count", Run: func(_ context.Context, g *ir.Graph) (*ir.Graph, error) {
		for _, n := range ir.ScheduleEarly(g).Nodes(g.Root()) {
			if n.Op() == ir.OpDef {
				found[strings.TrimSuffix(strings.TrimPrefix(n.Operation().Name, "optiml."), "[float64]")]++
			}
		}
		return nil, enough
	}}
	if _, err := kiln.Compile3(t.Context(), f, kiln.Target("c"), kiln.Passes(count)); !errors.Is(err, enough) {
		t.Fatal(err)
	}
	return found
}

func TestRewrites(t *testing.T) {
	testenv.Need(t, "cc")
	type left = map[string]int
	for name, c := range map[string]struct {
		f    func(a, b, c matrix) matrix
		want left
	}{
		"AB + AC":   {func(a, b, c matrix) matrix { return a.Times(b).Plus(a.Times(c)) }, left{"product": 1, "rowwise": 1}},
		"BA - CA":   {func(a, b, c matrix) matrix { return b.Times(a).Minus(c.Times(a)) }, left{"product": 1, "rowwise": 1}},
		"AB + CA":   {func(a, b, c matrix) matrix { return a.Times(b).Plus(c.Times(a)) }, left{"product": 2, "combination": 1}},
		"AB + AᵀC":  {func(a, b, c matrix) matrix { return a.Times(b).Plus(a.T().Times(c)) }, left{"product": 2, "combination": 1}},
		"ABC":       {func(a, b, c matrix) matrix { return a.Times(b).Times(c) }, left{"chain": 1}},
		"(AB)ᵀC":    {func(a, b, c matrix) matrix { return a.Times(b).T().Times(c) }, left{"chain": 1}},
		"AᵀBᵀ":      {func(a, b, _ matrix) matrix { return a.T().Times(b.T()) }, left{"product": 1}},
		"(AB)v":     {func(a, b, c matrix) matrix { return asColumn(a.Times(b).TimesVector(c.Row(Const(0)))) }, left{}},
		"(A+B)C+A…": {func(a, b, c matrix) matrix { return a.Plus(b).Mul(c).Map(Abs) }, left{"rowwise": 1}},
		"Σ uvᵀ": {func(a, b, _ matrix) matrix {
			return optiml.SumMatrices(a.Rows(), func(i Int) matrix { return a.Row(i).Outer(b.Row(i)).Scale(two) })
		}, left{}},
	} {
		if got := operations(t, c.f); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s is left as %v, want %v", name, got, c.want)
		}
	}
}

// In the wrong order, each of these products needs more memory than it is allowed.
func TestChainsTakeTheCheapestOrder(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cc")
	f, err := kiln.Compile4(t.Context(), func(a, b, c, d matrix) matrix { return a.Times(b).Times(c.Times(d)) }, kiln.Target("c"), kiln.MemoryLimit(8<<20))
	if err != nil {
		t.Fatal(err)
	}
	const n = 2000
	r := rand.New(rand.NewPCG(1, 1))
	for _, sizes := range [][5]int{{n, 2, n, 2, 2}, {2, 2, n, 2, n}, {2, n, 2, n, 2}} {
		a, b, c, d := random(r, sizes[0], sizes[1]), random(r, sizes[1], sizes[2]), random(r, sizes[2], sizes[3]), random(r, sizes[3], sizes[4])
		got, err := f.Call(t.Context(), a, b, c, d)
		if err != nil || differences(got, times(a, b, c, d)) != "" {
			t.Errorf("%v: the product is wrong, or %v", sizes, err)
		}
	}
}

// Anything that was stored for each row would pass the memory limit.
func TestStepsStoreNothingForEachRow(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "cc")
	const n, d = 400_000, 5
	x := random(rand.New(rand.NewPCG(1, 1)), n, d)
	for name, step := range map[string]func(x matrix) matrix{
		"lloyd": func(x matrix) matrix {
			centres := x.SliceRows(Const(0), Const(4))
			return x.GroupRows(optiml.PerRow(x, func(row vector) Int { return centres.ReduceRows(row.SquaredDistance).MinIndex() }), Const(4)).Means()
		},
		"gradient": func(x matrix) matrix {
			return asColumn(x.T().TimesVector(x.TimesVector(x.Row(Const(0))).Map(optiml.Sigmoid).Minus(x.Col(Const(0)))))
		},
		"covariance": matrix.Covariance,
	} {
		for _, fixed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, fixed), func(t *testing.T) {
				testenv.QuickCases(t, "lloydtrue", "gradienttrue")
				f, err := kiln.Compile1(t.Context(), func(x matrix) matrix {
					if fixed {
						x = x.WithCols(d)
					}
					return step(x)
				}, kiln.Target("c"), kiln.MemoryLimit(4*n))
				if err == nil {
					_, err = f.Call(t.Context(), x)
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
}
