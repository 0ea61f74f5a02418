package optigraph

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
)

// buildParts gives rank r the entries from bounds[r] up to bounds[r+1], and the last rank the nodes.
func buildParts[K ID](t *testing.T, list List[K], bounds ...int) []*Network[K] {
	parts := make([]*Network[K], len(bounds)-1)
	err := kiln.Simulate(len(parts), func(w *kiln.World) (err error) {
		mine, lo, hi := list, bounds[w.Rank()], bounds[w.Rank()+1]
		mine.From, mine.To, mine.Weights = list.From[lo:hi], list.To[lo:hi], nil
		if list.Weights != nil && (lo < hi || w.Rank() == 0) {
			mine.Weights = list.Weights[lo:hi]
		}
		if w.Rank() < w.Size()-1 {
			mine.Nodes = nil
		}
		parts[w.Rank()], err = BuildAcross(t.Context(), w, mine)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

// wantWhole joins the parts as a call does, from the point of view of each.
func wantWhole[K ID](t *testing.T, list List[K], bounds ...int) []*Network[K] {
	want, err := Build(list)
	if err != nil {
		t.Fatal(err)
	}
	parts := buildParts(t, list, bounds...)
	for _, own := range parts {
		got := *own
		c := &got.csr
		got.world, c.part, c.sources, c.targets, c.weights, c.entries = nil, part{}, nil, nil, nil, nil
		sides := []*rows{&c.out, &c.in, &c.back}
		for _, r := range sides {
			r.neighbours, r.edges, r.weights, r.cuts = nil, nil, nil, nil
		}
		for _, n := range parts {
			p := n.csr
			c.sources, c.targets = append(c.sources, p.sources...), append(c.targets, p.targets...)
			c.weights, c.entries = append(c.weights, p.weights...), append(c.entries, p.entries...)
			for i, more := range []rows{p.out, p.in, p.back} {
				r := sides[i]
				r.neighbours, r.edges = append(r.neighbours, more.neighbours...), append(r.edges, more.edges...)
				r.weights, r.cuts = append(r.weights, more.weights...), append(r.cuts, more.cuts...)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(*want) || own.Weighted() != want.Weighted() {
			t.Fatalf("cut at %v, the graph is\n%v; want\n%v", bounds, got, *want)
		}
	}
	for _, side := range []func(CSR) ([]int32, []NodeNumber){CSR.Out, CSR.In} {
		found := make([][]NodeNumber, want.NumNodes())
		for _, n := range parts {
			starts, neighbours := side(n.csr)
			for v := range found {
				found[v] = append(found[v], neighbours[starts[v]:starts[v+1]]...)
			}
		}
		starts, neighbours := side(want.csr)
		for v, row := range found {
			if !slices.Equal(row, neighbours[starts[v]:starts[v+1]]) {
				t.Fatalf("cut at %v: node %d has the neighbours %v", bounds, v, row)
			}
		}
	}
	return parts
}

func TestPartsMakeTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 0))
	for range 300 {
		list := List[string]{Directed: random.IntN(2) == 0, DropLoops: random.IntN(2) == 0, Duplicates: Duplicates(random.IntN(3))}
		nodes, entries := 1+random.IntN(12), random.IntN(1+random.IntN(60))
		id := func() string { return fmt.Sprint(random.IntN(nodes)) }
		if random.IntN(2) == 0 {
			list.Weights, list.Nodes = []float64{}, []string{"alone", id()}
		}
		for range entries {
			if list.From, list.To = append(list.From, id()), append(list.To, id()); list.Weights != nil {
				list.Weights = append(list.Weights, 2+float64(random.IntN(4))/10)
			}
		}
		bounds := []int{0, entries}
		for range random.IntN(4) {
			bounds = append(bounds, random.IntN(entries+1))
		}
		slices.Sort(bounds)
		wantWhole(t, list, bounds...)
	}
}

func TestPartsWithHubsAreBalanced(t *testing.T) {
	const entries = 40_000
	random := rand.New(rand.NewPCG(13, 0))
	for _, directed := range []bool{true, false} {
		list := List[int]{Directed: directed, Duplicates: KeepAll}
		for range entries {
			list.From, list.To = append(list.From, random.IntN(6)), append(list.To, 7*random.IntN(1+random.IntN(300)))
		}
		for rank, n := range wantWhole(t, list, 0, entries, entries, entries) {
			if held, all := len(n.csr.in.neighbours), int(n.csr.in.starts[n.NumNodes()]); held < all/4 || held > all/2 {
				t.Errorf("rank %d holds %d of %d slots", rank, held, all)
			}
		}
	}
}

func TestBuildingFailsTogether(t *testing.T) {
	edge := func(weights ...float64) List[int] {
		return List[int]{From: []int{1}, To: []int{2}, Weights: weights, Duplicates: SumWeights}
	}
	for cause, lists := range map[string][2]List[int]{
		"has the weight NaN":          {edge(1), edge(math.NaN())},
		"has no weights, but that of": {edge(), edge(1)},
		"has the settings":            {edge(), {Directed: true}},
		"from 1 to 2 overflows":       {edge(1e308), edge(1e308)},
	} {
		_ = kiln.Simulate(2, func(w *kiln.World) error {
			_, err := BuildAcross(t.Context(), w, lists[w.Rank()])
			if _, ok := errors.AsType[*kiln.RankError](err); !ok || !strings.Contains(err.Error(), cause) {
				t.Errorf("rank %d got %v; want %s", w.Rank(), err, cause)
			}
			return nil
		})
	}
}

func TestAPartIsNotTakenForTheWhole(t *testing.T) {
	list := List[int]{From: []int{1, 2}, To: []int{2, 3}}
	f, err := kiln.Compile1(t.Context(), Graph.NumEdges, kiln.Target("interp"))
	if err != nil {
		t.Fatal(err)
	}
	if n, err := f.Call(t.Context(), buildParts(t, list, 0, 1, 2)[0].CSR()); err == nil || !strings.Contains(err.Error(), "kiln.Across") {
		t.Errorf("a part gave %v, %v", n, err)
	}
	err = kiln.Simulate(2, func(w *kiln.World) error {
		whole, err := Build(list)
		if err == nil {
			_, err = whole.CSR().Partition(t.Context(), w)
		}
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "BuildAcross") {
		t.Errorf("a whole graph gave %v", err)
	}
}
