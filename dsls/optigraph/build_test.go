package optigraph_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	og "github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// randomList has loops, duplicates, isolated nodes and small whole weights. Its low ids are hubs.
func randomList(seed uint64, n, m int, directed bool) og.List[int] {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func() int { return 3*int(float64(n)*math.Pow(random.Float64(), 4)) - 7 }
	list := og.List[int]{Directed: directed, Nodes: []int{-9, 3 * n, -9}, Weights: []float64{}}
	for range m {
		list.From, list.To, list.Weights = append(list.From, pick()), append(list.To, pick()), append(list.Weights, float64(1+random.IntN(9)))
	}
	return list
}

func sortedLinks[K og.ID](links []og.Link[K]) []og.Link[K] {
	return slices.SortedFunc(slices.Values(links), func(a, b og.Link[K]) int { return cmp.Compare(a.Entry, b.Entry) })
}

// plainLinks is what Build should make of a list.
func plainLinks[K og.ID](list og.List[K]) (links []og.Link[K]) {
	places := map[[2]K]int{}
	for i, from := range list.From {
		link := og.Link[K]{From: from, To: list.To[i], Weight: list.Weights[i], Entry: i}
		if !list.Directed {
			link.From, link.To = min(from, link.To), max(from, link.To)
		}
		switch k, seen := places[[2]K{link.From, link.To}]; {
		case list.DropLoops && link.From == link.To:
		case !seen || list.Duplicates == og.KeepAll:
			places[[2]K{link.From, link.To}], links = len(links), append(links, link)
		case list.Duplicates == og.SumWeights:
			links[k].Weight += link.Weight
		case link.Weight < links[k].Weight:
			links[k] = link
		}
	}
	return sortedLinks(links)
}

func checkBuild[K og.ID](t *testing.T, list og.List[K]) {
	t.Helper()
	net, want := testkit.Must(og.Build(list)), plainLinks(list)
	if ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(list.From, list.To, list.Nodes)))); !slices.Equal(net.IDs(), ids) {
		t.Fatalf("the ids are %v, want %v", net.IDs(), ids)
	}
	if got := sortedLinks(slices.Collect(net.Edges())); !slices.Equal(got, want) || net.NumEdges() != len(want) {
		t.Fatalf("the edges are %v, want %v", got, want)
	}
	dropped := net.Merged()
	if list.DropLoops {
		dropped += net.Loops()
	}
	if dropped != len(list.From)-len(want) {
		t.Errorf("%d loops and %d merged, but %d of %d entries are left", net.Loops(), net.Merged(), len(want), len(list.From))
	}
	out, in := make([][]og.NodeNumber, net.NumNodes()), make([][]og.NodeNumber, net.NumNodes())
	for _, e := range want {
		i, _ := net.Index(e.From)
		j, _ := net.Index(e.To)
		u, v := net.CSR().Numbers()[i], net.CSR().Numbers()[j]
		out[u], in[v] = append(out[u], v), append(in[v], u)
		if !list.Directed && u != v {
			out[v], in[u] = append(out[v], u), append(in[u], v)
		}
	}
	for side, rows := range []func() ([]int32, []og.NodeNumber){net.CSR().Out, net.CSR().In} {
		starts, neighbours := rows()
		for v, row := range [][][]og.NodeNumber{out, in}[side] {
			if slices.Sort(row); !slices.Equal(neighbours[starts[v]:starts[v+1]], row) {
				t.Fatalf("node %d has the neighbours %v, want %v", v, neighbours[starts[v]:starts[v+1]], row)
			}
		}
	}
}

func renamed[K og.ID](list og.List[int], name func(int) K) og.List[K] {
	all := func(ids []int) (names []K) {
		for _, id := range ids {
			names = append(names, name(id))
		}
		return names
	}
	return og.List[K]{
		From: all(list.From), To: all(list.To), Nodes: all(list.Nodes), Weights: list.Weights,
		Directed: list.Directed, DropLoops: list.DropLoops, Duplicates: list.Duplicates,
	}
}

func TestBuild(t *testing.T) {
	t.Parallel()
	for seed := range 60 {
		list := randomList(uint64(seed), 1+3*seed, seed*seed/4, seed%2 == 0)
		list.DropLoops, list.Duplicates = seed%5 < 2, og.Duplicates(seed%3)
		checkBuild(t, list)
		checkBuild(t, renamed(list, func(id int) int64 { return int64(id) * 1e15 }))
		checkBuild(t, renamed(list, func(id int) string { return fmt.Sprint("n", id) }))
	}
	checkBuild(t, og.List[int]{})
	checkBuild(t, og.List[int64]{From: []int64{math.MinInt64}, To: []int64{math.MaxInt64}, Weights: []float64{-1}})
	checkBuild(t, og.List[int32]{From: []int32{math.MinInt32}, To: []int32{math.MaxInt32}, Weights: []float64{0}})
}

func TestSumWeightsCountsAnUnweightedList(t *testing.T) {
	t.Parallel()
	net := testkit.Must(og.Build(og.List[string]{From: []string{"a", "b", "a"}, To: []string{"b", "a", "b"}, Duplicates: og.SumWeights}))
	if got := slices.Collect(net.Edges()); !net.Weighted() || !slices.Equal(got, []og.Link[string]{{From: "a", To: "b", Weight: 3}}) {
		t.Errorf("got %v", got)
	}
}

func TestBadLists(t *testing.T) {
	t.Parallel()
	two := []int{4, 4}
	for want, list := range map[string]og.List[int]{
		"2 sources but 0 targets":          {From: two},
		"2 edges but 1 weights":            {From: two, To: two, Weights: []float64{1}},
		"from 4 to 5 has the weight NaN":   {From: two, To: []int{4, 5}, Weights: []float64{1, math.NaN()}},
		"has the weight -Inf":              {From: two, To: two, Weights: []float64{math.Inf(-1), 1}},
		"weights from 4 to 4 overflows":    {From: two, To: two, Weights: []float64{1e308, 1e308}, Duplicates: og.SumWeights},
		"7 is not a treatment of duplicat": {Duplicates: 7},
	} {
		if _, err := og.Build(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorsQuoteOddIDs(t *testing.T) {
	for id, want := range map[string]string{"José": "José", "": `""`, "a to b": `"a to b"`, "\x1b[31m": `"\x1b[31m"`} {
		_, err := og.Build(og.List[string]{From: []string{id}, To: []string{"z"}, Weights: []float64{math.Inf(1)}})
		if want = "the edge from " + want + " to z has"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
