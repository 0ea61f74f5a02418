package textfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestFormats(t *testing.T) {
	const lines, want = "{\"a\":1,\"b\":\"é\"}\n{\"b\":\"y\",\"a\":2}\n", "a int: 1|2 / b string: é|y"
	ab := []string{"a", "b"}
	for _, c := range []struct {
		name, text, want string
		opts             Options
	}{
		{name: "f.csv", text: "a,b\n1,é\n2,y\n", want: want},
		{name: "f.csv.gz", text: testkit.Gzip("Title\r\n\r\na;b\r\n1;\xe9\r\n2;y\r\n\r\nA note\r\n"), want: want},
		{name: "header.csv", text: "a,b\n", want: "a string:  / b string: "},
		{name: "custom.csv", text: "a,b\n1.234,\"1,234\"\n", want: "a decimal(3): 1.234 / b string: 1,234"},
		{name: "common.csv", text: "a;b\n1.234;0,5\n", want: "a int: 1234 / b decimal(1): 0.5"},
		{"given.csv", "a;b\n1.234;x\n", "a int: 1234 / b string: x", Options{CSV: csv.Options{Decimal: ','}}},
		{"named.csv", "p,q\nr,s\n", "a string: p|r / b string: q|s", Options{Names: ab}},
		{"renamed.csv", "x,y\n1,é\n2,y\n", want, Options{Names: ab, CSV: csv.Options{Header: csv.WithHeader}}},
		{"null last.csv", "1,\n2,\n", "a int: 1|2 / b string: ∅|∅", Options{Names: ab}},
		{"f.tbl", "1|é|\n2|y|\n", want, Options{Names: ab}},
		{name: "F.TBL.gz", text: testkit.Gzip("a, b|\" q ||\nTotal|1,5||\n"), want: "column1 string: a, b|Total / column2 string: \" q |1,5 / column3 string: ∅|∅"},
		{name: "f.jsonl", text: lines, want: want},
		{name: "sniffed", text: testkit.Gzip("\ufeff\r\n" + strings.ReplaceAll(lines, "\n", "\r\n \r\n")), want: want},
		{name: "utf16.txt", text: utf16(lines), want: want},
		{name: "braces.csv", text: "{a},b\n1,2\n", want: "{a} int: 1 / b int: 2"},
		{name: "sparse.ndjson", text: "{}\n{\"a\":true}\n{ \"b\" : \"\" , \"a\" : null }", want: "a bool: ∅|true|∅ / b string: ∅|∅|"},
		{name: "exact.jsonl", text: `{"a":12345678901234567890,"b":1.234,"c":1e-7}`, want: "a decimal(0): 12345678901234567890 / b decimal(3): 1.234 / c float: 1e-07"},
		{name: "strings.jsonl", text: `{"a":"1","b":"true","c":"2020-01-02","d\n":"\u00e9\"}\\"}`, want: "a string: 1 / b string: true / c date: 2020-01-02 / d\n string: é\"}\\"},
		{name: "python.jsonl", text: `{"a": NaN, "b": -Infinity, "c": ":NaN"}`, want: "a float: NaN / b float: -Inf / c string: :NaN"},
		{name: "nested.jsonl", text: `{"a":{"x":[1, "]"]},"b":[]}`, want: `a string: {"x":[1, "]"]} / b string: []`},
	} {
		got, err := readBothWays(t, testkit.TempFile(t, c.name, c.text), c.opts)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if describe(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, describe(got), c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	ints := map[string]table.Type{"a": {Kind: table.IntKind}, "b": {Kind: table.IntKind}}
	var manyKeys strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&manyKeys, "{\"k%d\":1}\n", i)
	}
	for _, c := range []struct {
		name, text   string
		line, column int
		cause        string
		opts         Options
	}{
		{name: "f.csv", cause: "no table"},
		{name: "f.csv", text: "PAR1\x15", cause: "Parquet"},
		{name: "f.csv", text: testkit.Gzip("a,b\n1,2\n")[:25], cause: "unexpected EOF"},
		{name: "f.csv", text: "a,b\n1,2\n3\n4,5\n", line: 3, column: 2, cause: "number of cells"},
		{"f.csv", "a,c,b\n1,\"\n\",x\ny,,2\n", 3, 3, `"x" under "b" is not a number`, Options{Types: ints}},
		{"f.csv", "a,bb\n1,2\n", 0, 0, `no column "b"`, Options{Types: ints}},
		{"f.csv", "a\n1\n", 0, 0, "cannot have the type", Options{Types: map[string]table.Type{"a": {}}}},
		{"f.csv", "a\n1\n", 0, 0, "cannot have -1 bytes", Options{BatchBytes: -1}},
		{"f.csv", "1,2\n", 0, 0, "two columns", Options{Names: []string{"a", "a"}}},
		{"f.csv", "1,2\n", 0, 0, "1 names are given for 2", Options{Names: []string{"a"}}},
		{"f.tbl", "1|2|\n", 0, 0, "3 names are given for 2", Options{Names: []string{"a", "b", "c"}}},
		{name: "f.jsonl", text: "\n", cause: "no table"},
		{name: "f.jsonl", text: testkit.Gzip("{\"a\":1}\n")[:25], cause: "unexpected EOF"},
		{name: "f.json", text: `[{"a":1},{"a":2}]`, line: 1, column: 1, cause: "not a JSON object"},
		{name: "f.json", text: "{\n\"a\":1\n}\n", line: 1, column: 1, cause: "one whole object on each line"},
		{name: "f.jsonl", text: "{}\n\n{\"a\":1,\"b\":x}\n", line: 3, column: 2, cause: "invalid character 'x'"},
		{name: "f.jsonl", text: `{"a":1,"a":2}`, line: 1, column: 2, cause: "twice"},
		{name: "f.jsonl", text: "\ufeff{\"a\":1,\"b\":\"\xe9\"}", line: 1, column: 2, cause: "not UTF-8"},
		{name: "f.jsonl", text: manyKeys.String(), line: maxKeys + 1, column: 1, cause: "limit of 4096"},
		{"f.jsonl", "{\"a\":1}\n\n{\"b\":2,\"a\":[]}\n", 3, 2, `"[]" under "a" is not a number`, Options{Types: ints}},
		{"f.jsonl", `{"a":1}`, 0, 0, "names cannot be given", Options{Names: []string{"a"}}},
	} {
		_, err := readBothWays(t, testkit.TempFile(t, c.name, c.text), c.opts)
		wantError(t, err, c.line, c.column, c.cause)
	}
}

func TestSkipped(t *testing.T) {
	got := testkit.Must(Open(t.Context(), testkit.TempFile(t, "f.csv", "Sales\n\na,b\n1,2\n(1 row)\n"), Options{})).Skipped()
	if want := []csv.SkippedLine{{Line: 1, Text: "Sales"}, {Line: 5, Text: "(1 row)"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
