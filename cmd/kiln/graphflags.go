package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/dsls/optigraph/graphfile"
)

// A weighting says when an app reads the weights of the edges.
type weighting int

const (
	neverWeighted weighting = iota
	weightedIfAsked
	weightedIfPresent
)

// graphFlags adds the options of the graph readers to cmd. Call the result once the flags are parsed.
func graphFlags(cmd *cobra.Command, w weighting) func() (graphfile.Options, error) {
	var opts graphfile.Options
	flags, layout := cmd.Flags(), csvFlags(cmd)
	flags.BoolVar(&opts.Adjacency, "adjacency", false, "each line is a node and then its neighbours")
	flags.StringVar(&opts.From, "from", "", "the `COLUMN` of the edges' sources, by name or number (default: detected)")
	flags.StringVar(&opts.To, "to", "", "the `COLUMN` of the edges' targets")
	flags.StringVar(&opts.Comments, "comments", "", "the characters that start a comment, or none (default: #%)")
	flags.BoolVar(&opts.DropLoops, "drop-loops", false, "leave out the edges from a node to itself")
	directed := flags.Bool("directed", false, "edges lead one way (the default, unless the file says otherwise)")
	undirected := flags.Bool("undirected", false, "edges lead both ways")
	cmd.MarkFlagsMutuallyExclusive("directed", "undirected")
	ids := flags.String("ids", "", "what the ids of nodes are: integer or text (default: detected)")
	duplicates := flags.String("duplicates", "lightest", "what becomes of a repeated edge: lightest, sum or keep")
	weighted := false
	switch w {
	case weightedIfAsked:
		flags.BoolVar(&weighted, "weighted", false, "use the weights of the edges")
		flags.StringVar(&opts.Weight, "weight", "", "use the weights in this `COLUMN`")
	case weightedIfPresent:
		flags.BoolVar(&opts.Unweighted, "unweighted", false, "give each edge the weight 1")
		flags.StringVar(&opts.Weight, "weight", "", "the `COLUMN` of the weights (default: detected)")
	}
	return func() (_ graphfile.Options, err error) {
		if w != weightedIfPresent {
			opts.Unweighted = !weighted && opts.Weight == ""
		}
		if *directed {
			opts.Direction = graphfile.Directed
		} else if *undirected {
			opts.Direction = graphfile.Undirected
		}
		if *ids != "" {
			if opts.IDs, err = oneOf("ids", *ids, map[string]graphfile.IDKind{"integer": graphfile.IntegerIDs, "text": graphfile.TextIDs}); err != nil {
				return opts, err
			}
		}
		treatments := map[string]optigraph.Duplicates{"lightest": optigraph.KeepLightest, "sum": optigraph.SumWeights, "keep": optigraph.KeepAll}
		if opts.Duplicates, err = oneOf("duplicates", *duplicates, treatments); err != nil {
			return opts, err
		}
		if opts.Unweighted && opts.Duplicates == optigraph.SumWeights { // which would make weights of the counts
			opts.Duplicates = optigraph.KeepLightest
		}
		opts.CSV, err = layout()
		return opts, err
	}
}

// oneOf returns what the word given for a flag stands for.
func oneOf[T any](flag, word string, meanings map[string]T) (T, error) {
	meaning, ok := meanings[strings.ToLower(word)]
	if !ok {
		return meaning, fmt.Errorf("--%s is %q; want one of: %s", flag, word, strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
	}
	return meaning, nil
}

// readGraph reads a file, a table or standard input, and tells the user what it assumed.
func readGraph(cmd *cobra.Command, name string, opts graphfile.Options) (*graphfile.Graph, error) {
	// A read that waits on a terminal or a pipe does not end with its context, but the command must.
	type result struct {
		graph *graphfile.Graph
		err   error
	}
	done := make(chan result, 1)
	go func() {
		g, err := openGraph(cmd, name, opts)
		done <- result{g, err}
	}()
	select {
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	case r := <-done:
		if r.err != nil {
			return nil, r.err
		}
		for _, note := range r.graph.Notes {
			cmd.PrintErrln("kiln:", note)
		}
		return r.graph, nil
	}
}

const standardInput = "standard input"

func openGraph(cmd *cobra.Command, name string, opts graphfile.Options) (*graphfile.Graph, error) {
	if name == standardInput {
		return graphfile.Read(cmd.Context(), name, cmd.InOrStdin(), opts)
	}
	switch source, err := openTable(cmd, name, opts.CSV, false, strings.Fields(opts.From)); {
	case err != nil:
		return nil, err
	case source == nil:
		return graphfile.ReadFile(cmd.Context(), name, opts)
	case opts.Adjacency:
		return nil, fmt.Errorf("%s is a table, and --adjacency is for text", name)
	default:
		return graphfile.FromTable(cmd.Context(), name, source, opts)
	}
}
