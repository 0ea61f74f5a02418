package textfile

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var sharedFiles = flag.Uint64("files", 60, "how many random files to read in shares")

// readShares returns the parts of all ranks, or the error that they all have, without its rank.
func readShares(t *testing.T, ranks int, streamed bool, opts Options, paths ...string) ([]*table.Table, error) {
	t.Helper()
	parts, errs := make([]*table.Table, ranks), make([]error, ranks)
	testkit.Must(0, kiln.Simulate(ranks, func(w *kiln.World) error {
		read := ReadShare
		if streamed {
			read = OpenShare
		}
		p, err := read(t.Context(), w, paths, opts)
		if errs[w.Rank()] = err; err != nil {
			return nil
		}
		var names []string
		for _, f := range p.Fields() {
			names = append(names, f.Name)
		}
		batches := append(testkit.Must(testkit.Collect(p.Batches(t.Context(), names))), testkit.Must(table.Empty(p.Fields())))
		parts[w.Rank()] = testkit.Must(table.Concat(batches...))
		return nil
	}))
	for rank, err := range errs {
		if fmt.Sprint(err) != fmt.Sprint(errs[0]) {
			t.Fatalf("rank %d has the error %v, but rank 0 has %v", rank, err, errs[0])
		}
	}
	if failed, ok := errors.AsType[*kiln.RankError](errs[0]); ok {
		return nil, failed.Err
	}
	return parts, errs[0]
}

func lengths(parts []*table.Table) (rows []int) {
	for _, p := range parts {
		rows = append(rows, p.Len())
	}
	return rows
}

func oneOf[T any](r *rand.Rand, xs ...T) T { return xs[r.IntN(len(xs))] }

// randomCSV has quotes that hide rows, a column whose type one cell decides, and perhaps one fault.
func randomCSV(r *rand.Rand) (string, Options) {
	end, separator := oneOf(r, "\n", "\r\n", "\r"), oneOf(r, ",", ";", "\t")
	join := func(cells ...string) string { return strings.Join(cells, separator) + end }
	var text strings.Builder
	text.WriteString(oneOf(r, "", `The "report`+end+end) + oneOf(r, join("n", "s", "x", ""), join(`"n`+end+`"`, "s", "x", ""), ""))
	rows := oneOf(r, 3, 150, 400, 900)
	damaged, odd, usual := r.IntN(5*rows), r.IntN(rows), oneOf(r, "1", "", "1.234", "03/04/2020", "true")
	for row := range rows {
		hidden := `"` + end + strings.Repeat(join("1", `""a""`, "2", ""), r.IntN(4)) + `"`
		s, x, unnamed := oneOf(r, "", `""`, "café au lait", `5" disk`, ` "a`+end+`" `, hidden, hidden), usual, ""
		if row == damaged {
			s = oneOf(r, "a"+separator+"b", `"a"b`, `"a`, "\x00")
		}
		if row == odd {
			x, unnamed = oneOf(r, "2", "0.5", "x", `"0,5"`, "13/04/2020", "04/13/2020", "NaN", "007"), oneOf(r, "", "7")
		}
		text.WriteString(join(fmt.Sprint(row), s, x, unnamed) + oneOf(r, "", "", end))
	}
	text.WriteString(oneOf(r, "", "", end+"Source: us"+end+`"and they`, "(9 rows)"+end, join("Total", "", "1", ""), "\x1a"))
	opts := Options{CSV: csv.Options{Footer: oneOf(r, 0, 0, 0, csv.None, 60)}, BatchBytes: 2000}
	s := text.String()
	return oneOf(r, s, s, s, "\ufeff"+s, testkit.Must(charmap.Windows1252.NewEncoder().String(s)), oneOf(r, testkit.Gzip(s), utf16(s))), opts
}

func randomJSON(r *rand.Rand) (string, Options) {
	text, rows := oneOf(r, "", "\ufeff"), oneOf(r, 2, 40)
	for row, damaged := 0, r.IntN(4*rows); row < rows; row++ {
		if text += fmt.Sprintf(`{"n":%d,"k%d":%s}`, row, r.IntN(row+1)/8, oneOf(r, "1", "2.5", "null")); row == damaged {
			text += "}"
		}
		text += oneOf(r, "\n", "\r\n", "\n\n")
	}
	return oneOf(r, text, text, strings.TrimSpace(text), testkit.Gzip(text)), Options{}
}

func TestSharesAgreeWithReadFile(t *testing.T) {
	divided, failed := uint64(0), uint64(0)
	for seed := range *sharedFiles {
		r := rand.New(rand.NewPCG(seed, 7))
		text, opts := oneOf(r, randomCSV, randomCSV, randomCSV, randomJSON)(r)
		streamed := r.IntN(2) == 0
		if !streamed && r.IntN(4) == 0 {
			opts.Types = map[string]table.Type{"x": {Kind: oneOf(r, table.IntKind, table.FloatKind, table.DateKind)}}
		}
		path := testkit.TempFile(t, "f", text)
		want, wantErr := ReadFile(t.Context(), path, opts)
		parts, err := readShares(t, 1+r.IntN(6), streamed, opts, path)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("seed %d: got the error %v, want %v", seed, err, wantErr)
		}
		if err != nil {
			failed++
			continue
		}
		if got := testkit.Must(table.Concat(parts...)); describe(got) != describe(want) {
			t.Fatalf("seed %d: got %v rows, %.300q; want %d, %.300q", seed, lengths(parts), describe(got), want.Len(), describe(want))
		}
		if slices.Max(lengths(parts)) < want.Len() {
			divided++
		}
	}
	if divided < *sharedFiles/5 || failed < *sharedFiles/10 {
		t.Errorf("only %d files were divided, and %d failed", divided, failed)
	}
}

func TestLargeSharesAreEven(t *testing.T) {
	text := "n,s\r\n" + strings.Repeat("1,\""+filler+"\r\n\"\r\n", manyRows)
	path := testkit.TempFile(t, "f.csv", text)
	for _, rows := range lengths(testkit.Must(readShares(t, 2, false, Options{}, path))) {
		if rows < manyRows/2-1 || rows > manyRows/2+1 {
			t.Errorf("a rank has %d rows of %d", rows, manyRows)
		}
	}
	_, err := readShares(t, 2, false, Options{}, testkit.TempFile(t, "f.csv", text+"1,2,3\r\n"+text[5:1000*237+5]))
	if want := fmt.Sprintf("line %d, column 3", 2*manyRows+2); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSharesOfMixedEncodings(t *testing.T) {
	rows := strings.Repeat("1,plain\n", 300)
	_, err := readShares(t, 2, false, Options{}, testkit.TempFile(t, "f.csv", "n,s\n1,é\n"+strings.Repeat(rows, 2000)+"2,\xe9\n"+rows))
	if err == nil || !strings.Contains(err.Error(), "line 600003, column 2: byte 0xe9 is not UTF-8") {
		t.Error(err)
	}
}

func TestSetsOfFiles(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"n,s\n1,a\n", testkit.Gzip("n,s\n2.5,b\n"), "n,s\n", "n;s\n3;c\n"}, "n decimal(1): 1.0|2.5|3.0 / s string: a|b|c"},
		{[]string{`{"a":1}`, `{"b":"x","a":2}`}, "a int: 1|2 / b string: ∅|x"},
		{[]string{"n;s\n1.234;a\n", "n;s\n0,5;b\n"}, `the decimal mark of "n" is not shown in`},
		{[]string{"n,s\n1.250,a\n", "n;s\n0,5;b\n"}, `the decimal mark of "n" is a point in`},
		{[]string{"n,s\n\"1,250\",a\n", "n,s\n0.5,b\n"}, `the decimal mark of "n" is not shown in`},
		{[]string{"n,s\n1.250,a\n", "n;s\n1.250;b\n"}, `the decimal mark of "n" is a point in`},
		{[]string{"n;s\n7;a\n", "n,s\n1.250,b\n"}, "n decimal(3): 7.000|1.250"},
		{[]string{"n,x\n1.250,1\n", "n;x\n7;0,5\n"}, "n decimal(3): 1.250|7.000 / x decimal(1): 1.0|0.5"},
		{[]string{"n,s\n1.250,a\n", "n;s\n0,5;b\n", "n,s\n2,c\nnone,c\n3,c\n"}, "n string: 1.250|0,5|2|none|3"},
		{[]string{"d,s\n03/04/2020,a\n", "d,s\n13/04/2020,b\n"}, `the order of day and month of "d" is not shown in`},
		{[]string{"d,s\n04/13/2020,a\n", "d,s\n13/04/2020,b\n"}, `is month first in`},
		{[]string{"d,s\n2020-04-03,a\n", "d,s\n13/04/2020,b\n"}, "d date: 2020-04-03|2020-04-13"},
		{[]string{"n,s\n1,a\n", "n,t\n1,a\n"}, `has the columns ["n" "t"], but`},
		{[]string{"n,s\n1,a\n", `{"n":1,"s":"a"}`}, "is JSON Lines"},
		{[]string{"n;x\n1.234;0,5\n", "n;x\n1;0.5\n"}, `the decimal mark of "x" is a comma in`},
		{[]string{"", "n,s\n1,a\n", "", "n,s\n2,b\n", ""}, "n int: 1|2 / s string: a|b"},
		{[]string{"", ""}, "every file is empty"},
		{nil, "no file is named"},
	} {
		var paths []string
		for _, text := range c.files {
			paths = append(paths, testkit.TempFile(t, "f", text))
		}
		for ranks := 1; ranks <= 5; ranks++ {
			parts, err := readShares(t, ranks, ranks%2 == 0, Options{}, paths...)
			got := fmt.Sprint(err)
			if err == nil {
				got = describe(testkit.Must(table.Concat(parts...)))
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%q on %d ranks gives %s, want %s", c.files, ranks, got, c.want)
			}
		}
	}
	zipped := func(s string) string { return testkit.TempFile(t, "f.csv.gz", testkit.Gzip("n,s\n"+s)) }
	if rows := lengths(testkit.Must(readShares(t, 2, false, Options{}, zipped("1,a\n"), zipped("2,bcdefg\n")))); !slices.Equal(rows, []int{1, 1}) {
		t.Errorf("two compressed files are dealt as %v", rows)
	}
}

func TestRanksMustSeeTheSameFiles(t *testing.T) {
	path, longer := testkit.TempFile(t, "f.csv", "n\n1\n"), testkit.TempFile(t, "f.csv", "n\n12\n")
	for other, want := range map[string]error{longer: kiln.ErrOutOfStep, testkit.TempFile(t, "f.csv", "n\n2\n"): kiln.ErrOutOfStep, path + ".missing": fs.ErrNotExist} {
		testkit.Must(0, kiln.Simulate(2, func(w *kiln.World) error {
			if _, err := ReadShare(t.Context(), w, []string{[]string{path, other}[w.Rank()]}, Options{}); !errors.Is(err, want) {
				t.Errorf("rank %d: got %v, want %v", w.Rank(), err, want)
			}
			return nil
		}))
	}
}

func TestChangedShare(t *testing.T) {
	text := "n,s\n" + strings.Repeat("1,a\n", 1000)
	path := testkit.TempFile(t, "f.csv", text)
	parts := make([]*table.Partitioned, 2)
	testkit.Must(0, kiln.Simulate(2, func(w *kiln.World) (err error) {
		parts[w.Rank()], err = OpenShare(t.Context(), w, []string{path}, Options{})
		return err
	}))
	testkit.Must(0, os.WriteFile(path, []byte(text[:len(text)-4]+"2,a\n"), 0o600))
	var got error
	for _, err := range parts[1].Batches(t.Context(), []string{"n"}) {
		got = err
	}
	if !errors.Is(got, errChanged) {
		t.Errorf("got %v", got)
	}
}
