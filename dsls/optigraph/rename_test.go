package optigraph_test

import (
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
)

func TestRename(t *testing.T) {
	net, err := optigraph.Build(optigraph.List[int]{From: []int{9, 9}, To: []int{4, 4}, Weights: []float64{2, 3}, Directed: true})
	if err != nil {
		t.Fatal(err)
	}
	renamed, err := optigraph.Rename(net, []string{"a", "b"})
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Collect(renamed.Edges()); !slices.Equal(got, []optigraph.Link[string]{{From: "b", To: "a", Weight: 2}}) || renamed.Merged() != 1 {
		t.Errorf("got %v with %d merged", got, renamed.Merged())
	}
	for _, ids := range [][]string{{"a"}, {"a", "a"}, {"b", "a"}} {
		if _, err := optigraph.Rename(net, ids); err == nil {
			t.Errorf("%q is accepted", ids)
		}
	}
}
