package textfile

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func written(t *table.Table) string {
	var text strings.Builder
	testkit.Must(0, WriteCSV(&text, t))
	return text.String()
}

func TestWriteCSV(t *testing.T) {
	type row struct{ A, B *string }
	rows := testkit.Must(table.FromRows([]row{{new("x"), nil}, {new(""), new("")}, {}, {new(`a "b"`), new(" c")}}))
	text := written(rows)
	if want := "A,B\nx,\n\"\",\"\"\n\\N,\n\"a \"\"b\"\"\",\" c\"\n"; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
	if got := describe(testkit.Must(ReadFile(t.Context(), testkit.TempFile(t, "f.csv", text), Options{}))); got != describe(rows) {
		t.Errorf("got %q back, want %q", got, describe(rows))
	}
	err := WriteCSV(io.Discard, testkit.Must(table.FromRows([]row{{A: new("\xe9")}})))
	if err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomValue(random *rand.Rand, t table.Type) any {
	const firstDay, days = -719528, 3652425 // the years with four digits
	integer := int64(random.Uint64()) >> random.IntN(64)
	switch t.Kind {
	case table.BoolKind:
		return integer < 0
	case table.IntKind:
		return integer
	case table.FloatKind:
		return pick(random, math.Float64frombits(random.Uint64()), random.NormFloat64(), float64(integer), 0.5, math.Copysign(0, -1), math.Inf(1), math.NaN())
	case table.DecimalKind:
		return table.Decimal{Unscaled: table.Int128{Lo: uint64(integer), Hi: pick(random, integer>>63, integer>>4)}, Scale: t.Scale}
	case table.DateKind:
		return table.Date(firstDay + random.IntN(days))
	case table.TimeKind:
		return time.UnixMicro(firstDay*microsPerDay + random.Int64N(days*microsPerDay))
	}
	text := ""
	for range random.IntN(4) {
		text += pick(random, "a", "é", "1", "0", ".", " ", ",", ";", "\t", "|", `"`, "\n", "\r", "NA", `\N`, "#", "\x1a", "\ufeff", "Total")
	}
	return text
}

func randomTable(random *rand.Rand) *table.Table {
	columns, rows := make([]*table.Column, 1+random.IntN(4)), random.IntN(pick(random, 5, 300))
	for col := range columns {
		t := table.Type{Kind: table.BoolKind + table.Kind(random.IntN(int(table.StringKind)))}
		if t.Kind == table.DecimalKind {
			t.Scale = random.IntN(table.MaxDigits + 1)
		}
		values := make([]any, rows)
		for row := range values {
			if random.IntN(4) > 0 {
				values[row] = randomValue(random, t)
			}
		}
		columns[col] = testkit.Must(table.FromValues(table.Field{Name: fmt.Sprintf("c%s%d", pick(random, "", `,"`), col), Type: t}, values))
	}
	return testkit.Must(table.New(columns...))
}

func TestRandomRoundTrips(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := randomTable(random)
		text := written(want)
		path := testkit.TempFile(t, "f.csv", pick(random, text, testkit.Gzip(text), utf16(text)))
		opts := Options{CSV: csv.Options{Separator: ',', Header: csv.WithHeader, Skip: csv.None, Footer: csv.None}, BatchBytes: 1 + random.IntN(200)}
		inferred, err := readBothWays(t, path, opts)
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, text, err)
		}

		opts.Types = map[string]table.Type{}
		for col, c := range want.Columns() {
			opts.Types[c.Name()] = c.Type()
			if got := inferred.Columns()[col]; got.Type() == c.Type() && describeColumn(got) != describeColumn(c) {
				t.Fatalf("seed %d: inferred %q, want %q", seed, describeColumn(got), describeColumn(c))
			}
		}
		got, err := readBothWays(t, path, opts)
		if err != nil {
			t.Fatalf("seed %d: %q: %v", seed, text, err)
		}
		if describe(got) != describe(want) {
			t.Fatalf("seed %d: got %q, want %q", seed, describe(got), describe(want))
		}
	}
}
