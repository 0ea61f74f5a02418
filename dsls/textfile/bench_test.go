package textfile

import (
	"os"
	"testing"
)

// benchmarkFile returns the file that KILN_BENCH_TEXT names, such as TPC-H's lineitem as CSV.
func benchmarkFile(b *testing.B) string {
	path := os.Getenv("KILN_BENCH_TEXT")
	if path == "" {
		b.Skip("set KILN_BENCH_TEXT to the path of a text file")
	}
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	return path
}

func BenchmarkReadFile(b *testing.B) {
	path := benchmarkFile(b)
	for b.Loop() {
		if _, err := ReadFile(b.Context(), path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkOpenAndBatches(b *testing.B) {
	path := benchmarkFile(b)
	for b.Loop() {
		f, err := Open(b.Context(), path, Options{})
		if err != nil {
			b.Fatal(err)
		}
		var names []string
		for _, field := range f.Fields() {
			names = append(names, field.Name)
		}
		for _, err := range f.Batches(b.Context(), names) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
