package arrowfile_test

import (
	"os"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
)

func benchmarkFile(b *testing.B) string {
	path := os.Getenv("KILN_BENCH_PARQUET")
	if path == "" {
		b.Skip("KILN_BENCH_PARQUET does not name a file")
	}
	b.ReportAllocs()
	return path
}

func BenchmarkReadFile(b *testing.B) {
	path := benchmarkFile(b)
	for b.Loop() {
		t, err := arrowfile.ReadFile(b.Context(), path, arrowfile.Options{})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(t.Len()), "rows")
	}
}

func BenchmarkBatches(b *testing.B) {
	f, err := arrowfile.Open(b.Context(), benchmarkFile(b), arrowfile.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		for _, err := range f.Batches(b.Context(), nil) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
