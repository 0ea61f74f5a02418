// Package serial stores slices of any struct type, with code that is generated for that type.
//
// [New] walks the type once and stages an encoder and a decoder, in which nothing is left of the
// walk but moves at constant offsets. The file docs/serial.md has the format, the rules and the speed.
package serial

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

var (
	// ErrDamaged is in the error for data that [Codec.Encode] did not write, or not all of what it wrote.
	// If the data ends too soon, so is [io.ErrUnexpectedEOF].
	ErrDamaged = errors.New("damaged data")
	// ErrType is in the error for data that holds records of another type.
	ErrType = errors.New("the data has another type")
	// ErrVersion is in the error for data in a version of the format that this package does not read.
	ErrVersion = errors.New("unknown version of the format")
)

// A Codec turns a []T into bytes, and back. It is safe to use from many goroutines at once.
type Codec[T any] struct{ codec *codec }

// New compiles a codec with the given options. If a part of T cannot be stored, the error has its path.
func New[T any](ctx context.Context, opts ...kiln.Option) (*Codec[T], error) {
	c, err := compile(ctx, reflect.TypeFor[T](), opts)
	if err != nil {
		return nil, fmt.Errorf("serial: %w", err)
	}
	return &Codec[T]{c}, nil
}

// Encode appends one message, which holds the records, to dst. The bytes depend only on the values.
// After an error it returns dst, whose spare capacity may have been written.
func (c *Codec[T]) Encode(ctx context.Context, dst []byte, records []T) ([]byte, error) {
	extended, err := c.codec.append(ctx, dst, reflect.ValueOf(records))
	if err != nil {
		return dst, fmt.Errorf("serial: %w", err)
	}
	return extended, nil
}

// Decode appends the records of data, which must be exactly one message, to dst. They share no memory
// with data. After an error it returns dst, whose spare capacity may have been written.
func (c *Codec[T]) Decode(ctx context.Context, dst []T, data []byte) ([]T, error) {
	extended := dst
	if err := c.codec.decode(ctx, reflect.ValueOf(&extended).Elem(), data); err != nil {
		return dst, fmt.Errorf("serial: %w", err)
	}
	return extended, nil
}

// Close unloads the code once the running calls have returned. Later calls fail with [kiln.ErrClosed].
// A codec that becomes unreachable is closed in time.
func (c *Codec[T]) Close() error { return c.codec.close() }
