package plaintext

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrIrregular is the error of [Open] for a pipe or the like, which it leaves unread.
var ErrIrregular = errors.New("not a regular file")

// A File reads the content of a regular file that may be compressed with gzip, until its context ends.
type File struct {
	*bufio.Reader
	Compressed bool
	Stored     int // the size of the file

	file   *os.File
	source io.Reader
}

// Open opens a File, which the caller must close.
func Open(ctx context.Context, path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, ErrIrregular)
	}
	f := &File{Stored: int(info.Size())}
	if f.file, err = os.Open(path); err != nil {
		return nil, err
	}
	f.source = Interruptible(ctx, f.file)
	stored := bufio.NewReader(f.source)
	if f.Reader, err = Decompress(stored); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	f.Compressed = f.Reader != stored
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Discard passes over n bytes of r. It does not read those of a File that is not compressed.
func Discard(r io.Reader, n int) (discarded int, err error) {
	f, ok := r.(*File)
	if !ok || f.Compressed || n <= f.Buffered() {
		copied, err := io.CopyN(io.Discard, r, int64(n))
		return int(copied), err
	}
	ahead, err := f.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	at := int(ahead) - f.Buffered()
	discarded = min(n, max(f.Stored-at, 0))
	f.Reset(f.source)
	if _, err = f.file.Seek(int64(at+discarded), io.SeekStart); err == nil && discarded < n {
		err = io.EOF
	}
	return discarded, err
}

// Interruptible returns a reader that reads r in pieces until its context is done.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p[:min(len(p), 1<<24)])
}
