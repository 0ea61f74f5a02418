package prelude

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// The methods for a CPU keep a few threads busy, each in its own cache. A device has thousands of
// threads and hardly a cache for each, so it has methods of its own. A program holds both, and the
// runtime chooses. The device's are ordinary loops too, which the CPU can take over.

// offload builds both ways to compute the old values, and binds those. The device's stores some bytes on its way.
func (w *writer) offload(old []*ir.Node, additions, bytes expr, device, host func()) {
	side := func(build func()) ir.Body {
		return func([]*ir.Node) []*ir.Node {
			build()
			return w.Values(old)
		}
	}
	w.BindAll(old, w.g.If(additions.apply(ir.OpOffload, bytes).node, side(device), side(host)))
}

// rowWork is the additions that a CPU spends on one row of a stream or a sort, by a guess.
const rowWork = 32

func (w *writer) order(n *ir.Node) {
	rows := w.of(w.Value(n.Arg(1)))
	host := func() { w.Bind(n, w.sort(rows, n.Imm()).node) }
	if !w.Devices || w.serial || rows.typ().Elem().Has(ir.String) {
		host()
		return
	}
	count := rows.len().to(ir.Float64)
	w.offload([]*ir.Node{n}, count.times(4*rowWork), count.times(float64(rows.typ().Elem().Size())), func() { w.Bind(n, w.mergeSort(rows, n.Imm()).node) }, host)
}

// suitsDevice reports whether a loop with streams has a method for devices.
func (w *writer) suitsDevice(loop *ir.Node, streams []*ir.Sink) bool {
	if !w.Devices || w.serial || loop.Prints() || w.From.Sequential(loop) {
		return false
	}
	return !slices.ContainsFunc(streams, func(s *ir.Sink) bool {
		if w.runInto(s) != nil && !w.tallies(loop, streams) {
			return true // it has far too many rows to store
		}
		return slices.ContainsFunc(s.Types(), func(t *ir.Type) bool { return !t.Storable() || t.Has(ir.String) })
	})
}

// tallies reports whether a loop can add its rows to the tables of a device as it makes them.
func (w *writer) tallies(loop *ir.Node, streams []*ir.Sink) bool {
	if len(streams) < len(w.From.Sinks(loop)) || w.needsHost(loop) {
		return false
	}
	return !slices.ContainsFunc(streams, func(s *ir.Sink) bool {
		if s.Kind() != ir.Bucketing || s.Writer() == nil {
			return true
		}
		for inner := w.From.Block(s.Writer()).Owner(); inner != loop; inner = w.From.Block(inner).Owner() {
			if inner.Op() == ir.OpLoop && inner != w.runInto(s) {
				return true // threads might share it, and then update one cell at once
			}
		}
		return false
	})
}

// needsHost reports whether a loop's body is likely to read what a device cannot.
func (w *writer) needsHost(loop *ir.Node) (needs bool) {
	w.From.Walk(loop.Body(), func(n *ir.Node) {
		switch n.Op() {
		case ir.OpCall, ir.OpForeign, ir.OpBytes, ir.OpCompare, ir.OpFind:
			needs = true
		case ir.OpHash, ir.OpSame:
			needs = needs || n.Arg(0).Type().Has(ir.String)
		case ir.OpIndex:
			needs = needs || n.Kind() == ir.Slice
		}
	})
	return needs
}

func (w *writer) offloadStreams(loop *ir.Node, src *source, streams []*ir.Sink, host func()) {
	var old []*ir.Node
	for _, s := range w.From.Sinks(loop) {
		if s.Collects() {
			old = append(append(old, w.From.Columns(s)...), s.Count())
		} else {
			old = append(old, s.Results()...)
		}
	}
	stored := func() (results []expr) {
		for k, rows := range w.gather(src, w.int(0), src.size, src.plain, streams) {
			results = append(results, feed{writer: w, sink: streams[k]}.onDevice(rows))
		}
		return results
	}
	rowBytes := 0
	for _, s := range streams {
		rowBytes += ir.TupleOf(s.Types()...).Size()
	}
	count := src.size.to(ir.Float64)
	device, bytes := stored, count.times(float64(rowBytes))
	if w.tallies(loop, streams) {
		direct := w.talliesDirectly(streams)
		device, bytes = func() []expr { return w.tallyOr(direct, src, streams, stored) }, direct.then(bytes.float(0), bytes)
	}
	w.offload(old, count.times(float64(src.cost+rowWork)), bytes, func() {
		for k, result := range device() {
			w.Bind(streams[k].Results()[0], result.node)
		}
	}, host)
}

// onDevice returns the result of a stream whose rows have been stored.
func (f feed) onDevice(rows expr) expr {
	field := func(k int) func(i expr) expr { return func(i expr) expr { return rows.at(i).field(k) } }
	switch f.sink.Kind() {
	case ir.Scanning:
		out := f.buffer(f.value(), rows.len())
		f.tiledScan(f.monoid(f.operand(0)), rows.len(), field(0), out.set)
		return out.seal()
	case ir.Bucketing:
		return f.totalByCell(f.monoid(f.operand(1)), f.operand(0), rows.len(), field(0), field(1))
	case ir.Hashing:
		return f.totalByKey(rows.len(), field(0), field(1))
	}
	sorted := f.mergeSort(rows, f.sink.Imm())
	return f.tabulate(f.value(), sorted.len().min(f.operand(0)), func(i expr) expr { return sorted.at(i).field(len(f.sink.Types()) - 1) })
}

// A monoid is a way to combine values.
type monoid struct {
	identity expr
	combine  func(x, y expr) expr
	commutes bool
	adds     bool // it adds each number to its counterpart
}

func (f feed) monoid(identity expr) monoid {
	return monoid{identity, f.combine, f.sink.Commutes(), f.sink.Commutes() && adds(f.sink.Merge().Results()[0])}
}

func adds(n *ir.Node) bool {
	if n.Op() == ir.OpStruct {
		return !slices.ContainsFunc(n.Args(), func(field *ir.Node) bool { return !adds(field) })
	}
	return n.Op() == ir.OpAdd
}

func (m monoid) merge(p []*ir.Node) []*ir.Node {
	return []*ir.Node{m.combine(expr{m.identity.g, p[0]}, expr{m.identity.g, p[1]}).node}
}

// fold runs a loop that gives values to a sink of m's, and calls each, if any, with each running total.
func (b builder) fold(m monoid, sink *ir.Sink, n expr, value func(i expr) expr, each func(i, total expr)) expr {
	b.parallel(n, func(i expr) {
		x := value(i)
		b.g.Fold(sink, func(p []*ir.Node) []*ir.Node {
			total := m.combine(b.of(p[0]), x)
			if each != nil {
				each(i, total)
			}
			return []*ir.Node{total.node}
		})
	}, sink)
	return b.of(sink.Results()[0])
}

func (b builder) reduce(m monoid, n expr, value func(i expr) expr) expr {
	return b.fold(m, b.g.Reduce([]*ir.Node{m.identity.node}, m.commutes, m.merge), n, value, nil)
}
