package runtime

import (
	"context"
	"errors"
	"sync"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/host"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// A cTarget runs the kernels of a shared library in this process, whether they were printed as C or as LLVM IR.
type cTarget struct {
	*program
	library native.Library
	engine  engine.Program
	idle    sync.Pool // of *localCaller
}

func compilerFor(target codegen.Target, config Config) (*toolchain.Compiler, error) {
	if target == codegen.LLVM {
		return toolchain.FindClang(config.Compiler)
	}
	return toolchain.Find(config.Compiler)
}

func findCompiler(target codegen.Target, config Config) (*toolchain.Compiler, error) {
	if err := native.Unsupported(); err != nil {
		return nil, unavailable(target, err)
	}
	cc, err := compilerFor(target, config)
	if err != nil {
		return nil, unavailable(target, err)
	}
	return cc, nil
}

func (c Config) loadLibrary(ctx context.Context, target codegen.Target, source string) (native.Library, error) {
	cc, err := findCompiler(target, c)
	if err != nil {
		return 0, err
	}
	l := &loader[string, native.Library]{
		target: target, builder: cc, tool: cc.Path, product: "library", suffix: ".so", open: native.Open,
		trivial: cc.Language.Trivial, advice: cc.Language.Advice,
	}
	library, _, err := l.load(ctx, source, c)
	return library, err
}

func loadC(ctx context.Context, p *program, code *codegen.Program) (*cTarget, error) {
	library, err := p.config.loadLibrary(ctx, code.Target(), code.Source()+drainSource(code.Target()))
	if err != nil {
		return nil, err
	}
	for _, c := range p.plan.Data {
		memory.MoveToHugePages(c.Slice.UnsafePointer(), c.Slice.Len()*int(c.Slice.Type().Elem().Size()))
	}
	t := &cTarget{program: p, library: library}
	t.engine = engine.Program{Plan: p.lowered, Threads: p.config.Threads, CallLimit: p.config.MemoryLimit, ProcessLimit: machineLimit(), Tracer: p.tracer}
	for _, name := range p.plan.Kernels {
		k, err1 := library.Kernel(name)
		d, err2 := library.Drain(drainName, name)
		if err := errors.Join(err1, err2); err != nil {
			return nil, errors.Join(err, library.Close())
		}
		t.engine.Kernels, t.engine.Drains = append(t.engine.Kernels, k), append(t.engine.Drains, d)
	}
	return t, nil
}

// acquire returns a caller that is idle, or else a new one.
func (t *cTarget) acquire() *localCaller {
	if c, ok := t.idle.Get().(*localCaller); ok {
		return c
	}
	c := &localCaller{caller: t.newCaller()}
	c.Local = host.NewLocal(c.Caller, &t.engine, t.plan.Frame, c.host)
	return c
}

func (t *cTarget) call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	c := t.acquire()
	err := c.during(ctx, args, func() { c.Run(results, reuse) })
	t.idle.Put(c)
	return err
}

func (t *cTarget) copyTime() time.Duration { return 0 }

func (t *cTarget) close() error { return t.library.Close() }

// A localCaller shares its slots, and all other memory, with the kernels.
type localCaller struct {
	caller
	*host.Local
}
