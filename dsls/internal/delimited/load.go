package delimited

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// otherFormats are those that get mistaken for CSV, by their first bytes.
var otherFormats = map[string]string{
	"PK\x03\x04":       "a zip archive or an Excel workbook",
	"\xd0\xcf\x11\xe0": "an Excel workbook",
	"PAR1\x15":         "a Parquet file",
	"\x93NUMPY":        "a NumPy array",
	"%%MatrixMarket":   "a Matrix Market file",
	"%PDF-":            "a PDF document",
	"\x28\xb5\x2f\xfd": "compressed with Zstandard",
	"\xfd7zXZ":         "compressed with xz",
	"BZh91AY":          "compressed with bzip2",
}

// load returns all the bytes of r, decompressed.
func load(ctx context.Context, r io.Reader) ([]byte, error) {
	stored := bufio.NewReader(plaintext.Interruptible(ctx, r))
	source, err := plaintext.Decompress(stored)
	if err != nil {
		return nil, err
	}
	size := 0
	if source == stored {
		size = sizeOf(r)
	}
	data, err := readAll(source, size)
	if err != nil {
		return nil, fmt.Errorf("cannot read to the end: %w", err)
	}
	return data, checkFormat(data)
}

// checkFormat refuses a file by its first bytes.
func checkFormat(head []byte) error {
	for magic, format := range otherFormats {
		if bytes.HasPrefix(head, []byte(magic)) {
			return fmt.Errorf("this is %s, not CSV text", format)
		}
	}
	return nil
}

// sizeOf returns the size of a file, and otherwise 0.
func sizeOf(r io.Reader) int {
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return int(info.Size())
		}
	}
	return 0
}

// readAll allocates only once if size is right.
func readAll(r io.Reader, size int) ([]byte, error) {
	if size <= 0 {
		return io.ReadAll(r)
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buf.ReadFrom(r)
	return buf.Bytes(), err
}
