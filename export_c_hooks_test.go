package kiln

import (
	"context"
	"reflect"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/service"
)

// GenerateSharedC is GenerateC, except that the first two parameters of the last function are shared,
// and another function stands in for its overlapping variant, so that a caller can tell which ran.
func GenerateSharedC(ctx context.Context, name string, exports []Export, overlapping any) (map[string][]byte, error) {
	staged, c, err := stageExports(ctx, append(exports, Export{Staged: overlapping}), nil)
	if err != nil {
		return nil, err
	}
	last, standIn := &staged[len(exports)-1], staged[len(exports)]
	apart := last.Generate
	last.Shared[0], last.Shared[1] = true, true
	last.Generate = func(v service.Variant) (*codegen.Program, error) {
		if v.Overlapping {
			return standIn.Generate(v)
		}
		return apart(v)
	}
	return c.services().ExportC(name, staged[:len(exports)], codegen.C)
}

// CarriedTypes returns the Go types that the parameters and results of a staging function stand for.
func CarriedTypes(staged any) (params, results []reflect.Type) {
	src, _ := newSource(staged)
	return src.params, src.results
}

// CompileUntyped compiles any staging function.
func CompileUntyped(ctx context.Context, staged any, opts ...Option) (*DynamicFunc, error) {
	src, _ := newSource(staged)
	p, err := compile(ctx, src, opts)
	return &DynamicFunc{p, src.params, src.results}, err
}

// StackBytes gives nested calls another limit than this machine's.
func StackBytes(n int) Option { return func(c *config) { c.stackBytes = n } }
