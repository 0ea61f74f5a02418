package interp

import "github.com/kiln-dsl/kiln/ir"

// charge counts an allocation by n against the memory limit.
func (m *machine) charge(n *ir.Node, elements int64) {
	if elements > (m.MemoryLimit-m.used)/valueSize {
		trap(n, ir.OutOfMemory, "", elements, valueSize, m.MemoryLimit)
	}
	m.used += elements * valueSize
}

func (m *machine) make(n *ir.Node, length int64) []value {
	m.charge(n, length)
	return make([]value, length)
}

func (m *machine) append(n *ir.Node, elems []value, more ...value) []value {
	m.charge(n, int64(len(more)))
	return append(elems, more...)
}

// keep refunds what was allocated since m.used was before, apart from what v may hold of it.
func (m *machine) keep(before int64, v value) {
	m.used = before + footprint(v, m.used-before)
}

// forget is keep for an iteration of a loop, whose allocations survive only in variables.
func (m *machine) forget(before int64, loop *ir.Node) {
	if m.used == before {
		return
	}
	var held value
	for _, key := range loop.Writes() {
		if key.Op() == ir.OpNewVar {
			held.parts = append(held.parts, m.get(key).parts[0])
		}
	}
	m.keep(before, held)
}

// footprint returns the bytes that v holds, or limit if that is less.
func footprint(v value, limit int64) int64 {
	size := int64(len(v.parts)) * valueSize
	for _, part := range v.parts {
		if size >= limit {
			break
		}
		size += footprint(part, limit-size)
	}
	return min(size, limit)
}
