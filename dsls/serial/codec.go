package serial

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln"
)

// A codec is a [Codec] without its type parameter.
type codec struct {
	*schema
	encoder encoder
	decoder *mover
}

func compile(ctx context.Context, t reflect.Type, opts []kiln.Option) (c *codec, err error) {
	c = new(codec)
	if c.schema, err = newSchema(t); err != nil {
		return nil, err
	}
	if c.encoder, err = compileEncoder(ctx, c.schema, opts); err != nil {
		return nil, err
	}
	if c.decoder, err = compileMover(ctx, c.tables, toMemory, opts); err != nil {
		return nil, errors.Join(err, c.encoder.Close())
	}
	return c, nil
}

func (c *codec) close() error { return errors.Join(c.encoder.Close(), c.decoder.Close()) }

func (c *codec) append(ctx context.Context, dst []byte, records reflect.Value) ([]byte, error) {
	if c.root.shadowed {
		shadow := reflect.New(c.root.memory).Elem()
		if err := c.root.shadowAll(shadow, records); err != nil {
			return nil, err
		}
		records = shadow
	}
	all := rows{records.UnsafePointer(), records.Len()}
	room, err := c.encoder.measure(ctx, all)
	if err != nil {
		return nil, err
	}
	start := len(dst) + c.headerSize()
	end := start + c.tablesSize(room.counts)
	dst = slices.Grow(dst, end-len(dst))
	if err := c.encoder.write(ctx, dst[start:end], all, room); errors.Is(err, kiln.ErrOverlap) {
		return nil, overlap("records")
	} else if err != nil {
		clear(dst[start:end]) // a move that was cut short may have left padding
		return nil, err
	}
	return c.appendHeader(dst, room.counts)[:end], nil
}

// decode extends dst, which is an addressable slice.
func (c *codec) decode(ctx context.Context, dst reflect.Value, data []byte) error {
	m, err := c.parse(data)
	if err != nil {
		return err
	}
	start, n := dst.Len(), m.sections[0].count
	if start+n < 0 { // only records of no size can be so many
		return fmt.Errorf("%d records do not fit in a slice after %d others", n, start)
	}
	dst.Grow(n)
	dst.SetLen(start + n)
	records := dst.Slice(start, start+n)
	if err = c.fill(ctx, records, m); errors.Is(err, kiln.ErrOverlap) {
		return overlap("data")
	} else if err != nil {
		records.Clear()
	}
	return err
}

// overlap is found before anything is written. Clearing dst, as after other errors, would wipe the input.
func overlap(input string) error {
	return fmt.Errorf("%w: the spare capacity of dst shares memory with the %s", kiln.ErrOverlap, input)
}

func (c *codec) fill(ctx context.Context, records reflect.Value, m *message) error {
	if !c.root.shadowed {
		return m.read(ctx, c.decoder, records.UnsafePointer())
	}
	shadow := reflect.MakeSlice(c.root.memory, records.Len(), records.Len())
	if err := m.read(ctx, c.decoder, shadow.UnsafePointer()); err != nil {
		return err
	}
	return c.root.elem.each(c.root.elem.restore, records, shadow)
}
