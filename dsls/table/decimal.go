package table

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/bigint"
)

// MaxDigits is how many digits a decimal may have, before and after its point together.
const MaxDigits = 38

var (
	decimalLimit = bigint.PowerOfTen(MaxDigits)
	mostDecimal  = int128Of(new(big.Int).Sub(decimalLimit, big.NewInt(1)))
	leastDecimal = int128Of(new(big.Int).Sub(big.NewInt(1), decimalLimit))
)

// An Int128 is an integer in two's complement, laid out as in Arrow.
type Int128 struct {
	Lo uint64
	Hi int64
}

func widened(x int64) Int128 { return Int128{uint64(x), x >> 63} }

func int128Of(x *big.Int) Int128 {
	lo, hi := bigint.Words(x)
	return Int128{lo, hi}
}

// Big returns x as a new big.Int.
func (x Int128) Big() *big.Int {
	n := big.NewInt(x.Hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(x.Lo))
}

func (x Int128) less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// A Decimal is the exact number Unscaled / 10^Scale.
type Decimal struct {
	Unscaled Int128
	Scale    int
}

// ParseDecimal reads a number such as "-12.50". The scale is the number of digits after the point.
func ParseDecimal(s string) (Decimal, error) {
	whole, fraction, _ := strings.Cut(s, ".")
	if significant := strings.TrimLeft(whole, "+-0"); len(significant)+len(fraction) > MaxDigits {
		return Decimal{}, fmt.Errorf("%.60q is not a decimal of up to %d digits", s, MaxDigits)
	}
	n, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || strings.ContainsAny(fraction, "+-") {
		return Decimal{}, fmt.Errorf("%.60q is not a decimal", s)
	}
	return Decimal{int128Of(n), len(fraction)}, nil
}

// Rescale returns the same number with another scale, and whether that can hold it.
func (d Decimal) Rescale(scale int) (Decimal, bool) {
	if min(scale, d.Scale) < 0 || max(scale, d.Scale) > MaxDigits {
		return Decimal{}, false
	}
	n, rest := d.Unscaled.Big(), new(big.Int)
	if scale != d.Scale {
		n.Mul(n, bigint.PowerOfTen(scale)).QuoRem(n, bigint.PowerOfTen(d.Scale), rest)
	}
	return Decimal{int128Of(n), scale}, rest.Sign() == 0 && n.CmpAbs(decimalLimit) < 0
}

// Float64 returns the nearest float.
func (d Decimal) Float64() float64 {
	x, _ := strconv.ParseFloat(d.String(), 64) // always a number, and in range
	return x
}

// String returns the number with Scale digits after the point.
func (d Decimal) String() string {
	digits := strconv.FormatInt(int64(d.Unscaled.Lo), 10)
	if d.Unscaled != widened(int64(d.Unscaled.Lo)) {
		digits = d.Unscaled.Big().String()
	}
	if d.Scale <= 0 {
		return digits
	}
	sign := ""
	if d.Unscaled.Hi < 0 {
		sign, digits = "-", digits[1:]
	}
	digits = strings.Repeat("0", max(d.Scale+1-len(digits), 0)) + digits
	return sign + digits[:len(digits)-d.Scale] + "." + digits[len(digits)-d.Scale:]
}
