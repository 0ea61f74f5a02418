package prelude

import (
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/ir"
)

// A Machine is what guides the choice between methods that give the same results.
type Machine struct {
	Threads    int
	Prefetches bool

	Devices      bool // there may be GPUs
	FloatAtomics bool // on those, floats may be added in any order; this does change results
}

// Algorithms writes out the streams, sorts, hashes and string operations of a fused graph as loops
// over buffers. Lower must turn variables into values.
func Algorithms(g *ir.Graph, m Machine, lower func(*ir.Graph) *ir.Graph) *ir.Graph {
	if !slices.ContainsFunc(g.Nodes(), needsAlgorithm) {
		return g
	}
	w := &writer{Copier: ir.NewCopier(ir.ScheduleLate(g), ir.NewGraph()), Machine: m, serial: g.IsFunction()}
	w.builder, w.diverted, w.Rewrite = builder{w.To}, map[*ir.Sink]func([]expr){}, w.rewrite
	return lower(w.Run())
}

type writer struct {
	*ir.Copier
	builder
	Machine
	serial   bool                          // the current block runs on one thread
	diverted map[*ir.Sink]func(row []expr) // what becomes of the writes of a sink
}

func needsAlgorithm(n *ir.Node) bool {
	switch n.Op() {
	case ir.OpLoop:
		return slices.ContainsFunc(n.Sinks(), (*ir.Sink).IsStream)
	case ir.OpOrder, ir.OpHash, ir.OpSame, ir.OpCompare, ir.OpFind:
		return true
	}
	return false
}

func (w *writer) rewrite(n *ir.Node) bool {
	if n.Op() == ir.OpEmit || n.Op() == ir.OpFold {
		divert := w.diverted[n.Sink()]
		if divert != nil {
			divert(w.all(w.Values(w.From.Args(n)[1:])))
		}
		return divert != nil
	}
	if n.Op() == ir.OpLoop {
		w.loop(n)
		return true
	}
	if !needsAlgorithm(n) {
		return false
	}
	w.asHelper(n)
	var y expr
	switch args := w.all(w.Values(n.Args())); n.Op() {
	case ir.OpOrder:
		w.order(n)
		return true
	case ir.OpHash:
		y = spread(w.hash(args[0]))
	case ir.OpSame:
		y = w.same(args[0], args[1])
	case ir.OpCompare:
		y = w.compareText(args[0], args[1])
	default:
		y = w.findText(args[0], args[1])
	}
	w.Bind(n, y.node)
	return true
}

// asHelper has new nodes keep the lines of n, without being reported as loops of the user's.
func (w *writer) asHelper(n *ir.Node) { w.To.At(helpers(n.Sites())...) }

func helpers(sites []*ir.Site) (marked []*ir.Site) {
	for _, s := range sites {
		marked = append(marked, callsite.Helper(s))
	}
	return marked
}

// onOneThread builds what will be inside a parallel loop.
func (w *writer) onOneThread(build func()) {
	outer := w.serial
	w.serial = true
	build()
	w.serial = outer
}

// threadCount is data rather than a constant, so that one compiled library serves every count.
func (w *writer) threadCount() expr {
	return w.of(w.To.Data(reflect.ValueOf([]int{w.Threads}))).apply(ir.OpIndex, w.int(0))
}
