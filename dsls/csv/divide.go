package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
	"github.com/kiln-dsl/kiln/dsls/internal/rowcut"
)

func init() { rowcut.Lend(newDivider) }

// A divider is a [rowcut.Divider], which says what its methods do.
type divider struct {
	name    string
	opts    Options
	layout  layout
	top     Table
	decoder decoder // as it is at the start of the file
	begin   int64   // the offset of the first row
}

func newDivider(ctx context.Context, name string, file *io.SectionReader, opts Options) (rowcut.Divider[Part], error) {
	fail := func(err error) (rowcut.Divider[Part], error) { return nil, &Error{File: name, Err: err} }
	if err := opts.check(); err != nil {
		return fail(err)
	}
	head, err := readAt(file, 0, 4096)
	if err != nil {
		return fail(err)
	}
	d := &divider{name: name, opts: opts, decoder: *newDecoder(head, opts.Encoding)}
	_, oneByte := d.decoder.encoding.(*charmap.Charmap)
	if e := d.decoder.encoding; bytes.HasPrefix(head, []byte(gzipMagic)) || e != nil && e != unicode.UTF8 && !oneByte {
		return fail(fmt.Errorf("it can be read only from its start: %w", errors.ErrUnsupported))
	}
	s := d.splitter(ctx, io.NewSectionReader(file, 0, file.Size()), partSize)
	if err := s.findLayout(); err != nil {
		return nil, err
	}
	d.layout, d.top = s.layout, s.top
	marks := len(head) - len(bytes.TrimLeft(head, "\ufeff"))
	top, err := readAt(file, int64(marks), s.start+1) // decoding makes no text shorter
	if err != nil {
		return fail(err)
	}
	d.begin = int64(marks + skipLines(asString(top), countLines(s.text[:s.start])))
	return d, nil
}

// readAt returns n bytes, or as many as there are.
func readAt(file io.ReaderAt, offset int64, n int) ([]byte, error) {
	data := make([]byte, n)
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (d *divider) splitter(ctx context.Context, r io.Reader, step int) *splitter {
	w := window{source: plaintext.Interruptible(ctx, r), encoding: d.opts.Encoding, step: step, limit: windowLimit}
	return &splitter{window: w, layout: d.layout, file: d.name, opts: d.opts, top: d.top}
}

// resume returns a splitter for the text from a cut on.
func (d *divider) resume(ctx context.Context, r io.Reader, from rowcut.Cut, step int) *splitter {
	s, decoder := d.splitter(ctx, r, step), d.decoder
	if s.decoder = &decoder; from.Offset > 0 {
		decoder.mark, decoder.started, decoder.utf8, decoder.western = 0, true, from.Script == rowcut.UTF8, from.Script == rowcut.Western
		s.above, s.start, s.top.skipped = from.Lines, 0, nil
	}
	return s
}

func (d *divider) Cut(ctx context.Context, file *io.SectionReader, before []rowcut.Trace) (rowcut.Cut, error) {
	var cut rowcut.Cut
	state := cellStart
	pass := func(t rowcut.Trace) {
		if cut.Offset, cut.Lines, state = t.End, cut.Lines+t.Lines, quotings(t.Quotings).of(state); cut.Script == rowcut.ASCII {
			cut.Script = t.Script
		}
	}
	for _, t := range before {
		pass(t)
	}
	row, err := d.nextRow(ctx, file, max(cut.Offset, d.begin), state)
	if err != nil {
		return rowcut.Cut{}, &Error{File: d.name, Err: err}
	}
	if row < file.Size() {
		t, err := d.Trace(ctx, file, cut.Offset, row)
		if err != nil {
			return rowcut.Cut{}, err
		}
		if pass(t); d.hasManyRows(ctx, file, cut) {
			return cut, nil
		}
	}
	return rowcut.Cut{Offset: file.Size()}, nil
}

// nextRow returns the offset after the first line end from at that is not in quotes. If a row is
// too long, it returns the end of the file, and leaves that error to the stretch before.
func (d *divider) nextRow(ctx context.Context, file *io.SectionReader, at int64, state quoting) (row int64, _ error) {
	row = file.Size()
	err := eachChunk(ctx, file, at, min(at+windowLimit, row), func(offset int64, chunk, next string) bool {
		for i := range len(chunk) {
			if state != inQuotes && atLineEnd(chunk, i) {
				row = offset + int64(nextLine(chunk+next, i))
				return false
			}
			state = state.after(d.top.dialect.classOf(chunk[i]))
		}
		return true
	})
	return row, err
}

// hasManyRows reports whether more records follow a cut than are examined as notes. Where it cannot
// read them, the stretch before will say why.
func (d *divider) hasManyRows(ctx context.Context, file *io.SectionReader, from rowcut.Cut) bool {
	const many = 2*maxMargin + 1
	s := d.resume(ctx, io.NewSectionReader(file, from.Offset, file.Size()-from.Offset), from, 1<<16)
	for !s.atEnd && !s.isFull() && s.extend() == nil {
		records := d.top.dialect.records(s.text[:footerStart(s.text, 0, d.opts.Footer)], 0, many)
		if len(records) == many && !slices.ContainsFunc(records, func(r record) bool { return r.fault.isOpenQuote() }) {
			return true
		}
	}
	return false
}

func (d *divider) Parts(ctx context.Context, r io.Reader, from rowcut.Cut, last bool) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		s := d.resume(ctx, r, from, partSize)
		if !last {
			s.opts.Footer = None
		}
		err := s.extend()
		for err == nil && !s.atEnd && len(s.text) < s.start {
			err = s.extend()
		}
		if err == nil {
			err = s.split(ctx, func(p Part) bool { return yield(p, nil) })
		}
		if err != nil {
			yield(Part{}, err)
		}
	}
}

// eachChunk passes the bytes from lo to hi to do, until that returns false. With each chunk comes the byte after it, if there is one.
func eachChunk(ctx context.Context, file *io.SectionReader, lo, hi int64, do func(offset int64, chunk, next string) bool) error {
	buffer := make([]byte, min(blockSize, max(hi-lo, 0))+1)
	for lo < hi {
		size := int(min(hi-lo, blockSize))
		n, err := file.ReadAt(buffer[:size+1], lo)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case n < size:
			return fmt.Errorf("cannot read to the end: %w", err)
		case !do(lo, asString(buffer[:size]), asString(buffer[size:n])):
			return nil
		}
		lo += int64(size)
	}
	return nil
}
