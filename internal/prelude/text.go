package prelude

import "github.com/kiln-dsl/kiln/ir"

func (x expr) bytes() expr { return x.apply(ir.OpBytes) }

// load returns up to eight of the n bytes from i on, the first in the lowest bits. It never reads
// past them, where there may be no memory.
func (b builder) load(bytes, i, n expr) expr {
	read := func(k ir.Kind, at expr) expr {
		word := b.of(b.g.New(ir.OpWord, k.Type(), 0, bytes.node, i.add(at).apply(ir.OpPin).node))
		return word.to(ir.Uint64).shiftBy(ir.OpShl, at.scale(8))
	}
	first := b.int(0)
	eight := func() expr { return read(ir.Uint64, first) }
	four := func() expr { return read(ir.Uint32, first).or(read(ir.Uint32, n.offset(-4))) }
	few := func() expr {
		return read(ir.Uint8, first).or(read(ir.Uint8, n.shr(1))).or(read(ir.Uint8, n.offset(-1)))
	}
	return b.choose(n.exceeds(7), eight, func() expr {
		return b.choose(n.exceeds(3), four, func() expr {
			return b.choose(n.exceeds(0), few, func() expr { return n.count(0) })
		})
	})
}

// window returns the eight of the first n bytes that start at i, or else the last eight, or all if there
// are fewer. So the length of what is left decides no branch.
func (b builder) window(bytes, i, n expr) expr {
	return b.load(bytes, i.min(n.offset(-8)).max(b.int(0)), n)
}

// mismatch returns the first words in which the first n bytes of two strings differ, or else equal words.
func (b builder) mismatch(s, t, n expr) (x, y expr) {
	if length, known := n.node.Int(); known && length <= 8 {
		return b.load(s.bytes(), b.int(0), n), b.load(t.bytes(), b.int(0), n)
	}
	i, left, right := b.variable(b.int(0)), b.variable(n.count(0)), b.variable(n.count(0))
	b.while(func() expr { return i.get().lt(n).and(left.get().eq(right.get())) }, func() {
		at := i.advance(b.int(8))
		left.set(b.window(s.bytes(), at, n))
		right.set(b.window(t.bytes(), at, n))
	})
	return left.get(), right.get()
}

func (b builder) sameText(s, t expr) expr {
	n, m := s.bytes().len(), t.bytes().len()
	if _, known := m.node.Int(); known {
		n, m = m, n
	}
	return b.both(n.eq(m), func() expr {
		x, y := b.mismatch(s, t, n)
		return x.eq(y)
	})
}

func (b builder) compareText(s, t expr) expr {
	sign := func(x, y expr) expr { return x.lt(y).then(b.int(-1), y.lt(x).then(b.int(1), b.int(0))) }
	n, m := s.bytes().len(), t.bytes().len()
	x, y := b.mismatch(s, t, n.min(m))
	return x.eq(y).then(sign(n, m), sign(x.reverseBytes(), y.reverseBytes()))
}

func (b builder) hashText(h, s expr) expr {
	n := s.bytes().len()
	total := b.variable(stir(h, n.to(ir.Uint64)))
	b.forEach(b.int(0), n.offset(7).shr(3), func(k expr) {
		total.set(stir(total.get(), b.window(s.bytes(), k.scale(8), n)))
	})
	return total.get()
}

// findText compares in full only where the first byte and the last one match.
func (b builder) findText(s, part expr) expr {
	bytes, n := s.bytes(), part.bytes().len()
	return b.choose(n.eq(b.int(0)), func() expr { return n }, func() expr {
		first, last, limit := part.bytes().at(b.int(0)), part.bytes().at(n.offset(-1)), bytes.len().sub(n)
		occurs := func(i expr) expr {
			return b.both(bytes.at(i).eq(first).and(bytes.at(i.add(n).offset(-1)).eq(last)), func() expr {
				x, y := b.mismatch(bytes.view(i, n).apply(ir.OpString), part, n)
				return x.eq(y)
			})
		}
		i := b.variable(b.int(0))
		b.while(func() expr { return b.both(i.get().le(limit), func() expr { return occurs(i.get()).not() }) },
			func() { i.advance(b.int(1)) })
		return i.get().le(limit).then(i.get(), b.int(-1))
	})
}
