package graphfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
)

// readVertices adds the nodes of a file.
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
	t := newText(path, r, maxEdgeLine, Options{Comments: d.opts.Comments})
	spaces := d.spaced || !d.isText() // otherwise "New York" is one id
	rows, err := d.readRows(ctx, t, &opts, spaces, func(names []string) bool { return namedNodes(names) >= 0 })
	if err != nil {
		return err
	}
	if rows != nil && rows.Len() > 0 {
		col := max(namedNodes(rows.Names()), 0)
		top := topOf(rows, col)[0].Text
		if _, hasEdge := d.codes[top]; !hasEdge && !rows.HasHeader() && d.opts.CSV.Header != csv.NoHeader && !isNumber(top) {
			d.note(t.at(rows.Line(0)), "%.40q is read as a node with no edge; if it is a header, call the column id", top)
		}
		if err := d.addIDs(ctx, listed, t, rows, col); err != nil {
			return err
		}
	}
	return d.checkComments(t)
}

// checkListed wants the file of vertices to have all the ids that the graph's own file uses.
func (d *draft) checkListed(vertices []int64, used ...[]int64) error {
	isListed := make(map[int64]bool, len(vertices))
	for _, id := range vertices {
		isListed[id] = true
	}
	for _, ids := range used {
		if i := slices.IndexFunc(ids, func(id int64) bool { return !isListed[id] }); i >= 0 {
			return fmt.Errorf("%s has the node %.40q, but %s does not list it", d.name, d.spell(ids[i]), d.opts.Vertices)
		}
	}
	return nil
}
