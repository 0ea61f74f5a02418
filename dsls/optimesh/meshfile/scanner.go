package meshfile

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

const (
	maxLine  = 1 << 20
	maxCount = 1 << 26 // a mesh can have no more vertices or cells
)

// A place is a line of a text file or, if negative, a byte of a binary one.
type place int64

func (p place) String() string {
	if p < 0 {
		return fmt.Sprintf("byte %d", -p)
	}
	return fmt.Sprintf("line %d", p)
}

// These stand until a caller that knows what was promised words them better.
var (
	errEnds        = errors.New("the file ends too soon")
	errSectionEnds = errors.New("the section ends too soon")
)

// A scanner reads records of numbers, each a line of text or a stretch of binary data.
// It keeps its first error, after which it reads nothing and its numbers are the least allowed.
type scanner struct {
	ctx    context.Context
	source *bufio.Scanner
	line   int
	rest   string // of the line

	comments  bool // a word that begins with # ends the line
	continues bool // a backslash at the end of a line joins the next

	order          binary.ByteOrder // nil unless the file has binary parts
	binary         bool             // this is one of them
	sizeWidth      int              // in bytes
	wanted         int              // bytes, if not a line
	offset, marked int64            // of the next byte, and of the record

	err      error
	errPlace place
}

func newScanner(ctx context.Context, r io.Reader) *scanner {
	s := &scanner{ctx: ctx, source: bufio.NewScanner(r)}
	s.source.Buffer(make([]byte, 64<<10), maxLine)
	s.source.Split(s.split)
	return s
}

func (s *scanner) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if s.wanted == 0 {
		advance, token, err = plaintext.SplitLines(data, atEOF)
		if advance == 0 && s.order != nil && len(data) == maxLine { // binary data that is being skipped
			advance, token = len(data), data
		}
	} else if len(data) >= s.wanted {
		advance, token = s.wanted, data[:s.wanted]
	}
	s.offset += int64(advance)
	return advance, token, err
}

func (s *scanner) place() place {
	if s.order != nil {
		return place(-s.marked)
	}
	return place(s.line)
}

func (s *scanner) failf(format string, args ...any) { s.failAt(s.place(), format, args...) }

func (s *scanner) failAt(at place, format string, args ...any) {
	if s.err == nil {
		s.err, s.errPlace, s.rest = fmt.Errorf(format, args...), at, ""
	}
}

func (s *scanner) scan() bool {
	if s.err != nil {
		return false
	}
	before := s.offset
	ok := s.source.Scan()
	switch err := s.source.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		s.line++
		s.failf("the line is longer than the limit of %d bytes", maxLine)
	case err != nil:
		s.failf("the file cannot be read to its end: %w", err)
	case before>>20 != s.offset>>20 && s.ctx.Err() != nil:
		s.failf("%w", s.ctx.Err())
	}
	return ok && s.err == nil
}

func (s *scanner) readLine() bool {
	if s.rest, s.marked = "", s.offset; !s.scan() {
		return false
	}
	s.line++
	s.rest = s.source.Text()
	return true
}

// nextLine moves to the next line that has a word, if there is one.
func (s *scanner) nextLine() bool {
	for s.readLine() {
		if s.more() {
			return true
		}
	}
	return false
}

// isSpace is true also of the Ctrl-Z that old programs leave at the end.
func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\f' || c == 0x1a }

// more skips spaces, and reports whether the line has another word.
func (s *scanner) more() bool {
	for {
		for s.rest != "" && isSpace(s.rest[0]) {
			s.rest = s.rest[1:]
		}
		switch {
		case s.rest == "" || s.comments && s.rest[0] == '#':
			return false
		case !s.continues || !endsInBackslash(s.rest):
			return true
		case !s.readLine():
			s.failf("%w: its last line is to be continued", errEnds)
		}
	}
}

// endsInBackslash reports whether a backslash is all that is left of a line.
func endsInBackslash(rest string) bool { return rest[0] == '\\' && strings.TrimSpace(rest[1:]) == "" }

// word returns the next word of the line, or "".
func (s *scanner) word() string {
	if !s.more() {
		return ""
	}
	n := 1
	for n < len(s.rest) && !isSpace(s.rest[n]) && (!s.continues || !endsInBackslash(s.rest[n:])) {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	return word
}

func (s *scanner) words() (words []string) {
	for s.more() {
		words = append(words, s.word())
	}
	return words
}

func (s *scanner) restOfLine() (text string) {
	text, s.rest = strings.TrimSpace(s.rest), ""
	return text
}

// need returns a word that must be there.
func (s *scanner) need(what string) string {
	word := s.word()
	if word == "" {
		s.failf("the line ends; want %s", what)
	}
	return word
}

func (s *scanner) endLine() {
	if s.more() {
		s.failf("the line has %.40q too many", s.restOfLine())
	}
}

// record finishes one record and starts the next.
func (s *scanner) record() {
	if s.endLine(); s.binary {
		s.marked = s.offset
	} else if !s.nextLine() {
		s.failf("%w", errEnds)
	}
}

// recordIfDone is for records that may share a line.
func (s *scanner) recordIfDone() {
	if !s.more() {
		s.record()
	}
}

// each ranges over the n items that the current record promises, until there is an error.
func (s *scanner) each(n int, what string) iter.Seq[int] {
	promise := s.place()
	return func(yield func(int) bool) {
		for i := 0; i < n && s.err == nil && yield(i); i++ {
			if s.err != nil {
				s.explainEnd(i, n, what, promise)
			}
		}
	}
}

func (s *scanner) explainEnd(found, promised int, what string, promise place) {
	for end, subject := range map[error]string{errEnds: "file", errSectionEnds: "section"} {
		if errors.Is(s.err, end) {
			s.err = fmt.Errorf("the %s ends after %d of the %d %s that %v promises", subject, found, promised, what, promise)
		}
	}
}

// bytes returns n bytes of binary data, at most 8, which last until the next call.
func (s *scanner) bytes(n int) []byte {
	s.wanted = n
	ok := s.scan()
	if s.wanted = 0; !ok {
		s.failf("%w", errEnds)
		return make([]byte, n)
	}
	return s.source.Bytes()
}

// integer reads a number that takes the given bytes if it is binary.
func (s *scanner) integer(what string, width, low, high int) int {
	var n int64
	switch {
	case !s.binary:
		word := s.need(what)
		var err error
		if n, err = strconv.ParseInt(word, 10, 64); err != nil {
			s.failWord(word, fmt.Errorf("%s is %.40q; want a whole number that fits in 64 bits", what, word))
		}
	case width == 4:
		n = int64(int32(s.order.Uint32(s.bytes(4))))
	default:
		n = int64(s.order.Uint64(s.bytes(8)))
	}
	if n < int64(low) || n > int64(high) {
		s.failf("%s is %d; want from %d to %d", what, n, low, high)
	}
	if s.err != nil {
		return low
	}
	return int(n)
}

func (s *scanner) failWord(word string, err error) {
	if strings.HasPrefix(word, "$End") {
		err = errSectionEnds
	}
	s.failf("%w", err)
}

func (s *scanner) int(what string, low, high int) int { return s.integer(what, 4, low, high) }

func (s *scanner) anyInt(what string) int { return s.int(what, -math.MaxInt, math.MaxInt) }

func (s *scanner) size(what string) int { return s.integer(what, s.sizeWidth, 0, math.MaxInt) }

func (s *scanner) count(what string) int {
	return s.integer("the number of "+what, s.sizeWidth, 0, maxCount)
}

func (s *scanner) float(what string) float64 {
	if s.binary {
		return math.Float64frombits(s.order.Uint64(s.bytes(8)))
	}
	word := s.need(what)
	x, err := plaintext.ParseFloat(word)
	if err != nil {
		s.failWord(word, err)
	}
	return x
}

func (s *scanner) coordinate() float64 { return s.float("a coordinate") }

func (s *scanner) point() [3]float64 {
	return [3]float64{s.coordinate(), s.coordinate(), s.coordinate()}
}

// skipFloats does not parse text, where the bounding box of nothing may be rounded past the largest float.
func (s *scanner) skipFloats(n int) {
	for range n {
		if s.binary {
			s.bytes(8)
		} else {
			s.need("a number")
		}
	}
}

// skipNumbers skips the rest of a line, which must be numbers.
func (s *scanner) skipNumbers() {
	for s.more() {
		s.float("a number")
	}
}
