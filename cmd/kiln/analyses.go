package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
)

// An analyst runs an algorithm on a graph with either kind of id, and records the findings.
type analyst interface {
	describe(w weighting, wantsWeights bool) error
	pageRank(context.Context, algo.PageRankSettings) error
	bfs(ctx context.Context, source string) error
	shortestPaths(ctx context.Context, source string) error
	components(context.Context) error
	labels(ctx context.Context, steps int) error
	clustering(context.Context) error
	triangles(context.Context) error
	betweenness(context.Context, algo.BetweennessSettings) error
}

type analysis[K optigraph.ID] struct {
	*findings
	net      *optigraph.Network[K]
	parse    func(id string) (K, error)
	weighted bool
}

func newAnalyst(g *graphfile.Graph, f *findings) analyst {
	if g.Texts != nil {
		return &analysis[string]{findings: f, net: g.Texts, parse: func(id string) (string, error) { return id, nil }}
	}
	return &analysis[int64]{findings: f, net: g.Integers, parse: func(id string) (int64, error) { return strconv.ParseInt(id, 10, 64) }}
}

func (a *analysis[K]) describe(w weighting, wantsWeights bool) error {
	a.weighted = wantsWeights && a.net.Weighted()
	if w == weightedIfAsked && wantsWeights && !a.weighted && a.net.NumEdges() > 0 {
		return errors.New("the edges have no weights")
	}
	a.add("nodes", a.net.NumNodes())
	a.add("edges", a.net.NumEdges())
	if a.add("directed", a.net.Directed()); w != neverWeighted {
		a.add("weighted", a.weighted)
	}
	a.add("self loops", a.net.Loops())
	a.add("merged duplicates", a.net.Merged())
	return nil
}

// list records a value for each node, in the order of the ids.
func (a *analysis[K]) list(name string, value func(node int) any) {
	a.names, a.rows = []string{"id", name}, a.net.NumNodes()
	a.cell = func(node, col int) any {
		if col == 0 {
			return a.net.IDs()[node]
		}
		return value(node)
	}
}

// listScores is list, or else the top nodes in descending order.
func (a *analysis[K]) listScores(name string, scores []float64) {
	if a.list(name, func(node int) any { return scores[node] }); a.top == 0 {
		return
	}
	order, cell := make([]int, len(scores)), a.cell
	for node := range order {
		order[node] = node
	}
	slices.SortFunc(order, func(u, v int) int { return cmp.Or(cmp.Compare(scores[v], scores[u]), u-v) })
	a.rows, a.cell = min(a.top, a.rows), func(row, col int) any { return cell(order[row], col) }
}

// listGroups records the group of each node, and how many groups there are.
func (a *analysis[K]) listGroups(name, plural string, groups []K) {
	sizes := map[K]int{}
	for _, group := range groups {
		sizes[group]++
	}
	a.add(plural, len(sizes))
	a.add("largest", slices.Max(slices.AppendSeq([]int{0}, maps.Values(sizes))))
	a.list(name, func(node int) any { return groups[node] })
}

func (a *analysis[K]) pageRank(ctx context.Context, s algo.PageRankSettings) error {
	s.Weighted = a.weighted
	ranks, err := algo.PageRank(ctx, a.net, s)
	if a.add("steps", ranks.Steps); s.Steps == 0 || s.Tolerance > 0 {
		a.add("converged", ranks.Converged)
	}
	a.listScores("rank", ranks.Values)
	return err
}

// search records the distances that find gives from a source. They are +Inf where no path leads.
func (a *analysis[K]) search(name, source string, find func(source K) ([]float64, error)) error {
	var distances []float64
	if ids := a.net.IDs(); source != "" || len(ids) > 0 {
		if source == "" {
			source = fmt.Sprint(ids[0])
		}
		id, err := a.parse(source)
		if _, ok := a.net.Index(id); !ok || err != nil {
			return fmt.Errorf("--source is %q, but there is no such node", source)
		}
		if distances, err = find(id); err != nil {
			return err
		}
		a.add("source", id)
	}
	reached := 0
	for _, d := range distances {
		if !math.IsInf(d, 1) {
			reached++
		}
	}
	a.add("reached", reached)
	a.list(name, func(node int) any {
		if math.IsInf(distances[node], 1) {
			return nil
		}
		return distances[node]
	})
	return nil
}

func (a *analysis[K]) bfs(ctx context.Context, source string) error {
	return a.search("level", source, func(source K) ([]float64, error) {
		levels, err := algo.BFS(ctx, a.net, source)
		distances := make([]float64, len(levels.Values))
		for node, level := range levels.Values {
			if distances[node] = float64(level); level == optigraph.Unreached {
				distances[node] = math.Inf(1)
			}
		}
		return distances, err
	})
}

func (a *analysis[K]) shortestPaths(ctx context.Context, source string) error {
	return a.search("distance", source, func(source K) ([]float64, error) {
		r, err := algo.ShortestPaths(ctx, a.net, source)
		if err == nil {
			err = a.checkOverflow(r)
		}
		return r.Values, err
	})
}

// checkOverflow keeps a node that is too far for a float from passing for one that cannot be reached.
func (a *analysis[K]) checkOverflow(r algo.Result[K, float64]) error {
	if !slices.ContainsFunc(r.Values, func(d float64) bool { return d <= math.MaxFloat64 && d+math.MaxFloat64 > math.MaxFloat64 }) {
		return nil
	}
	for e := range a.net.Edges() {
		from, _ := r.Of(e.From)
		to, _ := r.Of(e.To)
		if math.IsInf(to, 1) != math.IsInf(from, 1) && (to > from || !a.net.Directed()) {
			return fmt.Errorf("the distance across the edge %s is too large for a 64-bit float", e.Ends())
		}
	}
	return nil
}

func (a *analysis[K]) components(ctx context.Context) error {
	r, err := algo.Components(ctx, a.net)
	a.listGroups("component", "components", r.Values)
	return err
}

func (a *analysis[K]) labels(ctx context.Context, steps int) error {
	r, err := algo.LabelPropagation(ctx, a.net, steps)
	a.listGroups("label", "communities", r.Values)
	return err
}

func (a *analysis[K]) clustering(ctx context.Context) error {
	r, err := algo.Clustering(ctx, a.net)
	a.add("mean", floats.Sum(r.Values)/float64(max(len(r.Values), 1)))
	a.listScores("coefficient", r.Values)
	return err
}

func (a *analysis[K]) triangles(ctx context.Context) error {
	n, err := algo.Triangles(ctx, a.net)
	a.add("triangles", n)
	return err
}

func (a *analysis[K]) betweenness(ctx context.Context, s algo.BetweennessSettings) error {
	s.Weighted = a.weighted
	r, err := algo.Betweenness(ctx, a.net, s)
	a.add("exact", s.Samples == 0 || s.Samples >= a.net.NumNodes())
	a.listScores("betweenness", r.Values)
	return err
}
