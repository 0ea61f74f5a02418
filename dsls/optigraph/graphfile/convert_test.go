package graphfile_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestFromTable(t *testing.T) {
	type row struct {
		Payer, Payee int64
		Code, Branch string
		Amount       table.Decimal
		Fee          *int
		Rounded      float64
	}
	payments := testkit.Must(table.FromRows([]row{
		{1e15, 7, "007", "7", testkit.Must(table.ParseDecimal("-1.25")), new(1), 3},
		{7, 8, "7", "x", testkit.Must(table.ParseDecimal("2")), nil, 1 << 53},
	}))
	for _, c := range []struct {
		opts options
		want string
	}{
		{options{From: "Payer", To: "Payee", Weight: "Amount"}, "1000000000000000>7:-1.25 7>8:2"},
		{options{From: "Code", To: "Branch", Unweighted: true}, `"007">"7" "7">"x"`},
		{options{From: "Payee", To: "Code", Weight: "Payee", IDs: graphfile.IntegerIDs}, "7>7:7 8>7:8"},
		{options{From: "Payee", To: "Code", Unweighted: true}, `error: t: row 1: the ids "7" and "007" could be one node or two…`},
		{options{}, `error: t: the column "Amount" could be the weights…`},
		{options{Weight: "Fee"}, `error: t: row 2: the column "Fee" is null; leave out such rows first`},
		{options{From: "Fee", To: "Payee", Unweighted: true}, `error: t: row 2: the column "Fee" is null…`},
		{options{From: "Rounded", To: "Payee", Unweighted: true}, `error: t: row 2: …may have been rounded, so it cannot be an id`},
		{options{Weight: "Code"}, `error: t: the column "Code" has the type string, but weights are numbers`},
		{options{Weight: "Amuont"}, `error: t: …"Amount"`},
	} {
		expect(t, "payments", outcome(graphfile.FromTable(t.Context(), "t", payments, c.opts)), c.want)
	}
}

func TestFromGonum(t *testing.T) {
	directed, undirected, lines := simple.NewDirectedGraph(), simple.NewWeightedUndirectedGraph(0, math.Inf(1)), multi.NewWeightedDirectedGraph()
	directed.SetEdge(simple.Edge{F: simple.Node(1e15), T: simple.Node(-2)})
	directed.AddNode(simple.Node(5))
	undirected.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(9), T: simple.Node(3), W: 0.5})
	for _, weight := range []float64{1, 2} {
		lines.SetWeightedLine(lines.NewWeightedLine(multi.Node(4), multi.Node(4), weight))
	}
	for want, g := range map[string]graph.Graph{
		"1000000000000000>-2 5": directed,
		"-2-1000000000000000 5": graph.Undirect{G: directed},
		"3-9:0.5":               undirected,
		"4>4:3":                 lines,
		"":                      simple.NewUndirectedGraph(),
	} {
		expect(t, "gonum", showNetwork(testkit.Must(graphfile.FromGonum(g))), want)
	}
}
