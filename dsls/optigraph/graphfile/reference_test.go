package graphfile_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func loadJSON[T any](t *testing.T, name string) (value T) {
	testkit.Must(0, json.Unmarshal(testkit.Must(os.ReadFile(testenv.Data(t, name))), &value))
	return value
}

func toFloats[T int32 | int64](values []T) (floats []float64) {
	for _, x := range values {
		floats = append(floats, float64(x))
	}
	return floats
}

func TestGraphalytics(t *testing.T) {
	cases := loadJSON[[]struct {
		Algorithm, Adjacency, Vertices, Edges, Expected string
		Directed                                        bool
		Source                                          int64
		Iterations                                      int
		Damping                                         float64
	}](t, "graphalytics/cases.json")
	if len(cases) != 24 {
		t.Fatalf("there are %d cases", len(cases))
	}
	ctx, dir := t.Context(), testenv.Data(t, "graphalytics")+"/"
	for _, c := range cases {
		path, opts := dir+c.Adjacency, adjacency
		if c.Adjacency == "" {
			path, opts = dir+c.Edges, options{Vertices: dir + c.Vertices}
		}
		if !c.Directed {
			opts.Direction = graphfile.Undirected
		}
		net := testkit.Must(graphfile.ReadFile(ctx, path, opts)).Integers
		var (
			got                []float64
			absolute, relative float64
		)
		switch c.Algorithm {
		case "bfs":
			got = toFloats(testkit.Must(algo.BFS(ctx, net, c.Source)).Values)
		case "sssp":
			got, relative = testkit.Must(algo.ShortestPaths(ctx, net, c.Source)).Values, 1e-4
		case "pr":
			got, relative = testkit.Must(algo.PageRank(ctx, net, algo.PageRankSettings{Damping: c.Damping, Steps: c.Iterations})).Values, 1e-4
		case "cdlp":
			got = toFloats(testkit.Must(algo.LabelPropagation(ctx, net, c.Iterations)).Values)
		case "wcc":
			got = toFloats(testkit.Must(algo.Components(ctx, net)).Values)
		case "lcc":
			got, absolute = testkit.Must(algo.Clustering(ctx, net)).Values, 1e-6
		}
		fields := strings.Fields(string(testkit.Must(os.ReadFile(dir + c.Expected))))
		if len(fields) != 2*len(got) {
			t.Fatalf("%s: %s gave %d values for %d", c.Expected, c.Algorithm, len(got), len(fields)/2)
		}
		for pair := range slices.Chunk(fields, 2) {
			want := testkit.Must(strconv.ParseFloat(pair[1], 64))
			if want == math.MaxInt64 {
				want = optigraph.Unreached
			}
			if i, ok := net.Index(testkit.Must(strconv.ParseInt(pair[0], 10, 64))); !ok || !scalar.EqualWithinAbsOrRel(got[i], want, absolute, relative) {
				t.Errorf("%s: node %s (present: %v) has %v, want %v", c.Expected, pair[0], ok, got[i], want)
			}
		}
	}
}

func TestSNAP(t *testing.T) {
	files := loadJSON[map[string]struct {
		Vertices   int
		Lines      int `json:"edge_lines"`
		Distinct   int `json:"distinct_directed_edges"`
		Loops      int `json:"self_loops"`
		Undirected struct {
			Edges, Components, Triangles int
			Degree                       int32   `json:"max_degree"`
			Clustering                   float64 `json:"average_clustering"`
			Source                       int64   `json:"bfs_source"`
			Levels                       []int   `json:"bfs_level_sizes"`
		}
	}](t, "snap/expected.json")
	if len(files) != 4 {
		t.Fatalf("there are %d files", len(files))
	}
	for name, want := range files {
		ctx, path := t.Context(), testenv.Data(t, "snap/"+name)
		g := testkit.Must(graphfile.ReadFile(ctx, path, options{}))
		net := g.Integers
		expect(t, name, fmt.Sprint(net.NumNodes(), net.NumEdges()+net.Merged(), net.NumEdges(), net.Loops(), g.Notes), fmt.Sprint(want.Vertices, want.Lines, want.Distinct, want.Loops, []string{}))

		net = testkit.Must(graphfile.ReadFile(ctx, path, options{Direction: graphfile.Undirected, DropLoops: true})).Integers
		got := want.Undirected
		got.Edges, got.Triangles, got.Degree = net.NumEdges(), testkit.Must(algo.Triangles(ctx, net)), 0
		got.Components = len(slices.Compact(slices.Sorted(slices.Values(testkit.Must(algo.Components(ctx, net)).Values))))
		starts, _ := net.CSR().Out()
		for v := range net.NumNodes() {
			got.Degree = max(got.Degree, starts[v+1]-starts[v])
		}
		levels := testkit.Must(algo.BFS(ctx, net, got.Source)).Values
		got.Levels = make([]int, slices.Max(levels)+1)
		for _, level := range levels {
			if level != optigraph.Unreached {
				got.Levels[level]++
			}
		}
		if mean := stat.Mean(testkit.Must(algo.Clustering(ctx, net)).Values, nil); !scalar.EqualWithinRel(mean, got.Clustering, 1e-9) {
			t.Errorf("%s: the mean clustering is %v, want %v", name, mean, got.Clustering)
		}
		expect(t, name, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want.Undirected))
	}
}

func TestKarateClubMatrix(t *testing.T) {
	net := testkit.Must(graphfile.ReadFile(t.Context(), testenv.Data(t, "matrix-market/karate.mtx"), options{})).Integers
	expect(t, "karate", fmt.Sprint(net.NumNodes(), net.NumEdges(), net.Directed(), testkit.Must(algo.Triangles(t.Context(), net))), "34 78 false 45")
}
