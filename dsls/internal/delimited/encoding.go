package delimited

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// byteOrderMarks has UTF-32 first, because one of its marks starts with one of UTF-16.
var byteOrderMarks = []struct {
	mark, name string
	encoding   encoding.Encoding
}{
	{"\xff\xfe\x00\x00", "UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "UTF-16", utf16LE},
	{"\xfe\xff", "UTF-16", utf16BE},
	{"\xef\xbb\xbf", "UTF-8", unicode.UTF8},
}

// encodingNamed returns nil for an unknown name.
func encodingNamed(name string) encoding.Encoding {
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil
	}
	return e
}

// A decoder turns the pieces of a file into UTF-8, in order. Each must end with a line.
type decoder struct {
	encoding      encoding.Encoding // nil for UTF-8 or Windows-1252, whichever the text turns out to be
	name          string
	given         bool // by the user
	mark          int  // bytes still to be skipped
	started       bool
	utf8, western bool // earlier pieces had characters that only this encoding explains
}

// newDecoder judges by the first bytes of a file, unless it is given a name.
func newDecoder(head []byte, name string) *decoder {
	d := &decoder{name: name, given: name != ""}
	if d.given {
		d.encoding = encodingNamed(name)
	}
	for _, b := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(b.mark)) {
			// An editor may have saved other text behind the mark of UTF-8, so a given name overrides that one.
			if d.mark = len(b.mark); !d.given || b.encoding != unicode.UTF8 {
				d.encoding, d.name = b.encoding, b.name
			}
			return d
		}
	}
	if !d.given {
		d.encoding, d.name = unmarkedUTF16(head), "UTF-16"
	}
	return d
}

// decode returns the next piece as UTF-8. With a fault, it returns the text that the offset refers to.
func (d *decoder) decode(data []byte, last bool) (string, *fault) {
	text, f := d.transcode(data[d.mark:])
	if f != nil {
		return text, f
	}
	if !d.started {
		text, d.mark, d.started = strings.TrimLeft(text, "\ufeff"), 0, true
	}
	if last {
		text = strings.TrimSuffix(text, "\x1a") // DOS ends a file so
	}
	if i := strings.IndexByte(text, 0); i >= 0 && !d.given {
		return text, faultf(i, 0, "a NUL byte, so the file is damaged or not text; set the encoding option to read it anyway")
	}
	return text, nil
}

func (d *decoder) transcode(data []byte) (string, *fault) {
	text := asString(data)
	switch {
	case d.encoding != nil:
		return convert(data, d.encoding, d.name)
	case isASCII(data):
		return text, nil
	case !d.western && utf8.Valid(data):
		d.utf8 = true
		return text, nil
	}
	if f := d.checkWestern(text); f != nil {
		return text, f
	}
	d.western = true
	return convert(data, charmap.Windows1252, "Windows-1252")
}

// wholeLines returns how many bytes of data are sure to be whole lines.
func (d *decoder) wholeLines(data []byte) int {
	lf, cr := []byte{'\n'}, []byte{'\r'}
	if d.encoding != nil {
		lf, _ = d.encoding.NewEncoder().Bytes(lf) // every encoding has these two
		cr, _ = d.encoding.NewEncoder().Bytes(cr)
	}
	unit := len(lf)
	last := len(data) - len(data)%unit
	for end := last; end > 0; end -= unit {
		// A CR at the very end may be half of a CRLF.
		if c := data[end-unit : end]; bytes.Equal(c, lf) || bytes.Equal(c, cr) && end < last {
			return end
		}
	}
	return 0
}

func isASCII(data []byte) bool {
	var seen uint64
	for ; len(data) >= 16; data = data[16:] {
		seen |= binary.LittleEndian.Uint64(data) | binary.LittleEndian.Uint64(data[8:])
	}
	for _, b := range data {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

// asString spares a copy of the whole file.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// asBytes is for reading only.
func asBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func convert(data []byte, e encoding.Encoding, name string) (string, *fault) {
	if e == unicode.UTF8 && utf8.Valid(data) {
		return asString(data), nil
	}
	decoded, err := e.NewDecoder().Bytes(data)
	if err != nil {
		return "", &fault{err: err}
	}
	// Decoders put U+FFFD for what they cannot read, but a file may also hold that character.
	text := asString(decoded)
	if i := strings.Index(text, "\ufffd"); i >= 0 {
		if again, err := e.NewEncoder().Bytes(decoded); err != nil || !bytes.Equal(again, data) {
			return text, faultf(i, 0, "the text is not valid %s; the file is damaged, or needs the encoding option", name)
		}
	}
	return text, nil
}

// unmarkedUTF16 recognises UTF-16 by the zero halves of its digits, separators and line ends.
func unmarkedUTF16(data []byte) encoding.Encoding {
	data = data[:min(len(data), 4096)]
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch few := len(data) / 8; {
	case zeros[1] > max(few, 4*zeros[0]):
		return utf16LE
	case zeros[0] > max(few, 4*zeros[1]):
		return utf16BE
	}
	return nil
}

// checkWestern looks for signs that text which is not UTF-8 is not Windows-1252 either.
func (d *decoder) checkWestern(text string) *fault {
	const foreignRun = 4 // Western words have fewer accented letters in a row
	firstInvalid, hasUTF8, run := -1, d.utf8, 0
	for i, r := range text {
		switch {
		case r < utf8.RuneSelf:
			run = 0
			continue
		case r != utf8.RuneError || strings.HasPrefix(text[i:], "\ufffd"):
			if hasUTF8 = true; d.western && firstInvalid < 0 {
				return faultf(i, 0, "%q is in UTF-8, but earlier lines are not; set the encoding option", r)
			}
		case firstInvalid < 0:
			firstInvalid = i
		}
		if run++; firstInvalid >= 0 && (hasUTF8 || run >= foreignRun) {
			return faultf(firstInvalid, 0, "byte %#x is not UTF-8, and the file does not look like Windows-1252 either; set the encoding option", text[firstInvalid])
		}
	}
	return nil
}
