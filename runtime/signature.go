package runtime

import (
	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/ir"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/host"
)

// A Signature is the types of a program's parameters and results, before they were split.
type Signature struct {
	_ struct{}

	Params, Results []*ir.Type
	Mutable         []bool // for each parameter, whether it is a buffer
}

// lower pairs the leaves of s with the slots that a plan has for them.
func (s Signature) lower(p *plan.Plan) *host.Signature {
	params, results := slotList(p.Params), slotList(p.Root.Results)
	lowered := &host.Signature{Params: each(s.Params, leavesOf), Results: each(s.Results, leavesOf)}
	for _, leaves := range lowered.Params {
		for i := range leaves {
			leaves[i].Slot = params.next()
		}
	}
	for _, leaves := range lowered.Results {
		results.assign(leaves, false)
	}
	return lowered
}

func leavesOf(t *ir.Type) []host.Leaf {
	return each(t.Leaves(), func(f ir.Field) host.Leaf {
		leaf := host.Leaf{Offset: f.Offset, Size: f.Type.Size()}
		switch elem := f.Type.Elem(); {
		case f.Text:
			leaf.Kind = host.Text
		case f.Type.IsFlat():
			leaf.Kind, leaf.Size, leaf.Inner = host.Flat, elem.Size(), leavesOf(elem)
		case f.Type.Kind() == ir.Slice:
			leaf.Kind, leaf.Size, leaf.Inner, leaf.Type = host.Rows, elem.Size(), leavesOf(elem), elem.GoType()
		case f.Type.Kind() == ir.Opaque:
			leaf.Kind, leaf.Type = host.Opaque, f.Type.GoType()
		}
		return leaf
	})
}

// A slotList is the values that have not been paired yet.
type slotList []plan.Value

func (l *slotList) next() engine.Slot {
	slot := (*l)[0].Slot
	*l = (*l)[1:]
	return engine.Slot(slot)
}

// assign gives slots to the leaves of a result or, if repeated, of the elements of a slice in one.
func (l *slotList) assign(leaves []host.Leaf, repeated bool) {
	for i := range leaves {
		leaf := &leaves[i]
		if leaf.Slot = l.next(); repeated || leaf.Kind == host.Rows {
			l.assign(leaf.Inner, true)
		}
	}
}
