package distribute

import (
	"reflect"

	"github.com/kiln-dsl/kiln/internal/ranged"
	"github.com/kiln-dsl/kiln/ir"
)

// A builder writes the code that the pass adds.
type builder struct {
	ranged.Builder
	plan       Plan
	rank, size *ir.Node // data rather than constants, so that one compiled library serves every rank of every job
	externals  map[string]*ir.External
}

func newBuilder(g *ir.Graph, plan Plan) *builder {
	b := &builder{Builder: ranged.Builder{G: g}, plan: plan, externals: map[string]*ir.External{}}
	place := g.Data(reflect.ValueOf([]int{plan.World.Rank(), plan.World.Size()}))
	b.rank, b.size = b.Index(place, b.Int(0)), b.Index(place, b.Int(1))
	return b
}

var (
	integer  = ir.Int64.Type()
	integers = ir.SliceOf(integer)
)

// gather returns the elements of xs at some positions.
func (b *builder) gather(xs, positions *ir.Node) *ir.Node {
	return b.Tabulate(xs.Type().Elem(), b.Len(positions), func(i *ir.Node) *ir.Node { return b.Index(xs, b.Index(positions, i)) })
}

// pos returns the line that new nodes stand for.
func (b *builder) pos() ir.Pos {
	sites := b.G.At()
	if b.G.At(sites...); len(sites) == 0 {
		return ir.Pos{}
	}
	return sites[0].Pos()
}
