package kernel

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// A Refusal is why a device cannot run something, and the line that is the cause.
type Refusal struct {
	Reason string
	Pos    ir.Pos
}

// Obstacle returns what in n only the CPU can do, or nil.
func (u *Unit) Obstacle(n *ir.Node) (first *Refusal) {
	for _, b := range u.Regions(n) {
		u.Walk(b, func(inner *ir.Node) {
			if reason := needsHost(inner); reason != "" && first == nil {
				first = &Refusal{reason, inner.Pos()}
			}
		})
	}
	return first
}

func needsHost(n *ir.Node) (reason string) {
	switch op := n.Op(); {
	case op == ir.OpPrint:
		return "it prints"
	case op == ir.OpExternal:
		return "it calls Go code"
	case op == ir.OpForeign:
		return "it calls a C function"
	case op == ir.OpClaim:
		return "it grows a slice, or keeps one that a branch or an earlier iteration made"
	case op == ir.OpCall:
		return "it calls a Func"
	case op == ir.OpSliceAt:
		return "it reads a string or a long array, which stay in the host's memory"
	case op == ir.OpWord, op == ir.OpStore && n.Arg(2).Kind().IsInteger() && n.Arg(0).Type().Span(n.Arg(2).Type()) > 1:
		return "it reads a string, or reads or writes a word that may not be aligned"
	case op == ir.OpAddress:
		return "it makes a string, or passes on a value that stays in the host's memory"
	case isRead(op) && n.Kind() == ir.Slice:
		return "it reads a slice inside a slice of Go's, which stays in the host's memory"
	}
	return ""
}

// refusal returns why a device cannot run a parallel loop, or nil.
func (u *Unit) refusal(loop *ir.Node) *Refusal {
	if r := u.Obstacle(loop); r != nil {
		return r
	}
	if i := slices.IndexFunc(u.Inputs(loop), func(v *ir.Node) bool { return v.Kind() == ir.Vector }); i >= 0 {
		return &Refusal{"it uses a Vec from outside it", u.Inputs(loop)[i].Pos()}
	}
	return u.unshareable(loop)
}

// written returns the sinks that a loop fills: its own, and those of the loops around it.
func (u *Unit) written(loop *ir.Node) []*ir.Sink {
	sinks := u.Sinks(loop)
	for _, key := range loop.Writes() {
		if key.Sink() != nil && u.Live(key) {
			sinks = append(sinks, key.Sink())
		}
	}
	return sinks
}

// needsPrefix reports whether an iteration must know what those before it have given to s.
func (u *Unit) needsPrefix(s *ir.Sink, loop *ir.Node) bool {
	_, rectangular := u.rectangular(s, loop)
	return s.Collects() && !rectangular || s.Kind() == ir.Folding
}

// unshareable returns why the threads of a block cannot share the iterations of a loop, or nil.
func (u *Unit) unshareable(loop *ir.Node) *Refusal {
	rehearsed := false
	for _, s := range u.written(loop) {
		switch rehearsed = rehearsed || u.needsPrefix(s, loop); {
		case s.Collects():
		case s.Merge() == nil:
			return &Refusal{"it folds in order", loop.Pos()}
		case slices.ContainsFunc(s.Types(), func(t *ir.Type) bool { return !t.Kind().IsScalar() }):
			return &Refusal{"it reduces to a slice", s.Merge().Results()[0].Pos()}
		}
	}
	var refusal *Refusal
	u.Walk(loop.Body(), func(n *ir.Node) {
		rereads := n.Op() == ir.OpLoad || n.Op() == ir.OpExchange
		switch {
		case !rereads || !slices.Contains(loop.Writes(), n.Arg(0)):
		case n.Arg(0).Op() == ir.OpNewBuffer && n.Arg(0).Imm()&ir.Contended != 0:
			refusal = &Refusal{"its iterations update the same cells", n.Pos()}
		case rehearsed:
			refusal = &Refusal{"it updates a buffer, so it cannot run twice to count the rows of its output", n.Pos()}
		}
	})
	return refusal
}

// shares reports whether a loop is one that a block should share, if its threads reach it together.
func (u *Unit) shares(n *ir.Node) bool {
	if n.Op() != ir.OpLoop {
		return false
	}
	trips, known := n.Arg(0).KnownInt()
	return (!known || trips >= warp) && u.unshareable(n) == nil
}

// sharedLoops returns the loops that a block would share in running b. Ok is false if it cannot run b.
func (u *Unit) sharedLoops(b *ir.Block) (loops []*ir.Node, ok bool) {
	for _, n := range u.Nodes(b) {
		if n.Op() == ir.OpExchange {
			return nil, false
		}
		if u.shares(n) {
			loops = append(loops, n)
			continue
		}
		for _, region := range u.Regions(n) {
			inner, ok := u.sharedLoops(region)
			if loops = append(loops, inner...); !ok {
				return nil, false
			}
		}
	}
	return loops, true
}
