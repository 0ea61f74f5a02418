package runtime

import (
	"context"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/header"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
	"github.com/kiln-dsl/kiln/runtime/internal/signals"
)

// link puts the addresses of the C functions that p calls in its frame.
func (p *program) link(ctx context.Context, target codegen.Target) error {
	for _, imported := range p.plan.Imports {
		address, err := p.config.resolve(ctx, target, imported.Function)
		if err != nil {
			return fmt.Errorf("%v: the C function %s: %w", imported.Pos, imported.Function.Symbol, err)
		}
		p.plan.Frame[imported.Slot] = uint64(address)
	}
	return nil
}

func (c Config) resolve(ctx context.Context, target codegen.Target, f *ir.Foreign) (address uintptr, err error) {
	library, err := openForeign(f.Library)
	if err != nil {
		return 0, fmt.Errorf("its library %q cannot be loaded (%w); install it, or give its path", f.Library, err)
	}
	symbols, err := library.Bind(f.Symbol)
	if err != nil {
		return 0, fmt.Errorf("the library %q has no such symbol", f.Library)
	}
	if f.Header != "" {
		cc, err := findCompiler(target, c)
		if err != nil {
			return 0, err
		}
		if err := header.Check(ctx, cc, f); err != nil {
			return 0, err
		}
	}
	return symbols[f.Symbol], nil
}

// foreignLibraries are those that have been opened, by name. They stay so, as they may have threads running.
var foreignLibraries sync.Map

// openForeign runs the library's initialisers on a thread that then ends. One that was built with
// -ffast-math would otherwise change the arithmetic of whatever ran there next.
func openForeign(name string) (library native.Library, err error) {
	if known, ok := foreignLibraries.Load(name); ok {
		return known.(native.Library), nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		goruntime.LockOSThread()
		signals.Restore(func() { library, err = native.Open(name) })
	}()
	if <-done; err == nil {
		foreignLibraries.Store(name, library)
	}
	return library, err
}
