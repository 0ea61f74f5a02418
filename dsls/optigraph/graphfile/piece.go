package graphfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// A piece is the lines of an edge list that fall to one rank. They come after the head of the
// file, so that all ranks judge its layout alike. The head itself falls to the rank with the first byte.
type piece struct {
	path  string
	text  []byte
	lines int // this rank's own
	gap
	ends bool // the file does
}

// A gap is the lines that a piece leaves out.
type gap struct {
	borrowed int // lines of the head that belong to another rank
	missing  int // lines after those
}

// inFile turns the number of a line of a piece into that in the file.
func (g gap) inFile(line int) int {
	if line > g.borrowed {
		return line + g.missing
	}
	return line
}

// locate does the same for the line of an error.
func (g gap) locate(err error) error {
	if e, ok := errors.AsType[*csv.Error](err); ok {
		e.Line = g.inFile(e.Line)
	}
	return err
}

// Scripts are the kinds of characters beyond ASCII that some lines have. Each rank guesses an encoding by them.
type scripts uint8

const (
	inUTF8 scripts = 1 << iota
	notUTF8
)

// observe adds those of some whole lines, unless s is nil.
func (s *scripts) observe(lines []byte) {
	switch {
	case s == nil:
	case !utf8.Valid(lines):
		*s |= notUTF8
	case *s&inUTF8 == 0 && utf8.RuneCount(lines) < len(lines):
		*s |= inUTF8
	}
}

// A cutter reads through the text of a file.
type cutter struct {
	*bufio.Reader
	file    *plaintext.File
	decoded bool // so places in the text are not those in the file
	at      int
}

func openCutter(ctx context.Context, path, encoding string) (*cutter, error) {
	f, err := plaintext.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	c := &cutter{Reader: f.Reader, file: f}
	mark, _ := f.Peek(1)
	if c.decoded = f.Compressed || encoding != "" || len(mark) > 0 && mark[0] >= 0xef; c.decoded {
		if c.Reader, err = decode(ctx, f, encoding); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
		}
	}
	return c, nil
}

// cutPiece returns the lines that start within a range of the bytes of a file. If the file must
// be decoded, they are those in the same fraction of its text.
func cutPiece(ctx context.Context, path string, lo, hi, size int, opts Options) (p piece, err error) {
	c, err := openCutter(ctx, path, opts.CSV.Encoding)
	if err != nil {
		return p, err
	}
	defer func() { err = errors.Join(err, c.file.Close()) }()
	if c.file.Stored != size {
		return p, fmt.Errorf("%s has changed from %d bytes to %d", path, size, c.file.Stored)
	}
	first := lo == 0
	if c.decoded {
		length, err := textLength(ctx, path, opts.CSV.Encoding)
		if err != nil {
			return p, err
		}
		scale := func(at int) int { return int(float64(at) / float64(size) * float64(length)) }
		lo, hi = scale(lo), scale(hi)
	}
	if p, err = c.cut(first, lo, hi, opts); err != nil {
		return p, fmt.Errorf("%s: %w", path, err)
	}
	p.path = path
	return p, nil
}

func textLength(ctx context.Context, path, encoding string) (int64, error) {
	c, err := openCutter(ctx, path, encoding)
	if err != nil {
		return 0, err
	}
	length, err := io.Copy(io.Discard, c)
	if err != nil {
		err = fmt.Errorf("%s: cannot read on after %d bytes of text: %w", path, length, err)
	}
	return length, errors.Join(err, c.file.Close())
}

func (c *cutter) cut(first bool, lo, hi int, opts Options) (p piece, err error) {
	if p.text, err = c.head(opts); err != nil {
		return p, err
	}
	if marketBanner.Match(p.text[:min(len(p.text), headSize)]) && opts.CSV.Skip <= 0 {
		return p, errNotEdgeList
	}
	if !first {
		p.borrowed = countLines(p.text)
	}
	if lo > c.at {
		var source io.Reader = c.Reader
		if !c.decoded {
			source = c.file
		}
		if _, err := plaintext.Discard(source, lo-1-c.at); err != nil {
			return p, err
		}
		c.at = lo - 1
		if _, err := c.appendLine(nil); err != nil {
			return p, err
		}
	}
	if n, had := hi-1-c.at, len(p.text); n >= 0 {
		p.text = slices.Grow(p.text, n+headSize)[:had+n]
		if _, err := io.ReadFull(c, p.text[had:]); err != nil {
			return p, err
		}
		c.at += n
		if p.text, err = c.appendLine(p.text); err != nil {
			return p, err
		}
	}
	_, err = c.Peek(1)
	p.lines, p.ends = countLines(p.text)-p.borrowed, errors.Is(err, io.EOF)
	return p, nil
}

// head returns more of the first lines than any guess at a layout looks at.
func (c *cutter) head(opts Options) (text []byte, err error) {
	markers := opts.markers()
	for number, lines, size := 1, 0, 0; lines < 2*sampleSize || size < 2*headSize; number++ {
		had := len(text)
		if text, err = c.appendLine(text); err != nil || len(text) == had {
			break
		}
		if line := bytes.TrimSpace(text[had:]); number > opts.CSV.Skip && len(line) > 0 && strings.IndexByte(markers, line[0]) < 0 {
			lines, size = lines+1, size+len(line)
		}
	}
	return text, err
}

// appendLine reads past the next LF, CRLF or CR, or to the end.
func (c *cutter) appendLine(text []byte) ([]byte, error) {
	for range maxEdgeLine {
		b, err := c.ReadByte()
		if errors.Is(err, io.EOF) {
			return text, nil
		} else if err != nil {
			return nil, err
		}
		text, c.at = append(text, b), c.at+1
		switch b {
		case '\n':
			return text, nil
		case '\r':
			if next, _ := c.Peek(1); !bytes.Equal(next, lineEnd) { // an error comes again with the next read
				return text, nil
			}
		}
	}
	return nil, fmt.Errorf("the line at byte %d is longer than the limit of %d bytes", c.at, maxEdgeLine)
}

func countLines(text []byte) int {
	n := plaintext.CountLines(text)
	if len(text) > 0 && !bytes.ContainsAny(text[len(text)-1:], "\r\n") {
		n++
	}
	return n
}
