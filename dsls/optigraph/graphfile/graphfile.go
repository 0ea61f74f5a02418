// Package graphfile reads graphs as people save them: edge lists, adjacency lists and Matrix Market
// files, which may be compressed with gzip. It also converts tables and gonum's graphs.
//
// Where a file could be read in two ways, the error names the line and the option that settles it.
// docs/optigraph.md has the rules and the limits.
package graphfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/kiln-dsl/kiln/dsls/optigraph"
)

// A Graph is a network whose kind of id is known only once it is read. Exactly one of the two is not nil.
type Graph struct {
	Integers *optigraph.Network[int64]
	Texts    *optigraph.Network[string]
	// Notes tell a user what was left out or assumed, such as a title, a column or the direction.
	Notes []string
}

// ReadFile reads the graph in a file. Its content decides between an edge list and Matrix Market.
func ReadFile(ctx context.Context, path string, opts Options) (*Graph, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	g, err := Read(ctx, path, f, opts)
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return g, nil
}

var adjacencyName = regexp.MustCompile(`(?i)\.adj(list)?(\.gz)?$`)

// Read is [ReadFile] for a stream, such as standard input.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*Graph, error) {
	d, err := newDraft(name, opts)
	if err != nil {
		return nil, err
	}
	decoded, err := decode(ctx, r, opts.CSV.Encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	head, _ := decoded.Peek(headSize) // an error comes again with the next read
	switch banner := marketBanner.Find(head); {
	case (banner != nil || marketName.MatchString(name)) && opts.CSV.Skip <= 0:
		err = d.readMarket(ctx, decoded, string(banner))
	case opts.Adjacency || adjacencyName.MatchString(name):
		err = d.readAdjacency(decoded)
	default:
		err = d.readEdgeList(ctx, decoded)
	}
	if err != nil {
		return nil, err
	}
	return d.finish(ctx)
}
