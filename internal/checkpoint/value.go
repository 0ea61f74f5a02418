package checkpoint

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"github.com/kiln-dsl/kiln/internal/valuecodec"
)

// A value is one rank's state, which goes to and from its part without a copy.
type value struct {
	pointer reflect.Value
	typ     reflect.Type
	codec   *valuecodec.Codec
}

func valueAt(pointer any) (v value, err error) {
	v.pointer = reflect.ValueOf(pointer)
	v.typ = v.pointer.Type().Elem()
	v.codec, err = valuecodec.Of(v.typ)
	return v, err
}

const (
	bufferBytes = 64 << 10
	pieceBytes  = 4 << 20 // between looks at the context
)

// encode writes the value, and returns how many bytes that took.
func (v value) encode(ctx context.Context, w io.Writer) (size int, err error) {
	out := bufio.NewWriterSize(pieceWriter{ctx, w}, bufferBytes)
	v.codec.Write(v.pointer.UnsafePointer(), func(b []byte) {
		size += len(b)
		_, _ = out.Write(b) // Flush returns the error
	})
	return size, out.Flush()
}

func (v value) describe(ctx context.Context) (part, error) {
	sum := sha256.New()
	size, err := v.encode(ctx, sum)
	return part{size, fmt.Sprintf("%x", sum.Sum(nil))}, err
}

// read fills the value from a file, which must be the part.
func (v value) read(ctx context.Context, d directory, name string, want part) (err error) {
	f, size, err := d.openRegular(name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("its file %s is missing, or the ranks do not share the directory", name)
	} else if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()
	if size != int64(want.Bytes) {
		return fmt.Errorf("its file %s is damaged or truncated: it has %d bytes rather than %d", name, size, want.Bytes)
	}
	sum := sha256.New()
	err = v.codec.Read(v.pointer.UnsafePointer(), bufio.NewReaderSize(io.TeeReader(pieceReader{ctx, f}, sum), bufferBytes), want.Bytes)
	if errors.Is(err, valuecodec.ErrLength) || err == nil && fmt.Sprintf("%x", sum.Sum(nil)) != want.SHA256 {
		return fmt.Errorf("its file %s is damaged: it does not have its checksum", name)
	}
	return err
}

// A pieceWriter stops soon after its context ends, however much it is given at once. So does a pieceReader.
type pieceWriter struct {
	ctx context.Context
	w   io.Writer
}

func (p pieceWriter) Write(b []byte) (n int, err error) {
	for n < len(b) && err == nil {
		if err = p.ctx.Err(); err == nil {
			var more int
			more, err = p.w.Write(b[n:min(n+pieceBytes, len(b))])
			n += more
		}
	}
	return n, err
}

type pieceReader struct {
	ctx context.Context
	r   io.Reader
}

func (p pieceReader) Read(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	return p.r.Read(b[:min(len(b), pieceBytes)])
}
