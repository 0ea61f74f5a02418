package arrowfile_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var writers = map[string]func(io.Writer, *table.Table) error{"parquet": arrowfile.WriteParquet, "arrow": arrowfile.WriteArrow}

func TestRoundTrip(t *testing.T) {
	for _, rows := range []int{0, 1, 9, 5000} {
		want := everyType(rows)
		wantSame(t, testkit.Must(arrowfile.FromArrow(testkit.Must(arrowfile.ToArrow(want)))), want)
		for _, write := range writers {
			got := testkit.Must(arrowfile.ReadFile(t.Context(), save(t, written(write, want)), arrowfile.Options{}))
			wantSame(t, got, want)
			wantCompact(t, got)
		}
	}
}

// These rows fill several row groups and pieces, and the strings outgrow any dictionary.
func TestLongRoundTrip(t *testing.T) {
	type row struct {
		N    int
		Text *string
	}
	rows := make([]row, 300_000)
	for i := range rows {
		if rows[i].N = i; i%1000 != 999 {
			rows[i].Text = new(strconv.Itoa(i / 3))
		}
	}
	want := testkit.Must(table.FromRows(rows))
	files := [][]byte{written(arrowfile.WriteParquet, want), written(arrowfile.WriteArrow, want), asParquet()(testkit.Must(arrowfile.ToArrow(want)))}
	for _, content := range files {
		wantSame(t, testkit.Must(arrowfile.ReadFile(t.Context(), save(t, content), arrowfile.Options{})), want)
	}
}

func TestEncodings(t *testing.T) {
	want := everyType(700)
	for name, encode := range encoders {
		t.Run(name, func(t *testing.T) {
			path := save(t, encode(inThirds(want)...))
			wantSame(t, testkit.Must(arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})), want)
			for _, rows := range []int{13, 140, 699, 1 << 20} {
				wantSame(t, inBatches(t, path, rows), want)
			}
			some := testkit.Must(table.New(testkit.Must(want.Column("word")), testkit.Must(want.Column("bool"))))
			wantSame(t, testkit.Must(arrowfile.ReadFile(t.Context(), path, arrowfile.Options{Columns: []string{"word", "bool"}})), some)
			wantSame(t, inBatches(t, path, 1, "word", "bool"), some)
		})
	}
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeGroupsStream(t *testing.T) {
	const rows = 2 << 20
	column := testkit.Must(table.NewColumn("x", table.Data{Type: table.Type{Kind: table.FloatKind}, Values: make([]float64, rows)}))
	batch := testkit.Must(arrowfile.ToArrow(testkit.Must(table.New(column))))
	for _, encode := range []encoder{asParquet(parquet.WithDictionaryDefault(false)), asArrowFile(), asArrowStream()} {
		f := testkit.Must(arrowfile.Open(t.Context(), save(t, encode(batch)), arrowfile.Options{BatchRows: 1000}))
		read := 0
		bytes := allocatedBy(func() {
			for batch, err := range f.Batches(t.Context(), []string{"x"}) {
				if read += testkit.Must(batch, err).Len(); read == 3000 {
					break
				}
			}
		})
		if read != 3000 || bytes > 8*rows/3 {
			t.Errorf("%d rows took %d bytes, of a column of %d", read, bytes, 8*rows)
		}
	}
}

func TestOtherColumnsAreNotRead(t *testing.T) {
	type row struct {
		Text string
		N    int
	}
	want := testkit.Must(table.FromRows([]row{{"the marker", 1}, {"the marker", 2}}))
	for _, name := range []string{"parquet", "arrow stream"} {
		content := encoders[name](testkit.Must(arrowfile.ToArrow(want)))
		at := bytes.Index(content, []byte("the marker"))
		copy(content[at-12:], bytes.Repeat([]byte{0x7f}, 12)) // over its length or its offsets
		path := save(t, content)
		_, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
		wantError(t, err, path, `"Text"`, "damaged")
		numbers := testkit.Must(table.New(want.Columns()[1]))
		wantSame(t, testkit.Must(arrowfile.ReadFile(t.Context(), path, arrowfile.Options{Columns: []string{"N"}})), numbers)
		wantSame(t, inBatches(t, path, 1, "N"), numbers)
	}
}

func TestRefusedColumns(t *testing.T) {
	pair := arrow.StructOf(arrow.Field{Name: "x", Type: arrow.BinaryTypes.String}, arrow.Field{Name: "y", Type: arrow.PrimitiveTypes.Int8})
	batch := batchOf(
		arrayOf(arrow.ListOf(pair), `[[{"x": "x", "y": 1}], null]`),
		arrayOf(arrow.PrimitiveTypes.Int8, `[1, 2]`),
		arrayOf(&arrow.Decimal256Type{Precision: 39}, `["1", "2"]`),
		arrayOf(arrow.FixedWidthTypes.Time64us, `[1, 2]`),
		arrayOf(arrow.MapOf(arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean), `[[], [{"key": "k", "value": true}]]`),
		arrayOf(arrow.BinaryTypes.String, `["x", null]`))
	_, err := arrowfile.FromArrow(batch)
	wantError(t, err, `"a" is nested`)
	for _, name := range []string{"parquet", "arrow file", "arrow stream zstd"} {
		path := save(t, encoders[name](batch))
		f := testkit.Must(arrowfile.Open(t.Context(), path, arrowfile.Options{}))
		want := []table.Field{{Name: "b", Type: table.Type{Kind: table.IntKind}}, {Name: "f", Type: table.Type{Kind: table.StringKind}}}
		if omitted := f.Omitted(); !slices.Equal(f.Fields(), want) || len(omitted) != 4 || omitted[3] != (arrowfile.Omission{Name: "e", Reason: "is nested"}) {
			t.Errorf("%s has %v and omits %v", name, f.Fields(), omitted)
		}
		if got := inBatches(t, path, 1, "f", "b").String(); got != "f     b\nx     1\nnull  2\n" {
			t.Errorf("%s has the rows\n%s", name, got)
		}
		for columns, message := range map[string]string{
			"": `"a" is nested; name the other columns`, "b e": `"e" is nested`, "c": `"c" is a decimal of 39 digits`,
			"d": `"d" has the type`, "B": `the nearest is "b"`, "b b": "twice",
		} {
			_, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{Columns: strings.Fields(columns)})
			wantError(t, err, path, message)
			wantError(t, errorOf(t.Context(), f, strings.Fields(columns)...), path, message)
		}
	}
}

func errorOf(ctx context.Context, f *arrowfile.File, columns ...string) error {
	_, err := testkit.Collect(f.Batches(ctx, columns))
	return err
}

func TestNamesakes(t *testing.T) {
	a := arrayOf(arrow.PrimitiveTypes.Int8, `[1]`)
	field := arrow.Field{Name: "x", Type: a.DataType()}
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{field, field}, nil), []arrow.Array{a, a}, 1)
	_, err := arrowfile.ReadFile(t.Context(), save(t, asArrowFile()(batch)), arrowfile.Options{})
	wantError(t, err, `"x" shares its name`, "no other can be read")
}

func TestOtherFormats(t *testing.T) {
	paths := []string{t.TempDir()}
	for _, text := range []string{"", "a", "a,b\n1,2\n", "PAR1,PAR2\n1,2\n", "ARROW1,ARROW2\n", "PARENT\n", "\xff\xfea\x00"} {
		paths = append(paths, save(t, []byte(text)))
	}
	for _, path := range paths {
		_, opening := arrowfile.Open(t.Context(), path, arrowfile.Options{})
		_, reading := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
		if wantError(t, opening, path); !errors.Is(opening, arrowfile.ErrFormat) || !errors.Is(reading, arrowfile.ErrFormat) {
			t.Errorf("got %v and %v, want ErrFormat", opening, reading)
		}
	}
	if _, err := arrowfile.Open(t.Context(), filepath.Join(t.TempDir(), "missing"), arrowfile.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
}

func TestCancellation(t *testing.T) {
	for _, write := range writers {
		path := save(t, written(write, everyType(30)))
		f := testkit.Must(arrowfile.Open(t.Context(), path, arrowfile.Options{BatchRows: 10}))
		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range f.Batches(ctx, []string{"text"}) {
			errs = append(errs, err)
			cancel()
		}
		cancel()
		if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
			t.Errorf("Batches gave %v, want one batch and the cancellation", errs)
		}
		if _, err := arrowfile.ReadFile(ctx, path, arrowfile.Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("ReadFile gave %v", err)
		}
	}
}

func TestFileHoldsNothingOpen(t *testing.T) {
	path := save(t, written(arrowfile.WriteParquet, everyType(3)))
	f := testkit.Must(arrowfile.Open(t.Context(), path, arrowfile.Options{}))
	check(errorOf(t.Context(), f, "text"))
	check(os.Remove(path))
	if err := errorOf(t.Context(), f, "text"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a removed file", err)
	}
	check(os.WriteFile(path, asParquet()(batchOf(arrayOf(arrow.PrimitiveTypes.Int8, `[1]`))), 0o600))
	wantError(t, errorOf(t.Context(), f, "a"), path, "changed since it was opened")
}

func TestPanicsOfTheCallerPassThrough(t *testing.T) {
	f := testkit.Must(arrowfile.Open(t.Context(), save(t, written(arrowfile.WriteParquet, everyType(3))), arrowfile.Options{}))
	defer func() {
		if got := recover(); got != "mine" {
			t.Errorf("recovered %v", got)
		}
	}()
	for _, err := range f.Batches(t.Context(), []string{"text"}) {
		check(err)
		panic("mine")
	}
}

// A disk fails once it is full, and must not be closed.
type disk struct{ free int }

var errFull = errors.New("the disk is full")

func (d *disk) Write(p []byte) (int, error) {
	if d.free -= len(p); d.free < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func (d *disk) Close() error { panic("closed") }

func TestWriteErrors(t *testing.T) {
	rows := everyType(20)
	binary := testkit.Must(table.FromRows([]struct{ S string }{{"fine"}, {"\xff"}}))
	for name, write := range writers {
		size := len(written(write, rows))
		for free, want := range map[int]error{0: errFull, size / 2: errFull, size - 1: errFull, size: nil} {
			if err := write(&disk{free}, rows); !errors.Is(err, want) {
				t.Errorf("%s with %d of %d bytes free: got %v, want %v", name, free, size, err, want)
			}
		}
		wantError(t, write(io.Discard, binary), `"S"`, "row index 1", "UTF-8")
	}
}

func TestOpenKeepsToItsColumns(t *testing.T) {
	whole := everyType(3)
	path := save(t, written(arrowfile.WriteParquet, whole))
	f := testkit.Must(arrowfile.Open(t.Context(), path, arrowfile.Options{Columns: []string{"word", "bool"}}))
	if want := []table.Field{whole.Fields()[9], whole.Fields()[0]}; !slices.Equal(f.Fields(), want) {
		t.Errorf("got the fields %v, want %v", f.Fields(), want)
	}
	check(errorOf(t.Context(), f, "bool"))
	wantError(t, errorOf(t.Context(), f, "text"), path, `"text"`)
	_, err := arrowfile.Open(t.Context(), path, arrowfile.Options{BatchRows: -1})
	wantError(t, err, path, "-1 rows")
}
