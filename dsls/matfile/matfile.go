// Package matfile reads matrices from NumPy's .npy files and Matrix Market files, and writes the former.
//
// The readers do not trust a header: memory for values grows only as they arrive.
// docs/files.md has the formats and the limits.
package matfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// ErrFormat is matched by the error for a file that is in neither format.
var ErrFormat = errors.New("unknown format")

// ReadFile reads the matrix in a regular file, as [Read] does. For a pipe the error matches
// [ErrFormat], and the pipe is left unread for whichever reader the caller tries next.
func ReadFile(ctx context.Context, path string) (Matrix, error) { return readRows(ctx, path, allRows) }

// Read reads a matrix as .npy or as Matrix Market, which may be compressed with gzip. The content
// decides which. The name is for errors.
//
// A .npy array has bools, integers or floats, and at most two dimensions. A vector becomes one
// column. It is an error if an integer has no exact float64, or if anything follows the array.
//
// A Matrix Market file is real, integer or pattern, and the half that a symmetric one leaves out is
// filled in. The coordinate format gives a sparse matrix, in which repeated entries are summed, and
// the array format a dense one. Values are rounded to the nearest float64.
func Read(ctx context.Context, name string, r io.Reader) (Matrix, error) {
	content, err := plaintext.Decompress(plaintext.Interruptible(ctx, r))
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	return readAny(name, content, allRows)
}

// A shape is what the header of a file says.
type shape struct {
	Rows, Cols int
	Sparse     bool
}

// A chooser says which rows of a file to keep.
type chooser func(shape) (lo, hi int, err error)

func allRows(s shape) (lo, hi int, err error) { return 0, s.Rows, nil }

func readRows(ctx context.Context, path string, choose chooser) (m Matrix, err error) {
	f, err := plaintext.Open(ctx, path)
	if errors.Is(err, plaintext.ErrIrregular) {
		return Matrix{}, fmt.Errorf("%s: %w: %w", path, ErrFormat, plaintext.ErrIrregular)
	} else if err != nil {
		return Matrix{}, err
	}
	m, err = readAny(path, f, choose)
	if err = errors.Join(err, f.Close()); err != nil {
		return Matrix{}, err
	}
	return m, nil
}

type peeker interface {
	io.Reader
	Peek(n int) ([]byte, error)
	Size() int
}

func readAny(name string, r peeker, choose chooser) (m Matrix, err error) {
	switch head, failure := r.Peek(r.Size()); {
	case bytes.HasPrefix(head, []byte(npyMagic)):
		m, err = readNPY(r, choose)
	case hasBanner(head):
		m, err = readMarket(r, choose)
	case failure != nil && !errors.Is(failure, io.EOF):
		err = failure
	default:
		err = fmt.Errorf("%w: neither .npy nor Matrix Market, whose first line is such as %q", ErrFormat, exampleBanner)
	}
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}
