// Package delimited reads delimited text, by the rules of docs/files.md. Package csv is its public
// face. The readers of typed tables and of graphs also take cells as they stand, read in [Parts] of
// bounded size, and cut a file among ranks with a [Divider].
package delimited

import (
	"context"
	"errors"
	"io"
	"strings"
)

// Read reads a table, which may be compressed with gzip. The name is for errors.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*Table, error) {
	if err := opts.check(); err != nil {
		return nil, &Error{File: name, Err: err}
	}
	data, err := load(ctx, r)
	if err != nil {
		return nil, &Error{File: name, Err: err}
	}
	return parse(ctx, name, data, opts, blockSize)
}

const blockSize = 1 << 18 // a block and its index fit the second cache

// parse takes over data, which must not change afterwards.
func parse(ctx context.Context, name string, data []byte, opts Options, blockSize int) (*Table, error) {
	t := &Table{file: name}
	var f *fault
	if t.text, f = newDecoder(data, opts.Encoding).decode(data, true); f != nil {
		f.column = columnAt(t.text, f.offset, opts)
		return nil, t.locate(f)
	}
	l, err := t.readLayout(opts)
	if err != nil {
		return nil, err
	}
	if err := t.readToEnd(ctx, l, opts, blockSize); err != nil {
		return nil, err
	}
	t.nameColumns(l.labels, opts)
	return t, nil
}

// A layout is what the start of a file says about its rows.
type layout struct {
	sample *sample
	labels []string // the cells of the header
	start  int      // the offset of the first row in the text at hand
}

// readLayout settles the dialect, and takes in what lies above the rows.
func (t *Table) readLayout(opts Options) (layout, error) {
	start := skipLines(t.text, opts.Skip)
	body := t.text[:footerStart(t.text, start, opts.Footer)]
	if separator, next, ok := declaredSeparator(t.text, start); ok {
		start = next
		if opts.Separator == 0 {
			opts.Separator = separator
		}
	}
	s, f := chooseSeparator(body, start, opts)
	if f != nil {
		return layout{}, t.locate(f)
	}
	if len(s.records) == 0 {
		return layout{}, &Error{File: t.file, Err: errors.New("there is no table: the file is empty, or all its lines are blank or skipped")}
	}
	t.dialect, t.fields = s.dialect, s.fields
	labels, start, f := t.readTop(s, opts)
	if f != nil {
		return layout{}, t.locate(f)
	}
	return layout{s, labels, start}, nil
}

// readToEnd indexes the rows of a text that ends where the file does, and takes in what lies below them.
func (t *Table) readToEnd(ctx context.Context, l layout, opts Options, blockSize int) error {
	end := footerStart(t.text, l.start, opts.Footer)
	f, err := t.index(ctx, t.text[:end], l.start, blockSize)
	if err != nil {
		return &Error{File: t.file, Err: err}
	}
	if opts.Footer == 0 {
		end, f = t.cutFooter(l.sample, l.start, f)
	}
	if f != nil {
		return t.locate(f)
	}
	t.skipped = append(t.skipped, t.linesBetween(end, len(t.text))...)
	return nil
}

// nameColumns completes a table whose rows are indexed.
func (t *Table) nameColumns(labels []string, opts Options) {
	t.names = uniqueNames(labels, t.width(labels))
	t.prepareDecimals(byte(opts.Decimal))
}

// readTop takes in what lies above the rows. It returns the header's cells, and where the rows start.
func (t *Table) readTop(s *sample, opts Options) (labels []string, start int, _ *fault) {
	first, header, f := s.findTop(opts)
	if f != nil {
		return nil, 0, f
	}
	top, below := s.records[first], s.records[first+1:]
	t.hasHeader, t.skipped = header, t.linesBetween(0, top.start)
	t.dialect.quotedIsFilled = header && quotesSparingly(t.text[top.start:top.next], top.cells)
	switch {
	case !header:
		return nil, top.start, nil
	case opts.Header == DetectHeader && len(below) > 1 && s.isUnits(below[0]):
		t.skipped = append(t.skipped, t.linesBetween(top.next, below[0].next)...)
		return top.cells, below[0].next, nil
	}
	return top.cells, top.next, nil
}

// skipLines returns the offset after the first n lines.
func skipLines(text string, n int) (start int) {
	for i := 0; i < n && start < len(text); i++ {
		start = nextLine(text, start)
	}
	return start
}

// footerStart returns the offset of the last n lines of text[start:] that are not blank.
func footerStart(text string, start, n int) int {
	end := len(text)
	for i := 0; i < n && end > start; i++ {
		end = strings.LastIndexAny(strings.TrimRight(text[:end], " \t\r\n"), "\r\n") + 1
	}
	return max(start, end)
}
