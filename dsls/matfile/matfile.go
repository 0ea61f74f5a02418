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

// ErrFormat is matched by the error for a file that is not in the format asked for.
var ErrFormat = errors.New("unknown format")

// ReadFile reads a .npy or Matrix Market file, which may be compressed with gzip. The content
// decides which. For any other file the error matches [ErrFormat]. So it does for a pipe, which is
// left unread for whichever reader the caller tries next.
func ReadFile(path string) (Matrix, error) { return readRows(context.Background(), path, allRows) }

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

func readAny(name string, r peeker, choose chooser) (Matrix, error) {
	head, _ := r.Peek(r.Size())
	switch {
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return readNamedNPY(name, r, choose)
	case hasBanner(head):
		return readNamedMarket(name, r, choose)
	}
	return Matrix{}, fmt.Errorf("%s: %w: neither .npy nor Matrix Market", name, ErrFormat)
}
