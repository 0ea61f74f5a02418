// Package csv reads delimited text as people save it. It works out the encoding, the separator, the
// decimal mark, the header, and the titles and notes around the table. Where a file could be read
// in two ways, the error names the line, the column and the option that settles it.
//
// Reading indexes the cells in parallel, and a column is converted only when it is asked for.
// docs/files.md has the rules.
package csv

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
)

// ReadFile reads the table in a file, which may be compressed with gzip.
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	t, err := Read(ctx, path, f, opts)
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return t, nil
}

// Read is [ReadFile] for a stream. The name is for errors.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*Table, error) {
	if err := opts.check(); err != nil {
		return nil, &Error{File: name, Err: err}
	}
	data, err := load(ctx, r)
	if err != nil {
		return nil, &Error{File: name, Err: err}
	}
	const blockSize = 1 << 18 // a block and its index fit the second cache
	return parse(ctx, name, data, opts, blockSize)
}

// parse takes over data, which must not change afterwards.
func parse(ctx context.Context, name string, data []byte, opts Options, blockSize int) (*Table, error) {
	t := &Table{file: name}
	var f *fault
	if t.text, f = decode(data, opts.Encoding); f != nil {
		f.column = columnAt(t.text, f.offset, opts)
		return nil, t.locate(f)
	}
	start, end := margins(t.text, opts)
	if separator, next, ok := declaredSeparator(t.text, start); ok {
		start = next
		if opts.Separator == 0 {
			opts.Separator = separator
		}
	}
	body := t.text[:end]

	s, f := chooseSeparator(body, start, opts)
	if f != nil {
		return nil, t.locate(f)
	}
	if len(s.records) == 0 {
		return nil, &Error{File: name, Err: errors.New("there is no table: the file is empty, or all its lines are blank or skipped")}
	}
	t.dialect, t.fields = s.dialect, s.fields
	labels, start, f := t.readTop(s, opts)
	if f != nil {
		return nil, t.locate(f)
	}

	f, err := t.index(ctx, body, start, blockSize)
	if err != nil {
		return nil, &Error{File: name, Err: err}
	}
	if opts.Footer == 0 {
		end, f = t.cutFooter(s, start, f)
	}
	if f != nil {
		return nil, t.locate(f)
	}
	t.skipped = append(t.skipped, t.linesBetween(end, len(t.text))...)
	t.names = uniqueNames(labels, t.width(labels))
	t.prepareDecimals(byte(opts.Decimal))
	return t, nil
}

// readTop takes in what lies above the rows. It returns the header's cells, and where the rows start.
func (t *Table) readTop(s *sample, opts Options) (labels []string, start int, _ *fault) {
	first, header, f := s.findTop(opts)
	if f != nil {
		return nil, 0, f
	}
	top, below := s.records[first], s.records[first+1:]
	t.hasHeader, t.skipped = header, t.linesBetween(0, top.start)
	switch {
	case !header:
		return nil, top.start, nil
	case opts.Header == DetectHeader && len(below) > 1 && s.isUnits(below[0]):
		t.skipped = append(t.skipped, t.linesBetween(top.next, below[0].next)...)
		return top.cells, below[0].next, nil
	}
	return top.cells, top.next, nil
}

// margins returns the part of the text that the options Skip and Footer leave.
func margins(text string, opts Options) (start, end int) {
	for i := 0; i < opts.Skip && start < len(text); i++ {
		start = nextLine(text, start)
	}
	end = len(text)
	for i := 0; i < opts.Footer && end > start; i++ {
		end = strings.LastIndexAny(strings.TrimRight(text[:end], " \t\r\n"), "\r\n") + 1
	}
	return start, max(start, end)
}
