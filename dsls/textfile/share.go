package textfile

import (
	"context"
	"slices"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/internal/pieces"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// ReadShare is [ReadFile] for a job: the table is the rows of one or more regular files end to end, and
// each rank reads about an even share of their bytes. It is collective. The types are inferred from all
// rows of all files, which must not differ in a column's decimal mark or order of day and month. A file
// of no bytes is skipped. One that is compressed, or in UTF-16, is read whole by one rank.
func ReadShare(ctx context.Context, w *kiln.World, paths []string, opts Options) (*table.Partitioned, error) {
	var part *table.Table
	err := w.Together(ctx, "reading text files", func(ctx context.Context) error {
		s, err := surveyShare(ctx, w, paths, opts, true)
		if err != nil {
			return err
		}
		tables := make([]*table.Table, len(s.stretches))
		for i := 0; i < len(tables) && err == nil; i++ {
			tables[i], err = s.stretches[i].assemble(ctx, s.columns[i])
			s.columns[i] = nil
		}
		if err := lowestError(ctx, w, err); err != nil {
			return err
		}
		part, err = pieces.Join(s.fields, tables)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// OpenShare is [ReadShare] for shares that need not fit in memory, which are read as by [Open] and [File.Batches].
func OpenShare(ctx context.Context, w *kiln.World, paths []string, opts Options) (*table.Partitioned, error) {
	var part table.Source
	err := w.Together(ctx, "opening text files", func(ctx context.Context) error {
		s, err := surveyShare(ctx, w, paths, opts, false)
		if err != nil {
			return err
		}
		var files []table.Source
		for _, stretch := range s.stretches {
			files = append(files, stretch.File)
		}
		part = pieces.Chain(s.fields, files)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return table.Partition(w, part), nil
}

// lowestError waits for all ranks, and fails with the error of the lowest. After a fault in a file, later
// ranks may have been cut in the wrong places, and must not be heard.
func lowestError(ctx context.Context, w *kiln.World, mine error) error {
	return w.Together(ctx, "checking text files", func(ctx context.Context) error {
		failed, err := kiln.AllGather(ctx, w, mine != nil)
		if err == nil && slices.Index(failed, true) == w.Rank() {
			return mine
		}
		return err
	})
}

// A share is this rank's stretches, with the fields that all ranks have agreed on.
type share struct {
	fields    []table.Field
	stretches []*stretch
	columns   [][]surveyed // for each stretch and field
}

// A report is what the survey of one stretch has found.
type report struct {
	file, rows  int
	conventions conventions
	names       []string
	evidence    []evidence
}

func surveyShare(ctx context.Context, w *kiln.World, paths []string, opts Options, convert bool) (_ *share, err error) {
	s := &share{}
	if s.stretches, err = divide(ctx, w, paths, opts); err != nil {
		return nil, err
	}
	mine := make([]report, len(s.stretches))
	s.columns = make([][]surveyed, len(mine))
	for i := 0; i < len(mine) && err == nil; i++ {
		mine[i], s.columns[i], err = s.stretches[i].report(ctx, convert)
	}
	if err := lowestError(ctx, w, err); err != nil {
		return nil, err
	}
	reports, err := kiln.AllGather(ctx, w, mine)
	if err != nil {
		return nil, err
	}
	all := &survey{File: &File{input: &input{name: paths[0]}, opts: opts}}
	if err := all.combine(membersOf(paths, slices.Concat(reports...))); err != nil {
		return nil, err
	}
	s.fields = all.fields
	for i, stretch := range s.stretches {
		s.columns[i] = stretch.adopt(all.File, s.columns[i])
	}
	return s, nil
}

func (s *stretch) report(ctx context.Context, convert bool) (report, []surveyed, error) {
	found, err := s.examineAll(ctx, convert)
	if err != nil {
		return report{}, nil, err
	}
	r := report{file: s.Span.File, rows: found.rows, conventions: found.conventions}
	for col, c := range found.columns {
		r.names, r.evidence = append(r.names, s.fields[col].Name), append(r.evidence, c.evidence)
	}
	if s.stretch != nil && s.from.Offset == 0 { // the rows that set the conventions may go on in the next stretch
		whole := &File{input: &input{name: s.input.name, path: s.input.path}, opts: s.opts}
		for p, err := range whole.readParts(ctx) {
			if err != nil {
				return report{}, nil, err
			}
			r.conventions = p.conventions()
			break
		}
	}
	return r, found.columns, nil
}

// adopt has the stretch read as all the files are. It returns its columns in their order, and hopeful
// only where they have been converted so.
func (s *stretch) adopt(all *File, own []surveyed) []surveyed {
	byName := map[string]surveyed{}
	for col, c := range own {
		byName[s.fields[col].Name] = c
	}
	columns := make([]surveyed, len(all.fields))
	for col, f := range all.fields {
		if c := byName[f.Name]; c.reading == all.readings[col] {
			columns[col] = c
		}
		s.keys = append(s.keys, f.Name)
	}
	s.fields, s.readings = all.fields, all.readings
	return columns
}
