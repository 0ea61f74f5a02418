package fusion

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/fusion/internal/plain"
	"github.com/kiln-dsl/kiln/ir"
)

// parallelise turns the loops of lifted code into loops with sinks, where that changes no result,
// and its buffers into values. It leaves no OpAppend.
func parallelise(g *ir.Graph) *ir.Graph {
	if !plain.Occurs(g) {
		return g
	}
	tidy := func(g *ir.Graph) *ir.Graph { return plain.Settle(plain.Unshare(ir.Simplify(promote(g)))) }
	// The outermost loops go first, since what is inside may write their sinks.
	for g = tidy(g); plain.HasOpenLoops(g); g = tidy(g) {
		g = plain.Convert(ir.Simplify(promote(plain.KeepInRegisters(g))))
	}
	return plain.Grow(ir.Simplify(plain.Rotate(g)))
}

// A Serial says why a loop of lifted code runs in order.
type Serial struct {
	Pos    ir.Pos
	Reason string
}

// String returns the reason as a sentence.
func (s Serial) String() string { return fmt.Sprintf("%s: %s", s.Pos.Short(), s.Reason) }

// Serials explains the loops of lifted code that are left in a program, each before those inside it.
func Serials(program *ir.Graph) (all []Serial) {
	for _, g := range append([]*ir.Graph{program}, program.Functions()...) {
		ir.ScheduleEarly(g).Walk(g.Root(), func(n *ir.Node) {
			if n.Op() != ir.OpFor && n.Op() != ir.OpWhile {
				return
			}
			if s := (Serial{n.Pos(), n.Order().Why}); s.Reason != "" && !slices.Contains(all, s) {
				all = append(all, s)
			}
		})
	}
	return all
}
