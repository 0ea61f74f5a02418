package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestShare(t *testing.T) {
	nulls := []bool{false, false, false, true}
	whole := testkit.Must(table.New(
		testkit.Must(table.FromValues(table.Field{Name: "coded", Type: stringType}, []any{"b", "a", "b", nil})),
		testkit.Must(table.NewColumn("plain", table.Data{Type: stringType, Texts: table.NewTexts([]string{"w", "xx", "", "z"})})),
		testkit.Must(table.NewColumn("float", table.Data{Type: floatType, Values: []float64{1, 2, 3, 4}, Nulls: nulls})),
	))
	for _, ranks := range []int{1, 2, 3, 6} {
		parts := make([]*table.Table, ranks)
		testkit.Must(0, kiln.Simulate(ranks, func(w *kiln.World) error {
			parts[w.Rank()] = whole.Share(w).Part().(*table.Table)
			return nil
		}))
		if got := testkit.Must(table.Concat(parts...)); got.String() != whole.String() {
			t.Errorf("%d shares make\n%v", ranks, got)
		}
		if first := parts[0]; first.Len() != 4/ranks || ranks > 1 && first.Columns()[2].Data().Nulls != nil {
			t.Errorf("the first of %d shares has %d rows, or flags for nulls that it lacks", ranks, first.Len())
		}
	}
}

func TestPartitionedString(t *testing.T) {
	whole := testkit.Must(table.FromRows([]struct{ N int }{{1}, {2}}))
	testkit.Must(0, kiln.Simulate(2, func(w *kiln.World) error {
		if got, want := whole.Share(w).String(), fmt.Sprintf("the part of rank %d of 2:\nN\n%d\n", w.Rank(), w.Rank()+1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := table.Partition(w, struct{ table.Source }{whole}).String(); !strings.Contains(got, "in batches: [") {
			t.Errorf("got %q", got)
		}
		return nil
	}))
}
