package kiln

import (
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/internal/valuecodec"
)

// AllGather returns the value of every rank, in rank order. T is made of bools, numbers, strings,
// slices, arrays and structs. This rank's own entry is mine itself.
func AllGather[T any](ctx context.Context, w *World, mine T) ([]T, error) {
	return collect(ctx, w, "all-gather", mine, func(c *ranks.Channel, codec *valuecodec.Codec) ([][]byte, error) {
		return c.AllGatherParts(codec.Encode(unsafe.Pointer(&mine)))
	})
}

// AllToAll sends parts[r] to each rank r, and returns what each has sent to this one, in rank order.
// T is as for [AllGather]. This rank's own part is not copied.
func AllToAll[T any](ctx context.Context, w *World, parts []T) (received []T, err error) {
	if len(parts) != w.Size() {
		return nil, w.Together(ctx, "all-to-all", func(context.Context) error {
			return fmt.Errorf("kiln: AllToAll is given %d parts for %d ranks", len(parts), w.Size())
		})
	}
	return collect(ctx, w, "all-to-all", parts[w.Rank()], func(c *ranks.Channel, codec *valuecodec.Codec) ([][]byte, error) {
		send := make([][]byte, len(parts))
		for r := range parts {
			if r != w.Rank() {
				send[r] = codec.Encode(unsafe.Pointer(&parts[r]))
			}
		}
		return c.AllToAll(send)
	})
}

// collect decodes the parts that move has brought from the other ranks.
func collect[T any](ctx context.Context, w *World, kind string, own T, move func(*ranks.Channel, *valuecodec.Codec) ([][]byte, error)) ([]T, error) {
	t := reflect.TypeFor[T]()
	codec, err := valuecodec.Of(t)
	if err != nil {
		return nil, w.Together(ctx, kind, func(context.Context) error { return fmt.Errorf("kiln: %w", err) })
	}
	all := make([]T, w.Size())
	err = w.ranks.Step(ctx, ranks.Step{Kind: kind, Site: ranks.SiteOf(t.String())}, func(c *ranks.Channel) error {
		parts, err := move(c, codec)
		for r := 0; err == nil && r < len(all); r++ {
			if r == w.Rank() {
				all[r] = own
			} else if err = codec.Decode(unsafe.Pointer(&all[r]), parts[r]); err != nil {
				err = fmt.Errorf("kiln: rank %d has another idea of a %v: %w", r, t, err)
			}
			parts[r] = nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}
