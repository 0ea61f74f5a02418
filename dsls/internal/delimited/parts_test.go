package delimited

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

// listing gathers the rows of tables with their lines, and then the skipped lines.
type listing struct{ rows, skipped []string }

func (l *listing) add(t *Table) {
	cells := make([]Cell, t.Width())
	for row := range t.Len() {
		for col := range cells {
			t.Cells(cells[col:col+1], row, col)
		}
		l.rows = append(l.rows, fmt.Sprint(t.Line(row), cells))
	}
	for _, s := range t.Skipped() {
		l.skipped = append(l.skipped, fmt.Sprint(s))
	}
}

func listParts(t *testing.T, text string, opts Options, size, limit int) (l listing, n int, _ error) {
	for p, err := range parts(t.Context(), "f.csv", strings.NewReader(text), opts, size, limit) {
		if err != nil {
			return listing{}, n, err
		}
		l.add(p.Table)
		n++
	}
	return l, n, nil
}

func TestPartsAgreeWithRead(t *testing.T) {
	split := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		end := pick(random, "\n", "\r\n", "\r")
		text := pick(random, "", "Report"+end+end) + "n,s" + end
		damaged := random.IntN(2000)
		for row := range 200 + random.IntN(300) {
			cell := pick(random, "", `""`, "café au lait", `"`+strings.ReplaceAll(randomText(random, 4), `"`, `""`)+` "`)
			if row == damaged {
				cell = pick(random, "a,b", `"a"b`, `"a`)
			}
			text += fmt.Sprint(row, ",", cell, end, pick(random, "", "", end))
		}
		text += pick(random, "", end+"Source: us"+end+"and, they, too", "(9 rows)"+end, `1,"open`, "\x1a")
		text = pick(random, text, testkit.Gzip(text), "\ufeff"+text, encode(utf16BE, text), encode(charmap.Windows1252, strings.ReplaceAll(text, "éé", "e")))
		opts := Options{Skip: pick(random, 0, 0, 2), Footer: pick(random, 0, 0, None, 60)}

		var want listing
		whole, wantErr := read(t, text, opts)
		if wantErr == nil {
			want.add(whole)
		}
		got, n, err := listParts(t, text, opts, 16+random.IntN(500), windowLimit)
		if fmt.Sprint(got, err) != fmt.Sprint(want, wantErr) {
			t.Fatalf("seed %d: got %q, %v; want %q, %v", seed, got, err, want, wantErr)
		}
		if n > 1 {
			split++
		}
	}
	if split < 50 {
		t.Errorf("only %d files came in several parts", split)
	}
}

func TestPartsRefusals(t *testing.T) {
	rows := strings.Repeat("1,x\n", 3000)
	for _, c := range []struct {
		text         string
		line, column int
		cause        string
	}{
		{rows + "1,\"open\n" + rows, 3001, 2, "limit"},
		{rows + "1," + strings.Repeat("x", 10000), 3001, 1, "limit"},
		{"1,é\n" + rows + "1,\xe9\n", 3002, 2, "is not UTF-8"},
		{"1,\xe9\n" + rows + "1,é\n", 3002, 2, "earlier lines are not"},
	} {
		_, _, err := listParts(t, c.text, Options{}, 256, 2048)
		wantError(t, err, c.line, c.column, c.cause)
	}
}

func TestPartsOfLongRows(t *testing.T) {
	got, _, err := listParts(t, strings.Repeat("1,"+strings.Repeat("x", 900)+"\n", 70), Options{}, 256, 2048)
	if len(got.rows) != 70 {
		t.Errorf("got %d rows, %v", len(got.rows), err)
	}
}
