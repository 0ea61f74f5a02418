// Package testkit has small helpers that the tests of many packages share.
package testkit

import (
	"bytes"
	"compress/gzip"
	"iter"
	"os"
	"path/filepath"
	"runtime/metrics"
	"testing"
)

// Must returns x, and panics with an error.
func Must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// Collect returns the values of a sequence up to its first error, and that error.
func Collect[T any](seq iter.Seq2[T, error]) (all []T, _ error) {
	for x, err := range seq {
		if err != nil {
			return all, err
		}
		all = append(all, x)
	}
	return all, nil
}

// Gzip returns the content compressed.
func Gzip(content string) string {
	var out bytes.Buffer
	w := Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	Must(w.Write([]byte(content)))
	Must(0, w.Close())
	return out.String()
}

// TempFile returns the path of a new file, which lasts as long as the test.
func TempFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	Must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// InProportion fails a test if read allocates more than 16 MiB, and 4 KiB for each byte of its input.
// That leaves room for gzip, but not for believing a size that the input claims. No other test may be running.
func InProportion(t testing.TB, input int, read func()) {
	t.Helper()
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	read()
	if spent := allocated() - before; spent > 16<<20+uint64(input)<<12 {
		t.Fatalf("reading %d bytes allocated %d", input, spent)
	}
}
