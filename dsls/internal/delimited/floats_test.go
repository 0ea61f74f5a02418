package delimited

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

func TestFloats(t *testing.T) {
	for text, want := range map[string]string{
		"x,y\n1.234,0\n-0,0\n.5,0\n+5.,0\n":           "[1.234 -0 0.5 5]",
		"x,y\n,0\nNA,0\nnull,0\nn/a,0\nNaN,0\n":       "[NaN NaN NaN NaN NaN]",
		"x,y\n1E3,0\n−2.5e−1,0\n-Inf,0\n\" 7 \",0\n":  "[1000 -0.25 -Inf 7]",
		"x,y\n\"1,234\",0\n\"1,234,567.5\",0\n":       "[1234 1.2345675e+06]",
		"x,y\n\"1,234\",0.5\n":                        "[1234]",
		"x,y\n\"1,5\",0\n\"1,234\",0\n":               "[1.5 1.234]",
		"x;y\n1.234;0\n1.234,5;0\n1,5e2;0\n":          "[1234 1234.5 150]",
		"x;y\n1.234;0,5\n":                            "[1234]",
		"x;y\n1.234;0.5\n":                            "[1.234]",
		"x;y\n1,234;1.5\n0,123;0\n":                   "[1.234 0.123]",
		"x;y\n1\u00a0234,5;0\n12 345;0\n1'000,25;0\n": "[1234.5 12345 1000.25]",
	} {
		got, err := testkit.Must(read(t, text, Options{})).Floats(0)
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("%q gave %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestFloatRefusals(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		cause string
	}{
		{"x;y\n0;5\n0;1.234\n", 3, "could be 1.234 or 1234; set the decimal option"},
		{"x,y\n0,\"1,234\"\n", 2, "decimal option"},
		{"x,y\n\"1,2\",1.234\n", 2, "decimal option"},
		{"x;y\n0;1,5\n0;2.5\n", 3, "does not have the decimal mark ',' of line 2"},
		{"x,y\n0,1\n\"a\nb\",12 kg\n0,oops\n0,1\n0,1\n", 4, `"12 kg" under "y" is not a number`},
		{"x,y\n0,1e999\n", 2, "too large"},
	} {
		_, err := testkit.Must(read(t, c.text, Options{})).Floats(1)
		wantError(t, err, c.line, 2, c.cause)
	}
	for _, cell := range []string{"-", ".", "1e", "e5", "0x10", "1_000", "1,23,4", "1 23", "1,234 567", "--1", "5%", "1.2.3", "2024-01-02"} {
		_, err := testkit.Must(read(t, "x;y\n0;1.5\n0;"+cell, Options{})).Floats(1)
		wantError(t, err, 3, 2, "is not a number")
	}
}

func TestDecimalOption(t *testing.T) {
	for mark, want := range map[rune]string{'.': "[1.234 1234]", ',': "[1234 1.234]"} {
		got, err := testkit.Must(read(t, "x;y\n1.234;1,234\n", Options{Decimal: mark})).Matrix([]int{0, 1})
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("%q gave %v, %v; want %s", mark, got, err, want)
		}
	}
}

func TestFloatsRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	cells := make([]string, 20000)
	for i := range cells {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(20)-3))
		cells[i] = strconv.FormatFloat(x, "ffe"[i%3], random.IntN(18)-1, 64)
	}
	text := strings.Join(cells, ";\n") + ";"
	for _, text := range []string{text, strings.ReplaceAll(text, ".", ",")} {
		got := testkit.Must(testkit.Must(read(t, text, Options{Separator: ';'})).Floats(0))
		for i, cell := range cells {
			if want := testkit.Must(strconv.ParseFloat(cell, 64)); math.Float64bits(got[i]) != math.Float64bits(want) {
				t.Fatalf("%s gave %v, want %v", cell, got[i], want)
			}
		}
	}
}

func BenchmarkMatrix(b *testing.B) {
	text := strings.Repeat("17.99,10.38,122.8,1001,0.1184,0.2776,-0.3001,0.1471\n", 200_000)
	b.SetBytes(int64(len(text)))
	data := []byte(text)
	for b.Loop() {
		testkit.Must(testkit.Must(parse(b.Context(), "f.csv", data, Options{}, 1<<18)).Matrix([]int{0, 1, 2, 3, 4, 5, 6, 7}))
	}
}
