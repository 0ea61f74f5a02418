package graphfile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

type options = graphfile.Options

type readCase struct {
	text string
	opts options
	want string
}

func check(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		expect(t, c.text, outcome(graphfile.Read(t.Context(), "f", strings.NewReader(c.text), c.opts)), c.want)
	}
}

func utf16(text string) string {
	return testkit.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text))
}

var plainSpellings = []string{
	"1 2\n2 30\n", "1\t2\r\n2\t30", "1,2\r2,30\r", "1;2\n2;30", "1|2\n2|30", "1:2\n2:30", "1::2\n2::30", "1-2\n2-30", "1, 2\n2, 30",
	"1 -> 2\n2 -> 30", "  1   2 \n\n \n  2  30", "1\t2\n2 30", "1\t\t2\n2\t\t30", `"1","2"` + "\n" + `"2","30"`, "1,2,\n2,30,\n",
	"# a, b; c\n% d\n1 2 # e\n  #f\n2 30\n# end", "source,target\n1,2\n2,30", "a b\n1 2\n2 30", "Target ID\tSource ID\n2\t1\n30\t2",
	"\ufeff1 2\n2 30", utf16("# c\r\n1 2\r\n2 30\r\n"), testkit.Gzip("1 2\n") + testkit.Gzip("2 30"), testkit.Gzip(utf16("1,2\n2,30")), "1 2 {}\n2 30 {}\n",
	"1 2\n2 30\n1 2\n", strings.Repeat("# a long preface\n", 70000) + "from to\n1 2\n2 30",
}

func TestSpellingsOfOneGraph(t *testing.T) {
	for _, text := range plainSpellings {
		check(t, []readCase{{text: text, want: "1>2 2>30"}})
		if len(text) < 100 {
			expect(t, text, outcome(graphfile.Read(t.Context(), "f", iotest.OneByteReader(strings.NewReader(text)), options{})), "1>2 2>30")
		}
	}
}

var idCases = []readCase{
	{text: "", want: ""},
	{text: "# nothing\n\n", want: ""},
	{text: "source,target\n", want: ""},
	{text: "5 5\n1000000000000000 9223372036854775807\n-3 0", want: "-3>0 1000000000000000>9223372036854775807 5>5"},
	{text: "1 2\n2 9223372036854775808", want: `"1">"2" "2">"9223372036854775808"`},
	{text: "1 2\n2 9223372036854775808", opts: options{IDs: graphfile.IntegerIDs}, want: `error: f: line 2, column 2: "9223372036854775808" is not an integer of 64 bits`},
	{text: "94105,02134\n02134,10001", want: `"02134">"10001" "94105">"02134" | f: line 2: the ids are texts, so that "02134" stays as it is…`},
	{text: "Zoe\u0308 al\nal zo\u00eb", want: `…f: line 2: "Zoe\u0308" and "zo\u00eb" look alike, but are two nodes`},
	{text: "7 1\n1 007", want: `error: f: line 2: the ids "7" and "007" could be one node or two; set the ids option to integer or to text`},
	{text: "7 1\n1 007", opts: options{IDs: graphfile.TextIDs}, want: `"1">"007" "7">"1"`},
	{text: "7 1e+05\n1.0 007", opts: options{IDs: graphfile.IntegerIDs}, want: "1>7 7>100000"},
	{text: "7 1.5", opts: options{IDs: graphfile.IntegerIDs}, want: `error: f: line 1, column 2: "1.5" is not an integer…`},
	{text: "1 2\n2 3\n3 NA", want: `error: f: line 3: the id "NA" is not a plain integer…`},
	{text: "1,2\n,3\n4,5", want: `error: f: line 2, column 1: "" is empty…`},
	{text: "ann bob\nbob cy", want: `"ann">"bob" "bob">"cy"`},
	{text: "New York\tSan José\nSan José\tLima", want: `"New York">"San José" "San José">"Lima"`},
	{text: "New York,Lima\nLima,\"Rome, NY\"", want: `"Lima">"Rome, NY" "New York">"Lima"`},
	{text: "\"New York\" Lima\nLima Rome", want: `"Lima">"Rome" "New York">"Lima"`},
	{text: "Zo\xeb,Al\nAl,Bo", want: `"Al">"Bo" "Zoë">"Al"`},
	{text: "\xc0,b\nb,c", opts: options{CSV: csv.Options{Encoding: "windows-1251"}}, want: `"b">"c" "А">"b"`},
	{text: "a b\n#go b\nb a", want: `error: f: line 2: "#go b" could be a comment, or start with an id…`},
	{text: "a b\n#go b", opts: options{Comments: graphfile.NoComments}, want: `"#go">"b" "a">"b"`},
	{text: "a b\n#go b", opts: options{Comments: "#"}, want: `"a">"b"`},
	{text: "#go #c\n#c #d", want: ` | f: line 1: every line is taken for a comment…`},
	{text: "#source target\nb,Apt # 4\nb,c", want: `"b">"Apt # 4" "b">"c"`},
}

func TestIDs(t *testing.T) { check(t, idCases) }

var layoutCases = []readCase{
	{text: "0 1 2\n1 2 3", want: "0>1:2 1>2:3"},
	{text: "1999,2000\n5,4", want: "1999>2000 5>4"},
	{text: "source,target\nsource,a\na,target", want: `"a">"target" "source">"a"`},
	{text: "boss,worker\nann,bob\nbob,cy", want: `error: f: line 1: "boss" and "worker" could be a header or an edge…set the header option`},
	{text: "boss,worker\nann,bob", opts: options{CSV: csv.Options{Header: csv.WithHeader}}, want: `"ann">"bob"`},
	{text: "boss,worker\nann,bob", opts: options{CSV: csv.Options{Header: csv.NoHeader}}, want: `"ann">"bob" "boss">"worker"`},
	{text: "boss,worker\nann,bob", opts: options{From: "worker", To: "boss"}, want: `"bob">"ann"`},
	{text: "from,to\na,b\nfrom,to\nb,c", want: "error: f: line 3: the header is repeated…"},
	{text: "a b 1\nc d 2", want: `"a">"b":1 "c">"d":2`},
	{text: "Roads\n\nfrom;to;Weight\n1;2;0,5\n2;3;-1", want: `1>2:0.5 2>3:-1 | f: line 1: skipped "Roads"`},
	{text: "4 3\n1 2\n2 3\n3 4", want: "1>2 2>3 3>4 4>3 | f: line 1: 4 and 3 are read as an edge…"},
	{text: "4 3\n1 2", opts: options{CSV: csv.Options{Skip: 1}}, want: "1>2"},
	{text: ",a,b\n0,5,6\n1,6,7", want: `error: f: the first column, "column1", could number the rows…`},
	{text: ",source,target\n0,5,6", opts: options{Unweighted: true}, want: `5>6 | f: the edges are from "source" to "target"; left out: "column1"`},
	{text: "c roads\np sp 2 1\na 1 2 9", opts: options{Comments: "cp", From: "2", To: "3", Weight: "4"}, want: "1>2:9"},
	{text: "1 2", opts: options{From: "1", To: "3"}, want: "error: f: there is no column 3, but only 1 to 2"},
	{text: "1 2", opts: options{From: "1"}, want: "error: f: the column…set both the from and the to option"},
	{text: "from,to\n1,2", opts: options{Weight: "tu"}, want: `error: f: no column is named "tu"; the nearest is "to"`},
	{text: "to,weight\n1,2", want: `error: f: "to" and "weight" do not look like the two ends of an edge…`},
	{text: "1\n2\n", want: "error: f: there is one column…"},

	{text: "1 2 0,5\n2 3 1e-3", want: "1>2:0.5 2>3:0.001"},
	{text: "a b 0,5\nb c 1,5", want: `"a">"b":0.5 "b">"c":1.5`},
	{text: "1;2;1,234", want: `error: f: line 1, column 3: "1,234" could be 1.234 or 1234; set the decimal option`},
	{text: "1 2 {'weight': 0.5}\n2 3 {'kind': 'a b', 'weight': 2}", want: "1>2:0.5 2>3:2"},
	{text: "1 2 5 1600000000", want: `1>2:5 | f: the edges are from "column1" to "column2"; left out: "column4"`},
	{text: "1 2 2020-01-01 10:00", want: `1>2 | …left out: "column3", "column4"`},
	{text: "1 2 1600000000", want: `error: f: line 1, column 3: "1600000000" could be a weight or a time…`},
	{text: "1 2 1600000000", opts: options{Weight: "3"}, want: "1>2:1.6e+09"},
	{text: "from,to,year\n1,2,1999", want: `error: f: the column "year" could be the weights or something else…`},
	{text: "from,to,year,km\n1,2,1999,4", opts: options{Weight: "km"}, want: `1>2:4 | …left out: "year"`},
	{text: "1,2,3\n2,3,", want: `error: f: line 2, column 3: "" is not a finite number, as a weight must be`},
	{text: "1 2 inf", want: `error: f: line 1, column 3: "inf" is not a finite number…`},
	{text: "1 2 3\n2 3 heavy", want: `error: f: line 2, column 3: "heavy" is not a number`},

	{text: "1 2 3\n2 1 4\n1 1 1", opts: options{Direction: graphfile.Undirected}, want: "1-1:1 1-2:3"},
	{text: "1 2 3\n1 2 4\n5 5 1", opts: options{Duplicates: optigraph.SumWeights, DropLoops: true}, want: "1>2:7 5"},
	{text: "b a 1e308\nb a 1e308", opts: options{Duplicates: optigraph.SumWeights}, want: "error: f: the sum of the weights from b to a overflows"},
	{text: "", opts: options{IDs: graphfile.TextIDs}, want: ""},
	{text: "# Undirected graph: x\n2 1", want: "1-2 | f: line 1: the graph is read as undirected…"},
	{text: "% sym unweighted\n2 1", opts: options{Direction: graphfile.Directed}, want: "2>1"},
	{text: "# Nodes: 1000000000000 Edges: 1000000000000\n1 2", want: "1>2 | f: line 1: the comment counts 1000000000000 edges, but there are 1; the file may be cut short"},
	{text: "# c\r\n1 2\r\n# d\r\n2 3\r\n3", want: "error: f: line 5, column 2: …set the adjacency option"},
	{text: "1 2\n2 3\n\x00\x00", want: "error: f: line 3: a NUL byte…"},
}

func TestLayouts(t *testing.T) { check(t, layoutCases) }

var adjacency = options{Adjacency: true}

var adjacencyCases = []readCase{
	{"1 2 3\n# c\n\n4\r\n2 1", adjacency, "1>2 1>3 2>1 4"},
	{"1: 2, 3\n4:\n2\t1;", adjacency, "1>2 1>3 2>1 4"},
	{"1 2\n2 1", options{Adjacency: true, Direction: graphfile.Undirected}, "1-2"},
	{"node,neighbours\n1,2", options{Adjacency: true, CSV: csv.Options{Header: csv.WithHeader}}, "1>2"},
	{"node neighbours\n1 2 3", adjacency, `error: f: line 1: the id "node" is not a plain integer…`},
	{"5 a b c", adjacency, `"5">"a" "5">"b" "5">"c"`},
	{`"New York": Lima "San José"`, adjacency, `"New York">"Lima" "New York">"San José"`},
	{"a,b\nNew York,Lima", adjacency, "error: f: line 2: spaces could separate ids or be part of them…"},
	{"New York, Lima", options{Adjacency: true, CSV: csv.Options{Separator: ','}}, `"New York">"Lima"`},
	{"a b\n\"c d", adjacency, "error: f: line 2: a quote does not enclose a whole id…"},
	{"a \xff", adjacency, `error: f: line 1: "\xff" is not UTF-8…`},
}

func TestAdjacency(t *testing.T) {
	check(t, adjacencyCases)
	expect(t, "g.adj.gz", outcome(graphfile.ReadFile(t.Context(), testkit.TempFile(t, "g.adj.gz", testkit.Gzip("1 2 3")), options{})), "1>2 1>3")
}

const market = "%%MatrixMarket matrix "

var marketCases = []readCase{
	{text: market + "coordinate pattern symmetric\n3 3 2\n2 1\n2 2", want: "1-2 2-2 3"},
	{text: utf16(market + "coordinate real symmetric\r\n2 2 1\r\n2 1 3"), opts: options{Duplicates: optigraph.SumWeights}, want: "1-2:3"},
	{text: market + "coordinate real symmetric\n2 2 1\n2 1 3", opts: options{Direction: graphfile.Directed, Unweighted: true}, want: "1>2 2>1"},
	{text: testkit.Gzip(market + "coordinate real general\n2 2 2\n2 1 0\n1 2 -4"), want: "1>2:-4 2>1:0"},
	{text: market + "coordinate real skew-symmetric\n2 2 1\n2 1 3", want: "1>2:-3 2>1:3"},
	{text: "% c\n" + market + "coordinate real general\n2 2 1\n1 2 1", want: "error: f: unknown format…"},
	{text: market + "coordinate\u00a0real symmetric\n2 2 1\n2 1 5", want: "1-2:5"},
	{text: market + "array real general\n2 2\n0\n5\n0\n0", want: "2>1:5"},
	{text: market + "coordinate real general\n0 0 0", want: ""},
	{text: market + "coordinate real general\n2 3 0", want: "error: f: the matrix is 2×3, but that of a graph is square"},
	{text: market + "coordinate real general\n2 2 1\n1 2 inf", want: "error: f: entry (1, 2), which is +Inf, is not a finite number…"},
	{text: market + "coordinate real general\n2 2 2\n1 2 1", want: "error: f: line 3: the file ends after 1 of the 2 entries that line 2 promises"},
	{text: market + "coordinate real general\n2 2 1\n0 1 1", want: `error: f: line 3: the row is "0"…`},
}

func TestMatrixMarket(t *testing.T) {
	check(t, marketCases)
	check(t, []readCase{{ // too large to seed the fuzzer
		text: market + "coordinate real general\n16777219 16777219 1\n1 2 1",
		want: "error: f: line 2: the matrix has 16777219 rows, but entries for at most 2…",
	}})
}

func TestVertices(t *testing.T) {
	for _, c := range []struct{ edges, vertices, want string }{
		{"1 2", "3\n2\n1\n1", "1>2 3"},
		{"", "# none has an edge\n4", "4"},
		{"1 2", testkit.Gzip("id label\r\n1 a\r\n2 b\r\n5 c"), "1>2 5"},
		{"from,to\nNew York,Lima", "name\nNew York\nLima\nSan José", `"New York">"Lima" "San José"`},
		{"a b", "city\na\nb", `"a">"b" "city" | …line 1: "city" is read as a node with no edge; if it is a header, call the column id`},
		{"1 2", "label,Id\na,1\nb,2\nc,3", "1>2 3"},
		{"1 2", "1\n", `error: f has the node "2", but …v does not list it`},
		{"1 2", "1\n2\n02", `error: …v: line 3: the ids "2" and "02" could be one node or two; set the ids option to integer or to text`},
	} {
		check(t, []readCase{{c.edges, options{Vertices: testkit.TempFile(t, "v", c.vertices)}, c.want}})
	}
}

func TestTruncatedGzip(t *testing.T) {
	for text, opts := range map[string]options{"1 2\n3 4\n": {}, "1 2 3\n": adjacency, market + "coordinate pattern general\n2 2 1\n1 2\n": {}} {
		whole := testkit.Gzip(text)
		for n := 2; n < len(whole); n++ {
			if g, err := graphfile.Read(t.Context(), "f", strings.NewReader(whole[:n]), opts); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%d of %d bytes for %q gave %s", n, len(whole), text, outcome(g, err))
			}
		}
	}
}

// An endless reader repeats one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestHugeClaimsCostLittle(t *testing.T) {
	const coordinates = market + "coordinate pattern general\n"
	for start, want := range map[string]string{
		"1 2\n":                               "error: f: line 2: the line is longer than the limit of 1048576 bytes",
		coordinates:                           "error: f: line 2: the line is longer than the limit of 1048576 bytes",
		coordinates + "9 9 1000000000000\n":   `error: f: line 2: the number of entries is "1000000000000"…`,
		coordinates + "1000000000000 9 1\n":   `error: f: line 2: the number of rows is "1000000000000"…`,
		coordinates + "9 9 2000000000\n1 1\n": "error: f: line 4: the line is longer…",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := outcome(graphfile.Read(t.Context(), "f", io.MultiReader(strings.NewReader(start), endless('7')), options{}))
		runtime.ReadMemStats(&after)
		if expect(t, start, got, want); after.TotalAlloc-before.TotalAlloc > 8<<20 {
			t.Errorf("%q took %d bytes", start, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestLinesCountAcrossBlocks(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		var text strings.Builder
		for i := range 40000 {
			fmt.Fprint(&text, i, " ", i+1, end)
			if i == 20000 {
				text.WriteString("# half way" + end)
			}
		}
		if g := testkit.Must(graphfile.Read(t.Context(), "f", strings.NewReader(text.String()), options{})); g.Integers.NumEdges() != 40000 {
			t.Errorf("%q gave %d edges", end, g.Integers.NumEdges())
		}
		for _, opts := range []options{{}, adjacency} {
			check(t, []readCase{{text.String() + "5 x", opts, `error: f: line 40002: the id "x" is not…`}, {text.String() + "\x00", opts, "error: f: line 40002: a NUL…"}})
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := graphfile.Read(ctx, "f", endless('\n'), options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
