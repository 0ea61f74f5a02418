package graphfile_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// longList returns several times the head that all ranks read. The format takes two ids and a weight.
func longList(format string) string {
	var b strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&b, format, 1e12+i*i%701, 1e12+i%499, i%7+2)
	}
	return b.String()
}

// describe returns what holds for the whole of a graph, and the edges that this rank has.
func describe(g *graphfile.Graph, err error) (facts string, edges []string) {
	switch {
	case err != nil:
		return err.Error(), nil
	case g.Texts != nil:
		return describeNetwork(g.Texts, g.Notes)
	}
	return describeNetwork(g.Integers, g.Notes)
}

func describeNetwork[K optigraph.ID](n *optigraph.Network[K], notes []string) (facts string, edges []string) {
	for e := range n.Edges() {
		edges = append(edges, fmt.Sprint(e))
	}
	return fmt.Sprintf("%T %v", n, []any{len(notes), n.Directed(), n.Weighted(), n.NumEdges(), n.Merged(), n.IDs()}), edges
}

func readShares(t *testing.T, ranks int, opts graphfile.Options, paths ...string) (facts string, edges []string) {
	all, parts := make([]string, ranks), make([][]string, ranks)
	testkit.Must(0, kiln.Simulate(ranks, func(w *kiln.World) error {
		all[w.Rank()], parts[w.Rank()] = describe(graphfile.ReadShare(t.Context(), w, paths, opts))
		return nil
	}))
	if len(slices.Compact(all)) > 1 {
		t.Errorf("the ranks disagree: %.200q", all)
	}
	return all[0], slices.Concat(parts...)
}

func TestSharesReadAsTheWhole(t *testing.T) {
	plain, words := longList("%d %d %d\n"), longList("n%d,n%d,%d\r\n")
	late := func(line string) string { return plain + line + "\n" + plain[:len(plain)/9] }
	for name, c := range map[string]struct {
		text string
		opts graphfile.Options
	}{
		"plain": {text: plain}, "gzip": {text: testkit.Gzip(plain)}, "short": {text: "1 2\n2 3"}, "empty": {}, "only comments": {text: "# none\n"},
		"no last line end": {text: strings.TrimSpace(plain)}, "CR": {text: longList("%d %d %d\r")},
		"header":          {text: "target,source,weight\r\n" + words + "A note\r\n"},
		"UTF-16":          {text: testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))},
		"long comments":   {text: "# Undirected graph\n" + strings.Repeat("# and so on\n", 30000) + plain},
		"summed":          {plain + plain, graphfile.Options{Duplicates: optigraph.SumWeights, Direction: graphfile.Undirected}},
		"vertices":        {"1 2\n", graphfile.Options{Vertices: testkit.TempFile(t, "v", "1\n2\n3\n")}},
		"unlisted":        {"1 2\n", graphfile.Options{Vertices: testkit.TempFile(t, "v", "1\n3\n")}},
		"one padded id":   {text: late("007 1 1")},
		"Windows-1252":    {text: "# café\n" + words + "caf\xe9,n2,1\n" + words + "# café\n"},
		"a short line":    {text: late("1")},
		"a bad weight":    {text: late("1 2 inf")},
		"a NUL":           {text: late("1 2 \x00")},
		"a second header": {text: "from,to,weight\n" + words + "from,to,1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testkit.TempFile(t, "edges", c.text)
			want, wantEdges := describe(graphfile.ReadFile(t.Context(), path, c.opts))
			for _, ranks := range []int{1, 2, 5} {
				if got, edges := readShares(t, ranks, c.opts, path); !strings.HasSuffix(got, want) || !slices.Equal(edges, wantEdges) {
					t.Errorf("%d ranks have %d edges and %.200s; want %d and %.200s", ranks, len(edges), got, len(wantEdges), want)
				}
			}
		})
	}
}

func TestSharesOfSeveralFiles(t *testing.T) {
	numbers, words := longList("%d,%d,%d\n"), longList("n%d,m%d,%d\n")
	const header = "from,to,weight\n"
	want, wantEdges := describe(graphfile.ReadFile(t.Context(), testkit.TempFile(t, "all", header+numbers+words+"a,b,1\n"), graphfile.Options{}))
	paths := []string{testkit.TempFile(t, "a", header+numbers), testkit.TempFile(t, "b", ""), testkit.TempFile(t, "c", testkit.Gzip(header+words)), testkit.TempFile(t, "d", "weight,to,from\n1,b,a\n")}
	for ranks := 1; ranks <= 4; ranks++ {
		if got, edges := readShares(t, ranks, graphfile.Options{}, paths...); got != want || !slices.Equal(edges, wantEdges) || len(edges) == 0 {
			t.Errorf("%d ranks have %d edges and %.200s; want %d and %.200s", ranks, len(edges), got, len(wantEdges), want)
		}
	}
}

func TestSharesThatAreRefused(t *testing.T) {
	plain, words := longList("%d %d %d\n"), longList("n%d n%d %d\n")
	for cause, c := range map[string]struct {
		first, second string
		opts          graphfile.Options
	}{
		"has weights":              {first: "1 2 3\n", second: "1 2\n"},
		"does not say that it is":  {first: "1 2\n", second: "# Undirected graph\n1 2\n"},
		"could be one node or two": {first: plain, second: "01000000000001 5 1\n"},
		"could be a comment":       {first: "1 2\n#go rust\n3 4\n", second: "a b\nb c\nc d\nd e\ne f\n"},
		"only an edge list":        {first: "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"},
		"a footer could lie":       {opts: graphfile.Options{CSV: csv.Options{Footer: 1}}},
		"the same decimal mark":    {first: plain + "1 2 1.234\n" + plain + plain + "1 2 0,5\n"},
		"both UTF-8 and":           {first: words + "caf\xe9 n2 1\n" + words + words + "café n2 1\n"},
		"unexpected EOF":           {first: testkit.Gzip(plain)[:9000]},
	} {
		got, _ := readShares(t, 3, c.opts, testkit.TempFile(t, "first", c.first), testkit.TempFile(t, "second", cmp.Or(c.second, "\n")))
		if !strings.Contains(got, cause) {
			t.Errorf("got %.200s; want %s", got, cause)
		}
	}
}

func TestRanksMustNameTheSameFilesAndOptions(t *testing.T) {
	a, b := testkit.TempFile(t, "part", "1 2\n"), testkit.TempFile(t, "part", "3 4\n")
	for _, other := range []struct {
		path string
		opts graphfile.Options
	}{{path: b}, {a, graphfile.Options{From: "2", To: "1"}}} {
		if err := kiln.Simulate(2, func(w *kiln.World) error {
			_, err := graphfile.ReadShare(t.Context(), w, []string{a, other.path}[w.Rank():][:1], []graphfile.Options{{}, other.opts}[w.Rank()])
			return err
		}); !errors.Is(err, kiln.ErrOutOfStep) {
			t.Errorf("with %+v on one rank, got %v", other, err)
		}
	}
}
