package runtime

import (
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/host"
)

// A caller answers the requests of one call at a time.
type caller struct {
	*program
	*host.Caller
	ctx   context.Context
	parts map[int64][][]byte // for each thread, of the argument or the result of an external function
}

// newCaller returns one that still lacks its slots.
func (p *program) newCaller() caller {
	tooLarge := func(details engine.Details) error { return ir.NewTrap(ir.OutOfMemory, p.plan.Pos, "", details[:]...) }
	return caller{program: p, parts: map[int64][][]byte{}, Caller: &host.Caller{Signature: p.signature, Limit: p.config.MemoryLimit, TooLarge: tooLarge}}
}

// during is [host.Caller.During], with the context at hand for external functions.
func (c *caller) during(ctx context.Context, args []unsafe.Pointer, run func()) error {
	c.ctx = ctx
	err := c.During(ctx, args, run)
	c.ctx = nil
	clear(c.parts)
	return err
}

// host is the engine's.
func (c *caller) host(site int, details engine.Details) {
	x, y, thread := details[0], details[1], details[2]
	switch site := &c.sites[site]; site.Request {
	case plan.Print:
		if c.Print(site.Text, printedType(site), details); !site.Last {
			break
		}
		if err := c.Flush(c.config.Output); err != nil {
			c.Fail(fmt.Errorf("%v: printing: %w", site.Pos, err))
		}
	case plan.Send:
		c.send(thread, uint64(x), int(y))
	case plan.Invoke:
		c.invoke(thread, site)
	case plan.Receive:
		c.receive(thread, uint64(x))
	default:
		c.Fail(ir.NewTrap(site.Trap, site.Pos, site.Text, details[:]...))
	}
}

// printedType returns that of the value of a Print, or nil if it has none.
func printedType(site *plan.Site) reflect.Type {
	switch {
	case site.Type == nil:
		return nil
	case site.Type.Kind() == ir.String:
		return site.Type.GoType()
	}
	return reflect.TypeOf(ir.GoValue(site.Type.Kind(), 0))
}
