package matfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

func readMarket(r io.Reader, choose chooser) (Matrix, error) {
	in := newLines(r)
	m, err := parseMarket(in, choose)
	err = cmp.Or(in.err, in.scanner.Err(), err) // a failed read explains any other, such as half a line
	if err != nil {
		return Matrix{}, fmt.Errorf("line %d: %w", max(in.number, 1), err)
	}
	return m, nil
}

const exampleBanner = "%%MatrixMarket matrix coordinate real general"

// A banner is what the first line says.
type banner struct {
	sparse, pattern bool
	mirror          float64 // the factor between an entry and its transpose, or 0 in a general matrix
}

func hasBanner(head []byte) bool {
	fields := newLines(bytes.NewReader(head)).next()
	return len(fields) > 0 && fields[0][0] == '%' && strings.EqualFold(strings.TrimLeft(fields[0], "%"), "MatrixMarket")
}

func parseBanner(fields []string) (b banner, _ error) {
	if len(fields) != 5 || !strings.EqualFold(fields[1], "matrix") {
		return b, fmt.Errorf("the banner is %.80q; want one such as %q", strings.Join(fields, " "), exampleBanner)
	}
	format, field, symmetry := strings.ToLower(fields[2]), strings.ToLower(fields[3]), strings.ToLower(fields[4])
	b.sparse, b.pattern = format == "coordinate", field == "pattern"
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[symmetry]
	b.mirror = mirror
	switch {
	case !b.sparse && format != "array":
		return b, fmt.Errorf("the format is %.40q; want coordinate or array", format)
	case field != "real" && field != "double" && field != "integer" && !b.pattern:
		return b, fmt.Errorf("the values are %.40q; want real, integer or pattern", field)
	case !known:
		return b, fmt.Errorf("the symmetry is %.40q; want general, symmetric or skew-symmetric", symmetry)
	case b.pattern && !b.sparse:
		return b, fmt.Errorf("a pattern needs the coordinate format, not %q", format)
	}
	return b, nil
}

func parseMarket(in *lines, choose chooser) (Matrix, error) {
	b, err := parseBanner(in.next())
	if err != nil {
		return Matrix{}, err
	}
	want := []string{"rows", "columns"}
	if b.sparse {
		want = append(want, "entries")
	}
	fields := in.nextData()
	if err := checkFields(fields, want); err != nil {
		return Matrix{}, err
	}
	var sizes [3]int
	for i := range want {
		if sizes[i], err = parseInt(fields[i], "number of "+want[i], 0, maxValues); err != nil {
			return Matrix{}, err
		}
	}
	rows, cols, entries := sizes[0], sizes[1], sizes[2]
	if b.sparse && (rows-maxEmptyRows+1)/2 > entries {
		return Matrix{}, fmt.Errorf("the matrix has %d rows, but entries for at most %d, and the limit is %d more than that", rows, 2*entries, maxEmptyRows)
	}
	if b.mirror != 0 && rows != cols {
		return Matrix{}, fmt.Errorf("a %d×%d matrix cannot be symmetric", rows, cols)
	}
	lo, hi, err := choose(shape{rows, cols, b.sparse})
	switch {
	case err != nil:
		return Matrix{}, err
	case b.sparse:
		return b.readCoordinates(in, rows, cols, entries, lo, hi)
	}
	return b.readArray(in, rows, cols, lo, hi)
}

// readCoordinates keeps the rows from lo up to hi.
func (b banner) readCoordinates(in *lines, rows, cols, count, lo, hi int) (Matrix, error) {
	want := []string{"row", "column", "value"}
	if b.pattern {
		want = want[:2]
	}
	var entries []entry
	keep := func(i, j int, x float64) {
		if lo <= i && i < hi {
			entries = append(entries, entry{int32(i - lo), int32(j), x})
		}
	}
	var lower, upper bool // which triangles the file has used
	err := in.eachEntry(count, want, func(fields []string) error {
		i, err := parseInt(fields[0], "row", 1, rows)
		if err != nil {
			return err
		}
		j, err := parseInt(fields[1], "column", 1, cols)
		if err != nil {
			return err
		}
		x := 1.0
		if !b.pattern {
			if x, err = plaintext.ParseFloat(fields[2]); err != nil {
				return err
			}
		}
		keep(i-1, j-1, x)
		switch lower, upper = lower || i > j, upper || i < j; {
		case b.mirror != 0 && lower && upper:
			return fmt.Errorf("entry (%d, %d) is across the diagonal from earlier ones, but a symmetric file lists one triangle; if it lists both, call it general", i, j)
		case b.mirror < 0 && i == j && x != 0:
			return fmt.Errorf("entry (%d, %d) is %v, but the diagonal of a skew-symmetric matrix is zero", i, j, x)
		case b.mirror != 0 && i != j:
			keep(j-1, i-1, b.mirror*x)
		}
		return nil
	})
	if err != nil {
		return Matrix{}, err
	}
	return compress(hi-lo, cols, entries), nil
}

// readArray keeps the rows from lo up to hi.
func (b banner) readArray(in *lines, rows, cols, lo, hi int) (Matrix, error) {
	total, err := area(rows, cols)
	if err != nil {
		return Matrix{}, err
	}
	count, top := total, func(int) int { return 0 } // the file lists each column from this row down
	switch b.mirror {
	case 1:
		count, top = (total+rows)/2, func(j int) int { return j }
	case -1:
		count, top = (total-rows)/2, func(j int) int { return j + 1 }
	}
	kept := func(i int) bool { return lo <= i && i < hi }
	var values []float64
	i, j := top(0), 0
	err = in.eachEntry(count, []string{"value"}, func(fields []string) error {
		x, err := plaintext.ParseFloat(fields[0])
		if kept(i) || b.mirror != 0 && kept(j) {
			values = append(grow(values, 1, min(count, (hi-lo)*cols)), x)
		}
		if i++; i == rows {
			i, j = top(j+1), j+1
		}
		return err
	})
	if err != nil {
		return Matrix{}, err
	}
	if b.mirror == 0 {
		return Matrix{Rows: hi - lo, Cols: cols, Values: fromColumnMajor(values, hi-lo, cols)}, nil
	}
	m := Matrix{Rows: hi - lo, Cols: cols, Values: make([]float64, (hi-lo)*cols)}
	for j := range cols {
		for i := top(j); i < rows; i++ {
			if kept(j) {
				m.Values[(j-lo)*cols+i] = b.mirror * values[0]
			}
			if kept(i) {
				m.Values[(i-lo)*cols+j] = values[0]
			}
			if kept(i) || kept(j) {
				values = values[1:]
			}
		}
	}
	return m, nil
}
