package staging

import (
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/kilntest"
)

func plainStep(next, cells []float64) []float64 {
	next = next[:len(cells)-2]
	for i := range next {
		next[i] = cells[i+1] - cells[i+1]*cells[i+2] + cells[i]*cells[i+1]
	}
	return next
}

func TestTwoStepsHaveNoArrayBetweenThem(t *testing.T) {
	t.Parallel()
	wantCount(t, TwoSteps, 6, "map(") // as staged
	f := kilntest.Compile1(t, TwoSteps)
	f.WantLoops(1)
	f.WantArrays(1)
	for _, n := range []int{5, 6, 20_003} {
		cells := smallNumbers(1, n)
		wantEqual(t, must(f.Call(cells)), plainStep(make([]float64, n), plainStep(make([]float64, n), cells)))
	}
	if _, err := f.Call(smallNumbers(1, 3)); err == nil {
		t.Error("three cells give a result")
	}
}

func BenchmarkTwoSteps(b *testing.B) {
	const n = 1 << 23
	cells, middle, last := smallNumbers(1, n), make([]float64, n), make([]float64, n)
	b.Run("go", func(b *testing.B) {
		for b.Loop() {
			plainStep(last, plainStep(middle, cells))
		}
	})
	step, both := must(kiln.Compile1(b.Context(), Step, kiln.Threads(1))), must(kiln.Compile1(b.Context(), TwoSteps, kiln.Threads(1)))
	call := func(f *kiln.Func1[[]float64, []float64], into *[]float64, cells []float64) {
		if err := f.CallInto(b.Context(), into, cells); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("apart", func(b *testing.B) {
		for b.Loop() {
			call(step, &middle, cells)
			call(step, &last, middle)
		}
	})
	b.Run("fused", func(b *testing.B) {
		for b.Loop() {
			call(both, &last, cells)
		}
	})
}
