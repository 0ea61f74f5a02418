package kiln

import (
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln/codegen"
)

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
