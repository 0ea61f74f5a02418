package table_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/table"
)

func TestParseDecimal(t *testing.T) {
	nines := strings.Repeat("9", table.MaxDigits)
	for text, want := range map[string]string{
		"0": "0", "-0.00": "0.00", "+1.50": "1.50", "-.5": "-0.5", "7.": "7", "007.010": "7.010", "-0.001": "-0.001",
		"9223372036854775808": "9223372036854775808", "-922337203685477580.9": "-922337203685477580.9",
		"00" + nines: nines, "-." + nines: "-0." + nines,
	} {
		wantEqual(t, text, decimal(text).String(), want)
	}
	for _, text := range []string{"", ".", "-", "--1", "1.-2", ".+2", "1.2.3", "1e3", "0x1", "1_0", " 1", "1,5", "NaN", nines + "9", "1." + nines} {
		wantErrors(t, map[string]error{"is not a decimal": errorOf(table.ParseDecimal(text))})
	}
}

func TestDecimalsAgainstRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		digits := make([]byte, 1+random.IntN(table.MaxDigits))
		for i := range digits {
			digits[i] = "00000123456789"[random.IntN(14)]
		}
		point, scale := random.IntN(len(digits)+1), random.IntN(table.MaxDigits+1)
		text := "+-"[random.IntN(2):][:1] + string(digits[:point]) + "." + string(digits[point:])
		exact, _ := new(big.Rat).SetString(text)
		nearest, _ := exact.Float64()
		d := decimal(text)
		wantEqual(t, text, d.String(), exact.FloatString(len(digits)-point))
		wantEqual(t, text+" as a float", d.Float64(), nearest)

		unscaled := exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)))
		fits := unscaled.IsInt() && len(strings.TrimPrefix(unscaled.Num().String(), "-")) <= table.MaxDigits
		if got, ok := d.Rescale(scale); ok != fits || ok && (got.Scale != scale || got.Unscaled.Big().Cmp(unscaled.Num()) != 0) {
			t.Fatalf("%s.Rescale(%d) = %v, %t", text, scale, got, ok)
		}
	}
	for _, scale := range []int{-1, table.MaxDigits + 1} {
		if _, ok := decimal("0").Rescale(scale); ok {
			t.Errorf("the scale %d is accepted", scale)
		}
	}
}
