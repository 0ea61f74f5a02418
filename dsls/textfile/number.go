package textfile

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// shortDigits is how many digits always fit an int64.
const shortDigits = 18

var powersOfTen = func() (powers [shortDigits + 1]int64) {
	for i := range powers {
		powers[i] = int64(math.Pow10(i))
	}
	return powers
}()

// parseShort is the fast path, for numbers such as -12.50 that have few digits and no padding.
// It returns the digits as an integer, and how many of them come before and after the mark.
func parseShort(s string, mark byte) (unscaled int64, whole, scale int, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if len(s) > shortDigits {
		return 0, 0, 0, false
	}
	for ; whole < len(s) && s[whole]-'0' <= 9; whole++ {
		unscaled = 10*unscaled + int64(s[whole]-'0')
	}
	if whole == 0 || whole > 1 && s[0] == '0' {
		return 0, 0, 0, false
	}
	if whole < len(s) {
		if scale = len(s) - whole - 1; scale == 0 || s[whole] != mark {
			return 0, 0, 0, false
		}
		for i := whole + 1; i < len(s); i++ {
			if s[i]-'0' > 9 {
				return 0, 0, 0, false
			}
			unscaled = 10*unscaled + int64(s[i]-'0')
		}
	}
	if s[0] == '0' {
		whole = 0
	}
	if negative {
		unscaled = -unscaled
	}
	return unscaled, whole, scale, true
}

// A number is any cell that package csv takes for one, in pieces. Parsing another reuses its memory.
type number struct {
	plain    []byte // as strconv reads it
	digits   []byte // without the zeros at either end
	exponent int    // the power of ten of the last of those
	scale    int    // digits written after the mark

	negative, infinite bool
	scientific         bool // it was written with an exponent
	padded             bool // with zeros, as 007 is
}

func (n *number) parse(cell string, mark byte) bool {
	plain, ok := delimited.AppendNumber(n.plain[:0], cell, mark)
	if *n = (number{plain: plain, digits: n.digits[:0]}); !ok {
		return false
	}
	plain, n.negative = bytes.CutPrefix(plain, []byte("-"))
	if n.infinite = plain[0] == 'i'; n.infinite {
		return true
	}
	plain, power, scientific := bytes.Cut(plain, []byte("e"))
	if n.scientific = scientific; scientific {
		exponent, _ := strconv.ParseInt(string(power), 10, 30) // one out of range is clamped, and still absurd
		n.exponent = int(exponent)
	}
	whole, fraction, _ := bytes.Cut(plain, []byte("."))
	n.scale, n.padded = len(fraction), len(whole) > 1 && whole[0] == '0'
	all := append(append(n.digits, whole...), fraction...)
	trimmed := bytes.TrimRight(all, "0")
	n.digits = all[:copy(all, bytes.TrimLeft(trimmed, "0"))]
	if n.exponent += len(all) - len(trimmed) - n.scale; len(n.digits) == 0 {
		n.exponent = 0
	}
	return true
}

// whole returns how many digits n has before the point.
func (n *number) whole() int { return max(len(n.digits)+n.exponent, 0) }

// float returns the nearest float, unless n is too large for one or too close to zero.
func (n *number) float() (float64, bool) {
	x, err := strconv.ParseFloat(string(n.plain), 64)
	return x, err == nil && (x != 0 || len(n.digits) == 0)
}

// floatDigits is how many digits always survive being stored as a normal float64.
const floatDigits = 15

// fitsFloat reports whether the nearest float gives the digits of n back.
func (n *number) fitsFloat() bool {
	const safeExponent = 290
	if n.infinite || len(n.digits) <= floatDigits && -safeExponent < n.exponent && n.exponent < safeExponent {
		return true
	}
	x, ok := n.float()
	printsAs := func(precision int) bool {
		text := strconv.AppendFloat(make([]byte, 0, 32), math.Abs(x), 'e', precision, 64)
		text = text[:bytes.IndexByte(text, 'e')]
		return text[0] == n.digits[0] && bytes.Equal(text[min(2, len(text)):], n.digits[1:])
	}
	// Programs print either the fewest digits that identify a float, or a fixed number such as 17.
	return ok && (printsAs(-1) || printsAs(len(n.digits)-1))
}

// unscaled returns n times 10^scale, if that is an integer of up to [table.MaxDigits] digits.
func (n *number) unscaled(scale int) (table.Int128, bool) {
	zeros := n.exponent + scale
	if n.infinite || zeros < 0 || len(n.digits)+zeros > table.MaxDigits {
		return table.Int128{}, false
	}
	var hi, lo uint64
	for i := range len(n.digits) + zeros {
		var digit, carry uint64
		if i < len(n.digits) {
			digit = uint64(n.digits[i] - '0')
		}
		over, tens := bits.Mul64(lo, 10)
		lo, carry = bits.Add64(tens, digit, 0)
		hi = 10*hi + over + carry
	}
	if n.negative {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		hi = -hi - borrow
	}
	return table.Int128{Lo: lo, Hi: int64(hi)}, true
}

func fitsInt64(x table.Int128) bool { return x.Hi == int64(x.Lo)>>63 }
