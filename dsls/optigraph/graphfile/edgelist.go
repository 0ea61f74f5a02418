package graphfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// readRows reads a text as a table, which is nil if there are only comments. It fills in what it
// guesses of opts, but considers only the separators of CSV unless spaces is set.
func (d *draft) readRows(ctx context.Context, t *text, opts *csv.Options, spaces bool, isHeader func([]string) bool) (*delimited.Table, error) {
	for !t.hasData && t.err == nil { // comments may be longer than the head
		var block []byte
		block, t.err = t.next()
		t.unread = append(t.unread, block...)
	}
	blank := len(t.unread) - len(bytes.TrimLeft(t.unread, "\n"))
	r := bufio.NewReaderSize(t, blank+headSize)
	head, _ := r.Peek(r.Size()) // the error stays in t
	if t.err != nil && !errors.Is(t.err, io.EOF) {
		return nil, t.err
	}
	if head = head[blank:]; !t.hasData {
		return nil, nil
	}
	if opts.Encoding != "" {
		opts.Encoding = "utf-8" // by now
	}
	if opts.Skip > 0 {
		opts.Skip = csv.None // t has emptied those lines
	}
	if opts.Separator == 0 && spaces {
		opts.Separator = guessSeparator(head)
	}
	if opts.Header == csv.DetectHeader {
		opts.Header = guessHeader(ctx, head, delimited.Options(*opts), isHeader)
	}
	rows, err := delimited.Read(ctx, t.name, r, delimited.Options(*opts))
	if t.err != nil && !errors.Is(t.err, io.EOF) {
		return nil, t.err
	}
	if err != nil {
		return nil, err
	}
	for _, skipped := range rows.Skipped() {
		d.note(t.at(skipped.Line), "skipped %.60q", skipped.Text)
	}
	return rows, nil
}

// addIDs appends a column to a list.
func (d *draft) addIDs(ctx context.Context, l list, t *text, rows *delimited.Table, col int) error {
	d.ids[l] = slices.Grow(d.ids[l], rows.Len())
	row := 0
	at := func() place { return t.at(rows.Line(row)) }
	for buffer := make([]delimited.Cell, min(rows.Len(), 1024)); row < rows.Len() && ctx.Err() == nil; {
		cells := buffer[:min(len(buffer), rows.Len()-row)]
		rows.Cells(cells, row, col)
		for _, cell := range cells {
			if err := d.add(l, cell.Text, at); err != nil {
				return rows.CellError(row, col, err)
			}
			row++
		}
	}
	return ctx.Err()
}

func (d *draft) readEdgeList(ctx context.Context, r io.Reader) error {
	t := newText(d.name, r, maxEdgeLine, d.opts)
	if _, err := d.readEdges(ctx, t); err != nil {
		return err
	}
	return d.heed(t)
}

// readEdges returns the rows that it has added, if there are any.
func (d *draft) readEdges(ctx context.Context, t *text) (*delimited.Table, error) {
	opts := d.opts.CSV
	rows, err := d.readRows(ctx, t, &opts, true, d.isEdgeHeader)
	d.spaced = opts.Separator == ' '
	if misfit, ok := errors.AsType[*csv.Error](err); ok && misfit.Column > 1 && d.spaced {
		return nil, fmt.Errorf("%w; if lines list neighbours, set the adjacency option", t.locate(err))
	}
	if err == nil && rows != nil {
		err = d.addEdges(ctx, t, rows)
	}
	return rows, t.locate(err)
}

func (d *draft) isEdgeHeader(names []string) bool {
	_, _, known := namedEnds(names)
	return known || !isNumber(d.opts.From) && slices.Contains(names, d.opts.From) && slices.Contains(names, d.opts.To)
}

func (d *draft) addEdges(ctx context.Context, t *text, rows *delimited.Table) error {
	s := sheet{
		names: rows.Names(), hasHeader: rows.HasHeader(), find: rows.Column,
		isNumeric: func(col int) bool { return isNumeric(rows, col) },
		isFiller:  func(col int) bool { return isFiller(rows, col) },
	}
	c, err := d.choose(s)
	if err != nil {
		return err
	}
	if err := d.addIDs(ctx, sources, t, rows, c.from); err != nil {
		return err
	}
	if err := d.addIDs(ctx, targets, t, rows, c.to); err != nil {
		return err
	}
	if c.weight != noColumn {
		if err := d.addWeights(rows, c.weight); err != nil {
			return err
		}
	}
	switch {
	case rows.HasHeader():
		return d.checkRepeatedHeader(t, rows, s.names[c.from], s.names[c.to])
	case rows.Len() > 1 && d.opts.CSV.Header == csv.DetectHeader && t.borrowed == 0:
		return d.checkFirstEdge(t, rows)
	}
	return nil
}

// checkRepeatedHeader finds the seam of files that were joined.
func (d *draft) checkRepeatedHeader(t *text, rows *delimited.Table, from, to string) error {
	source, hasSource := d.codes[from]
	target, hasTarget := d.codes[to]
	for row := 0; hasSource && hasTarget && row < rows.Len(); row++ {
		if d.ids[sources][row] == source && d.ids[targets][row] == target {
			return t.errorf(rows.Line(row), "the header is repeated; remove the line, or rename the columns if it is an edge")
		}
	}
	return nil
}

func (d *draft) addWeights(rows *delimited.Table, col int) (err error) {
	d.weightColumn = col
	if d.weights, err = rows.Floats(col); err != nil {
		return err
	}
	if row := slices.IndexFunc(d.weights, isNoWeight); row >= 0 {
		return rows.CellError(row, col, errNoWeight)
	}
	const earliest, latest = 315532800, math.MaxInt64 // 1980 in seconds since 1970, and 2262 in nanoseconds
	isNoTime := func(x float64) bool { return x < earliest || x > latest || x != math.Floor(x) }
	if d.opts.Weight == "" && !rows.HasHeader() && !slices.ContainsFunc(d.weights, isNoTime) {
		return rows.CellError(0, col, fmt.Errorf("could be a weight or a time; set the weight option to %d, or the unweighted option", col+1))
	}
	return nil
}

// checkFirstEdge looks for signs that the first row, though taken for an edge, is a header.
func (d *draft) checkFirstEdge(t *text, rows *delimited.Table) error {
	from, to, top := d.ids[sources], d.ids[targets], t.at(rows.Line(0))
	recurs := func(id int64) bool { return slices.Contains(from[1:], id) || slices.Contains(to[1:], id) }
	if !d.isText() {
		if to[0] == int64(len(to)-1) && to[0] > 2 && from[0] >= max(slices.Max(from), slices.Max(to[1:])) {
			d.note(top, "%d and %d are read as an edge; if they count the nodes and the edges, set the header option", from[0], to[0])
		}
		return nil
	}
	for col := range rows.Names() {
		if isNumber(topOf(rows, col)[0].Text) {
			return nil
		}
	}
	if !recurs(from[0]) && !recurs(to[0]) {
		return top.errorf("%.40q and %.40q could be a header or an edge, since no other line has them; set the header option", d.spell(from[0]), d.spell(to[0]))
	}
	return nil
}
