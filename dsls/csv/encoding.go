package csv

import (
	"bytes"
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

// decode returns data as UTF-8. With a fault, it returns the text that the offset refers to.
func decode(data []byte, name string) (string, *fault) {
	text, f := transcode(data, name)
	if f != nil {
		return text, f
	}
	text = strings.TrimSuffix(strings.TrimLeft(text, "\ufeff"), "\x1a") // DOS ends a file so
	if i := strings.IndexByte(text, 0); i >= 0 && name == "" {
		return text, faultf(i, 0, "a NUL byte, so the file is damaged or not text; set the encoding option to read it anyway")
	}
	return text, nil
}

func transcode(data []byte, name string) (string, *fault) {
	for _, b := range byteOrderMarks {
		// An editor may have saved other text behind the mark of UTF-8, so a given name overrides that one.
		if rest, ok := bytes.CutPrefix(data, []byte(b.mark)); ok {
			if name != "" && b.encoding == unicode.UTF8 {
				return convert(rest, encodingNamed(name), name)
			}
			return convert(rest, b.encoding, b.name)
		}
	}
	if name != "" {
		return convert(data, encodingNamed(name), name)
	}
	if e := unmarkedUTF16(data); e != nil {
		return convert(data, e, "UTF-16")
	}
	text := asString(data)
	if utf8.ValidString(text) {
		return text, nil
	}
	if f := checkWestern(text); f != nil {
		return text, f
	}
	return convert(data, charmap.Windows1252, "Windows-1252")
}

// asString spares a copy of the whole file.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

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
func checkWestern(text string) *fault {
	const foreignRun = 4 // Western words have fewer accented letters in a row
	firstInvalid, hasUTF8, run := -1, false, 0
	for i, r := range text {
		switch {
		case r < utf8.RuneSelf:
			run = 0
			continue
		case r != utf8.RuneError || strings.HasPrefix(text[i:], "\ufffd"):
			hasUTF8 = true
		case firstInvalid < 0:
			firstInvalid = i
		}
		if run++; firstInvalid >= 0 && (hasUTF8 || run >= foreignRun) {
			return faultf(firstInvalid, 0, "byte %#x is not UTF-8, and the file does not look like Windows-1252 either; set the encoding option", text[firstInvalid])
		}
	}
	return nil
}
