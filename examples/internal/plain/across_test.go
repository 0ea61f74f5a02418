package plain

import (
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln"
)

func TestLiftedFillRunsAcrossRanks(t *testing.T) {
	spots, strikes, years := []float64{10, 20, 30, 40, 50}, []float64{12, 19, 33, 38, 50}, []float64{1, 2, 0.5, 3, 1}
	alone, err := kiln.Compile3(t.Context(), StagedPrices)
	if err != nil {
		t.Fatal(err)
	}
	want, err := alone.Call(t.Context(), spots, strikes, years)
	if err != nil {
		t.Fatal(err)
	}
	err = kiln.Simulate(2, func(w *kiln.World) error {
		f, err := kiln.Compile3(t.Context(), StagedPrices, kiln.Across(w, 0, 1, 2))
		if err != nil {
			return err
		}
		lo, hi := w.Share(len(spots))
		got, err := f.Call(t.Context(), spots[lo:hi], strikes[lo:hi], years[lo:hi])
		if err == nil && !slices.Equal(got, want) {
			t.Errorf("rank %d has %v, want %v", w.Rank(), got, want)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
