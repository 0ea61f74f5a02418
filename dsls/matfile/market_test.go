package matfile

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

const (
	coordinate = "%%MatrixMarket matrix coordinate "
	array      = "%%MatrixMarket matrix array "
)

func TestMarket(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for file, want := range map[string]Matrix{
		coordinate + "real general\n% note\n\n3 2 4\n3 2 1D1\n3 1 -.5\n% more\n1\t2  2\n3 2 1\n": {3, 2, []float64{2, -0.5, 11}, []int{0, 1, 1, 3}, []int{1, 0, 1}},
		"%%matrixmarket MATRIX Coordinate Pattern Symmetric\n2 2 2\n1 1\n2 1":                    {2, 2, []float64{1, 1, 1}, []int{0, 2, 3}, []int{0, 1, 0}},
		coordinate + "integer skew-symmetric\n2 2 1\n1 2 3\n":                                    {2, 2, []float64{3, -3}, []int{0, 1, 2}, []int{1, 0}},
		coordinate + "real general\n0 0 0\n":                                                     {Starts: []int{0}},
		array + "real general\n2 3\n1\n2\n3\n4\n5\n6\n":                                          {Rows: 2, Cols: 3, Values: []float64{1, 3, 5, 2, 4, 6}},
		array + "real symmetric\n2 2\n1\n2\n3\n":                                                 {Rows: 2, Cols: 2, Values: []float64{1, 2, 2, 3}},
		array + "real skew-symmetric\n3 3\n1\n2\n3\n":                                            {Rows: 3, Cols: 3, Values: []float64{0, -1, -2, 1, 0, -3, 2, 3, 0}},
	} {
		for _, saved := range []string{file, "\ufeff" + file, testkit.Must(utf16.String(file)), strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r")} {
			m, err := Read(t.Context(), "f", iotest.OneByteReader(strings.NewReader(saved)))
			wantMatrix(t, saved, m, err, want)
		}
	}
}

func TestMarketRefusals(t *testing.T) {
	const general = coordinate + "real general\r\n"
	for file, cause := range map[string]string{
		"":                                   "f: unknown format",
		coordinate + "real\n":                "line 1: the banner",
		coordinate + "complex general\n":     `line 1: the values are "complex"`,
		array + "pattern general\n":          "line 1: a pattern needs",
		general:                              "the file ends; want a line with: rows, columns, entries",
		general + "1000000000000 1 0\n":      "line 2: the number of rows",
		general + "1 -1 0\n":                 "line 2: the number of columns",
		general + "268435456 9 1\n1 1 1\n":   "line 2: the matrix has 268435456 rows, but entries for at most 2",
		general + "200000000 9 2000000000\n": "ends after 0 of the 2000000000 entries that line 2",
		general + "2 2 1\n1 1 1\n2 2 1\n":    `line 4: "2 2 1" follows`,
		general + "2 2 1\n0 1 1\n":           `line 3: the row is "0"; want a whole number from 1 to 2`,
		general + "2 2 1\n1 3 1\n":           "line 3: the column",
		general + "2 2 1\n1 1\n":             "line 3: the line is",
		general + "2 2 1\n1 1 1,5\n":         `line 3: the value "1,5" is not a number`,
		general + "2 2 1\n1 1 1d999\n":       "too large",
		general + strings.Repeat("%", 2<<20): "line 2: the line is longer",

		array + "real general\n100000 100000\n":              "line 2: the shape",
		array + "real symmetric\n40000 40000\n1\n":           "ends after 1",
		array + "real symmetric\n2 3\n":                      "line 2: a 2×3 matrix cannot be symmetric",
		coordinate + "pattern symmetric\n2 2 2\n2 1\n1 2\n":  "line 4: entry (1, 2) is across",
		coordinate + "real skew-symmetric\n2 2 1\n1 1 0.5\n": "line 3: entry (1, 1) is 0.5",
	} {
		wantRefusal(t, file, cause)
	}
}

// eachValue visits the values that m stores.
func eachValue(m Matrix, visit func(i, j int, x float64)) {
	i := 0
	for k, x := range m.Values {
		if m.Starts == nil {
			visit(k/m.Cols, k%m.Cols, x)
			continue
		}
		for m.Starts[i+1] <= k {
			i++
		}
		visit(i, m.Columns[k], x)
	}
}

func TestRandomEntriesAreSummed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		rows, cols, count := 1+random.IntN(6), 1+random.IntN(6), random.IntN(40)
		file := coordinate + fmt.Sprintf("real general\n%d %d %d\n", rows, cols, count)
		want, got := make([]float64, rows*cols), make([]float64, rows*cols)
		for range count {
			i, j, x := random.IntN(rows), random.IntN(cols), random.NormFloat64()
			file += fmt.Sprintln(i+1, j+1, x)
			want[i*cols+j] += x
		}
		m := testkit.Must(Read(t.Context(), "f", strings.NewReader(file)))
		eachValue(m, func(i, j int, x float64) { got[i*cols+j] = x })
		if err := m.check(); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%q gave %v, %v", file, m, err)
		}
	}
}

func TestMarketReference(t *testing.T) {
	var expected map[string]map[string]any
	testkit.Must(0, json.Unmarshal(testkit.Must(os.ReadFile(testenv.Data(t, "matrix-market/expected.json"))), &expected))
	if len(expected) == 0 {
		t.Fatal("no cases")
	}
	for name, facts := range expected {
		m := testkit.Must(ReadFile(t.Context(), testenv.Data(t, "matrix-market/"+name)))
		var sum, squares, norm float64
		product := make([]float64, m.Rows)
		eachValue(m, func(i, j int, x float64) { sum, squares, product[i] = sum+x, squares+x*x, product[i]+x*float64(j+1) })
		for _, y := range product {
			norm += y * y
		}
		extremes := append([]float64{0}, m.Values...)
		measured := map[string]float64{
			"rows": float64(m.Rows), "cols": float64(m.Cols), "entries": float64(len(m.Values)), "min": slices.Min(extremes), "max": slices.Max(extremes),
			"sum": sum, "frobenius": math.Sqrt(squares), "ax_first": product[0], "ax_norm": math.Sqrt(norm),
		}
		delete(facts, "header")
		for fact, value := range facts {
			got, want := measured[fact], testkit.Must(strconv.ParseFloat(fmt.Sprint(value), 64))
			if !cmp.Equal(got, want, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-9, 0)) {
				t.Errorf("%s: %s is %v, want %v", name, fact, got, want)
			}
		}
	}
}
