package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// Package json judges the syntax. What follows only finds the commas and colons of valid text, since
// decoding into a map would lose the order of keys, hide repeated ones and take several times as long.

// checkObject says why a line is not one JSON object, and about where.
func checkObject(line []byte) (offset int, _ error) {
	if line[0] != '{' {
		return 0, fmt.Errorf("%.40q is not a JSON object; JSON Lines has one on each line", line)
	}
	if !utf8.Valid(line) {
		return bytes.IndexRune(line, utf8.RuneError), errors.New("the text is not UTF-8, as JSON must be")
	}
	if json.Valid(line) {
		return 0, nil
	}
	err := json.Unmarshal(nonFinite.ReplaceAllFunc(line, zeroInPlace), new(json.RawMessage))
	if err == nil {
		return 0, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = int(syntax.Offset) - 1
	}
	return offset, fmt.Errorf("%w; JSON Lines has one whole object on each line", err)
}

// nonFinite matches the floats that Python writes although JSON has none.
var nonFinite = regexp.MustCompile(`[:,\[]\s*-?(NaN|Infinity)`)

// zeroInPlace keeps the punctuation and the length of a match of nonFinite.
func zeroInPlace(match []byte) []byte { return fmt.Appendf(nil, "%c%-*d", match[0], len(match)-1, 0) }

// members yields the keys and values of a valid object. An array or an object is given as its text.
func members(object string) iter.Seq2[string, delimited.Cell] {
	return func(yield func(string, delimited.Cell) bool) {
		for rest := object[1:]; rest != ""; {
			var key, value string
			if key, rest = cutValue(rest); key == "" {
				return
			}
			value, rest = cutValue(rest)
			if !yield(cellOf(key).Text, cellOf(value)) {
				return
			}
		}
	}
}

// memberAt returns the index of the member in which the start of an object breaks off.
func memberAt(start string) int {
	pieces := 0
	for rest := strings.TrimPrefix(start, "{") + " "; rest != ""; pieces++ {
		_, rest = cutValue(rest)
	}
	return (pieces - 1) / 2
}

// cutValue splits s around the colon, comma or brace that ends the key or value at its start.
func cutValue(s string) (value, rest string) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			return strings.TrimSpace(s[:i]), s[i+1:]
		}
	}
	return s, ""
}

func cellOf(value string) delimited.Cell {
	switch {
	case value == "null":
		return delimited.Cell{}
	case value[0] != '"':
		return delimited.Cell{Text: value}
	case !strings.Contains(value, `\`):
		return delimited.Cell{Text: value[1 : len(value)-1], Quoted: true}
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text) // it is known to be a valid string
	return delimited.Cell{Text: text, Quoted: true}
}
