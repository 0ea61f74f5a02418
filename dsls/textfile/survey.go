package textfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A survey is the first pass over a file, which settles its fields.
type survey struct {
	*File
	conventions conventions
	columns     []surveyed
	rows        int
}

// A surveyed column may be converted right away, in the hope that later rows will not change its
// reading. They seldom do, so most files are loaded in one pass.
type surveyed struct {
	evidence
	reading reading
	pieces  []*table.Column // for each run so far, in that reading
	hopeful bool
}

// survey returns the columns. If it is asked to convert them, those that are still hopeful have all their pieces.
func (f *File) survey(ctx context.Context, convert bool) ([]surveyed, error) {
	s, err := f.examineAll(ctx, convert)
	if err != nil {
		return nil, err
	}
	return s.columns, s.settle()
}

func (f *File) examineAll(ctx context.Context, convert bool) (*survey, error) {
	s := &survey{File: f}
	for p, err := range f.parts(ctx) {
		if err != nil {
			return nil, err
		}
		names, err := p.names(f.opts.Names)
		if err != nil {
			return nil, f.errorOf(err)
		}
		if s.rows == 0 {
			s.conventions = p.conventions()
		}
		for _, name := range names[min(len(f.fields), len(names)):] {
			f.fields, s.columns = append(f.fields, table.Field{Name: name}), append(s.columns, surveyed{hopeful: convert && s.rows == 0})
		}
		s.add(p)
	}
	return s, nil
}

// settle gives the file the readings of the columns.
func (s *survey) settle() error {
	for col, c := range s.columns {
		s.fields[col].Type, s.readings = c.reading.Type, append(s.readings, c.reading)
	}
	return s.checkFields()
}

// A finding is what a survey knows of a column after one more run.
type finding struct {
	evidence
	reading reading
	piece   *table.Column // nil if the run was not converted
}

func (s *survey) add(p part) {
	runs := runsOf(p, runBytes)
	findings := make([][]finding, len(runs))
	eachRun(runs, func(i int, w *workspace) {
		findings[i] = make([]finding, len(s.columns))
		for col := range s.columns {
			findings[i][col] = s.examine(runs[i], col, w)
		}
	})
	for col := range s.columns {
		c := &s.columns[col]
		for i := range runs {
			c.merge(&findings[i][col].evidence)
		}
		before := c.reading
		c.reading = s.choose(col, &c.evidence)
		c.hopeful = c.hopeful && (c.pieces == nil || c.reading == before)
		for i := range runs {
			found := findings[i][col]
			c.pieces, c.hopeful = append(c.pieces, found.piece), c.hopeful && found.piece != nil && found.reading == c.reading
		}
		if !c.hopeful {
			c.pieces = nil
		}
	}
	s.rows, s.skipped = s.rows+p.Len(), append(s.skipped, p.skipped()...)
}

// examine starts from the evidence of earlier parts, so as not to try again what has failed there.
func (s *survey) examine(r run, col int, w *workspace) finding {
	c := &s.columns[col]
	found := finding{evidence: c.evidence, reading: c.reading}
	isText := c.isSettled() || s.opts.Types[s.fields[col].Name].Kind == table.StringKind
	if isText && !c.hopeful {
		return found
	}
	cells := w.fetch(r, col)
	d, ok := w.convertPlain(cells, c.reading, &found.evidence)
	if !ok && !isText {
		found.observe(cells, s.rows+r.start)
	}
	if !c.hopeful {
		return found
	}
	if !ok {
		var m *misfit
		found.reading = s.choose(col, &found.evidence)
		if d, m = found.reading.convert(cells); m != nil {
			return found // the second pass reports it, if it is still one by then
		}
	}
	found.piece, _ = table.NewColumn(s.fields[col].Name, d) // and likewise this error
	return found
}

func (s *survey) choose(col int, e *evidence) reading {
	if t, given := s.opts.Types[s.fields[col].Name]; given {
		return e.impose(t, s.conventions)
	}
	return e.infer(s.conventions)
}

func (f *File) checkFields() error {
	if len(f.fields) == 0 {
		return f.errorOf(errors.New("there is no table: the file has no object with a key"))
	}
	for _, name := range slices.Sorted(maps.Keys(f.opts.Types)) {
		if _, err := table.Find(f.fields, name); err != nil {
			return f.errorOf(fmt.Errorf("a type is given, but %w", err))
		}
	}
	return nil
}
