// Package runtime compiles, loads and runs generated programs.
//
// It is a layer of the compiler, which package kiln drives. Most programs meet only its reports: [Machine]
// and [DeviceStats]. [Load] takes the result of codegen.Generate. Unlike a function of package kiln, an
// [Executable] checks nothing of its arguments, so a mistake can corrupt memory.
package runtime

import (
	"context"
	"io"
	"time"
	"unsafe"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/host"
	"github.com/kiln-dsl/kiln/runtime/internal/offload"
)

// A Config says how to build and run a program. Only the strings and what concerns devices may be left zero.
type Config struct {
	_ struct{}

	Compiler    string // a command, as in CC
	CacheDir    string
	Threads     int
	MemoryLimit int64 // bytes for each call
	Output      io.Writer
	Logger      *zap.Logger

	Devices     []int // the numbers of those to use; by default all that are like the first
	ForceDevice bool  // a device gets every loop that it can run, and its failure is the call's

	Meter Meter // to count in for a profile, if it is not zero
}

// A Meter counts what a program does, for a profile. It is opaque, and only package kiln makes one.
type Meter = sealed.Box[*recording.Meter]

// An Executable is a loaded program.
type Executable struct{ target target }

// A target is a way to run a program. Its methods are those of [Executable].
type target interface {
	call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error
	copyTime() time.Duration
	close() error
}

// A program is what every target needs to know.
type program struct {
	config    Config
	plan      *plan.Plan
	lowered   *engine.Plan
	sites     []plan.Site // the plan's, and then those that lowering added
	steps     map[*engine.Step]offload.Step
	signature *host.Signature
	tracer    engine.Tracer // or nil
}

func (s services) Available(target codegen.Target) (err error) {
	if target == codegen.Go {
		_, err = findGo()
		return err
	}
	if target.HasDevices() {
		if _, _, err := findDevices(target, s.Config.Devices); err != nil {
			return err
		}
	}
	_, err = findCompiler(target, s.Config)
	return err
}

// Load builds and loads a program.
func Load(ctx context.Context, code *codegen.Program, signature Signature, config Config) (*Executable, error) {
	p := &program{config: config, plan: sealed.Open(code.Plan())}
	p.signature = signature.lower(p.plan)
	if err := p.link(ctx, code.Target()); err != nil {
		return nil, err
	}
	p.lower()
	p.tracer = p.newTracer()

	var t target
	var err error
	switch {
	case code.Target() == codegen.Go:
		t, err = loadGo(ctx, p, code.Source(), signature)
	case code.Target().HasDevices():
		t, err = loadDevices(ctx, p, code, signature)
	default:
		t, err = loadC(ctx, p, code)
	}
	if err != nil {
		return nil, err
	}
	return &Executable{t}, nil
}

// Call runs the program on the Go values at args, and stores Go values at results. With reuse set,
// a slice of scalars that is in a result already is filled, if it has the capacity; the caller
// has checked that it overlaps nothing.
func (e *Executable) Call(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	return e.target.call(ctx, args, results, reuse)
}

// CopyTime returns the time that all calls so far have spent in getting arguments to the kernels,
// and results back from them, if those run in another process.
func (e *Executable) CopyTime() time.Duration { return e.target.copyTime() }

// Close unloads the program. No call may be running or follow.
func (e *Executable) Close() error { return e.target.close() }
