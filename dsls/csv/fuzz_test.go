package csv_test

import (
	standard "encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var seeds = []string{
	"a,b\n1,2\n", "Report\n\nname;price\n;EUR\n\"Zoë; \"\"Z\"\"\";1.234,5\nBob;2\n\nSource: us", "sep=|\r\n1|2|\r\n3|4|\r\n",
	"x\ty\r1e3\tNA\r", "\xff\xfea\x00,\x00b\x00\n\x00", "caf\xe9  1\nthé 2", " a ,\"b\nc\",\n,,\n\"\",d,\n", testkit.Gzip("1,2\n"),
}

// FuzzRead wants an error at a line that the file has, or rows on rising lines whose cells can all be read.
func FuzzRead(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkPlace := func(err error) {
			e, ok := errors.AsType[*csv.Error](err)
			lines := 1 + strings.Count(text, "\n") + strings.Count(text, "\r")
			if err != nil && (!ok || e.File != "f" || (e.Line == 0) != (e.Column == 0) || e.Line > lines && text[0] != 0x1f) {
				t.Fatalf("the error has no true place: %v", err)
			}
		}
		testkit.InProportion(t, len(text), func() {
			table, err := csv.Read(t.Context(), "f", strings.NewReader(text), csv.Options{})
			if checkPlace(err); err != nil {
				return
			}
			for row := 1; row < table.Len(); row++ {
				if table.Line(row) <= table.Line(row-1) {
					t.Fatalf("row %d is on line %d", row, table.Line(row))
				}
			}
			for col, name := range table.Names() {
				if found, err := table.Column(name); found != col || len(table.Strings(col)) != table.Len() {
					t.Fatalf("the column %q is at %d and %d, %v", name, col, found, err)
				}
				_, err := table.Floats(col)
				checkPlace(err)
			}
		})
	})
}

// readOtherwise matches where the two readers differ by design: in CR, marks, declarations and other formats.
var readOtherwise = regexp.MustCompile("(?i)\r|\x1a$|^(\ufeff|\"?sep=|%|P[KA]|BZ)")

// FuzzAgainstStandard wants the cells that encoding/csv finds, wherever that accepts the text.
func FuzzAgainstStandard(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	opts := csv.Options{Separator: ',', Header: csv.NoHeader, Skip: csv.None, Footer: csv.None, Encoding: "utf-8", KeepSpaces: true}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := standard.NewReader(strings.NewReader(text)).ReadAll()
		isBlank := func(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }
		if err != nil || len(want) == 0 || slices.ContainsFunc(want, isBlank) || !utf8.ValidString(text) || readOtherwise.MatchString(text) {
			t.Skip()
		}
		table, err := csv.Read(t.Context(), "f", strings.NewReader(text), opts)
		if err != nil || table.Len() != len(want) {
			t.Fatalf("got %v, want the rows %q", err, want)
		}
		width := len(table.Names())
		for col := range width {
			for row, cell := range table.Strings(col) {
				if cell != want[row][col] || !isBlank(want[row][width:]) {
					t.Fatalf("cell %d of %d is %q, want those of %q", col, width, cell, want[row])
				}
			}
		}
	})
}
