package delimited

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errNotNumber = errors.New("is not a number")
	errTooLarge  = errors.New("is too large for a 64-bit float")
)

// IsMissing reports whether a cell is empty or says NA, NaN, N/A, #N/A, <NA>, null or \N, in any case.
func IsMissing(cell string) bool {
	for _, name := range [...]string{"", "NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "null", `\N`} {
		if len(cell) == len(name) && strings.EqualFold(cell, name) {
			return true
		}
	}
	return false
}

// isNumber reports whether cell is a number with either decimal mark.
func isNumber(cell string) bool { return isNumberWith(cell, '.') || isNumberWith(cell, ',') }

func isNumberWith(cell string, mark byte) bool {
	_, err := parseNumber(cell, mark)
	return !errors.Is(err, errNotNumber)
}

// parsePlain is the fast path, for digits with at most a minus and one mark among them.
// It returns the mark that it met, or 0.
func parsePlain(cell string) (x float64, mark byte, ok bool) {
	digits := strings.TrimPrefix(cell, "-")
	if digits == "" || len(digits) > len(powersOfTen) {
		return 0, 0, false
	}
	var mantissa int64
	places := 0
	for i := range len(digits) {
		switch c := digits[i]; {
		case c-'0' <= 9:
			mantissa = 10*mantissa + int64(c-'0')
		case (c == '.' || c == ',') && mark == 0 && i+1 < len(digits):
			mark, places = c, len(digits)-i-1
		default:
			return 0, 0, false
		}
	}
	// With a mark there are at most 15 digits, so both operands are exact and the result is rounded once.
	x = float64(mantissa) / powersOfTen[places]
	if len(digits) < len(cell) {
		x = -x
	}
	return x, mark, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseNumber reads a number that has the given decimal mark, if any.
func parseNumber(cell string, mark byte) (float64, error) {
	plain, ok := AppendNumber(make([]byte, 0, 32), cell, mark)
	if !ok {
		return 0, errNotNumber
	}
	x, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return 0, errTooLarge
	}
	return x, nil
}

// AppendNumber reports whether a cell is a number with the decimal mark '.' or ','. If so, it
// appends it in a plain form, with all its digits: "-1234.50" for "−1.234,50", or "1e-3", or "inf".
func AppendNumber(plain []byte, cell string, mark byte) ([]byte, bool) {
	plain, rest := appendSign(plain, cell)
	if rest == "∞" || len(rest) == 3 && strings.EqualFold(rest, "inf") || len(rest) == 8 && strings.EqualFold(rest, "infinity") {
		return append(plain, "inf"...), true
	}
	empty := len(plain)
	plain, rest = appendWhole(plain, rest, mark)
	if rest != "" && rest[0] == mark && rest != "," {
		plain, rest = appendDigits(append(plain, '.'), rest[1:])
		empty++
	}
	if len(plain) == empty {
		return plain, false
	}
	if rest != "" && (rest[0] == 'e' || rest[0] == 'E') {
		if plain, rest = appendSign(append(plain, 'e'), rest[1:]); rest == "" {
			return plain, false
		}
		plain, rest = appendDigits(plain, rest)
	}
	return plain, rest == ""
}

// These move a part of a number from the start of s to plain, in the form that strconv reads.

func appendSign(plain []byte, s string) (_ []byte, rest string) {
	switch r, size := utf8.DecodeRuneInString(s); r {
	case '-', '\u2212', '\u2013': // a word processor turns the first into an en dash
		return append(plain, '-'), s[size:]
	case '+':
		return plain, s[size:]
	}
	return plain, s
}

func appendDigits(plain []byte, s string) (_ []byte, rest string) {
	n := countDigits(s)
	return append(plain, s[:n]...), s[n:]
}

// appendWhole accepts one kind of separator between thousands.
func appendWhole(plain []byte, s string, mark byte) (_ []byte, rest string) {
	plain, rest = appendDigits(plain, s)
	if lead := len(s) - len(rest); lead == 0 || lead > 3 || s[0] == '0' {
		return plain, rest
	}
	r, size := utf8.DecodeRuneInString(rest)
	if r == rune(mark) || !strings.ContainsRune(".,' \u2019\u00a0\u2009\u202f", r) {
		return plain, rest
	}
	for separator := rest[:size]; strings.HasPrefix(rest, separator) && countDigits(rest[size:]) == 3; {
		plain, rest = appendDigits(plain, rest[size:])
	}
	return plain, rest
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
