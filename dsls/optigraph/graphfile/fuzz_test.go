package graphfile_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// checkRead wants an error that names the file, or a graph that survives being written and read again.
func checkRead(t *testing.T, text string, opts options) {
	var g *graphfile.Graph
	var err error
	testkit.InProportion(t, len(text), func() { g, err = graphfile.Read(t.Context(), "f", strings.NewReader(text), opts) })
	if err != nil {
		if !strings.HasPrefix(err.Error(), "f") && (opts.Vertices == "" || !strings.HasPrefix(err.Error(), opts.Vertices)) {
			t.Fatalf("the error names no file: %v", err)
		}
		return
	}
	if g.Integers == nil {
		return
	}
	var edges, nodes strings.Builder
	for e := range g.Integers.Edges() {
		fmt.Fprintln(&edges, e.From, e.To, e.Weight)
	}
	for _, id := range g.Integers.IDs() {
		fmt.Fprintln(&nodes, id)
	}
	again := options{Vertices: testkit.TempFile(t, "v", nodes.String()), Unweighted: !g.Integers.Weighted()}
	if g.Integers.Weighted() {
		again.Weight = "3"
	}
	if !g.Integers.Directed() {
		again.Direction = graphfile.Undirected
	}
	if h, err := graphfile.Read(t.Context(), "f", strings.NewReader(edges.String()), again); err != nil || show(h) != show(g) {
		t.Fatalf("%s came back as %s", show(g), outcome(h, err))
	}
}

func addSeeds(f *testing.F, cases ...[]readCase) {
	for _, c := range slices.Concat(cases...) {
		f.Add(c.text)
	}
}

// manyNodes matches what may be a Matrix Market file that is valid, but too large for a quick test.
var manyNodes = regexp.MustCompile(`(?is)market.*\d{5}`)

func FuzzEdgeList(f *testing.F) {
	addSeeds(f, idCases, layoutCases)
	f.Fuzz(func(t *testing.T, text string) { checkRead(t, text, options{}) })
}

func FuzzAdjacency(f *testing.F) {
	addSeeds(f, adjacencyCases)
	f.Fuzz(func(t *testing.T, text string) { checkRead(t, text, adjacency) })
}

func FuzzMatrixMarket(f *testing.F) {
	addSeeds(f, marketCases)
	f.Fuzz(func(t *testing.T, text string) {
		if !manyNodes.MatchString(text) {
			checkRead(t, text, options{})
		}
	})
}

func FuzzVertices(f *testing.F) {
	f.Add("id,label\n1,a\n2,b\n# c\n3,d")
	f.Fuzz(func(t *testing.T, text string) {
		checkRead(t, "1 2", options{Vertices: testkit.TempFile(t, "v", text)})
	})
}

func FuzzTable(f *testing.F) {
	f.Add(int64(7), "007", 0.5)
	f.Fuzz(func(t *testing.T, from int64, to string, weight float64) {
		type row struct {
			From   int64
			To     string
			Weight float64
		}
		rows, err := table.FromRows([]row{{from, to, weight}})
		if err != nil {
			t.Skip(err)
		}
		g, err := graphfile.FromTable(t.Context(), "t", rows, options{})
		if err != nil {
			expect(t, to, outcome(g, err), "error: t: row 1: …")
			return
		}
		if got, want := show(g), fmt.Sprintf("%d>%s:%v", from, to, weight); got != want && got != fmt.Sprintf(`"%d">%q:%v`, from, to, weight) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
