package arrowfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A codec decompresses src to fill dst exactly, and allocates no more whatever src claims.
type codec func(dst, src []byte) error

var errWrongSize = errors.New("it has the wrong size")

func (c codec) decompress(dst, src []byte) error {
	if len(dst) == 0 { // of which some writers store nothing
		return nil
	}
	if err := c(dst[:len(dst):len(dst)], src); err != nil {
		return damaged("it cannot be decompressed: %v", err)
	}
	return nil
}

func parquetCodec(kind compress.Compression) (codec, error) {
	if kind == compress.Codecs.Zstd {
		return unzstd, nil
	}
	decoder, err := compress.GetCodec(kind)
	if err != nil {
		return nil, fmt.Errorf("the compression %v is not supported", kind)
	}
	return func(dst, src []byte) error {
		if size, _ := binary.Uvarint(src); kind == compress.Codecs.Snappy && size != uint64(len(dst)) {
			return errWrongSize
		}
		out, err := compress.Decode(decoder, dst, src)
		return filled(dst, out, err)
	}, nil
}

func uncompressed(dst, src []byte) error { return filled(dst, src, nil) }

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	return filled(dst, out, err)
}

func unlz4Frame(dst, src []byte) error {
	_, err := io.ReadFull(lz4.NewReader(bytes.NewReader(src)), dst)
	return err
}

// filled makes sure that dst holds a decoder's output.
func filled(dst, out []byte, err error) error {
	switch {
	case err != nil:
		return err
	case len(out) != len(dst):
		return errWrongSize
	case &out[0] != &dst[0]:
		copy(dst, out)
	}
	return nil
}
