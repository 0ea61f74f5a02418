package optiql

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/emit"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
)

// mostVersions bounds the programs that are kept for one plan.
const mostVersions = 16

// A code is the programs of one plan, each for data of which other facts are true.
type code struct {
	query *plan.Query
	opts  []kiln.Option

	mutex    sync.Mutex
	versions []*emit.Program // oldest first
	closed   bool
}

func newCode(q *plan.Query, opts []kiln.Option) *code { return &code{query: q, opts: opts} }

// fitting returns a program for the data. It compiles outside the lock, so that no run waits for another.
func (c *code) fitting(ctx context.Context, data emit.Data) (*emit.Program, error) {
	c.mutex.Lock()
	versions, closed := c.versions, c.closed
	c.mutex.Unlock()
	if closed {
		return nil, kiln.ErrClosed
	}
	if i := slices.IndexFunc(versions, func(p *emit.Program) bool { return p.Fits(data) }); i >= 0 {
		return versions[i], nil
	}
	p, err := emit.Compile(ctx, c.query, data, c.latest(), c.opts...)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed {
		return nil, errors.Join(kiln.ErrClosed, p.Close())
	}
	// A program that is dropped may be about to run. It is closed once nothing can reach it.
	c.versions = slices.Concat(c.versions[max(len(c.versions)+1-mostVersions, 0):], []*emit.Program{p})
	return p, nil
}

func (c *code) run(ctx context.Context, data emit.Data) (*table.Table, error) {
	p, err := c.fitting(ctx, data)
	if err != nil {
		return nil, err
	}
	return p.Run(ctx, data)
}

func (c *code) latest() *emit.Program {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.versions) == 0 {
		return nil
	}
	return c.versions[len(c.versions)-1]
}

func (c *code) plan() string {
	if p := c.latest(); p != nil {
		return p.Plan
	}
	return plan.Print(c.query, func(q *plan.Query) *plan.Node { return q.Rows })
}

func (c *code) close() (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	for _, p := range c.versions {
		err = errors.Join(err, p.Close())
	}
	return err
}
