package arrowfile_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var (
	primitive = arrow.PrimitiveTypes
	fixed     = arrow.FixedWidthTypes
	binaries  = arrow.BinaryTypes
)

func dictionaryOf(values arrow.Array, indices string) arrow.Array {
	t := &arrow.DictionaryType{IndexType: primitive.Uint8, ValueType: values.DataType()}
	return array.NewDictionaryArray(t, arrayOf(t.IndexType, indices), values)
}

func halves(bits ...uint16) arrow.Array {
	values := memory.NewBufferBytes(arrow.Uint16Traits.CastToBytes(bits))
	return array.MakeFromData(array.NewData(fixed.Float16, len(bits), []*memory.Buffer{nil, values}, nil, 0, 0))
}

// Each case has three rows, and says what else holds for its type.
const shared, notInParquet = 1, 2

var typeCases = []struct {
	array      arrow.Array
	kind, want string
	flags      int
}{
	{arrayOf(fixed.Boolean, `[true, null, false]`), "bool", "true null false", 0},
	{arrayOf(primitive.Int8, `[-128, null, 127]`), "int", "-128 null 127", shared},
	{arrayOf(primitive.Int16, `[-32768, null, 128]`), "int", "-32768 null 128", shared},
	{arrayOf(primitive.Int32, `[-2147483648, null, 1]`), "int", "-2147483648 null 1", shared},
	{arrayOf(primitive.Int64, `[2147483648, null, -1]`), "int", "2147483648 null -1", shared},
	{arrayOf(primitive.Uint8, `[255, null, 0]`), "int", "255 null 0", 0},
	{arrayOf(primitive.Uint16, `[65535, null, 0]`), "int", "65535 null 0", 0},
	{arrayOf(primitive.Uint32, `[4294967295, null, 0]`), "int", "4294967295 null 0", 0},
	{arrayOf(primitive.Uint64, `[18446744073709551615, null, 0]`), "decimal(0)", "18446744073709551615 null 0", 0},
	{halves(0xbe00, 0x0001, 0x7c00), "float", "-1.5 5.960464477539063e-08 +Inf", 0},
	{arrayOf(primitive.Float32, `[0.1, null, -2]`), "float", "0.10000000149011612 null -2", 0},
	{arrayOf(primitive.Float64, `[0.1, null, -2]`), "float", "0.1 null -2", shared},
	{arrayOf(&arrow.Decimal32Type{Precision: 5, Scale: 2}, `["-1.25", null, "3"]`), "decimal(2)", "-1.25 null 3.00", shared | notInParquet},
	{arrayOf(&arrow.Decimal64Type{Precision: 12, Scale: 1}, `["-1.5", null, "3"]`), "decimal(1)", "-1.5 null 3.0", shared | notInParquet},
	{arrayOf(&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["-1.25", null, "3"]`), "decimal(2)", "-1.25 null 3.00", shared},
	{arrayOf(&arrow.Decimal256Type{Precision: 38, Scale: 1}, `["-1.5", null, "3"]`), "decimal(1)", "-1.5 null 3.0", notInParquet},
	{arrayOf(fixed.Date32, `[-1, null, 365]`), "date", "1969-12-31 null 1971-01-01", shared},
	{arrayOf(fixed.Date64, `[-86400000, null, 0]`), "date", "1969-12-31 null 1970-01-01", 0},
	{arrayOf(fixed.Timestamp_s, `[-1, null, 1]`), "time", "1969-12-31T23:59:59Z null 1970-01-01T00:00:01Z", 0},
	{arrayOf(fixed.Timestamp_ms, `[0, null, 1]`), "time", "1970-01-01T00:00:00Z null 1970-01-01T00:00:00.001Z", 0},
	{arrayOf(&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "+02:00"}, `[null, null, 1]`), "time", "null null 1970-01-01T00:00:00.000001Z", shared},
	{arrayOf(fixed.Timestamp_ns, `[-1000, null, null]`), "time", "1969-12-31T23:59:59.999999Z null null", 0},
	{arrayOf(binaries.String, `["b", null, "aa"]`), "string", "b null aa", shared},
	{arrayOf(binaries.LargeString, `["b", null, "aa"]`), "string", "b null aa", shared},
	{arrayOf(binaries.Binary, `["/w==", null, "YQ=="]`), "string", "\xff null a", shared},
	{arrayOf(binaries.LargeBinary, `["/w==", null, "YQ=="]`), "string", "\xff null a", shared},
	{arrayOf(binaries.StringView, `["short", null, "too_long_to_be_inline"]`), "string", "short null too_long_to_be_inline", notInParquet},
	{arrayOf(&arrow.FixedSizeBinaryType{ByteWidth: 2}, `["YWI=", null, "Y2Q="]`), "string", "ab null cd", 0},
	{array.NewNull(3), "string", "null null null", 0},
	{array.NewExtensionArrayWithStorage(testkit.Must(extensions.NewJSONType(binaries.String)), arrayOf(binaries.String, `["1", null, "[]"]`)), "string", "1 null []", notInParquet},
	{dictionaryOf(arrayOf(binaries.String, `["z", "a", "z"]`), `[2, null, 1]`), "string", "z null a", notInParquet},
	{dictionaryOf(arrayOf(binaries.StringView, `["z", null]`), `[0, 1, null]`), "string", "z null null", notInParquet},
	{dictionaryOf(arrayOf(primitive.Float32, `[0.5, null, 2]`), `[2, 1, 0]`), "float", "2 null 0.5", notInParquet},
	{dictionaryOf(arrayOf(binaries.String, `[]`), `[null, null, null]`), "string", "null null null", notInParquet},
}

func TestTypes(t *testing.T) {
	for _, test := range typeCases {
		t.Run(test.array.DataType().String(), func(t *testing.T) {
			batch, want := batchOf(test.array), strings.Fields(test.want)
			expect := func(how string, got *table.Table, want []string) {
				if c := got.Columns()[0]; c.Type().String() != test.kind || !slices.Equal(cells(c), want) {
					t.Errorf("%s: got the %v %q, want the %s %q", how, c.Type(), cells(c), test.kind, want)
				}
			}
			for from := range int64(4) {
				for to := from; to < 4; to++ {
					expect(fmt.Sprintf("[%d:%d]", from, to), testkit.Must(arrowfile.FromArrow(batch.NewSlice(from, to))), want[from:to])
				}
			}
			sixfold := slices.Repeat([]arrow.RecordBatch{batch}, 6)
			expect("several batches", testkit.Must(arrowfile.FromArrow(sixfold...)), slices.Repeat(want, 6))
			formats := map[string]encoder{"file": asArrowFile(ipc.WithZstd()), "stream": asArrowStream()}
			if test.flags&notInParquet == 0 {
				formats["parquet"] = asParquet()
				formats["plain parquet"] = asParquet(parquet.WithDictionaryDefault(false), parquet.WithStoreDecimalAsInteger(true))
			}
			for name, encode := range formats {
				expect(name, inBatches(t, save(t, encode(sixfold...)), 2), slices.Repeat(want, 6))
			}
		})
	}
}

func address(slice any) unsafe.Pointer { return reflect.ValueOf(slice).UnsafePointer() }

func TestFromArrowShares(t *testing.T) {
	for _, test := range typeCases {
		if test.flags&shared == 0 {
			continue
		}
		d, buffers := testkit.Must(arrowfile.FromArrow(batchOf(test.array).NewSlice(1, 3))).Columns()[0].Data(), test.array.Data().Buffers()
		values := d.Values
		if d.Type.Kind == table.StringKind {
			if values = d.Texts.Offsets; address(d.Texts.Bytes) != address(buffers[2].Bytes()) {
				t.Errorf("the text of %v was copied", test.array.DataType())
			}
		}
		if address(values) != address(buffers[1].Bytes()[reflect.TypeOf(values).Elem().Size():]) {
			t.Errorf("%v was copied", test.array.DataType())
		}
	}
}

func TestToArrowShares(t *testing.T) {
	texts := table.Texts{Bytes: "abc", Offsets: []int64{0, 1, 3}}
	for kind, values := range map[table.Kind]any{
		table.IntKind: []int64{1, 2}, table.FloatKind: []float64{1, 2}, table.DecimalKind: []table.Int128{{Lo: 1}, {Lo: 2}},
		table.DateKind: []int32{1, 2}, table.TimeKind: []int64{1, 2}, table.StringKind: nil,
	} {
		d := table.Data{Type: table.Type{Kind: kind}, Values: values, Nulls: []bool{false, true}}
		if values == nil {
			d.Texts, values = texts, texts.Offsets
		}
		a := testkit.Must(arrowfile.ToArrow(testkit.Must(table.New(testkit.Must(table.NewColumn("x", d)))))).Column(0)
		buffers := a.Data().Buffers()
		if address(buffers[1].Bytes()) != address(values) || len(buffers) > 2 && address(buffers[2].Bytes()) != address(texts.Bytes) {
			t.Errorf("%v was copied", d.Type)
		}
	}
}

func TestArrowReadsWhatIsWritten(t *testing.T) {
	want := everyType(300)
	batch := testkit.Must(arrowfile.ToArrow(want))
	check(array.ValidateRecordFull(batch))
	if empty := testkit.Must(arrowfile.ToArrow(testkit.Must(table.Empty(want.Fields())))); !empty.Schema().Equal(batch.Schema()) {
		t.Errorf("the schema depends on the rows: %v and %v", empty.Schema(), batch.Schema())
	}
	file := testkit.Must(ipc.NewFileReader(bytes.NewReader(written(arrowfile.WriteArrow, want))))
	wantSame(t, testkit.Must(arrowfile.FromArrow(testkit.Must(file.RecordBatch(0)))), want)
	content := bytes.NewReader(written(arrowfile.WriteParquet, want))
	rows := array.NewTableReader(testkit.Must(pqarrow.ReadTable(t.Context(), content, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)), -1)
	rows.Next()
	wantSame(t, testkit.Must(arrowfile.FromArrow(rows.RecordBatch())), want)
}

func TestChangingDictionaries(t *testing.T) {
	var batches []arrow.RecordBatch
	for _, entries := range []string{`["x", "y"]`, `["x", "y", "z"]`, `["q", "p"]`} {
		values := arrayOf(binaries.String, entries)
		batches = append(batches, batchOf(dictionaryOf(values, fmt.Sprintf("[%d, 0]", values.Len()-1))))
	}
	for _, deltas := range []bool{false, true} {
		got := testkit.Must(arrowfile.ReadFile(t.Context(), save(t, asArrowStream(ipc.WithDictionaryDeltas(deltas))(batches...)), arrowfile.Options{}))
		if got := strings.Join(cells(got.Columns()[0]), ""); got != "yxzxpq" {
			t.Errorf("deltas %t: got %s", deltas, got)
		}
	}
}

func TestLossIsAnError(t *testing.T) {
	int96 := encoderOf(func(w io.Writer, s *arrow.Schema) batchWriter {
		return testkit.Must(pqarrow.NewFileWriter(s, w, nil, pqarrow.NewArrowWriterProperties(pqarrow.WithDeprecatedInt96Timestamps(true))))
	})
	for _, test := range []struct {
		array   arrow.Array
		want    string
		formats []encoder
	}{
		{arrayOf(fixed.Timestamp_ns, `[1000, null, 1001]`), "not a whole number of microseconds", []encoder{asArrowFile(), asParquet(), int96}},
		{arrayOf(fixed.Timestamp_ms, `[0, null, 9223372036854776]`), "too far", []encoder{asArrowFile(), asParquet()}},
		{arrayOf(fixed.Date64, `[0, null, 1]`), "not a whole number of days", []encoder{asArrowFile()}},
		{dictionaryOf(arrayOf(binaries.String, `["a"]`), `[0, null, 1]`), "the code 1", []encoder{asArrowFile()}},
	} {
		batches := []arrow.RecordBatch{batchOf(test.array).NewSlice(0, 2), batchOf(test.array)}
		_, err := arrowfile.FromArrow(batches...)
		wantError(t, err, `"a"`, "row index 4", test.want)
		for _, encode := range test.formats {
			path := save(t, encode(batches...))
			_, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
			wantError(t, err, path, `"a"`, "row index 4", test.want)
		}
	}
}

func TestFromArrowErrors(t *testing.T) {
	_, err := arrowfile.FromArrow()
	wantError(t, err, "no record batches")
	_, err = arrowfile.FromArrow(batchOf(arrayOf(primitive.Int8, `[1]`)), batchOf(arrayOf(primitive.Float64, `[1]`)))
	wantError(t, err, "int", "float")
	_, err = arrowfile.FromArrow(batchOf(arrayOf(&arrow.Decimal128Type{Precision: 5, Scale: -2}, `[null]`)))
	wantError(t, err, `"a"`, "scale -2")
}
