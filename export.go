package kiln

import (
	"context"
	"fmt"
	"math"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/ir"
)

// An Export is a function to compile ahead of time.
type Export struct {
	_ struct{}

	Name   string   // in the generated code
	Staged any      // a staging function, as for [Compile]
	Params []string // the names of its parameters, which may be left out
}

// GenerateGo compiles functions ahead of time into a Go package that needs only the standard library.
// Pkg is the import path that it will have. The files are keyed by their paths within its folder, with slashes.
//
// Beside kernels in Go, the package has vectorised ones for linux/amd64, which take a C compiler to
// generate but none to build. With Target("go") it has only the former. Options that concern
// running, such as [Threads], have no effect: the package has settings of its own.
func GenerateGo(ctx context.Context, pkg string, exports []Export, opts ...Option) (map[string][]byte, error) {
	staged, c, err := stageExports(ctx, exports, opts)
	if err != nil {
		return nil, err
	}
	files, err := c.services().ExportGo(ctx, pkg, staged, codegen.Target(c.target) != codegen.Go)
	if err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	return files, nil
}

// GenerateC compiles functions ahead of time into a C library, and returns the files name.h and
// name.c. They need gcc or clang and POSIX threads, and nothing of Go. Each public symbol begins
// with the name. The files are the same on every machine, and making them takes no C compiler.
//
// With Target("llvm") the kernels are LLVM IR, in two further files that clang 15 or later builds:
// name_portable.ll and, for x86-64 alone, name_avx2.ll.
//
// Of the other options, only those that shape the code apply, such as [Rules] and [NoFusion]. Threads,
// the memory limit and the output are set for each call in C. See docs/deployment.md.
func GenerateC(ctx context.Context, name string, exports []Export, opts ...Option) (files map[string][]byte, err error) {
	staged, c, err := stageExports(ctx, exports, opts)
	if err != nil {
		return nil, err
	}
	if files, err = c.services().ExportC(name, staged, codegen.Target(c.target)); err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	return files, nil
}

// exportThreads is what the algorithms are sized for, since the machine that will run them is unknown.
const exportThreads = 16

// stageExports stages each function once. Nothing in the result depends on this machine.
func stageExports(ctx context.Context, exports []Export, opts []Option) (staged []service.Export, _ *config, err error) {
	c, err := newConfigAlone(opts)
	if err != nil {
		return nil, nil, err
	}
	c.exported, c.registerBytes = true, 32 // AVX2's, since what is exported must not depend on this machine
	for _, e := range exports {
		src, err := newSource(e.Staged)
		if err != nil {
			return nil, nil, fmt.Errorf("%w, so %s cannot be exported", err, e.Name)
		}
		if len(e.Params) == 0 {
			for i := range src.params {
				e.Params = append(e.Params, fmt.Sprint("arg", i+1))
			}
		} else if len(e.Params) != len(src.params) {
			return nil, nil, fmt.Errorf("kiln: %s has %d parameters, but %d names for them", e.Name, len(src.params), len(e.Params))
		}
		p, err := c.stage(ctx, src, ir.NewGraph())
		if err != nil {
			return nil, nil, err
		}
		generate := func(v service.Variant) (*codegen.Program, error) {
			c := *c
			c.target, c.stackBytes, c.preemptible, c.Threads = string(v.Target), v.StackBytes, v.Preemptible, exportThreads
			c.MemoryLimit = math.MaxInt64 // that of this machine must not shape the code
			if c.vectorBytes > 0 {        // or NoVectors was given
				c.vectorBytes = v.VectorBytes
			}
			c.overlapping = v.Overlapping
			g, err := c.optimize(ctx, p.Graph, func(string, *ir.Graph) {})
			if err != nil {
				return nil, err
			}
			return c.generate(g, nil), nil
		}
		staged = append(staged, service.Export{
			Name: e.Name, ParamNames: e.Params, Params: src.params, Results: src.results, Mutable: p.Mutable, Shared: p.Shared, Generate: generate,
		})
	}
	return staged, c, nil
}
