package arrowfile_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// readShares returns the parts that ReadShare gives, and checks that OpenShare gives the same.
func readShares(t *testing.T, ranks int, paths ...string) []*table.Table {
	t.Helper()
	read, streamed := make([]*table.Table, ranks), make([]*table.Table, ranks)
	check(kiln.Simulate(ranks, func(w *kiln.World) error {
		read[w.Rank()] = testkit.Must(arrowfile.ReadShare(t.Context(), w, paths, arrowfile.Options{})).Part().(*table.Table)
		p := testkit.Must(arrowfile.OpenShare(t.Context(), w, paths, arrowfile.Options{}))
		var names []string
		for _, f := range p.Fields() {
			names = append(names, f.Name)
		}
		batches := append(testkit.Must(testkit.Collect(p.Batches(t.Context(), names))), testkit.Must(table.Empty(p.Fields())))
		streamed[w.Rank()] = testkit.Must(table.Concat(batches...))
		return nil
	}))
	for rank := range read {
		wantSame(t, streamed[rank], read[rank])
	}
	return read
}

func TestShares(t *testing.T) {
	whole := everyType(600)
	var batches []arrow.RecordBatch
	for all, start := testkit.Must(arrowfile.ToArrow(whole)), int64(0); start < 600; start += 50 {
		batches = append(batches, all.NewSlice(start, start+50))
	}
	for _, name := range []string{"parquet", "arrow file lz4", "arrow stream"} {
		encode := encoders[name]
		path := save(t, encode(batches...))
		for _, ranks := range []int{1, 3, 14} {
			parts := readShares(t, ranks, path)
			wantSame(t, testkit.Must(table.Concat(parts...)), whole)
			if i := slices.IndexFunc(parts, func(p *table.Table) bool { return p.Len() > 600/ranks+60 }); i >= 0 {
				t.Errorf("%s: rank %d of %d has %d rows", name, i, ranks, parts[i].Len())
			}
		}
		paths := []string{save(t, encode(batches[:5]...)), save(t, asParquet()(batches[0].NewSlice(0, 0))), save(t, asArrowFile()(batches[5:]...))}
		wantSame(t, testkit.Must(table.Concat(readShares(t, 4, paths...)...)), whole)
	}
}

func TestErrorsOfShares(t *testing.T) {
	ints, nanoseconds := arrayOf(arrow.PrimitiveTypes.Int64, "[1, 2]"), arrow.FixedWidthTypes.Timestamp_ns
	exact, inexact := batchOf(ints, arrayOf(nanoseconds, "[0, 1000]")), batchOf(ints, arrayOf(nanoseconds, "[0, 1]"))
	for _, encode := range []encoder{asParquet(), asArrowStream()} {
		lossy, other := save(t, encode(exact, exact, exact, inexact)), save(t, encode(batchOf(ints, ints)))
		for want, paths := range map[string][]string{"at row index 7": {lossy}, other + " has the columns": {save(t, encode(exact)), other}} {
			texts := make([]string, 2)
			check(kiln.Simulate(2, func(w *kiln.World) error {
				_, err := arrowfile.ReadShare(t.Context(), w, paths, arrowfile.Options{})
				wantError(t, err, "rank 1", want)
				texts[w.Rank()] = fmt.Sprint(err)
				_, err = arrowfile.ReadShare(t.Context(), w, paths, arrowfile.Options{Columns: []string{"a"}})
				return err
			}))
			if texts[0] != texts[1] {
				t.Errorf("the errors are %q", texts)
			}
		}
	}
}
