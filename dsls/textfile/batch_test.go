package textfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// manyRows of about 250 bytes make a file of several parts.
const manyRows = 20000

var filler = strings.Repeat("x", 230)

// A part that is read late must be able to overturn what the earlier ones suggested.
func TestLastRowDecides(t *testing.T) {
	columns := []struct{ usual, last, want string }{
		{"1", "2", "int: 1|2"},
		{"1.50", "x", "string: 1.50|x"},
		{"1", "0.5", "decimal(1): 1.0|0.5"},
		{"1", "007", "string: 1|007"},
		{"-1", "+2", "int: -1|2"},
		{"1.234", "0,5", "decimal(1): 1234.0|0.5"},
		{"1.5", "NaN", "float: 1.5|NaN"},
		{"", "true", "bool: ∅|true"},
		{"NA", "DE", "string: NA|DE"},
		{"03/04/2020", "13/04/2020", "date: 2020-04-03|2020-04-13"},
		{"2020-01-02", "2020-01-02 03:04", "time: 2020-01-02T00:00:00Z|2020-01-02T03:04:00Z"},
		{"\"\n" + filler + "\"", `""`, "string: \n" + filler + "|"},
		{"", "5", "int: ∅|5"}, // a column that has no name, and until then no cells
	}
	var header, usual, last string
	for i, c := range columns {
		header, usual, last = header+fmt.Sprintf(";c%d", i), usual+";"+c.usual, last+";"+c.last
	}
	text := strings.TrimSuffix(header[1:], "c12") + strings.Repeat("\n"+usual[1:], manyRows) + "\n" + last[1:]
	got := testkit.Must(readBothWays(t, testkit.TempFile(t, "f.csv", text), Options{BatchBytes: 1 << 20}))
	if got.Len() != manyRows+1 || len(got.Columns()) != len(columns) {
		t.Fatalf("got %d rows of %v", got.Len(), got.Fields())
	}
	for i, c := range got.Columns() {
		ends := testkit.Must(table.FromValues(got.Fields()[i], []any{c.Value(0), c.Value(manyRows)}))
		if describeColumn(ends) != columns[i].want {
			t.Errorf("got %q, want %q", describeColumn(ends), columns[i].want)
		}
	}
}

func TestLateKey(t *testing.T) {
	text := strings.Repeat(`{"a":"`+filler+`"}`+"\n", manyRows) + `{"b":1}`
	got := testkit.Must(readBothWays(t, testkit.TempFile(t, "f.jsonl", text), Options{BatchBytes: 1 << 20}))
	if a, b := got.Columns()[0], got.Columns()[1]; a.Stats().Nulls != 1 || b.Stats().Nulls != manyRows || b.Value(manyRows) != int64(1) {
		t.Errorf("got %+v and %+v", a.Stats(), b.Stats())
	}
}

func TestLateErrors(t *testing.T) {
	rows := strings.Repeat("1,\""+filler+"\r\n\"\r\n", manyRows/2)
	opts := Options{Types: map[string]table.Type{"n": {Kind: table.IntKind}}, BatchBytes: 100000}
	for _, c := range []struct {
		row    string
		column int
		cause  string
	}{{"x,y", 1, "is not a number"}, {"1,2,3", 3, "number of cells"}, {"1,\x00", 2, "NUL"}} {
		text := "Title\r\n\r\nn,s\r\n" + rows + c.row + "\r\n" + rows
		_, err := readBothWays(t, testkit.TempFile(t, "f.csv", testkit.Gzip(text)), opts)
		wantError(t, err, manyRows+4, c.column, c.cause)
	}
}

func largeFile(t *testing.T) (path, text string) {
	text = "n,s\n" + strings.Repeat("1,"+filler+"\n", manyRows)
	return testkit.TempFile(t, "f.csv", text), text
}

func TestBatchesAreSizedAndCompact(t *testing.T) {
	path, _ := largeFile(t)
	const size = 500000
	f := testkit.Must(Open(t.Context(), path, Options{BatchBytes: size}))
	rows := 0
	for batch, err := range f.Batches(t.Context(), []string{"s", "n"}) {
		rows += testkit.Must(batch, err).Len()
		if bytes := batch.Len() * (len(filler) + 3); bytes > size*5/4 || bytes < size*3/4 && rows < manyRows {
			t.Errorf("a batch has %d bytes of text", bytes)
		}
		for i, c := range batch.Columns() {
			if _, narrow := c.Data().Values.([]int8); !narrow || c.Name() != "sn"[i:i+1] {
				t.Errorf("column %d is %q, in %T", i, c.Name(), c.Data().Values)
			}
		}
	}
	if rows != manyRows {
		t.Errorf("got %d rows", rows)
	}
	wantError(t, firstError(t.Context(), f, "m"), 0, 0, `no column "m"`)
}

func firstError(ctx context.Context, f *File, columns ...string) error {
	_, err := testkit.Collect(f.Batches(ctx, columns))
	return err
}

func TestChangedFile(t *testing.T) {
	path, text := largeFile(t)
	f := testkit.Must(Open(t.Context(), path, Options{}))
	for changed, want := range map[string]error{
		text:                          nil,
		text + "2,y\n":                errChanged,
		text[:len(text)-2] + "y\n":    errChanged,
		"m" + text[1:]:                errChanged,
		"\x1f\x8b" + text[len("n,"):]: errChanged,
	} {
		testkit.Must(0, os.WriteFile(path, []byte(changed), 0o600))
		if err := firstError(t.Context(), f, "n"); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestCancel(t *testing.T) {
	path, _ := largeFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	batches := 0
	var last error
	for _, last = range testkit.Must(Open(ctx, path, Options{BatchBytes: 1 << 16})).Batches(ctx, []string{"n"}) {
		batches++
		cancel()
	}
	_, opening := Open(ctx, path, Options{})
	_, reading := ReadFile(ctx, path, Options{})
	if batches != 2 || !errors.Is(last, context.Canceled) || !errors.Is(opening, context.Canceled) || !errors.Is(reading, context.Canceled) {
		t.Errorf("got %d batches, and %v, %v and %v", batches, last, opening, reading)
	}
}

func TestDescriptorsAndPipes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	path, _ := largeFile(t)
	before := len(testkit.Must(os.ReadDir("/proc/self/fd")))
	for _, err := range testkit.Must(Open(t.Context(), path, Options{BatchBytes: 1 << 16})).Batches(t.Context(), []string{"n"}) {
		testkit.Must(0, err)
		break
	}
	if after := len(testkit.Must(os.ReadDir("/proc/self/fd"))); after != before {
		t.Errorf("%d descriptors are open, and %d were before", after, before)
	}

	r, w, err := os.Pipe()
	testkit.Must(testkit.Must(w, err).WriteString("n\n1\n"))
	testkit.Must(0, w.Close())
	defer func() { testkit.Must(0, r.Close()) }()
	pipe := fmt.Sprintf("/proc/self/fd/%d", r.Fd())
	if _, err := Open(t.Context(), pipe, Options{}); err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("opening a pipe gave %v", err)
	}
	if got := describe(testkit.Must(ReadFile(t.Context(), pipe, Options{}))); got != "n int: 1" {
		t.Errorf("reading a pipe gave %q", got)
	}
}

func TestManyDifferentStrings(t *testing.T) {
	const rows = 100000
	values := make([]any, rows)
	for row := range values {
		if row%7 != 3 {
			values[row] = fmt.Sprint("customer ", row)
		}
	}
	want := testkit.Must(table.New(testkit.Must(table.FromValues(table.Field{Name: "s", Type: table.Type{Kind: table.StringKind}}, values))))
	got := testkit.Must(readBothWays(t, testkit.TempFile(t, "f.csv", written(want)), Options{BatchBytes: 1 << 18})).Columns()[0]
	if got.Len() != rows || got.Data().Values != nil {
		t.Fatalf("got %d rows, and codes of type %T", got.Len(), got.Data().Values)
	}
	for row, v := range values {
		if got.Value(row) != v {
			t.Fatalf("row %d is %v, want %v", row, got.Value(row), v)
		}
	}
}
