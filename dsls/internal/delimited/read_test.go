package delimited

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

func read(t *testing.T, text string, opts Options) (*Table, error) {
	return Read(t.Context(), "f.csv", strings.NewReader(text), opts)
}

// describe gives the names and the rows with "/" between them, and then the skipped lines.
func describe(t *Table) string {
	rows := make([][]string, t.Len()+1)
	for col, name := range t.Names() {
		for row, cell := range append([]string{name}, t.Strings(col)...) {
			rows[row] = append(rows[row], cell)
		}
	}
	var parts []string
	for _, row := range rows {
		parts = append(parts, strings.Join(row, "|"))
	}
	text := strings.Join(parts, " / ")
	for _, s := range t.Skipped() {
		text += fmt.Sprintf(" -%d", s.Line)
	}
	return text
}

func encode(e encoding.Encoding, text string) string {
	return testkit.Must(e.NewEncoder().String(text))
}

func TestReadsAsSaved(t *testing.T) {
	const clean, table = "name,n\nZoë €,1\nBob,2\n", "name|n / Zoë €|1 / Bob|2"
	const headless = "column1|column2 / 1|2 / 3|4"
	for name, c := range map[string]struct {
		text, want string
		opts       Options
	}{
		"clean":              {text: clean, want: table},
		"mark":               {text: "\ufeff" + clean, want: table},
		"UTF-16LE":           {text: encode(utf16LE, "\ufeff"+clean), want: table},
		"unmarked UTF-16BE":  {text: encode(utf16BE, clean), want: table},
		"UTF-32":             {text: encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean), want: table},
		"Windows-1252":       {text: encode(charmap.Windows1252, clean), want: table},
		"Shift JIS":          {encode(japanese.ShiftJIS, "名前,n\n表,1\n"), "名前|n / 表|1", Options{Encoding: "shift_jis"}},
		"gzip":               {text: testkit.Gzip(clean), want: table},
		"mixed line ends":    {text: "name,n\rZoë €,1\r\nBob,2\x1a", want: table},
		"blank rows":         {text: "\n \nname,n\n\nZoë €,1\n,\n\t\nBob,2\n,\n\n", want: table},
		"quoted blank rows":  {text: "\"\",\"\"\n1,2\n\"\",\"\"\n3,4\n", want: headless},
		"title above quotes": {text: "Sales\n\"\"\nx\n1\n2\n", want: "x / 1 / 2 -1 -2"},
		"padding":            {text: "name , n\n \"Zoë €\" , 1\nBob ,2 \n", want: table},
		"kept padding":       {"1| a |\n2|b |\n", "column1|column2 / 1| a  / 2|b ", Options{KeepSpaces: true}},
		"tabs":               {text: "name\tn\nDoe, J\t1\n\t2\n", want: "name|n / Doe, J|1 / |2"},
		"spaces":             {text: "  1.5   2\n-3\t 4 \n", want: "column1|column2 / 1.5|2 / -3|4"},
		"decimal commas":     {text: "1,5;2,5\n3,5;4,5\n", want: "column1|column2 / 1,5|2,5 / 3,5|4,5"},
		"list in a cell":     {text: "id,tags\n1,a;b;c\n2,d;e;f\n", want: "id|tags / 1|a;b;c / 2|d;e;f"},
		"declared":           {text: "sep=:\na:b\n1:2\n", want: "a|b / 1|2 -1"},
		"trailing":           {text: "1|2|\n3|4|\n", want: headless},
		"trailing in rows":   {text: "a,b\n1,2,\n3,4,\n", want: "a|b / 1|2 / 3|4"},
		"trailing in names":  {text: "a,b,\n1,2\n3,4\n", want: "a|b / 1|2 / 3|4"},
		"inch marks":         {text: "size,n\n5\" nail,1\n", want: "size|n / 5\" nail|1"},
		"no quotes":          {"a,n\n\"x\" y,1\n", "a|n / \"x\" y|1", Options{NoQuotes: true}},
		"one column":         {text: "x\n1\n\"\"\n3\n", want: "x / 1 /  / 3"},
		"one with commas":    {"x\n1,5\n2,5\n", "x / 1,5 / 2,5", Options{Decimal: ','}},
		"header alone":       {text: "a,b\n", want: "a|b"},
		"awkward names":      {text: ",a,a,a_2,column1\n1,2,3,4,5\n", want: "column1_2|a|a_3|a_2|column1 / 1|2|3|4|5"},
		"words":              {text: "name,city\nAnn,Rome\n", want: "name|city / Ann|Rome"},
		"words that recur":   {text: "Ann,Rome\nBob,Rome\n", want: "column1|column2 / Ann|Rome / Bob|Rome"},
		"codes":              {text: "A1,Rome\nB22,Oslo\n", want: "column1|column2 / A1|Rome / B22|Oslo"},
		"dates":              {text: "2024-01-02,a\n2024-01-03,b\n", want: "column1|column2 / 2024-01-02|a / 2024-01-03|b"},
		"missing at first":   {text: "NA,2\n3,4\n", want: "column1|column2 / NA|2 / 3|4"},
		"told of a header":   {"1,2\n3,4\n", "1|2 / 3|4", Options{Header: WithHeader}},
		"told of none":       {"a,b\nc,d\n", "column1|column2 / a|b / c|d", Options{Header: NoHeader}},
		"title":              {text: "Sales, by name, 2024\n\n" + clean, want: table + " -1"},
		"padded title":       {text: "Sales,\n,\n" + clean, want: table + " -1"},
		"title, no header":   {text: "Sales,\n1,2\n3,4\n", want: headless + " -1"},
		"title, one column":  {text: "Sales\n\nx\n1\n2\n", want: "x / 1 / 2 -1"},
		"details":            {text: "By:,Ann\nRows:,2\n\n" + clean, want: table + " -1 -2"},
		"comments":           {text: "# made by a, b\n" + clean + "# end\n", want: table + " -1 -5"},
		"groups":             {text: ",Size,\nid,w,h\n1,2,3\n", want: "id|w|h / 1|2|3 -1"},
		"units":              {text: "t,v\ns,m/s\n1,2\n3,4\n", want: "t|v / 1|2 / 3|4 -2"},
		"not units":          {text: "t,v\n?,?\n1,2\n3,4\n", want: "t|v / ?|? / 1|2 / 3|4"},
		"fence":              {text: "```csv\n" + clean + "```\n", want: table + " -1 -5"},
		"notes":              {text: clean + "\nSource: us\nand, they, too\n", want: table + " -5 -6"},
		"padded note":        {text: "1,2\n3,4\nSource,\n", want: headless + " -3"},
		"margins":            {"\"x\n9,9\n1,2\n3,4\nTotal,6\n\n", headless + " -1 -2 -5", Options{Skip: 2, Footer: 1}},
		"kept total":         {"a,n\nx,1\nTotal,1\n", "a|n / x|1 / Total|1", Options{Footer: None}},
	} {
		table, err := read(t, c.text, c.opts)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(table); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func wantError(t *testing.T, err error, line, column int, cause string) {
	t.Helper()
	var e *Error
	if !errors.As(err, &e) || e.File != "f.csv" || e.Line != line || e.Column != column || !strings.Contains(e.Err.Error(), cause) {
		t.Errorf("got %v, want line %d, column %d: %s", err, line, column, cause)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text         string
		line, column int
		cause        string
		opts         Options
	}{
		{text: " \n", cause: "no table"},
		{text: "PK\x03\x04", cause: "Excel"},
		{text: testkit.Gzip("a,b\n1,2\n")[:20], cause: "unexpected EOF"},
		{text: "a", cause: "unknown encoding", opts: Options{Encoding: "morse"}},
		{text: "a", cause: "want an ASCII", opts: Options{Separator: '"'}},
		{text: "a,b\n1,2\n3\n4,5\n", line: 3, column: 2, cause: "is 1 here and 2"},
		{text: "a,b\n1,2\n3,4\n5", line: 4, column: 2, cause: "is 1 here and 2"},
		{text: "a,b\nx,2\ny,4\nz", line: 4, column: 2, cause: "is 1 here and 2"},
		{text: "a,b\n\"x\ny\",2\n3,4,5\n6,7\n", line: 4, column: 3, cause: "put quotes"},
		{text: "1,2\n3,4,5\n6,7,8\n", line: 1, column: 3, cause: "is 2 here and 3"},
		{text: "a,b\n1,2,3\n4,5,6\n", line: 1, column: 3, cause: "is 2 here and 3"},
		{text: "a,b,c\n1,2\n3,4\n", line: 1, column: 3, cause: "is 3 here and 2"},
		{text: "Title\na,b\n1,2\n", line: 1, column: 2, cause: "skip", opts: Options{Skip: None}},
		{text: "name\nAnn\nBob\nDoe, J\n", line: 4, column: 2, cause: "separator"},
		{text: "a;b\n1;2\n3;\"x\n4;5\n", line: 3, column: 2, cause: "never closed"},
		{text: "a,b\n1,\"x\"y\n2,z\n", line: 2, column: 2, cause: "no-quotes"},
		{text: "a,b;c\nd,e;f\n", line: 1, column: 1, cause: "separator option"},
		{text: "x\n1,5\n2,5\n", line: 2, column: 1, cause: "one number or 2 cells"},
		{text: "100 200\n300 400\n", line: 1, column: 1, cause: "one number or 2 cells"},
		{text: "1,x,3\n4,5,6\n7,8,9\n", line: 1, column: 2, cause: "header option"},
		{text: "land,2023,2024\nPeru,5,6\n", line: 1, column: 2, cause: "header option"},
		{text: ",0,1,2\n0,5,3,1\n1,7,7,2\n", line: 1, column: 2, cause: "header option"},
		{text: "a,n\nx,1\nTotal,1\n", line: 3, column: 1, cause: "footer option"},
		{text: "a,b\n1,\x00\n", line: 2, column: 2, cause: "NUL"},
		{text: "a;b\né;1\nx;\xe9\n", line: 3, column: 2, cause: "encoding option"},
		{text: encode(charmap.Windows1251, "a,b\n1,Москва\n"), line: 2, column: 2, cause: "encoding option"},
		{text: "a,b\n1,\xe9\n", line: 2, column: 2, cause: "not valid utf-8", opts: Options{Encoding: "utf-8"}},
		{text: encode(utf16LE, "\ufeffa,b\n1,2")[:15], line: 2, column: 2, cause: "not valid UTF-16"},
	} {
		t.Run(c.text, func(t *testing.T) {
			_, err := read(t, c.text, c.opts)
			wantError(t, err, c.line, c.column, c.cause)
		})
	}
}

func TestColumn(t *testing.T) {
	table := testkit.Must(read(t, "Price,price,Gro\u0308ße\n1,2,3\n", Options{}))
	for name, want := range map[string]int{"Price": 0, "price": 1, "größe": 2} {
		if col, err := table.Column(name); col != want || err != nil {
			t.Errorf("%q is column %d, %v; want %d", name, col, err, want)
		}
	}
	for _, name := range []string{"PRICE", "prize"} {
		_, err := table.Column(name)
		wantError(t, err, 0, 0, `the nearest is "Price"`)
	}
}

func TestSkipped(t *testing.T) {
	got := testkit.Must(read(t, "Sales;\r\n;\r\na;b\r\n1;2\r\n(1 row)\r\n", Options{})).Skipped()
	if want := []SkippedLine{{1, "Sales;"}, {5, "(1 row)"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, loading := Read(ctx, "f.csv", strings.NewReader("1,2\n"), Options{})
	_, indexing := parse(ctx, "f.csv", []byte("1,2\n"), Options{}, 1)
	if !errors.Is(loading, context.Canceled) || !errors.Is(indexing, context.Canceled) {
		t.Errorf("got %v and %v", loading, indexing)
	}
}
