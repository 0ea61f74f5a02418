package delimited

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A window is the stretch of a file's text that is in memory. It holds whole lines.
type window struct {
	text  string
	above int  // lines before the text
	atEnd bool // of the file

	source      io.Reader
	encoding    string
	step, limit int // bytes to read at a time, and after which the text grows no more
	decoder     *decoder
	raw         []byte // read but not yet decoded
}

func (w *window) isFull() bool { return len(w.text) >= w.limit }

// drop forgets the text before an offset, which starts the given line.
func (w *window) drop(offset, line int) { w.text, w.above = w.text[offset:], line-1 }

// grow adds at least a line, or reaches the end. It doubles a long text, up to the limit, so that
// scanning that again each time takes linear time in all.
func (w *window) grow() (*fault, error) {
	whole := 0
	for want := max(w.step, min(len(w.text), w.limit-len(w.text))); whole == 0 && !w.atEnd; want = len(w.raw) {
		if len(w.raw) >= w.limit {
			return w.tooLong(len(w.text)), nil
		}
		if err := w.read(want); err != nil {
			return nil, err
		}
		whole = w.decoder.wholeLines(w.raw)
	}
	if w.atEnd {
		whole = len(w.raw)
	}
	more, f := w.decoder.decode(w.raw[:whole], w.atEnd)
	if f != nil {
		f.offset += len(w.text)
	}
	if w.text == "" {
		more = strings.Clone(more) // it may lie in raw, and adding it to nothing would not copy it
	}
	w.text += more
	w.raw = w.raw[:copy(w.raw, w.raw[whole:])]
	return f, nil
}

// read appends n bytes to raw, or as many as are left.
func (w *window) read(n int) error {
	end := len(w.raw) + n
	for len(w.raw) < end && !w.atEnd {
		w.raw = slices.Grow(w.raw, min(end-len(w.raw), max(len(w.raw), 4096))) // a small file needs little
		got, err := w.source.Read(w.raw[len(w.raw):min(cap(w.raw), end)])
		if w.raw, w.atEnd = w.raw[:len(w.raw)+got], errors.Is(err, io.EOF); err != nil && !w.atEnd {
			return fmt.Errorf("cannot read to the end: %w", err)
		}
	}
	if w.decoder != nil {
		return nil
	}
	w.decoder = newDecoder(w.raw, w.encoding)
	return checkFormat(w.raw)
}

func (w *window) tooLong(offset int) *fault {
	return faultf(offset, 1, "no row ends within the limit of %d MiB; is a quote left open?", w.limit>>20)
}
