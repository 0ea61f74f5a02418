package delimited

import (
	"context"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Trace is what a [Divider] must know of some bytes to read on after them, whatever came before.
// It is plain data, which kiln.AllGather can send.
type Trace struct {
	end      int64
	lines    int
	quotings quotings
	script   script
}

// A script is what the first character beyond ASCII says of the encoding.
type script uint8

const (
	inASCII script = iota
	inUTF8
	inWestern
)

// A quoting is where dialect.scan would be in a cell.
type quoting uint8

const (
	cellStart quoting = iota
	inBareCell
	inQuotes
	afterQuote
)

// A class is the bytes that bear alike on a quoting.
type class uint8

const (
	plainByte class = iota
	padByte
	endByte
	quoteByte
)

func (d *dialect) classOf(b byte) class {
	switch {
	case d.ends[b]:
		return endByte
	case d.pads[b]:
		return padByte
	case b == '"' && d.quotes:
		return quoteByte
	}
	return plainByte
}

func (q quoting) after(c class) quoting {
	switch {
	case q == inQuotes && c == quoteByte:
		return afterQuote
	case q == inQuotes, c == quoteByte && q != inBareCell:
		return inQuotes
	case c == endByte, c == padByte && q == cellStart:
		return cellStart
	}
	return inBareCell
}

// quotings has two bits for each quoting before some bytes, which give that after them.
type quotings uint8

const unchanged quotings = 0b11_10_01_00

func (qs quotings) of(before quoting) quoting { return quoting(qs >> (2 * before) & 3) }

// moves lets one look-up for each byte follow all four quotings.
var moves = sync.OnceValue(func() *[4][256]quotings {
	var moves [4][256]quotings
	for c := range moves {
		for qs := range moves[c] {
			for q := range quoting(4) {
				moves[c][qs] |= quotings(quotings(qs).of(q).after(class(c))) << (2 * q)
			}
		}
	}
	return &moves
})

// Trace reads the bytes of a file from lo to hi.
func (d *Divider) Trace(ctx context.Context, file *io.SectionReader, lo, hi int64) (Trace, error) {
	var steps [256]*[256]quotings
	for b := range steps {
		steps[b] = &moves()[d.top.dialect.classOf(byte(b))]
	}
	t, foreign := Trace{end: hi, quotings: unchanged}, int64(-1)
	err := eachChunk(ctx, file, lo, hi, func(offset int64, chunk, next string) bool {
		if t.lines += countLines(chunk); next == "\n" && strings.HasSuffix(chunk, "\r") {
			t.lines--
		}
		if foreign < 0 && !isASCII(asBytes(chunk)) {
			foreign = offset + int64(strings.IndexFunc(chunk, func(r rune) bool { return r >= utf8.RuneSelf }))
		}
		rows := chunk[min(max(d.begin-offset, 0), int64(len(chunk))):]
		if !d.top.dialect.quotes || !strings.Contains(rows, `"`) { // a line end then settles all before it
			rows = rows[max(strings.LastIndexAny(rows, "\r\n"), 0):]
		}
		states := t.quotings
		for i := range len(rows) {
			states = steps[rows[i]][states]
		}
		t.quotings = states
		return true
	})
	if err == nil && foreign >= 0 {
		t.script, err = scriptAt(file, foreign)
	}
	if err != nil {
		return Trace{}, &Error{File: d.name, Err: err}
	}
	return t, nil
}

func scriptAt(file io.ReaderAt, offset int64) (script, error) {
	character, err := readAt(file, offset, utf8.UTFMax)
	if _, size := utf8.DecodeRune(character); size > 1 {
		return inUTF8, err
	}
	return inWestern, err
}
