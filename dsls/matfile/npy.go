package matfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// ReadNPY reads an array of bools, integers or floats with at most two dimensions. A vector becomes
// one column. It is an error if an integer has no exact float64, or if anything follows the array.
// The name is for errors.
func ReadNPY(name string, r io.Reader) (Matrix, error) {
	m, err := readNPY(r)
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func readNPY(r io.Reader) (Matrix, error) {
	h, err := readNPYHeader(r)
	if err != nil {
		return Matrix{}, err
	}
	total, err := area(h.rows, h.cols)
	if err != nil {
		return Matrix{}, err
	}
	const batch = 1 << 13
	var values []float64
	size := h.dtype.size
	buf := make([]byte, batch*size)
	for len(values) < total {
		n := min(batch, total-len(values))
		if got, err := io.ReadFull(r, buf[:n*size]); isEnd(err) {
			return Matrix{}, fmt.Errorf("the header promises %d×%d values, but the file ends after %d", h.rows, h.cols, len(values)+got/size)
		} else if err != nil {
			return Matrix{}, err
		}
		values = grow(values, n, total)
		for i := range n {
			x, err := h.dtype.decode(buf[i*size:])
			if err != nil {
				row, col := h.place(len(values))
				return Matrix{}, fmt.Errorf("at index [%d, %d]: %w", row, col, err)
			}
			values = append(values, x)
		}
	}
	// Reading to the end also makes gzip verify its checksum.
	if _, err := io.ReadFull(r, buf[:1]); err == nil {
		return Matrix{}, fmt.Errorf("more data follows the %d×%d values that the header promises", h.rows, h.cols)
	} else if !errors.Is(err, io.EOF) {
		return Matrix{}, err
	}
	if h.columnMajor {
		values = fromColumnMajor(values, h.rows, h.cols)
	}
	return Matrix{Rows: h.rows, Cols: h.cols, Values: values}, nil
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
