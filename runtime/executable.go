// Package runtime compiles, loads and runs generated programs.
package runtime

import (
	"context"
	"errors"
	"io"
	"sync"
	"unsafe"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
)

// A Config says how to build and run a program. Only the strings may be left zero.
type Config struct {
	Compiler    string // a command, as in CC
	CacheDir    string
	Threads     int
	MemoryLimit int64 // bytes for each call
	Output      io.Writer
	Logger      *zap.Logger
}

// An Executable is a loaded program.
type Executable struct {
	config  Config
	plan    *plan.Plan
	library native.Library
	kernels []native.Kernel
	params  [][]ir.Field // the leaves of each
	results [][]column
	frames  sync.Pool
}

// Load builds and loads a program whose parameters and results had the given types before they
// were split.
func Load(ctx context.Context, program *codegen.Program, params, results []*ir.Type, config Config) (*Executable, error) {
	library, err := loadLibrary(ctx, program.Source(), config)
	if err != nil {
		return nil, err
	}
	e := &Executable{config: config, plan: program.Plan(), library: library}
	for _, t := range params {
		e.params = append(e.params, t.Leaves())
	}
	e.results = make([][]column, len(results))
	values := e.plan.Root.Results
	for i, t := range results {
		e.results[i], values = columnsOf(t.Leaves(), false, values)
	}
	for _, name := range e.plan.Kernels {
		k, err := library.Kernel(name)
		if err != nil {
			return nil, errors.Join(err, library.Close())
		}
		e.kernels = append(e.kernels, k)
	}
	return e, nil
}

// Call runs the program on the Go values at args, and stores Go values at results. With reuse set,
// a slice of scalars that is in a result already is filled, if it has the capacity; the caller
// has checked that it overlaps nothing.
func (e *Executable) Call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	f, ok := e.frames.Get().(*frame)
	if !ok {
		f = newFrame(e)
	}
	unwatch := func() bool { return true }
	if ctx.Done() != nil {
		unwatch = context.AfterFunc(ctx, func() { f.fail(ctx.Err()) })
	}
	err := f.call(args, results, reuse)
	if unwatch() { // else the watcher may yet write to the frame
		e.frames.Put(f)
	}
	return err
}

// Close unloads the program. No call may be running or follow.
func (e *Executable) Close() error { return e.library.Close() }
