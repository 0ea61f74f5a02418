package arrowfile

import (
	"encoding/binary"
	"fmt"
	"io"
)

// damaged returns the error for a file that contradicts its format or itself.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the data is damaged: %s", fmt.Sprintf(format, args...))
}

// attempt turns a panic into an error. That is how arrow-go reports much damage, and it lets the
// parsers here leave their bounds checks to Go.
func attempt(f func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = damaged("%v", problem)
		}
	}()
	return f()
}

// try is attempt for a function with a result.
func try[T any](f func() (T, error)) (result T, err error) {
	err = attempt(func() (err error) {
		result, err = f()
		return err
	})
	return result, err
}

// A budget is the most bytes that one claim in a file may have allocated. Running out of memory is
// no panic that could be recovered, so each size is checked before it is believed.
type budget int64

func budgetFor(file *io.SectionReader) budget { return budget(128<<20 + 1024*file.Size()) }

func (b budget) allow(bytes int64) error {
	if bytes < 0 || bytes > int64(b) {
		return damaged("it claims a size of %d, out of all proportion to the file", bytes)
	}
	return nil
}

// section returns n bytes of r, if it has them.
func section(r *io.SectionReader, offset, n int64) (*io.SectionReader, error) {
	if offset < 0 || n < 0 || offset > r.Size() || n > r.Size()-offset {
		return nil, fmt.Errorf("the data is cut short or damaged: it claims %d bytes at offset %d of %d", n, offset, r.Size())
	}
	return io.NewSectionReader(r, offset, n), nil
}

// readAt returns a copy of n bytes of r, if it has them.
func readAt(r *io.SectionReader, offset, n int64) ([]byte, error) {
	part, err := section(r, offset, n)
	if err != nil {
		return nil, err
	}
	bytes := make([]byte, n)
	_, err = io.ReadFull(part, bytes)
	return bytes, err
}

// readFooter returns the bytes that end a file, before their length and then magic more bytes.
func readFooter(r *io.SectionReader, magic int64) ([]byte, error) {
	end := r.Size() - magic - 4
	length, err := readAt(r, end, 4)
	if err != nil {
		return nil, err
	}
	n := int64(binary.LittleEndian.Uint32(length))
	return readAt(r, end-n, n)
}
