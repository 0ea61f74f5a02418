package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/optigraph/algo"
)

func graphCommands() []*cobra.Command {
	return []*cobra.Command{
		pagerankCommand(), betweennessCommand(), labelsCommand(),
		searchCommand("bfs", "Count the edges on the shortest path from one node to each", neverWeighted, analyst.bfs),
		searchCommand("sssp shortest-paths", "Find the least total weight from one node to each", weightedIfPresent, analyst.shortestPaths),
		graphCommand("components wcc", "Find the connected components of a graph", neverWeighted, hasValues, analyst.components),
		graphCommand("clustering lcc", "Find the clustering coefficient of each node", neverWeighted, hasScores, analyst.clustering),
		graphCommand("triangles", "Count the triangles in a graph", neverWeighted, hasFactsOnly, analyst.triangles),
	}
}

func pagerankCommand() *cobra.Command {
	var s algo.PageRankSettings
	cmd := graphCommand("pagerank", "Rank the nodes of a graph", weightedIfAsked, hasScores, func(a analyst, ctx context.Context) error { return a.pageRank(ctx, s) })
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !(s.Damping > 0 && s.Damping <= 1) { // the library takes 0 for its default
			return fmt.Errorf("--damping is %v; want more than 0 and at most 1", s.Damping)
		}
		if s.Steps < 1 && cmd.Flags().Changed("steps") {
			return fmt.Errorf("--steps is %d; want at least 1", s.Steps)
		}
		if s.Tolerance == 0 && s.Steps == 0 && cmd.Flags().Changed("tolerance") {
			return errors.New("--tolerance is 0, which is never met; want more, or --steps")
		}
		return nil
	}
	cmd.Flags().Float64Var(&s.Damping, "damping", 0.85, "the chance of following an edge")
	cmd.Flags().IntVar(&s.Steps, "steps", 0, "take this many steps, or with --tolerance at most so many (default: at most 1000)")
	cmd.Flags().Float64Var(&s.Tolerance, "tolerance", 0, "stop once a step changes the ranks by less in sum (default: 1e-10, unless --steps is given)")
	return cmd
}

func betweennessCommand() *cobra.Command {
	var s algo.BetweennessSettings
	cmd := graphCommand("betweenness", "Find how many shortest paths pass through each node", weightedIfAsked, hasScores,
		func(a analyst, ctx context.Context) error { return a.betweenness(ctx, s) })
	cmd.Flags().IntVar(&s.Samples, "samples", 0, "estimate from this many random sources (default: use all)")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 0, "chooses the samples")
	return cmd
}

func labelsCommand() *cobra.Command {
	var steps int
	cmd := graphCommand("labels label-propagation cdlp", "Find communities in a graph by label propagation", neverWeighted, hasValues,
		func(a analyst, ctx context.Context) error { return a.labels(ctx, steps) })
	cmd.Flags().IntVar(&steps, "steps", 10, "how many steps to take")
	return cmd
}

func searchCommand(names, short string, w weighting, search func(analyst, context.Context, string) error) *cobra.Command {
	var source string
	cmd := graphCommand(names, short, w, hasValues, func(a analyst, ctx context.Context) error { return search(a, ctx, source) })
	cmd.Flags().StringVar(&source, "source", "", "the `ID` of the node to start from (default: the least)")
	return cmd
}

// A yield is what an app finds beside its facts.
type yield int

const (
	hasFactsOnly yield = iota
	hasValues          // one for each node
	hasScores          // values of which the highest matter most
)

// graphCommand returns an app that analyses a graph. The names after the first are aliases.
func graphCommand(names, short string, w weighting, y yield, analyse func(analyst, context.Context) error) *cobra.Command {
	words := strings.Fields(names)
	cmd := &cobra.Command{
		Use: words[0] + " FILE [VERTEX-FILE]", Aliases: words[1:], Short: short, Args: cobra.RangeArgs(1, 2),
		Long: short + ".\nFILE is an edge list, an adjacency list, a Matrix Market file or a table, or - for standard input.",
	}
	options, top, asCSV := graphFlags(cmd, w), 0, false
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	if y >= hasValues {
		cmd.Flags().BoolVar(&asCSV, "csv", false, "print only the nodes and their values, as CSV")
		cmd.MarkFlagsMutuallyExclusive("json", "csv")
	}
	if y == hasScores {
		cmd.Flags().IntVar(&top, "top", 0, "list the `N` highest (default: all, in the order of their ids)")
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		if top < 0 {
			return fmt.Errorf("--top is %d; want a number of nodes", top)
		}
		name := paths[0]
		if len(paths) > 1 {
			if opts.Vertices = paths[1]; strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".v") {
				name, opts.Vertices = opts.Vertices, name
			}
		}
		if name == "-" {
			name = standardInput
		}
		g, err := readGraph(cmd, name, opts)
		if err != nil {
			return err
		}
		found := &findings{top: top}
		a := newAnalyst(g, found)
		if err = a.describe(w, !opts.Unweighted); err == nil {
			err = analyse(a, cmd.Context())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		return errors.Join(found.write(out, *asJSON, asCSV), out.Flush())
	}
	return cmd
}

// Findings are the facts about a graph, and perhaps a value for each of its nodes.
type findings struct {
	report
	top   int // how many nodes to list, or 0 for all
	names []string
	rows  int
	cell  func(row, col int) any // an id, a number, or nil where no path leads
}

func (f *findings) write(w io.Writer, asJSON, asCSV bool) error {
	list := func(null string, text func(string) string) listing {
		return listing{f.names, f.rows, func(row, col int) string {
			switch x := f.cell(row, col).(type) {
			case nil:
				return null
			case string:
				return text(x)
			case float64:
				return formatNumber(x)
			default:
				return fmt.Sprint(x)
			}
		}}
	}
	plain := func(s string) string { return s }
	switch {
	case f.names == nil:
		return f.print(w, asJSON)
	case asCSV:
		return list("", plain).printCSV(w)
	case asJSON:
		f.add("results", jsonRows(list("null", quoteJSON)))
		return f.print(w, true)
	}
	if err := f.print(w, false); err != nil {
		return err
	}
	return list("unreachable", plain).printAligned(w)
}

// jsonRows is a listing whose cells are JSON, as a fact.
type jsonRows listing

func (rows jsonRows) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	list := jsonList{w: &text}
	err := errors.Join(list.add(listing(rows)), list.end())
	return text.Bytes(), err
}
