package kiln

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/interp"
	"github.com/kiln-dsl/kiln/ir"
)

// interpreted is the reference interpreter as an [executable].
type interpreted struct {
	src    *source
	config *config
	graph  *ir.Graph
}

func (c *config) compileInterpreted(ctx context.Context, src *source) (*Program, error) {
	d := c.describe()
	staged, err := c.stageForTarget(ctx, src, ir.NewVerbatimGraph())
	if err == nil && c.verify {
		err = ir.Verify(staged.Graph)
	}
	if err != nil {
		return nil, err
	}
	d.phase("stage", staged.Graph)
	d.record()
	return newProgram(src, c, staged, &interpreted{src, c, staged.Graph}, nil), nil
}

func (in *interpreted) Call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	var params, fresh []reflect.Value
	for i, t := range in.src.params {
		params = append(params, reflect.NewAt(t, args[i]).Elem())
	}
	for _, t := range in.src.results {
		fresh = append(fresh, reflect.New(t).Elem())
	}
	config := interp.Config{Output: in.config.Output, MemoryLimit: in.config.MemoryLimit}
	if err := interp.Run(ctx, in.graph, config, params, fresh); err != nil {
		return err
	}
	for i, v := range fresh {
		for _, leaf := range ir.TypeOf(v.Type()).Leaves() {
			if !reuse || !leaf.Type.IsFlat() {
				continue
			}
			if old, s := golayout.At(results[i], leaf.Offset), golayout.At(v.Addr().UnsafePointer(), leaf.Offset); old.Cap >= s.Len {
				bytes := s.Len * leaf.Type.Elem().Size()
				copy(unsafe.Slice((*byte)(old.Data), bytes), unsafe.Slice((*byte)(s.Data), bytes))
				s.Data, s.Cap = old.Data, old.Cap
			}
		}
		reflect.NewAt(v.Type(), results[i]).Elem().Set(v)
	}
	return nil
}

func (*interpreted) Close() error { return nil }
