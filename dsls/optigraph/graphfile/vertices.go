package graphfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
)

// readVertices adds the nodes of a file, which must have all that the edges use.
func (d *draft) readVertices(ctx context.Context, path string) (err error) {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r, err := decode(ctx, f, d.opts.CSV.Encoding)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	opts := d.opts.CSV
	opts.Header, opts.Skip, opts.Footer = csv.DetectHeader, 0, 0
	if d.opts.CSV.Header == csv.NoHeader {
		opts.Header = csv.NoHeader
	}
	t, before := newText(path, r, maxEdgeLine, Options{Comments: d.opts.Comments}), len(d.ids[listed])
	spaces := d.spaced || !d.isText() // otherwise "New York" is one id
	rows, err := d.readRows(ctx, t, &opts, spaces, func(names []string) bool { return slices.Contains(nodeNames, fold(names[0])) })
	if err == nil && rows != nil {
		err = d.addIDs(ctx, listed, t, rows, 0)
	}
	if err != nil {
		return err
	}
	nodes := d.ids[listed][before:]
	used := make(map[int64]bool, len(nodes))
	for _, id := range nodes {
		used[id] = false
	}
	for _, ids := range [][]int64{d.ids[sources], d.ids[targets], d.ids[listed][:before]} {
		for _, id := range ids {
			if seen, ok := used[id]; !ok {
				return fmt.Errorf("%s has the node %.40q, but %s does not list it", d.name, d.spell(id), path)
			} else if !seen {
				used[id] = true
			}
		}
	}
	if len(nodes) > 0 && !rows.HasHeader() && d.opts.CSV.Header != csv.NoHeader && !used[nodes[0]] && !isNumber(d.spell(nodes[0])) {
		d.note(t.at(rows.Line(0)), "%.40q is read as a node with no edge; if it is a header, call the column id", d.spell(nodes[0]))
	}
	return d.checkComments(t)
}
