package tpch

import (
	"fmt"
	"os"
	"testing"
	"time"
)

// BenchmarkQueries times each query, and its first compile, on the tables in the folder that
// KILN_BENCH_TPCH names. With -v it prints the plans.
func BenchmarkQueries(b *testing.B) {
	dir := os.Getenv("KILN_BENCH_TPCH")
	if dir == "" {
		b.Skip("KILN_BENCH_TPCH names no folder")
	}
	db, err := Read(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	for number := 1; number <= Queries; number++ {
		b.Run(fmt.Sprint("Q", number), func(b *testing.B) {
			start := time.Now()
			c, err := db.Query(number).Compile(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			compile := time.Since(start)
			if testing.Verbose() {
				fmt.Print(c.Plan())
			}
			for b.Loop() {
				if _, err := c.Run(b.Context(), nil); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(compile.Seconds(), "compile-s")
		})
	}
}
