package textfile

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// fuzz wants an error that names the file, or a table that passes a check, and survives being written and read again.
func fuzz(f *testing.F, name string, opts Options, check func(t *testing.T, text string, got *table.Table), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got *table.Table
		var err error
		testkit.InProportion(t, len(text), func() { got, err = Read(t.Context(), name, strings.NewReader(text), opts) })
		if err != nil {
			if e, ok := errors.AsType[*csv.Error](err); !ok || e.File != name {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		check(t, text, got)

		strict := Options{CSV: csv.Options{Separator: ',', Header: csv.WithHeader, Skip: csv.None, Footer: csv.None, Encoding: "utf-8"}, Types: map[string]table.Type{}}
		renamed := make([]*table.Column, len(got.Columns()))
		for col, c := range got.Columns() {
			name := "c" + strconv.Itoa(col) // a header cannot hold every key of JSON
			renamed[col], strict.Types[name] = testkit.Must(table.NewColumn(name, c.Data())), c.Type()
		}
		want := testkit.Must(table.New(renamed...))
		if again, err := Read(t.Context(), "again.csv", strings.NewReader(written(want)), strict); err != nil {
			t.Fatalf("%q is not read back: %v", written(want), err)
		} else if describe(again) != describe(want) {
			t.Fatalf("%q came back as %q", describe(want), describe(again))
		}
	})
}

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d{1,3})?$`)

// checkCell wants a string to be the text of its cell, and a number to be exactly a plain text.
func checkCell(t *testing.T, c *table.Column, row int, text string) {
	switch value := c.Value(row).(type) {
	case string:
		if value != text {
			t.Fatalf("%q is read as %q", text, value)
		}
	case int64, table.Decimal, float64:
		if plainNumber.MatchString(text) {
			got, _ := new(big.Rat).SetString(c.Text(row))
			want, _ := new(big.Rat).SetString(text)
			if x, isFloat := value.(float64); isFloat && x != testkit.Must(strconv.ParseFloat(text, 64)) || !isFloat && got.Cmp(want) != 0 {
				t.Fatalf("%q is read as %v", text, value)
			}
		}
	}
}

// FuzzCSV compares the values with the texts and floats that package csv gives.
func FuzzCSV(f *testing.F) {
	fuzz(f, "f.csv", Options{}, func(t *testing.T, text string, got *table.Table) {
		if strings.Contains(text, "{") || text[0] == 0x1f { // it may be JSON
			return
		}
		cells, err := csv.Read(t.Context(), "f.csv", strings.NewReader(text), csv.Options{})
		if err != nil || cells.Len() != got.Len() || len(cells.Names()) != len(got.Columns()) {
			t.Fatalf("got %q, but package csv has another shape, or %v", describe(got), err)
		}
		for col, c := range got.Columns() {
			floats, err := cells.Floats(col)
			for row, cell := range cells.Strings(col) {
				switch c.Value(row).(type) {
				case string:
					checkCell(t, c, row, cell)
				case int64, table.Decimal, float64:
					if x := testkit.Must(strconv.ParseFloat(c.Text(row), 64)); err == nil && x != floats[row] && !math.IsNaN(x) {
						t.Fatalf("%q is read as %v, and by package csv as %v", cell, x, floats[row])
					}
				}
			}
		}
	},
		"id,price,ok,day\n1,2.50,true,2020-04-13\n-2,1e3,FALSE,NA\n007,,,\\N\n",
		"Sales\n\nwhen;sum\n13.04.2020 15:04;1.234,5\n1.5.2020;-7\n",
		"t\tn\n2020-04-13T15:04:05.123456+02:00\t99999999999999999999\n\"April 13, 2020 3:04 PM UTC\"\tinf\n", "13-Apr-2020|0.1\n4/13/2020|NaN")
}

// FuzzTbl compares the values with the pieces between the bars.
func FuzzTbl(f *testing.F) {
	notPlain := regexp.MustCompile(`(?im)[^\n -~]|^[ |]*\n|^"?sep=`)
	fuzz(f, "f.tbl", Options{}, func(t *testing.T, text string, got *table.Table) {
		text = strings.TrimSuffix(text, "\n")
		if notPlain.MatchString(text + "\n") {
			return
		}
		lines := strings.Split(text, "\n")
		if len(lines) != got.Len() {
			t.Fatalf("got %d rows of %d lines", got.Len(), len(lines))
		}
		for row, line := range lines {
			for col, cell := range strings.Split(line, "|") {
				if col < len(got.Columns()) {
					checkCell(t, got.Columns()[col], row, cell)
				} else if strings.TrimSpace(cell) != "" {
					t.Fatalf("the cell %q is lost", cell)
				}
			}
		}
	}, "1|17.50| a \"b\"|1996-03-13|\n2|-0.04||1996-04-12|\n", "1e3|x\n2|\n")
}

// FuzzJSONLines compares the values with those that encoding/json finds.
func FuzzJSONLines(f *testing.F) {
	fuzz(f, "f.jsonl", Options{}, func(t *testing.T, text string, got *table.Table) {
		row := 0
		for line := range strings.Lines(text) {
			var object map[string]json.RawMessage
			if line = strings.TrimSpace(line); line == "" {
				continue
			} else if json.Unmarshal([]byte(line), &object) != nil { // it has a NaN, a mark or another encoding
				return
			}
			for key, value := range object {
				c, cell := testkit.Must(got.Column(key)), string(value)
				if value[0] == '"' {
					testkit.Must(0, json.Unmarshal(value, &cell))
				}
				if isNull := c.Value(row) == nil; isNull != (string(value) == "null") && (value[0] != '"' || c.Type().Kind == table.StringKind) {
					t.Fatalf("%s is read as %v", value, c.Value(row))
				}
				checkCell(t, c, row, cell)
			}
			row++
		}
		if row != got.Len() {
			t.Fatalf("got %d rows of %d objects", got.Len(), row)
		}
	},
		`{"a": 1, "b": "x\u00e9\n", "c": [1, {"d": null}]}`+"\n\n"+`{"b": null, "a": -2.5e3, "t": true}`,
		`{"day":"2020-04-13","x":NaN}`+"\r\n"+`{"day":"2020-04-14T01:02:03Z","x":12345678901234567890.5}`)
}
