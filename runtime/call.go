package runtime

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
)

// A caller is the side of a call that faces the user: it turns Go values into slots and back,
// words failures, and writes output. It serves one call at a time.
type caller struct {
	*program
	space addressSpace
	slots []uint64
	stop  *uint32

	args    []unsafe.Pointer // keeps the arguments alive
	ctx     context.Context
	parts   [][]byte // of the argument or the result of an external function
	line    []byte   // printed, but not yet written
	failure atomic.Pointer[error]
	watcher sync.WaitGroup
}

// An addressSpace is the memory that kernels see.
type addressSpace interface {
	// original returns the part of an argument or a constant that kernels see at an address.
	original(address uint64) unsafe.Pointer
	// borrowed reports whether the elements of a result are those of an argument.
	borrowed(v plan.Value) bool
	// surrender gives up the memory of a result, if it can, and reports whether it did.
	surrender(v plan.Value, bytes int) bool
}

// during runs a call, which it stops when the context ends, and returns the first failure.
func (c *caller) during(ctx context.Context, args []unsafe.Pointer, run func()) error {
	c.ctx = ctx
	c.passArguments(args)
	if ctx.Done() == nil {
		run()
	} else {
		c.watcher.Add(1)
		unwatch := context.AfterFunc(ctx, func() {
			c.fail(ctx.Err())
			c.watcher.Done()
		})
		if run(); unwatch() {
			c.watcher.Done()
		}
		c.watcher.Wait()
	}
	c.args, c.ctx, c.parts, c.line = nil, nil, nil, c.line[:0]
	if err := c.failure.Load(); err != nil {
		atomic.StoreUint32(c.stop, 0)
		c.failure.Store(nil)
		return *err
	}
	return nil
}

// fail stops the call. The first error is the one reported.
func (c *caller) fail(err error) {
	c.failure.CompareAndSwap(nil, &err)
	atomic.StoreUint32(c.stop, 1)
}

func (c *caller) failed() bool { return c.failure.Load() != nil }

// host is the engine's.
func (c *caller) host(site int, details engine.Details) {
	x, y := details[0], details[1]
	switch site := &c.sites[site]; site.Request {
	case plan.Print:
		c.print(site, uint64(x), int(y))
	case plan.Send:
		c.send(uint64(x), int(y))
	case plan.Invoke:
		c.invoke(site)
	case plan.Receive:
		c.receive(uint64(x))
	default:
		c.fail(ir.NewTrap(site.Trap, site.Pos, site.Text, details[:]...))
	}
}

// print writes whole statements, so that those of concurrent calls do not mix.
func (c *caller) print(site *plan.Site, bits uint64, length int) {
	var args []any
	switch {
	case site.Type == nil:
	case site.Type.Kind() == ir.String:
		args = []any{c.text(bits, length)}
	default:
		args = []any{ir.GoValue(site.Type.Kind(), bits)}
	}
	if c.line = fmt.Appendf(c.line, site.Text, args...); !site.Last {
		return
	}
	if _, err := c.config.Output.Write(c.line); err != nil {
		c.fail(fmt.Errorf("%v: printing: %w", site.Pos, err))
	}
	c.line = c.line[:0]
}
