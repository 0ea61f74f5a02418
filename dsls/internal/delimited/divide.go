package delimited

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
)

// A Cut is the start of a stretch. The zero value is the start of the file.
type Cut struct {
	Offset int64
	Lines  int // before it
	script script
}

// A Divider cuts a file between rows, so that several processes can each read a stretch of it.
//
// Whether a line starts a row depends on all the quotes before it. So each process first makes a
// [Trace] of its share of the bytes. From the traces of those before it, it then finds its [Cut].
type Divider struct {
	name    string
	opts    Options
	layout  layout
	top     Table
	decoder decoder // as it is at the start of the file
	begin   int64   // the offset of the first row
}

// NewDivider reads the layout at the start of a file. The error wraps [errors.ErrUnsupported] if the
// file is compressed, or in an encoding other than UTF-8 and those of one byte.
func NewDivider(ctx context.Context, name string, file *io.SectionReader, opts Options) (*Divider, error) {
	fail := func(err error) (*Divider, error) { return nil, &Error{File: name, Err: err} }
	if err := opts.check(); err != nil {
		return fail(err)
	}
	head, err := readAt(file, 0, 4096)
	if err != nil {
		return fail(err)
	}
	d := &Divider{name: name, opts: opts, decoder: *newDecoder(head, opts.Encoding)}
	_, oneByte := d.decoder.encoding.(*charmap.Charmap)
	if e := d.decoder.encoding; plaintext.IsCompressed(head) || e != nil && e != unicode.UTF8 && !oneByte {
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

func (d *Divider) splitter(ctx context.Context, r io.Reader, step int) *splitter {
	w := window{source: plaintext.Interruptible(ctx, r), encoding: d.opts.Encoding, step: step, limit: windowLimit}
	return &splitter{window: w, layout: d.layout, file: d.name, opts: d.opts, top: d.top}
}

// resume returns a splitter for the text from a cut on.
func (d *Divider) resume(ctx context.Context, r io.Reader, from Cut, step int) *splitter {
	s, decoder := d.splitter(ctx, r, step), d.decoder
	if s.decoder = &decoder; from.Offset > 0 {
		decoder.mark, decoder.started, decoder.utf8, decoder.western = 0, true, from.script == inUTF8, from.script == inWestern
		s.above, s.start, s.top.skipped = from.Lines, 0, nil
	}
	return s
}

// Cut returns the start of a row soon after some traces, which cover the file from its start, in order.
// Where few rows follow, it returns the end of the file, so that one stretch has all that may be notes.
func (d *Divider) Cut(ctx context.Context, file *io.SectionReader, before []Trace) (Cut, error) {
	var cut Cut
	state := cellStart
	pass := func(t Trace) {
		if cut.Offset, cut.Lines, state = t.end, cut.Lines+t.lines, t.quotings.of(state); cut.script == inASCII {
			cut.script = t.script
		}
	}
	for _, t := range before {
		pass(t)
	}
	row, err := d.nextRow(ctx, file, max(cut.Offset, d.begin), state)
	if err != nil {
		return Cut{}, &Error{File: d.name, Err: err}
	}
	if row < file.Size() {
		t, err := d.Trace(ctx, file, cut.Offset, row)
		if err != nil {
			return Cut{}, err
		}
		if pass(t); d.hasManyRows(ctx, file, cut) {
			return cut, nil
		}
	}
	return Cut{Offset: file.Size()}, nil
}

// nextRow returns the offset after the first line end from at that is not in quotes. If a row is
// too long, it returns the end of the file, and leaves that error to the stretch before.
func (d *Divider) nextRow(ctx context.Context, file *io.SectionReader, at int64, state quoting) (row int64, _ error) {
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
func (d *Divider) hasManyRows(ctx context.Context, file *io.SectionReader, from Cut) bool {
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

// Parts is as [Parts], for the stretch that r has. That runs from a cut to the next one, or if it is the last, to the end.
func (d *Divider) Parts(ctx context.Context, r io.Reader, from Cut, last bool) iter.Seq2[Part, error] {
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
