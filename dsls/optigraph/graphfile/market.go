package graphfile

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/matfile"
)

// These are loose, since an edge list would take a matrix's size for an edge. Package matfile is the judge.
var (
	marketBanner = regexp.MustCompile(`(?i)%\s?MatrixMarket[^\r\n]*`)
	marketName   = regexp.MustCompile(`(?i)\.mtx(\.gz)?$`)
)

// readMarket takes entry (i, j) for an edge from i to j.
func (d *draft) readMarket(ctx context.Context, r io.Reader, banner string) error {
	if d.opts.choosesColumns() || d.opts.Adjacency || d.opts.IDs == TextIDs {
		return fmt.Errorf("%s is a Matrix Market file, so it has no columns, neighbours or text ids to choose", d.name)
	}
	m, err := matfile.Read(ctx, d.name, r)
	if err != nil {
		return err
	}
	if m.Rows != m.Cols {
		return fmt.Errorf("%s: the matrix is %d×%d, but that of a graph is square", d.name, m.Rows, m.Cols)
	}
	says := strings.Fields(strings.ToLower(banner))
	mirrored := slices.Contains(says, "symmetric") || slices.Contains(says, "hermitian")
	if mirrored && d.opts.Direction == DetectDirection {
		d.opts.Direction = Undirected
	}
	weighted := !d.opts.Unweighted && !slices.Contains(says, "pattern")
	if weighted {
		d.weights = []float64{}
	}
	d.ids = [lists][]int64{make([]int64, 0, len(m.Columns)), make([]int64, 0, len(m.Columns)), make([]int64, 0, m.Rows)}
	for i := range m.Rows {
		d.ids[listed] = append(d.ids[listed], int64(i+1))
		start, end := i*m.Cols, (i+1)*m.Cols
		if m.Starts != nil {
			start, end = m.Starts[i], m.Starts[i+1]
		}
		for k := start; k < end; k++ {
			j, x := k-start, m.Values[k]
			if m.Starts != nil {
				j = m.Columns[k]
			}
			if m.Starts == nil && x == 0 || mirrored && d.opts.Direction == Undirected && j > i {
				continue
			}
			if weighted {
				if d.weights = append(d.weights, x); isNoWeight(x) {
					return fmt.Errorf("%s: entry (%d, %d), which is %v, %w", d.name, i+1, j+1, x, errNoWeight)
				}
			}
			d.ids[sources], d.ids[targets] = append(d.ids[sources], int64(i+1)), append(d.ids[targets], int64(j+1))
		}
	}
	return nil
}
