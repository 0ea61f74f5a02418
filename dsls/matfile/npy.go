package matfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

func readNPY(r io.Reader, choose chooser) (Matrix, error) {
	h, err := readNPYHeader(r)
	if err != nil {
		return Matrix{}, err
	}
	if min(h.rows, h.cols) < 0 || h.cols > 0 && h.rows > math.MaxInt/8/h.cols {
		_, err := area(h.rows, h.cols)
		return Matrix{}, err
	}
	lo, hi, err := choose(shape{Rows: h.rows, Cols: h.cols})
	if err != nil {
		return Matrix{}, err
	}
	total, err := area(hi-lo, h.cols)
	if err != nil {
		return Matrix{}, err
	}
	in := npyValues{npyHeader: h, r: r, buf: make([]byte, npyBatch*h.dtype.size), total: total}
	if h.columnMajor {
		for j := 0; j < h.cols && lo < hi && err == nil; j++ {
			err = in.take(j*h.rows+lo, j*h.rows+hi)
		}
	} else {
		err = in.take(lo*h.cols, hi*h.cols)
	}
	if err == nil {
		err = in.finish()
	}
	if err != nil {
		return Matrix{}, err
	}
	if h.columnMajor {
		in.values = fromColumnMajor(in.values, hi-lo, h.cols)
	}
	return Matrix{Rows: hi - lo, Cols: h.cols, Values: in.values}, nil
}

const npyBatch = 1 << 13 // values

// npyValues collects ranges of the values of a file, from the first on.
type npyValues struct {
	npyHeader
	r      io.Reader
	buf    []byte
	at     int // the index of the value that r gives next
	values []float64
	total  int // that are to be collected
}

// take appends the values with the indices from lo up to hi.
func (in *npyValues) take(lo, hi int) error {
	size := in.dtype.size
	if gap := lo - in.at; gap > 0 {
		if got, err := plaintext.Discard(in.r, gap*size); err != nil {
			return in.cutShort(got, err)
		}
	}
	for in.at = lo; in.at < hi; {
		n := min(npyBatch, hi-in.at)
		if got, err := io.ReadFull(in.r, in.buf[:n*size]); err != nil {
			return in.cutShort(got, err)
		}
		values := grow(in.values, n, in.total)
		for i := range n {
			x, err := in.dtype.decode(in.buf[i*size:])
			if err != nil {
				row, col := in.place(in.at + i)
				return fmt.Errorf("at index [%d, %d]: %w", row, col, err)
			}
			values = append(values, x)
		}
		in.values, in.at = values, in.at+n
	}
	return nil
}

// cutShort explains a read that failed after some bytes.
func (in *npyValues) cutShort(got int, err error) error {
	if !isEnd(err) {
		return err
	}
	return fmt.Errorf("the header promises %d×%d values, but the file ends after %d", in.rows, in.cols, in.at+got/in.dtype.size)
}

// finish goes to the end of the file, which also makes gzip verify its checksum.
func (in *npyValues) finish() error {
	end := in.rows * in.cols
	if err := in.take(end, end); err != nil {
		return err
	}
	if _, err := io.ReadFull(in.r, in.buf[:1]); err == nil {
		return fmt.Errorf("more data follows the %d×%d values that the header promises", in.rows, in.cols)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// WriteNPY writes m as a two-dimensional array of float64. A sparse matrix is written dense.
func WriteNPY(w io.Writer, m Matrix) error {
	if err := m.check(); err != nil {
		return fmt.Errorf("cannot write .npy: %w", err)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(formatNPYHeader(m.Rows, m.Cols)) // Flush returns the first error
	next := 0
	for i := range m.Rows {
		for j := range m.Cols {
			var x float64
			if m.Starts == nil || next < m.Starts[i+1] && m.Columns[next] == j {
				x, next = m.Values[next], next+1
			}
			if _, err := out.Write(binary.LittleEndian.AppendUint64(out.AvailableBuffer(), math.Float64bits(x))); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
