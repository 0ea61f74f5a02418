package graphfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

const (
	headSize = 1 << 16 // bytes by which a layout is judged

	maxEdgeLine      = 1 << 20
	maxAdjacencyLine = 1 << 26
)

// decode undoes gzip, and any encoding that a byte-order mark or the user names.
func decode(ctx context.Context, r io.Reader, encoding string) (*bufio.Reader, error) {
	var fallback transform.Transformer = transform.Nop
	if encoding != "" {
		e, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; want a name such as utf-8, utf-16le or windows-1252", encoding)
		}
		fallback = e.NewDecoder()
	}
	r, err := plaintext.Decompress(plaintext.Interruptible(ctx, r))
	if err != nil {
		return nil, err
	}
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(fallback)), headSize), nil
}

// A text reads a file with LF for every line end, and with its comments emptied, so that lines keep their numbers.
type text struct {
	name    string
	blocks  *bufio.Scanner
	limit   int    // of a line
	markers string // that start a comment
	skip    int    // lines to empty, whatever they hold
	line    int    // the number of lines before the next block
	unread  []byte
	err     error // for when unread runs out
	hasData bool
	remarks

	// If this is one rank's piece of a file:
	gap
	scripts *scripts // of the data so far
}

func newText(name string, r io.Reader, limit int, opts Options) *text {
	t := &text{name: name, blocks: bufio.NewScanner(r), limit: limit, markers: opts.markers(), skip: opts.CSV.Skip}
	t.blocks.Buffer(make([]byte, headSize), limit)
	t.blocks.Split(wholeLines)
	return t
}

// wholeLines splits off all the lines that are sure to have ended.
func wholeLines(data []byte, atEOF bool) (advance int, block []byte, _ error) {
	if advance = len(data); !atEOF {
		advance = bytes.LastIndexByte(data, '\n') + 1
		if open := data[advance:]; len(open) > 1 && bytes.IndexByte(open, '\r') >= 0 { // a CR at the very end may be half of a CRLF
			advance += bytes.LastIndexByte(open[:len(open)-1], '\r') + 1
		}
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

func (t *text) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		if t.unread, t.err = t.next(); t.err != nil {
			return 0, t.err
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// next returns some whole lines, which last until the next call, or else io.EOF.
func (t *text) next() ([]byte, error) {
	if t.err != nil {
		return nil, t.err
	}
	more := t.blocks.Scan()
	switch err := t.blocks.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, t.errorf(t.line+1, "the line is longer than the limit of %d bytes", t.limit)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, t.errorf(t.line+1, "the file is cut short: %w", err)
	case err != nil:
		return nil, t.errorf(t.line+1, "cannot read on: %w", err)
	case !more:
		return nil, io.EOF
	}
	block := t.blocks.Bytes()
	if bytes.IndexByte(block, '\r') >= 0 {
		block = bytes.ReplaceAll(bytes.ReplaceAll(block, []byte("\r\n"), lineEnd), []byte("\r"), lineEnd)
	}
	if i := bytes.IndexByte(block, 0); i >= 0 {
		return nil, t.errorf(t.line+1+bytes.Count(block[:i], lineEnd), "a NUL byte, so the file is damaged or not text, or needs the encoding option")
	}
	if t.hasData && t.line >= t.skip && !containsAny(block, t.markers+"}") {
		t.line += bytes.Count(block, lineEnd)
		t.scripts.observe(block)
		return block, nil
	}
	cleaned := make([]byte, 0, len(block))
	for line := range strings.Lines(string(block)) {
		t.line++
		cleaned = append(append(cleaned, t.clean(strings.TrimSuffix(line, "\n"))...), '\n')
	}
	t.scripts.observe(cleaned)
	return cleaned, nil
}

var lineEnd = []byte("\n")

// containsAny is many times as fast as that of package bytes, for few characters.
func containsAny(block []byte, chars string) bool {
	return strings.ContainsFunc(chars, func(c rune) bool { return bytes.ContainsRune(block, c) })
}

// networkXData matches the attributes that NetworkX writes after an edge, and the weight among them.
var networkXData = regexp.MustCompile(`^(?:.*?'weight': (?:np\.\w+\()?([^,})]+).*|'.*|)\}\s*$`)

// clean returns the data in a line.
func (t *text) clean(line string) string {
	trimmed := strings.TrimSpace(line)
	switch {
	case trimmed == "" || t.line <= t.skip:
		return ""
	case strings.IndexByte(t.markers, trimmed[0]) >= 0:
		t.hear(trimmed, t.line, !t.hasData)
		return ""
	}
	t.hasData = true
	// Only after numbers is a marker sure not to be part of an id.
	if rest := strings.TrimLeft(line, "0123456789+-.eE,;| \t"); rest != "" && strings.IndexByte(t.markers, rest[0]) >= 0 {
		if data := line[:len(line)-len(rest)]; strings.HasSuffix(data, " ") && len(strings.FieldsFunc(data, isSeparator)) > 1 {
			return data
		}
	}
	if i := strings.IndexByte(line, '{'); i > 0 && isSeparator(rune(line[i-1])) {
		if match := networkXData.FindStringSubmatch(line[i+1:]); match != nil {
			return strings.TrimSuffix(line[:i]+match[1], line[i-1:i])
		}
	}
	return line
}

func isSeparator(c rune) bool { return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' }

func (t *text) at(line int) place { return place{t.name + ": line", t.inFile(line)} }

func (t *text) errorf(line int, format string, args ...any) error {
	return t.at(line).errorf(format, args...)
}

// A place is a line of a file or a row of a table.
type place struct {
	unit   string // such as "roads.txt: line"
	number int    // from 1, or 0 if the unit is all that is known
}

func (p place) errorf(format string, args ...any) error {
	if p.number == 0 {
		return fmt.Errorf("%s: %w", p.unit, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s %d: %w", p.unit, p.number, fmt.Errorf(format, args...))
}
