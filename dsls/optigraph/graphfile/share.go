package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/internal/fileset"
	"github.com/kiln-dsl/kiln/dsls/optigraph"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

var errNotEdgeList = errors.New("only an edge list can be read in shares; write one edge on each line")

// ReadShare returns the graph that has the edges of some edge lists, spread over the ranks as by [optigraph.BuildAcross].
// It is collective, and every rank must name the same files and options. Each parses an equal share
// of the bytes, and the top of the files that those are in.
func ReadShare(ctx context.Context, w *kiln.World, paths []string, opts Options) (g *Graph, err error) {
	err = w.Together(ctx, "reading a graph", func(ctx context.Context) error {
		sizes, err := fileset.Sizes(ctx, w, paths, opts)
		if err != nil {
			return err
		}
		d, err := newDraft(paths[0], opts)
		if err != nil {
			return err
		}
		pieces, err := cutShare(ctx, w, paths, fileset.Deal(w, sizes), opts)
		if err == nil {
			err = d.readPieces(ctx, w, pieces)
		}
		if err == nil {
			g, err = d.finishAcross(ctx, w)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func cutShare(ctx context.Context, w *kiln.World, paths []string, spans []fileset.Span, opts Options) ([]piece, error) {
	for _, path := range paths {
		switch {
		case opts.Adjacency || adjacencyName.MatchString(path) || marketName.MatchString(path) && opts.CSV.Skip <= 0:
			return nil, fmt.Errorf("%s: %w", path, errNotEdgeList)
		case opts.CSV.Footer > 0:
			return nil, fmt.Errorf("%s: a footer could lie in the shares of several ranks; remove it, or make it a comment", path)
		}
	}
	var (
		pieces []piece
		last   struct{ File, Lines int } // only a rank's last piece can be followed by another rank's
	)
	for _, s := range spans {
		p, err := cutPiece(ctx, paths[s.File], int(s.Lo), int(s.Hi), int(s.Size), opts)
		if err != nil {
			return nil, err
		}
		pieces, last.File, last.Lines = append(pieces, p), s.File, p.lines
	}
	lasts, err := kiln.AllGather(ctx, w, last)
	if err != nil || len(pieces) == 0 {
		return nil, err
	}
	pieces[0].missing = -pieces[0].borrowed
	for _, above := range lasts[:w.Rank()] {
		if above.File == spans[0].File {
			pieces[0].missing += above.Lines
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool { return p.lines == 0 }), nil
}

// findings are what the ranks must know of each other's pieces.
type findings struct {
	Path                                         string
	HasEdges, Weighted, Undirected, Text, Spaced bool
	Decimal                                      byte // that the weights were read with; 0 if it made no difference
	Scripts                                      scripts
	Notes                                        []string
}

func (d *draft) readPieces(ctx context.Context, w *kiln.World, pieces []piece) error {
	var (
		mine  []findings
		texts []*text
	)
	for i := range pieces {
		t, f, err := d.readPiece(ctx, pieces[i])
		if err != nil {
			return err
		}
		pieces[i].text, t.blocks, mine, texts = nil, nil, append(mine, f), append(texts, t)
	}
	all, err := kiln.AllGather(ctx, w, mine)
	if err != nil {
		return err
	}
	if err := d.agree(slices.Concat(all...)); err != nil {
		return err
	}
	for _, t := range texts {
		if t.hasData { // the ids may have become texts since
			if err := d.checkComments(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPiece adds the edges of a piece, which is read as a file of its own.
func (d *draft) readPiece(ctx context.Context, p piece) (*text, findings, error) {
	part := &draft{name: p.path, opts: d.opts, roster: roster{kind: d.kind, decimal: d.decimal}}
	if !p.ends {
		part.opts.CSV.Footer = csv.None
	}
	t := newText(p.path, bytes.NewReader(p.text), maxEdgeLine, part.opts)
	t.gap, t.scripts = p.gap, new(scripts)
	rows, err := part.readEdges(ctx, t)
	if p.borrowed > 0 || !p.ends {
		t.edges = remark{} // it counts those of all pieces
	}
	if err == nil {
		err = part.heed(t)
	}
	if err != nil {
		return nil, findings{}, err
	}
	f := findings{p.path, len(part.ids[sources]) > 0, part.weights != nil, part.opts.Direction == Undirected, part.isText(), part.spaced, 0, *t.scripts, part.notes}
	if !f.HasEdges {
		return t, f, nil
	}
	own := sort.Search(rows.Len(), func(row int) bool { return rows.Line(row) > p.borrowed })
	part.ids[sources], part.ids[targets] = part.ids[sources][own:], part.ids[targets][own:]
	if f.Weighted {
		d.weights = append(d.weights, part.weights[own:]...)
		f.Decimal = markOf(rows, part.weightColumn, part.weights)
	}
	d.absorb(part.roster)
	return t, f, nil
}

// markOf returns the decimal mark that has made some numbers of a column, or 0 if no cell has one.
func markOf(rows *delimited.Table, col int, numbers []float64) byte {
	for row, cell := range rows.Strings(col) {
		if strings.ContainsAny(cell, ".,") {
			plain, _ := delimited.AppendNumber(nil, cell, '.')
			if x, err := strconv.ParseFloat(string(plain), 64); err == nil && x == numbers[row] {
				return '.'
			}
			return ','
		}
	}
	return 0
}

// absorb appends the ids of another roster, which it may keep or change.
func (r *roster) absorb(other roster) {
	if len(r.ids[sources]) == 0 && !r.isText() {
		*r = other
		return
	}
	if r.isText() || other.isText() {
		r.turnToText()
		other.turnToText()
		codes := make([]int64, len(other.names))
		for i, name := range other.names {
			code, known := r.codes[name]
			if !known {
				code = r.enter(name, other.origins[i])
			}
			codes[i] = code
		}
		for _, ids := range other.ids {
			for i, code := range ids {
				ids[i] = codes[code]
			}
		}
	}
	for l, ids := range other.ids {
		r.ids[l] = append(r.ids[l], ids...)
	}
}

// agree takes in the findings of all ranks.
func (d *draft) agree(all []findings) error {
	var first *findings
	marks, seen := map[string]byte{}, map[string]scripts{}
	for i, f := range all {
		for _, note := range f.Notes {
			if !slices.Contains(d.notes, note) {
				d.notes = append(d.notes, note)
			}
		}
		if seen[f.Path] |= f.Scripts; seen[f.Path] == inUTF8|notUTF8 {
			return fmt.Errorf("%s: the file has both UTF-8 and bytes that are not; set the encoding option", f.Path)
		}
		if f.Undirected {
			d.opts.Direction = Undirected
		}
		if !f.HasEdges {
			continue
		}
		if first == nil {
			first, d.spaced = &all[i], f.Spaced
		}
		marks[f.Path] = cmp.Or(marks[f.Path], f.Decimal)
		switch {
		case f.Weighted != first.Weighted:
			return fmt.Errorf("only one of %s and %s has weights; set the unweighted option", first.Path, f.Path)
		case f.Decimal != 0 && f.Decimal != marks[f.Path]:
			return fmt.Errorf("%s: not every share of the file shows the same decimal mark; set the decimal option", f.Path)
		case f.Text:
			d.turnToText()
		}
	}
	if i := slices.IndexFunc(all, func(f findings) bool { return f.HasEdges && !f.Undirected }); i >= 0 && d.opts.Direction == Undirected {
		return fmt.Errorf("%s does not say that it is undirected, as another file does; set the direction option", all[i].Path)
	}
	return nil
}

// finishAcross is finish for a draft that has one rank's edges.
func (d *draft) finishAcross(ctx context.Context, w *kiln.World) (g *Graph, err error) {
	if d.opts.Vertices != "" {
		if err := d.readVertices(ctx, d.opts.Vertices); err != nil {
			return nil, err
		}
		if err := d.checkListed(d.ids[listed], d.ids[sources], d.ids[targets]); err != nil {
			return nil, err
		}
	}
	g = new(Graph)
	if !d.isText() && d.opts.IDs != TextIDs {
		g.Integers, err = optigraph.BuildAcross(ctx, w, listOf(d, d.ids))
	} else if g.Texts, err = optigraph.BuildAcross(ctx, w, listOf(d, d.spellAll())); err == nil && g.Texts.NumNodes() > 0 {
		d.names = g.Texts.IDs() // only now has each rank all of them
		d.origins = slices.Repeat([]place{{unit: d.name}}, len(d.names))
		err = d.checkIDs()
	}
	g.Notes = d.notes
	return g, err
}
