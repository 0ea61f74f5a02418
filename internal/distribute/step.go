package distribute

import (
	"context"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// A handler is the Go side of a step. Its arguments and results are structs with a field for each.
type handler func(ctx context.Context, c *ranks.Channel, in, out reflect.Value) error

// step adds a collective step. It has no effect, so it can be shared, hoisted and dropped, until [Sequence] gives it one.
func (b *builder) step(kind string, args []*ir.Node, results []*ir.Type, run handler) []*ir.Node {
	key := kind
	for _, arg := range args {
		key += " " + strconv.Itoa(arg.ID())
	}
	e := b.externals[key]
	if e == nil {
		e = &ir.External{Name: kind, In: golayout.StructOf(ir.TypesOf(args)), Out: golayout.StructOf(results), Collective: true}
		step, world := ranks.Step{Kind: kind, Pos: b.pos(), Site: uint64(len(b.externals))}, b.plan.World
		e.Call = func(ctx context.Context, in, out unsafe.Pointer) error {
			return world.Step(ctx, step, func(c *ranks.Channel) error {
				return run(ctx, c, reflect.NewAt(e.In, in).Elem(), reflect.NewAt(e.Out, out).Elem())
			})
		}
		b.externals[key] = e
	}
	return b.Fields(b.G.CallExternal(e, []*ir.Type{ir.TypeOf(e.Out)}, args...)[0])
}

func intAt(v reflect.Value, field int) int    { return int(v.Field(field).Int()) }
func intsAt(v reflect.Value, field int) []int { return v.Field(field).Interface().([]int) }

func setAll(v reflect.Value, fields ...any) {
	for i, x := range fields {
		v.Field(i).Set(reflect.ValueOf(x))
	}
}

// Sequence makes the steps of a graph effects. Every rank then takes them in one order, one at a
// time, however its own sizes have it schedule the loops between them.
func Sequence(g *ir.Graph) *ir.Graph {
	if g.IsFunction() {
		return g
	}
	c := ir.NewCopier(ir.ScheduleEarly(g), ir.NewGraph())
	c.Rewrite = func(n *ir.Node) bool {
		if !IsStep(n) {
			return false
		}
		e := *n.External()
		e.Ordered = true
		c.BindAll(n.Results(), c.To.CallExternal(&e, ir.TypesOf(n.Results()), c.Values(n.Args())...))
		return true
	}
	return c.Run()
}

// IsStep reports whether n is a collective step. Its External has a name that describes it.
func IsStep(n *ir.Node) bool { return n.Op() == ir.OpExternal && n.External().Collective }

// offsets returns the sum of the counts of the ranks before this one, and of all.
func (b *builder) offsets(count *ir.Node) (start, total *ir.Node) {
	r := b.step("lengths of the parts", []*ir.Node{count}, []*ir.Type{integer, integer}, func(_ context.Context, c *ranks.Channel, in, out reflect.Value) error {
		counts, err := c.Numbers(in.Field(0).Int())
		start, total := 0, 0
		for r, n := range counts {
			if total += int(n[0]); r < c.Rank() {
				start = total
			}
		}
		setAll(out, start, total)
		return err
	})
	return r[0], b.Max(r[1], b.Int(0)) // which tells later passes that it is a length
}

// locate returns the part that this rank's elements are.
func (b *builder) locate(local *ir.Node) part {
	start, total := b.offsets(b.Len(local))
	return part{local, start, total}
}
