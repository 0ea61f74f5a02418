package graphfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// show writes a graph as in `1>2:0.5 "a"-"b" 7`: its edges in order, then its nodes that have none.
func show(g *graphfile.Graph) string {
	if g.Texts != nil {
		return showNetwork(g.Texts)
	}
	return showNetwork(g.Integers)
}

func showNetwork[K optigraph.ID](n *optigraph.Network[K]) string {
	var words []string
	joined := map[K]bool{}
	for e := range n.Edges() {
		word := fmt.Sprintf("%#v%s%#v", e.From, map[bool]string{true: ">", false: "-"}[n.Directed()], e.To)
		if n.Weighted() {
			word += fmt.Sprint(":", e.Weight)
		}
		words, joined[e.From], joined[e.To] = append(words, word), true, true
	}
	slices.Sort(words)
	for _, id := range n.IDs() {
		if !joined[id] {
			words = append(words, fmt.Sprintf("%#v", id))
		}
	}
	return strings.Join(words, " ")
}

// outcome is the graph and its notes, or else "error: " and the message.
func outcome(g *graphfile.Graph, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(append([]string{show(g)}, g.Notes...), " | ")
}

// expect compares an outcome with one in which … stands for any text.
func expect(t *testing.T, input, got, want string) {
	t.Helper()
	start, end, cut := strings.Cut(want, "…")
	if got != want && (!cut || !strings.HasPrefix(got, start) || !strings.HasSuffix(got, end)) {
		t.Errorf("%.200q\n got %.300s\nwant %s", input, got, want)
	}
}
