package staging

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-dsl/kiln"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

// wantCount checks how often some texts occur, together, in the code of a staged function.
func wantCount(t *testing.T, staged any, want int, texts ...string) {
	t.Helper()
	code, got := must(kiln.Show(t.Context(), staged)), 0
	for _, text := range texts {
		got += strings.Count(code, text)
	}
	if got != want {
		t.Errorf("the code has %d of %q, want %d:\n%.2000s", got, texts, want, code)
	}
}

// smallNumbers returns integers, whose sums and products are exact.
func smallNumbers(seed uint64, n int) []float64 {
	random, xs := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range xs {
		xs[i] = float64(random.IntN(19) - 9)
	}
	return xs
}
