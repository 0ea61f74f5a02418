// Package matfile reads matrices from NumPy's .npy files and Matrix Market files, and writes the former.
//
// The readers do not trust a header: memory for values grows only as they arrive.
// docs/files.md has the formats and the limits.
package matfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// ErrFormat is matched by the error for a file that is not in the format asked for.
var ErrFormat = errors.New("unknown format")

// ReadFile reads a .npy or Matrix Market file, which may be compressed with gzip. The content
// decides which. For any other file the error matches [ErrFormat]. So it does for a pipe, which is
// left unread for whichever reader the caller tries next.
func ReadFile(path string) (Matrix, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Matrix{}, err
	}
	if !info.Mode().IsRegular() {
		return Matrix{}, fmt.Errorf("%s: %w: not a regular file", path, ErrFormat)
	}
	f, err := os.Open(path)
	if err != nil {
		return Matrix{}, err
	}
	m, err := readAny(path, f)
	if err = errors.Join(err, f.Close()); err != nil {
		return Matrix{}, err
	}
	return m, nil
}

func readAny(name string, source io.Reader) (Matrix, error) {
	r, err := plaintext.Decompress(source)
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	head, _ := r.Peek(r.Size())
	switch {
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return ReadNPY(name, r)
	case hasBanner(head):
		return ReadMatrixMarket(name, r)
	}
	return Matrix{}, fmt.Errorf("%s: %w: neither .npy nor Matrix Market", name, ErrFormat)
}
