package graphfile

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
)

// A draft is a graph that is being read.
type draft struct {
	name string
	opts Options
	roster
	weights      []float64
	weightColumn int
	spaced       bool // spaces separate the ids, so none holds one
	notes        []string
}

func newDraft(name string, opts Options) (*draft, error) {
	if err := opts.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &draft{name: name, opts: opts, roster: roster{kind: opts.IDs, decimal: byte(opts.CSV.Decimal)}}, nil
}

var errNoWeight = errors.New("is not a finite number, as a weight must be")

func isNoWeight(x float64) bool { return math.IsNaN(x - x) }

func (d *draft) note(at place, format string, args ...any) {
	d.notes = append(d.notes, at.errorf(format, args...).Error())
}

// choose settles the columns, and notes what becomes of those that the user did not name.
func (d *draft) choose(s sheet) (choice, error) {
	c, err := s.choose(d.opts)
	if _, named := errors.AsType[*csv.Error](err); named {
		return c, err
	} else if err != nil {
		return c, fmt.Errorf("%s: %w", d.name, err)
	}
	if unused := s.unused(c); unused != "" && d.opts.From == "" {
		d.notes = append(d.notes, fmt.Sprintf("%s: the edges are from %.40q to %.40q; left out: %s", d.name, s.names[c.from], s.names[c.to], unused))
	}
	return c, nil
}

func (d *draft) finish(ctx context.Context) (*Graph, error) {
	var err error
	implied := len(d.ids[listed])
	if d.opts.Vertices != "" {
		err = d.readVertices(ctx, d.opts.Vertices)
	}
	if err == nil {
		err = d.checkIDs()
	}
	if err == nil && d.opts.Vertices != "" {
		err = d.checkListed(d.ids[listed][implied:], d.ids[sources], d.ids[targets], d.ids[listed][:implied])
	}
	if err != nil {
		return nil, err
	}
	g := &Graph{Notes: d.notes}
	if d.isText() || d.opts.IDs == TextIDs {
		g.Texts, err = d.buildTexts()
	} else {
		g.Integers, err = build(d, d.ids)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	return g, nil
}

// buildTexts spares a second search for each name.
func (d *draft) buildTexts() (*optigraph.Network[string], error) {
	d.sortNames()
	ranked, err := build(d, d.ids)
	if err != nil {
		return build(d, d.spellAll()) // the same error, under the user's ids
	}
	return optigraph.Rename(ranked, d.names)
}

func build[K optigraph.ID](d *draft, ids [lists][]K) (*optigraph.Network[K], error) {
	return optigraph.Build(listOf(d, ids))
}

func listOf[K optigraph.ID](d *draft, ids [lists][]K) optigraph.List[K] {
	return optigraph.List[K]{
		From: ids[sources], To: ids[targets], Nodes: ids[listed], Weights: d.weights,
		Directed: d.opts.Direction != Undirected, DropLoops: d.opts.DropLoops, Duplicates: d.opts.Duplicates,
	}
}
