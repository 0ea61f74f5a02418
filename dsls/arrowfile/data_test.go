package arrowfile_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type expectedColumn struct {
	Name, Type          string
	Nulls, Distinct     int
	Values, First       []any
	Last, Min, Max, Sum any
}

func TestPublishedFiles(t *testing.T) {
	dir := testenv.Data(t, "parquet")
	var expected map[string]struct {
		Rows    int
		Columns []expectedColumn
	}
	decoder := json.NewDecoder(bytes.NewReader(testkit.Must(os.ReadFile(filepath.Join(dir, "expected.json")))))
	decoder.UseNumber()
	check(decoder.Decode(&expected))
	if paths := testkit.Must(filepath.Glob(filepath.Join(dir, "*.parquet"))); len(paths) == 0 || len(paths) != len(expected) {
		t.Fatalf("%d files have %d descriptions", len(paths), len(expected))
	}
	for name, file := range expected {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name)
			for _, want := range file.Columns {
				got, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{Columns: []string{want.Name}})
				if strings.Contains(want.Type, "<") {
					wantError(t, err, path, fmt.Sprintf("%q is nested", want.Name))
					continue
				}
				if err != nil || got.Len() != file.Rows {
					t.Fatalf("%s: got %v, %v; want %d rows", want.Name, got, err, file.Rows)
				}
				want.check(t, got.Columns()[0])
				wantCompact(t, got)
				wantSame(t, inBatches(t, path, file.Rows/7+1, want.Name), got)
			}
		})
	}
}

func (want expectedColumn) check(t *testing.T, c *table.Column) {
	types := map[string]string{
		"bool": "bool", "int8": "int", "int16": "int", "int32": "int", "int64": "int", "uint64": "decimal(0)", "float": "float",
		"double": "float", "string": "string", "binary": "string", "timestamp[us]": "time",
	}
	if c.Type().String() != cmp.Or(types[want.Type], "decimal(2)") || c.Stats().Nulls != want.Nulls {
		t.Errorf("%s is %v with %d nulls, want %s with %d", want.Name, c.Type(), c.Stats().Nulls, want.Type, want.Nulls)
	}
	same := func(what string, got, want any) {
		if _, ok := got.(float64); ok && want != nil {
			want = testkit.Must(strconv.ParseFloat(fmt.Sprint(want), 64))
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: %s is %v, want %v", c.Name(), what, got, want)
		}
	}
	var all, present []any
	for row := range c.Len() {
		v := c.Value(row)
		if moment, ok := v.(time.Time); ok {
			v = moment.UnixMicro()
		}
		if all = append(all, v); v != nil {
			present = append(present, v)
		}
	}
	for row, v := range slices.Concat(want.Values, want.First) {
		same(fmt.Sprint("row ", row), all[row], v)
	}
	if want.Values != nil {
		return
	}
	distinct, sum := map[any]bool{}, 0.0
	for _, v := range present {
		distinct[v] = true
		sum += magnitude(v)
	}
	order := func(a, b any) int {
		return cmp.Or(cmp.Compare(magnitude(a), magnitude(b)), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	}
	same("the last", all[len(all)-1], want.Last)
	same("the number of values", len(distinct), want.Distinct)
	same("the least", slices.MinFunc(present, order), want.Min)
	same("the greatest", slices.MaxFunc(present, order), want.Max)
	if want.Sum != nil && math.Abs(sum-magnitude(want.Sum)) > 1e-12*math.Abs(sum) {
		t.Errorf("%s: the sum is %v, want %v", c.Name(), sum, want.Sum)
	}
}

// magnitude is zero for strings.
func magnitude(v any) float64 {
	switch v := v.(type) {
	case string:
		return 0
	case bool:
		return map[bool]float64{true: 1}[v]
	}
	return testkit.Must(strconv.ParseFloat(fmt.Sprint(v), 64))
}

func TestPublishedDeltas(t *testing.T) {
	stem := testenv.Data(t, "parquet/delta_encoding_optional_column")
	got := testkit.Must(arrowfile.ReadFile(t.Context(), stem+".parquet", arrowfile.Options{}))
	want := testkit.Must(csv.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(stem + "_expect.csv")))).ReadAll())[1:]
	if got.Len() != len(want) || len(got.Fields()) != len(want[0]) {
		t.Fatalf("got %d rows of %v, want %d of %d columns", got.Len(), got.Fields(), len(want), len(want[0]))
	}
	for k, c := range got.Columns() {
		for row := range want {
			if c.Text(row) != want[row][k] {
				t.Errorf("%s[%d] = %q, want %q", c.Name(), row, c.Text(row), want[row][k])
			}
		}
	}
}

func TestChecksums(t *testing.T) {
	content := testkit.Must(os.ReadFile(testenv.Data(t, "parquet/rle-dict-snappy-checksum.parquet")))
	content[bytes.Index(content, []byte("c95e263a"))]++
	_, err := arrowfile.ReadFile(t.Context(), save(t, content), arrowfile.Options{})
	wantError(t, err, "binary_field", "checksum")
}

func TestDamagedPublishedFiles(t *testing.T) {
	for _, path := range testkit.Must(filepath.Glob(testenv.Data(t, "parquet/*.parquet"))) {
		if content := testkit.Must(os.ReadFile(path)); len(content) < 20_000 {
			t.Run(filepath.Base(path), func(t *testing.T) { corrupt(t, content, *corruptions/5) })
		}
	}
}
