package matfile

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// checkRead wants an error that names the file, or a valid matrix. It returns one that is small enough to go through.
func checkRead(t *testing.T, file string) (m Matrix, small bool, err error) {
	testkit.InProportion(t, len(file), func() { m, err = Read(t.Context(), "f", strings.NewReader(file)) })
	if err != nil {
		if !strings.HasPrefix(err.Error(), "f: ") {
			t.Fatalf("the error names no file: %v", err)
		}
		return m, false, err
	}
	if small = max(m.Rows, m.Cols) <= 300; small && m.check() != nil {
		t.Fatalf("got %v: %v", m, m.check())
	}
	return m, small, nil
}

// FuzzNPY wants a matrix to survive being written and read again.
func FuzzNPY(f *testing.F) {
	f.Add(npyFile(1, "'>i2'", "True", "(2, 2)", "abcdefgh"))
	f.Add(npyFile(2, "'<f2'", "False", "(3,)", "abcdef"))
	f.Add(npyFile(3, "'<u8'", "False", "()", "ab\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, file string) {
		if m, small, _ := checkRead(t, file); small && m.Starts == nil {
			var again bytes.Buffer
			testkit.Must(0, WriteNPY(&again, m))
			got, err := Read(t.Context(), "again", &again)
			wantMatrix(t, file, got, err, m)
		}
	})
}

// FuzzMatrixMarket wants an error at a line, or the cells that a naive reading gives.
func FuzzMatrixMarket(f *testing.F) {
	f.Add("coordinate real symmetric\n2 2 3\n1 1 1\n% c\n2 1 3\n2 1 -1D2\n")
	f.Add("coordinate pattern general\r2 3 1\r2 3")
	f.Add("array real skew-symmetric\n2 2\n1\n")
	f.Add("array integer general\n1 2\n1\n2\n")
	manyRows := regexp.MustCompile(`(?im)coordinate(.|\n)*[\s\pZ\x{85}]\+?0*1?\d{7}\b`) // which are within the limit
	f.Fuzz(func(t *testing.T, text string) {
		if manyRows.MatchString(text) {
			t.Skip()
		}
		m, small, err := checkRead(t, "%%MatrixMarket matrix "+text)
		if err != nil && !errors.Is(err, ErrFormat) && !strings.HasPrefix(err.Error(), "f: line ") {
			t.Fatalf("the error names no line: %v", err)
		}
		if small {
			var dense bytes.Buffer
			testkit.Must(0, WriteNPY(&dense, m))
			got, err := Read(t.Context(), "dense", &dense)
			wantMatrix(t, text, got, err, naiveMarket(text))
		}
	})
}

// naiveMarket returns the dense matrix of a valid file, from the third word of its banner on.
func naiveMarket(text string) Matrix {
	var lines [][]string
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if words := strings.Fields(strings.ToLower(line)); len(words) > 0 && words[0][0] != '%' {
			lines = append(lines, words)
		}
	}
	format, symmetry := lines[0][0], lines[0][2]
	m := Matrix{Rows: testkit.Must(strconv.Atoi(lines[1][0])), Cols: testkit.Must(strconv.Atoi(lines[1][1]))}
	m.Values, lines = make([]float64, m.Rows*m.Cols), lines[2:]
	add := func(i, j int, words []string) {
		x := testkit.Must(plaintext.ParseFloat(append(words, "1")[0]))
		if m.Values[i*m.Cols+j] += x; symmetry == "skew-symmetric" {
			x = -x
		}
		if i != j && symmetry != "general" {
			m.Values[j*m.Cols+i] += x
		}
	}
	if format == "coordinate" {
		for _, words := range lines {
			add(testkit.Must(strconv.Atoi(words[0]))-1, testkit.Must(strconv.Atoi(words[1]))-1, words[2:])
		}
		return m
	}
	for j := range m.Cols {
		for i := range m.Rows {
			if symmetry == "general" || i > j || i == j && symmetry != "skew-symmetric" {
				add(i, j, lines[0])
				lines = lines[1:]
			}
		}
	}
	return m
}
