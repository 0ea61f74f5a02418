package matfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// ReadMatrixMarket reads a real, integer or pattern matrix, and fills in the half that a symmetric
// file leaves out. The coordinate format gives a sparse matrix, in which repeated entries are summed,
// and the array format a dense one. Values are rounded to the nearest float64. The name is for errors.
func ReadMatrixMarket(name string, r io.Reader) (Matrix, error) {
	in := newLines(r)
	m, err := readMarket(in)
	err = cmp.Or(in.err, in.scanner.Err(), err) // a failed read explains any other, such as half a line
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: line %d: %w", name, max(in.number, 1), err)
	}
	return m, nil
}

// A banner is what the first line says.
type banner struct {
	sparse, pattern bool
	mirror          float64 // the factor between an entry and its transpose, or 0 in a general matrix
}

func isBanner(fields []string) bool {
	return len(fields) > 0 && fields[0][0] == '%' && strings.EqualFold(strings.TrimLeft(fields[0], "%"), "MatrixMarket")
}

func hasBanner(head []byte) bool { return isBanner(newLines(bytes.NewReader(head)).next()) }

func parseBanner(fields []string) (b banner, _ error) {
	const example = "%%MatrixMarket matrix coordinate real general"
	if !isBanner(fields) {
		return b, fmt.Errorf("%w: want a first line such as %q", ErrFormat, example)
	}
	if len(fields) != 5 || !strings.EqualFold(fields[1], "matrix") {
		return b, fmt.Errorf("the banner is %.80q; want one such as %q", strings.Join(fields, " "), example)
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

func readMarket(in *lines) (Matrix, error) {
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
		limit := maxValues
		if i == 0 && b.sparse {
			limit = maxSparseRows
		}
		if sizes[i], err = parseInt(fields[i], "number of "+want[i], 0, limit); err != nil {
			return Matrix{}, err
		}
	}
	rows, cols := sizes[0], sizes[1]
	if b.mirror != 0 && rows != cols {
		return Matrix{}, fmt.Errorf("a %d×%d matrix cannot be symmetric", rows, cols)
	}
	if b.sparse {
		return b.readCoordinates(in, rows, cols, sizes[2])
	}
	return b.readArray(in, rows, cols)
}

func (b banner) readCoordinates(in *lines, rows, cols, count int) (Matrix, error) {
	want := []string{"row", "column", "value"}
	if b.pattern {
		want = want[:2]
	}
	var entries []entry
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
		entries = append(entries, entry{int32(i - 1), int32(j - 1), x})
		switch lower, upper = lower || i > j, upper || i < j; {
		case b.mirror != 0 && lower && upper:
			return fmt.Errorf("entry (%d, %d) is across the diagonal from earlier ones, but a symmetric file lists one triangle; if it lists both, call it general", i, j)
		case b.mirror < 0 && i == j && x != 0:
			return fmt.Errorf("entry (%d, %d) is %v, but the diagonal of a skew-symmetric matrix is zero", i, j, x)
		case b.mirror != 0 && i != j:
			entries = append(entries, entry{int32(j - 1), int32(i - 1), b.mirror * x})
		}
		return nil
	})
	if err != nil {
		return Matrix{}, err
	}
	return compress(rows, cols, entries), nil
}

func (b banner) readArray(in *lines, rows, cols int) (Matrix, error) {
	total, err := area(rows, cols)
	if err != nil {
		return Matrix{}, err
	}
	count, below := total, 0 // a symmetric file lists each column from this far below the diagonal
	switch b.mirror {
	case 1:
		count = (total + rows) / 2
	case -1:
		count, below = (total-rows)/2, 1
	}
	var values []float64
	err = in.eachEntry(count, []string{"value"}, func(fields []string) error {
		x, err := plaintext.ParseFloat(fields[0])
		values = append(grow(values, 1, count), x)
		return err
	})
	if err != nil {
		return Matrix{}, err
	}
	if b.mirror == 0 {
		return Matrix{Rows: rows, Cols: cols, Values: fromColumnMajor(values, rows, cols)}, nil
	}
	m := Matrix{Rows: rows, Cols: cols, Values: make([]float64, total)}
	for j := range cols {
		for i := j + below; i < rows; i++ {
			m.Values[j*cols+i], m.Values[i*cols+j], values = b.mirror*values[0], values[0], values[1:]
		}
	}
	return m, nil
}
