package textfile

import (
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// readColumn reads cells, which have "|" between them, as the second column of a file with tabs.
func readColumn(t *testing.T, cells string, opts Options) (string, error) {
	t.Helper()
	opts.CSV.Separator, opts.CSV.Header, opts.CSV.Footer = '\t', csv.WithHeader, csv.None
	got, err := readBothWays(t, testkit.TempFile(t, "f.csv", "id\tx\n1\t"+strings.ReplaceAll(cells, "|", "\n1\t")+"\n"), opts)
	if err != nil {
		return "", err
	}
	return describeColumn(got.Columns()[1]), nil
}

func TestInference(t *testing.T) {
	nines := strings.Repeat("9", 37)
	for cells, want := range map[string]string{
		"true|FALSE||NA":  "bool: true|false|∅|∅",
		`1|-2||NA|"3"|""`: "int: 1|-2|∅|∅|3|∅",
		"+1|-2":           "int: 1|-2",
		"−5|1 234|1'000":  "int: -5|1234|1000",
		"9223372036854775807|-9223372036854775808": "int: 9223372036854775807|-9223372036854775808",
		"9223372036854775808|1":                    "decimal(0): 9223372036854775808|1",
		"-12345678901234567890|1":                  "decimal(0): -12345678901234567890|1",
		"1.5|2|-.25|+3.":                           "decimal(2): 1.50|2.00|-0.25|3.00",
		"1,5|1.234,25|1.234":                       "decimal(2): 1.50|1234.25|1234.00",
		"1,234|1,234.5":                            "decimal(1): 1234.0|1234.5",
		"1.234.567|1.000":                          "int: 1234567|1000",
		nines + "|0.5":                             "decimal(1): " + nines + ".0|0.5",
		"0.12345678901234567890123|1":              "decimal(23): 0.12345678901234567890123|1.00000000000000000000000",
		"1e3|2.5|-inf|NA":                          "float: 1000|2.5|-Inf|∅",
		"1|NaN|":                                   "float: 1|NaN|∅",
		"0.30000000000000004|1":                    "float: 0.30000000000000004|1",
		"1.000000000000000056e-01|5e-324":          "float: 0.1|5e-324",
		"2020-02-29|1/2/0001|13/2/1999|NaN":        "date: 2020-02-29|0001-02-01|1999-02-13|∅",
		"03/04/2020|04/13/2020":                    "date: 2020-03-04|2020-04-13",
		"01.01.2020|2020/3/4":                      "date: 2020-01-01|2020-03-04",
		"3-Apr-2020|April 3, 2020|3 JUNE 2020":     "date: 2020-04-03|2020-04-03|2020-06-03",
		"1969-12-31 23:59:59.5|2020-01-02":         "time: 1969-12-31T23:59:59.5Z|2020-01-02T00:00:00Z",
		"1/13/2020 12:05 AM|1/2/2020 1:00:01 PM":   "time: 2020-01-13T00:05:00Z|2020-01-02T13:00:01Z",
		"2020-01-02T03:04:05.123456000+05:30":      "time: 2020-01-01T21:34:05.123456Z",
		`NA|DE||""|\N|"\N"`:                        `string: NA|DE|∅||∅|\N`,
		"|":                                        "string: ∅|∅",
	} {
		if got, err := readColumn(t, cells, Options{}); got != want {
			t.Errorf("%q: got %q, %v; want %q", cells, got, err, want)
		}
	}
}

func TestWhatWouldBeLostStaysText(t *testing.T) {
	for _, cells := range []string{
		"007|12", "00.5|1", "+49123|+1555", "1.50|2|x", "true|1", "yes|no", "NA|NA", "1.234|5.678", "1,5|1.5", "$5|$6",
		strings.Repeat("9", 39), strings.Repeat("9", 38) + "|0.5", "9007199254740993|1e3", "12345678901234567890|NaN", "1e999|1", "1e-999|1",
		"03/04/2020|05/06/2020", "13/04/2020|04/13/2020", "13/04/20", "2021-02-29", "1900-02-29", "2020-01-01|5", "12:30|13:45",
		"2020-01-02 03:04:05.1234567", "2020-01-02 03:04Z|2020-01-02 03:04", "2020-01-02 24:00", "2016-12-31 23:59:60",
	} {
		if got, err := readColumn(t, cells, Options{}); got != "string: "+cells {
			t.Errorf("%q: got %q, %v", cells, got, err)
		}
	}
}

func TestGivenTypes(t *testing.T) {
	of := func(k table.Kind) table.Type { return table.Type{Kind: k} }
	cents := table.Type{Kind: table.DecimalKind, Scale: 2}
	for _, c := range []struct {
		typ         table.Type
		cells, want string
		line        int // of an error, which want is then a part of
	}{
		{typ: of(table.StringKind), cells: "1.50|NA|", want: "string: 1.50|NA|∅"},
		{typ: of(table.BoolKind), cells: "Y|0|", want: "bool: true|false|∅"},
		{typ: of(table.IntKind), cells: "007|+1|2.0|1e3|NaN", want: "int: 7|1|2|1000|∅"},
		{typ: cents, cells: "1,5|2,500|1e20", want: "decimal(2): 1.50|2.50|100000000000000000000.00"},
		{typ: of(table.FloatKind), cells: "9007199254740993|-0|NaN", want: "float: 9007199254740992|-0|NaN"},
		{typ: of(table.DateKind), cells: "2020-01-02 00:00", want: "date: 2020-01-02"},
		{typ: of(table.TimeKind), cells: "2020-01-02", want: "time: 2020-01-02T00:00:00Z"},
		{of(table.BoolKind), "true|2", `"2" under "x" is neither`, 3},
		{of(table.IntKind), "1|x|y", "is not a number", 3},
		{of(table.IntKind), "1|2.5", "more digits after the point", 3},
		{of(table.IntKind), "9223372036854775808", "out of the range", 2},
		{cents, "1e36", "out of the range", 2},
		{cents, "1|1.234", "set the decimal option", 3},
		{cents, "1,5|2|1.5", "with the decimal mark ','", 4},
		{of(table.FloatKind), "1e999", "out of the range", 2},
		{of(table.DateKind), "2020-01-02 03:04", "has a time of day", 2},
		{of(table.DateKind), "2020-02-30", "is not a date", 2},
		{of(table.DateKind), "01/01/2020|03/04/2020", "the day or the month", 3},
		{of(table.DateKind), "04/13/2020|13/04/2020", "another order", 3},
		{of(table.TimeKind), "2020-01-02 03:04:05.1234567", "whole microseconds", 2},
	} {
		got, err := readColumn(t, c.cells, Options{Types: map[string]table.Type{"x": c.typ}})
		if c.line != 0 {
			wantError(t, err, c.line, 2, c.want)
		} else if got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.cells, got, err, c.want)
		}
	}
}

func TestCalendar(t *testing.T) {
	for year := range 10000 {
		for _, d := range []struct{ month, day int }{{1, 1}, {2, 29}, {3, 1}, {4, 31}, {12, 31}} {
			want := table.NewDate(year, time.Month(d.month), d.day)
			if got, ok := civilDays(year, d.month, d.day); table.Date(got) != want || ok != (want.Time().Day() == d.day) {
				t.Fatalf("%d, %v: got %v, %v; want %v", year, d, table.Date(got), ok, want)
			}
		}
	}
}
