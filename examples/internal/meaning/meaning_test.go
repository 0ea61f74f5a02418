package meaning

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/numbers/decimal"
	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestValue(t *testing.T) {
	payments := slices.Repeat([]Payment{{0.1, 1}, {40.2, 2.5}}, 5000)
	inexact, worth, _ := Value(payments, 0.03)
	_, higher, _ := Value(payments, 0.03+1e-6)
	_, lower, _ := Value(payments, 0.03-1e-6)
	const exact = 5000 * (0.1 + 39.2)
	if inexact == exact {
		t.Error("floats add up exactly, so this shows nothing")
	}
	for _, target := range oracle.Targets() {
		var p *kiln.Program
		value, err := kiln.Compile[func(context.Context, []Payment, float64) (decimal.Number, float64, float64, error)](t.Context(), StagedValue, kiln.Target(target), kiln.Handle(&p))
		if err != nil {
			t.Fatal(err)
		}
		total, today, slope, err := value(t.Context(), payments, 0.03)
		if err != nil || total != exact || math.Abs(today/worth-1) > 1e-12 || math.Abs(slope/((higher-lower)/2e-6)-1) > 1e-6 {
			t.Errorf("%s: got %v, %v, %v, %v", target, total, today, slope, err)
		}
		if e := p.Explain(); target != "interp" && (len(e.Loops) != 1 || !e.Loops[0].Parallel) {
			t.Errorf("want one parallel loop:\n%v", e)
		}
	}
}
