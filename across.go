package kiln

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/distribute"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// Across compiles a function for all the ranks of a World, which makes compiling and calling it
// collective. The arguments that have the given numbers, from zero, are partitioned: each rank passes
// its part, and the function sees the parts end to end, in rank order. The others must be equal on all ranks.
// Results are whole on every rank, and only rank 0 prints.
//
// In a partitioned struct every slice is partitioned, unless its field has the tag kiln:"whole". A type
// whose parts do not join like that says how they do with a method, which each call uses:
//
//	// Partition returns a value with the scalars of the whole, and this rank's parts of its slices.
//	func (T) Partition(context.Context, *kiln.World) (T, error)
//
// A function that cannot be distributed is refused with a [*StagingError] that wraps [ErrNotDistributable].
func Across(w *World, partitioned ...int) Option {
	return func(c *config) { c.across.world, c.across.params, c.across.asked = w, slices.Clone(partitioned), true }
}

// PartitionedResults leaves the results that have the given numbers, from zero, in parts, as
// [Across] describes for arguments. How many elements each rank gets is up to Kiln.
func PartitionedResults(results ...int) Option {
	return func(c *config) { c.across.results, c.across.asked = slices.Clone(results), true }
}

// WorldOf returns the World that some options compile [Across], or nil. It is for a library that is given options,
// and may then add an Across of its own, since the last one counts.
func WorldOf(opts ...Option) *World { return optioned(opts).across.world }

// ErrNotDistributable means that the ranks cannot share the work of a function.
var ErrNotDistributable = errors.New("cannot be distributed")

func init() { ranks.Known = append(ranks.Known, ErrNotDistributable) }

// across is how a program is spread over ranks.
type across struct {
	asked           bool
	world           *World
	params, results []int

	arguments, answers []*ranks.Layout
	steps              []Communication
	name               string // of a call, which tells one program from another
}

// compileAcross has every rank compile, and then compares what they hold.
func (c *config) compileAcross(ctx context.Context, src *source) (p *Program, err error) {
	w := c.across.world
	if w == nil {
		return nil, errors.New("kiln: partitioned arguments and results need the option Across, with a World that is not nil")
	}
	err = w.Together(ctx, "compiling", func(ctx context.Context) error {
		err := c.across.lay(src)
		if err != nil {
			return err
		}
		if w.Rank() > 0 {
			c.Output = io.Discard
		}
		if p, err = c.compileHere(ctx, src); err != nil {
			return err
		}
		mark := ranks.Fingerprint(p.staged, fmt.Sprint(c.across.params, c.across.results), kindsOf(c.across.steps))
		c.across.name = fmt.Sprintf("a call of %s (%04x)", nameOf(p.staged, "a function"), uint16(mark))
		return w.ranks.Step(ctx, ranks.Step{Kind: "the comparison of programs", Site: mark, Quiet: true}, (*ranks.Channel).Barrier)
	})
	if err != nil && p != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, err
}

// lay finds which slices of the arguments and results are partitioned.
func (a *across) lay(src *source) (err error) {
	if a.arguments, err = layouts("argument", src.params, a.params); err == nil {
		a.answers, err = layouts("result", src.results, a.results)
	}
	for _, i := range a.results {
		if err == nil && a.answers[i].Prepared() {
			err = fmt.Errorf("kiln: result %d cannot be left in parts, since a %v has rules of its own for them; return its slices", i, src.results[i])
		}
	}
	return err
}

func layouts(what string, types []reflect.Type, partitioned []int) (all []*ranks.Layout, err error) {
	for i, t := range types {
		l, err := ranks.LayoutOf(t, slices.Contains(partitioned, i), reflect.TypeFor[*World]())
		if err != nil {
			return nil, fmt.Errorf("kiln: %s %d: %w", what, i, err)
		}
		all = append(all, l)
	}
	for _, i := range partitioned {
		switch {
		case i < 0 || i >= len(types):
			return nil, fmt.Errorf("kiln: %s %d is to be partitioned, but the function has %d, which are numbered from 0", what, i, len(types))
		case !slices.Contains(all[i].Partitioned(), true):
			return nil, fmt.Errorf("kiln: %s %d is to be partitioned, but a %v has no slice to share", what, i, types[i])
		}
	}
	return all, nil
}

// distribute is the pass.
func (c *config) distribute(g *ir.Graph) (*ir.Graph, error) {
	plan := distribute.Plan{World: c.across.world.ranks, OwnMemory: codegen.Target(c.target) == codegen.Go}
	for _, l := range c.across.arguments {
		plan.Params = append(plan.Params, l.Partitioned())
	}
	for _, l := range c.across.answers {
		plan.Results = append(plan.Results, l.Partitioned())
	}
	g, err := distribute.Run(g, plan)
	if refusal, ok := errors.AsType[*distribute.Refusal](err); ok {
		return nil, &StagingError{Pos: refusal.Pos, Message: "this cannot be distributed: " + refusal.Reason, Cause: ErrNotDistributable}
	}
	return g, err
}

func kindsOf(steps []Communication) (kinds string) {
	for _, s := range steps {
		kinds += s.Kind + "\n"
	}
	return kinds
}

// callAcross is the collective form of [Program.callHere].
func (p *Program) callAcross(ctx context.Context, args, results []unsafe.Pointer, reuse bool) error {
	a := &p.config.across
	return a.world.Together(ctx, a.name, func(ctx context.Context) (err error) {
		args = slices.Clone(args)
		for i, l := range a.arguments {
			if args[i], err = l.Prepare(ctx, a.world, args[i]); err != nil {
				return fmt.Errorf("kiln: argument %d: %w", i, err)
			}
		}
		if err := a.world.ranks.CompareArguments(ctx, a.arguments, args); err != nil {
			return err
		}
		if p.Target() != targetInterp {
			return distribute.Holding(ctx, func(ctx context.Context) error { return p.callHere(ctx, args, results, reuse) })
		}
		// The interpreter defines the results, so it shares nothing with the pass: each rank runs the whole.
		for i, l := range a.arguments {
			if args[i], err = a.world.ranks.Gather(ctx, l, args[i]); err != nil {
				return err
			}
		}
		if err = p.callHere(ctx, args, results, reuse); err == nil {
			for i, l := range a.answers {
				l.Keep(results[i], a.world.Share)
			}
		}
		return err
	})
}
