package textfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

var (
	errChanged = errors.New("the file has changed since it was opened")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// chunkSize is how many bytes share a checksum.
const chunkSize = 256 << 10

// An input gives the same bytes on every pass, or else an error. It compares checksums, because a
// time of modification can both miss a change and report one that is none.
type input struct {
	name, path string // as given, and absolute
	size       int64
	piped      []byte // all of a file that cannot be read twice
	isPipe     bool
	lo, hi     int64 // the bytes that are read, or zero for all

	sums  []uint32 // for each chunk
	known bool     // a first pass has filled in sums
}

func newInput(ctx context.Context, name string, pipeOK bool) (*input, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	in := &input{name: name, size: info.Size(), isPipe: !info.Mode().IsRegular()}
	switch {
	case info.IsDir():
		return nil, &os.PathError{Op: "read", Path: name, Err: errors.New("is a directory")}
	case in.isPipe && !pipeOK:
		return nil, &os.PathError{Op: "open", Path: name, Err: errors.New("only a regular file can be read in batches, since that takes several passes")}
	case in.isPipe:
		in.piped, err = readPipe(ctx, name)
	default:
		in.path, err = filepath.Abs(name)
	}
	return in, err
}

func readPipe(ctx context.Context, name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	closeFile := func() { _ = f.Close() } // it is only read
	defer closeFile()
	defer context.AfterFunc(ctx, closeFile)() // which ends a read that waits
	data, err := io.ReadAll(f)
	return data, cmp.Or(ctx.Err(), err)
}

// open starts a pass. The first must reach the end before another starts.
func (in *input) open(ctx context.Context) (io.ReadCloser, error) {
	if in.isPipe {
		return io.NopCloser(bytes.NewReader(in.piped)), nil
	}
	f, err := os.Open(in.path)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && (in.known || in.hi > 0) && info.Size() != in.size {
		return nil, errors.Join(errChanged, f.Close())
	}
	p := &pass{ctx: ctx, input: in, file: f, source: f, buffer: make([]byte, chunkSize)}
	if in.hi > 0 {
		p.source = io.NewSectionReader(f, in.lo, in.hi-in.lo)
	}
	return p, nil
}

// A pass hands out a chunk only after its checksum is recorded or verified.
type pass struct {
	ctx            context.Context
	input          *input
	file           *os.File
	source         io.Reader
	buffer, unread []byte
	chunks         int
	err            error // for when unread runs out
}

func (p *pass) Read(b []byte) (int, error) {
	if len(p.unread) == 0 && p.err == nil {
		if len(b) >= chunkSize { // spare a copy
			var chunk []byte
			chunk, p.err = p.nextChunk(b[:chunkSize])
			return len(chunk), p.err
		}
		p.unread, p.err = p.nextChunk(p.buffer)
	}
	if len(p.unread) == 0 {
		return 0, p.err
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// nextChunk returns io.EOF along with the last chunk, which is short and may be empty.
func (p *pass) nextChunk(buffer []byte) ([]byte, error) {
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	n, err := io.ReadFull(p.source, buffer)
	last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !last {
		return nil, err
	}
	in, chunk := p.input, buffer[:n]
	switch sum := crc32.Checksum(chunk, castagnoli); {
	case !in.known:
		if in.sums, in.known = append(in.sums, sum), last; in.hi == 0 {
			in.size = int64(p.chunks)*chunkSize + int64(n)
		}
	case sum != in.sums[p.chunks] || last != (p.chunks == len(in.sums)-1):
		return nil, errChanged
	}
	if p.chunks++; last {
		return chunk, io.EOF
	}
	return chunk, nil
}

func (p *pass) Close() error { return p.file.Close() }
