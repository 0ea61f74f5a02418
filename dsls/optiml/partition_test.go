package optiml_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml"
)

// partitioned prints what each rank makes of its part.
func partitioned[T interface {
	Partition(context.Context, *kiln.World) (T, error)
}](t *testing.T, parts ...T) string {
	got := make([]string, len(parts))
	err := kiln.Simulate(len(parts), func(w *kiln.World) error {
		part, err := parts[w.Rank()].Partition(t.Context(), w)
		got[w.Rank()] = fmt.Sprint(part)
		return err
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(got, " ")
}

func TestPartition(t *testing.T) {
	type csr = optiml.CSR[float64]
	cells := []float64{1, 2, 3, 4, 5}
	row, sparse := dense{Rows: 1, Cols: 2, Data: cells}, csr{Rows: 2, Cols: 9, Starts: []int{0, 0, 2}, Columns: []int{3, 4}, Values: cells[:2]}
	for want, got := range map[string]string{
		"{3 2 2 []} {3 2 2 [1 2 4 5]} {3 2 2 []} {3 2 2 [1 2]}":               partitioned(t, dense{}, dense{Rows: 2, Cols: 2, Stride: 3, Data: cells}, dense{Cols: 7}, row),
		"{0 7 7 []} {0 7 7 []}":                                               partitioned(t, dense{}, dense{Cols: 7}),
		"{4 9 [0] [] []} {4 9 [0 2] [3 4] [1 2]} {4 9 [2 4] [3 4] [1 2]}":     partitioned(t, csr{}, sparse, sparse),
		"have 3 columns, but those of rank 1 have 2":                          partitioned(t, dense{}, row, dense{Rows: 1, Cols: 3, Data: cells}),
		"5 elements do not make a 3×2 matrix":                                 partitioned(t, row, dense{Rows: 3, Cols: 2, Data: cells}),
		"do not make a -1×2 matrix":                                           partitioned(t, row, dense{Rows: -1, Cols: 2}),
		"have 8 columns, but those of rank 0 have 9":                          partitioned(t, sparse, csr{Rows: 1, Cols: 8, Starts: []int{0, 0}}),
		"the starts do not ascend from 0 to the number of values, which is 2": partitioned(t, csr{Rows: 2, Cols: 9, Starts: []int{0, 3, 2}, Columns: []int{3, 4}, Values: cells[:2]}, sparse),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}
