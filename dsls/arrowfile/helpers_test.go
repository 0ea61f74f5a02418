package arrowfile_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// save returns a path without an extension, since formats are told by their content.
func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "data")
	check(os.WriteFile(path, content, 0o600))
	return path
}

func written(write func(io.Writer, *table.Table) error, t *table.Table) []byte {
	var out bytes.Buffer
	check(write(&out, t))
	return out.Bytes()
}

func cells(c *table.Column) []string {
	out := make([]string, c.Len())
	for row := range out {
		if out[row] = c.Text(row); c.Value(row) == nil {
			out[row] = "null"
		}
	}
	return out
}

func wantSame(t *testing.T, got, want *table.Table) {
	t.Helper()
	if !slices.Equal(got.Fields(), want.Fields()) || got.Len() != want.Len() {
		t.Fatalf("got %d rows of %v, want %d of %v", got.Len(), got.Fields(), want.Len(), want.Fields())
	}
	for k, c := range got.Columns() {
		wanted := cells(want.Columns()[k])
		for row, cell := range cells(c) {
			if cell != wanted[row] {
				t.Fatalf("%s[%d] = %q, want %q", c.Name(), row, cell, wanted[row])
			}
		}
	}
}

func wantCompact(t *testing.T, got *table.Table) {
	t.Helper()
	for k, c := range testkit.Must(table.Concat(got)).Columns() {
		if have, want := reflect.TypeOf(got.Columns()[k].Data().Values), reflect.TypeOf(c.Data().Values); have != want {
			t.Errorf("%s is held as %v, want %v", c.Name(), have, want)
		}
	}
}

// inBatches reads the columns with Batches, and checks the length and layout of each batch.
func inBatches(t *testing.T, path string, rows int, columns ...string) *table.Table {
	t.Helper()
	f := testkit.Must(arrowfile.Open(t.Context(), path, arrowfile.Options{BatchRows: rows}))
	var batches []*table.Table
	for batch, err := range f.Batches(t.Context(), columns) {
		if err != nil {
			t.Fatal(err)
		}
		if n := len(batches); batch.Len() == 0 || batch.Len() > rows || n > 0 && batches[n-1].Len() != rows {
			t.Fatalf("batch %d has %d rows, or follows a short one; want %d", n, batch.Len(), rows)
		}
		wantCompact(t, batch)
		batches = append(batches, batch)
	}
	if len(batches) == 0 {
		return testkit.Must(table.Empty(f.Fields()))
	}
	return testkit.Must(table.Concat(batches...))
}

// everyType returns random rows in every layout, with scattered nulls, long runs of them, and none.
func everyType(rows int) *table.Table {
	random := rand.New(rand.NewPCG(1, uint64(rows)))
	decimal := func(s string) any { return testkit.Must(table.ParseDecimal(s)) }
	oneOf := func(xs ...any) func() any { return func() any { return xs[random.IntN(len(xs))] } }
	var columns []*table.Column
	add := func(name string, t table.Type, value func() any) {
		values := make([]any, rows)
		for row := range values {
			if null := []bool{random.IntN(5) == 0, row/50%3 == 1, false}[len(columns)%3]; !null {
				values[row] = value()
			}
		}
		columns = append(columns, testkit.Must(table.FromValues(table.Field{Name: name, Type: t}, values)))
	}
	add("bool", table.Type{Kind: table.BoolKind}, oneOf(true, false))
	add("small", table.Type{Kind: table.IntKind}, oneOf(int64(-128), int64(0), int64(127)))
	add("medium", table.Type{Kind: table.IntKind}, func() any { return random.Int64N(70000) })
	add("large", table.Type{Kind: table.IntKind}, oneOf(int64(math.MinInt64), int64(7), int64(math.MaxInt64)))
	add("float", table.Type{Kind: table.FloatKind}, oneOf(0.1, math.NaN(), math.Inf(-1), 5e-324))
	add("price", table.Type{Kind: table.DecimalKind, Scale: 2}, oneOf(decimal("-0.01"), decimal("12345.67")))
	nines := strings.Repeat("9", 35) + ".999"
	add("wide", table.Type{Kind: table.DecimalKind, Scale: 3}, oneOf(decimal(nines), decimal("-"+nines), decimal("1.5")))
	add("date", table.Type{Kind: table.DateKind}, func() any { return table.Date(random.IntN(100000) - 50000) })
	add("time", table.Type{Kind: table.TimeKind}, func() any { return time.UnixMicro(random.Int64N(1<<55) - 1<<54) })
	add("word", table.Type{Kind: table.StringKind}, oneOf("", "żółw", "b", "a\x00"))
	add("text", table.Type{Kind: table.StringKind}, func() any { return fmt.Sprint("text number ", random.Int()) })
	return testkit.Must(table.New(columns...))
}

func arrayOf(t arrow.DataType, json string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(json))
	return testkit.Must(a, err)
}

// batchOf names the arrays a, b, c and so on.
func batchOf(arrays ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for k, a := range arrays {
		fields = append(fields, arrow.Field{Name: string(rune('a' + k)), Type: a.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// An encoder makes a file with arrow-go's writers, with a row group or a record batch for each batch.
type encoder func(batches ...arrow.RecordBatch) []byte

type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func encoderOf(start func(io.Writer, *arrow.Schema) batchWriter) encoder {
	return func(batches ...arrow.RecordBatch) []byte {
		var out bytes.Buffer
		w := start(&out, batches[0].Schema())
		for _, batch := range batches {
			check(w.Write(batch))
		}
		check(w.Close())
		return out.Bytes()
	}
}

func asParquet(options ...parquet.WriterProperty) encoder {
	return encoderOf(func(w io.Writer, s *arrow.Schema) batchWriter {
		return testkit.Must(pqarrow.NewFileWriter(s, w, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	})
}

func asArrowFile(options ...ipc.Option) encoder {
	return encoderOf(func(w io.Writer, s *arrow.Schema) batchWriter {
		return testkit.Must(ipc.NewFileWriter(w, append([]ipc.Option{ipc.WithSchema(s)}, options...)...))
	})
}

func asArrowStream(options ...ipc.Option) encoder {
	return encoderOf(func(w io.Writer, s *arrow.Schema) batchWriter {
		return ipc.NewWriter(w, append([]ipc.Option{ipc.WithSchema(s)}, options...)...)
	})
}

var encoders = map[string]encoder{
	"parquet":        asParquet(),
	"parquet plain":  asParquet(parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Snappy)),
	"parquet brotli": asParquet(parquet.WithCompression(compress.Codecs.Brotli), parquet.WithCompressionLevel(1)),
	"parquet v2 with full dictionaries": asParquet(parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Zstd),
		parquet.WithBatchSize(16), parquet.WithDataPageSize(200), parquet.WithDictionaryPageSizeLimit(600)),
	"parquet deltas": asParquet(parquet.WithDictionaryDefault(false),
		parquet.WithEncodingFor("text", parquet.Encodings.DeltaByteArray), parquet.WithEncodingFor("word", parquet.Encodings.DeltaLengthByteArray),
		parquet.WithEncodingFor("large", parquet.Encodings.DeltaBinaryPacked), parquet.WithEncodingFor("float", parquet.Encodings.ByteStreamSplit)),
	"arrow file":        asArrowFile(),
	"arrow file lz4":    asArrowFile(ipc.WithLZ4()),
	"arrow stream":      asArrowStream(),
	"arrow stream zstd": asArrowStream(ipc.WithZstd()),
}

// inThirds returns the rows as batches of unequal lengths.
func inThirds(t *table.Table) []arrow.RecordBatch {
	all, n := testkit.Must(arrowfile.ToArrow(t)), int64(t.Len())
	return []arrow.RecordBatch{all.NewSlice(0, n/5), all.NewSlice(n/5, n/2), all.NewSlice(n/2, n)}
}
