package matfile

import (
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

func wantMatrix(t *testing.T, file string, got Matrix, err error, want Matrix) {
	t.Helper()
	if err != nil || !cmp.Equal(got, want, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()) {
		t.Errorf("%q gave %v, %v; want %v", file, got, err, want)
	}
}

// wantRefusal also checks that little was allocated, whatever the file claims.
func wantRefusal(t *testing.T, file, cause string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(t.Context(), "f", strings.NewReader(file))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), cause) || used > 8<<20 {
		t.Errorf("%.200q gave %v with %d bytes; want %s", file, err, used, cause)
	}
}

func TestReadFile(t *testing.T) {
	read := func(content string) (Matrix, error) {
		path := filepath.Join(t.TempDir(), "data")
		testkit.Must(0, os.WriteFile(path, []byte(content), 0o600))
		return ReadFile(t.Context(), path)
	}
	for _, file := range []string{npyFile(1, "'|u1'", "False", "()", "\x07"), "\ufeff%%MatrixMarket matrix array real general\n1 1\n7\n"} {
		zipped := testkit.Gzip(file)
		for _, content := range []string{file, zipped} {
			m, err := read(content)
			wantMatrix(t, content, m, err, Matrix{Rows: 1, Cols: 1, Values: []float64{7}})
		}
		if _, err := read(zipped[:len(zipped)-8] + "checksum"); !errors.Is(err, gzip.ErrChecksum) {
			t.Errorf("a damaged archive gave %v", err)
		}
	}
	for _, content := range []string{"", "a,b\n1,2\n", testkit.Gzip("1,2\n")} {
		if _, err := read(content); !errors.Is(err, ErrFormat) {
			t.Errorf("%q gave %v", content, err)
		}
	}
}
