// Package plaintext has what the readers of files share.
package plaintext

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// IsCompressed reports whether a file is compressed with gzip, by two or more of its first bytes.
func IsCompressed(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

// Decompress returns the content of a file that may be compressed with gzip. If it is not, a
// [bufio.Reader] is returned as it is.
func Decompress(source io.Reader) (*bufio.Reader, error) {
	r := bufio.NewReader(source)
	if head, _ := r.Peek(2); !IsCompressed(head) { // an error in peeking comes again with the next read
		return r, nil
	}
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("cannot decompress: %w", err)
	}
	return bufio.NewReader(unzipped), nil
}

// CountLines returns the number of line ends in text, which are LF, CRLF and CR.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

// SplitLines is a [bufio.SplitFunc] that ends a line at LF, CRLF or CR.
func SplitLines(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i >= 0 && bytes.HasPrefix(data[i:], []byte("\r\n")):
		return i + 2, data[:i], nil
	case i >= 0 && (data[i] == '\n' || i+1 < len(data) || atEOF):
		return i + 1, data[:i], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}

var otherSpellings = strings.NewReplacer("D", "e", "d", "e", "\u2212", "-") // Fortran's exponent, and the typeset minus

// ParseFloat returns the float that is nearest to a word.
func ParseFloat(field string) (float64, error) {
	x, err := strconv.ParseFloat(field, 64)
	if err != nil {
		x, err = strconv.ParseFloat(otherSpellings.Replace(field), 64)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the value %.40q is too large for a 64-bit float", field)
	case err != nil || strings.Contains(field, "_"):
		return 0, fmt.Errorf("the value %.40q is not a number", field)
	}
	return x, nil
}
