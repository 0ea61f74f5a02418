package textfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func utf16(text string) string {
	return testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
}

// describeColumn gives the type and then the values, with "|" between them and ∅ for a null.
func describeColumn(c *table.Column) string {
	cells := make([]string, c.Len())
	for row := range cells {
		if cells[row] = c.Text(row); c.Value(row) == nil {
			cells[row] = "∅"
		}
	}
	return fmt.Sprintf("%v: %s", c.Type(), strings.Join(cells, "|"))
}

func describe(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns() {
		columns = append(columns, c.Name()+" "+describeColumn(c))
	}
	return strings.Join(columns, " / ")
}

func namesOf(f *File) (names []string) {
	for _, field := range f.Fields() {
		names = append(names, field.Name)
	}
	return names
}

// stream is ReadFile by way of batches.
func stream(t *testing.T, path string, opts Options) (*table.Table, error) {
	f, err := Open(t.Context(), path, opts)
	if err != nil {
		return nil, err
	}
	batches, err := testkit.Collect(f.Batches(t.Context(), namesOf(f)))
	if err != nil {
		return nil, err
	}
	return table.Concat(batches...)
}

// readBothWays checks that batches give the same table or error as ReadFile, and returns that.
func readBothWays(t *testing.T, path string, opts Options) (*table.Table, error) {
	t.Helper()
	whole, err := ReadFile(t.Context(), path, opts)
	if opts.BatchBytes == 0 {
		opts.BatchBytes = 1
	}
	streamed, streamErr := stream(t, path, opts)
	if fmt.Sprint(err) != fmt.Sprint(streamErr) {
		t.Fatalf("ReadFile gave %v, and batches %v", err, streamErr)
	}
	if err == nil {
		if a, b := describe(whole), describe(streamed); a != b {
			t.Fatalf("ReadFile gave %.500q, and batches %.500q", a, b)
		}
	}
	return whole, err
}

func wantError(t *testing.T, err error, line, column int, cause string) {
	t.Helper()
	e, ok := errors.AsType[*csv.Error](err)
	if !ok || e.File == "" || e.Line != line || e.Column != column || !strings.Contains(e.Err.Error(), cause) {
		t.Errorf("got %v, want line %d, column %d: %s", err, line, column, cause)
	}
}
