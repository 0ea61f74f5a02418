package serial

import (
	"context"
	"reflect"

	"github.com/kiln-dsl/kiln"
)

// A Dynamic is a [Codec] for a type that a test has made.
type Dynamic struct{ *codec }

func NewDynamic(ctx context.Context, t reflect.Type, opts ...kiln.Option) (Dynamic, error) {
	c, err := compile(ctx, t, opts)
	return Dynamic{c}, err
}

func (d Dynamic) Encode(ctx context.Context, records reflect.Value) ([]byte, error) {
	return d.append(ctx, nil, records)
}

func (d Dynamic) Decode(ctx context.Context, dst reflect.Value, data []byte) error {
	return d.decode(ctx, dst, data)
}

func (d Dynamic) Close() error { return d.close() }
