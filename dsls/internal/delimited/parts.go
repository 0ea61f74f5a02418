package delimited

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

const (
	partSize    = 2 << 20
	windowLimit = 128 << 20
)

// A Part is some consecutive rows of a file. Its lines count from the start of the file, and its
// skipped lines are those next to its rows. Unnamed empty columns at the right, and decimal marks,
// are judged from its own rows only.
type Part struct {
	*Table
	Bytes int // of text in the rows
}

// Parts is [Read] in bounded memory. It yields the rows in one or more parts of a few megabytes,
// and stops after an error. Two consecutive rows may have up to 128 MiB.
func Parts(ctx context.Context, name string, r io.Reader, opts Options) iter.Seq2[Part, error] {
	return parts(ctx, name, r, opts, partSize, windowLimit)
}

func parts(ctx context.Context, name string, r io.Reader, opts Options, size, limit int) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		err := opts.check()
		if err == nil {
			r, err = plaintext.Decompress(plaintext.Interruptible(ctx, r))
		}
		if err != nil {
			yield(Part{}, &Error{File: name, Err: err})
			return
		}
		s := &splitter{window: window{source: r, encoding: opts.Encoding, step: size, limit: limit}, file: name, opts: opts}
		if err := s.run(ctx, func(p Part) bool { return yield(p, nil) }); err != nil {
			yield(Part{}, err)
		}
	}
}

// A splitter divides a file into parts.
type splitter struct {
	window
	layout
	file string
	opts Options
	top  Table // what readLayout found, and no rows
}

func (s *splitter) run(ctx context.Context, yield func(Part) bool) error {
	if err := s.findLayout(); err != nil {
		return err
	}
	return s.split(ctx, yield)
}

// split yields the rows, once the layout is known.
func (s *splitter) split(ctx context.Context, yield func(Part) bool) error {
	for !s.atEnd {
		p, err := s.takeRows(ctx)
		if err != nil || p.Table != nil && !yield(p) {
			return err
		}
		if err := s.extend(); err != nil {
			return err
		}
	}
	t := s.table()
	if err := t.readToEnd(ctx, s.layout, s.opts, blockSize); err != nil {
		return err
	}
	t.nameColumns(s.labels, s.opts)
	yield(Part{t, len(s.text) - s.start})
	return nil
}

// table returns a table of the window's text, yet to be indexed.
func (s *splitter) table() *Table {
	t := s.top
	t.file, t.text, t.above = s.file, s.text, s.above
	return &t
}

// extend grows the window, and says where that failed.
func (s *splitter) extend() error {
	f, err := s.grow()
	switch {
	case err != nil:
		return &Error{File: s.file, Err: err}
	case f == nil:
		return nil
	case f.column == 0:
		f.column = columnAt(s.text, f.offset, s.opts)
	}
	return s.table().locate(f)
}

// findLayout reads on until the end of the window cannot have swayed the layout.
func (s *splitter) findLayout() error {
	for {
		if err := s.extend(); err != nil {
			return err
		}
		var err error
		s.top = Table{file: s.file, text: s.text}
		s.layout, err = s.top.readLayout(s.opts)
		if s.atEnd || s.isFull() || err == nil && s.sample.isComplete() {
			return err
		}
	}
}

func (s *sample) isComplete() bool {
	return len(s.records) == sampleSize && !slices.ContainsFunc(s.records, func(r record) bool { return r.fault.isOpenQuote() })
}

// takeRows removes rows from the window, except the last ones, which may turn out to be a footer.
// If there are no others, the part has no table.
func (s *splitter) takeRows(ctx context.Context) (Part, error) {
	t := s.table()
	f, err := t.index(ctx, s.text[:footerStart(s.text, s.start, s.opts.Footer)], s.start, blockSize)
	if err != nil {
		return Part{}, &Error{File: s.file, Err: err}
	}
	if f != nil && !f.isOpenQuote() && (s.isFull() || len(t.dialect.records(s.text, f.offset, 2*maxMargin)) == 2*maxMargin) {
		return Part{}, t.locate(f) // too far from the end to be a note
	}
	n := t.rows - maxMargin
	switch {
	case n > 0:
	case !s.isFull():
		return Part{}, nil
	case t.rows > 1:
		n = t.rows - 1
	case f != nil:
		return Part{}, t.locate(&fault{f.offset, f.column, s.tooLong(f.offset).err})
	default:
		return Part{}, t.locate(s.tooLong(s.start))
	}
	p := Part{t, t.offset(n) - s.start}
	s.drop(t.offset(n), t.Line(n))
	s.start, s.top.skipped = 0, nil
	t.truncate(n)
	t.nameColumns(s.labels, s.opts)
	return p, nil
}
