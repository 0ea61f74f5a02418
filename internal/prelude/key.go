package prelude

import "github.com/kiln-dsl/kiln/ir"

// atoms returns the scalars and strings that make up a key.
func atoms(key expr) (all []expr) {
	if key.node.Kind() != ir.Struct {
		return []expr{key}
	}
	for i, f := range key.typ().Fields() {
		if f.Name != "_" {
			all = append(all, atoms(key.field(i))...)
		}
	}
	return all
}

func isText(x expr) bool { return x.node.Kind() == ir.String }

// same compares the scalars of two keys before their strings.
func (b builder) same(x, y expr) expr {
	xs, ys, same := atoms(x), atoms(y), b.bool(true)
	for i, x := range xs {
		switch y := ys[i]; {
		case x.node.Kind().IsFloat():
			same = same.and(x.eq(y).or(x.ne(x).and(y.ne(y))))
		case !isText(x):
			same = same.and(x.eq(y))
		}
	}
	for i, x := range xs {
		if isText(x) {
			same = b.both(same, func() expr { return b.sameText(x, ys[i]) })
		}
	}
	return same
}

// hash returns a word whose upper bits are good enough for a table.
func (b builder) hash(key expr) expr {
	h := key.count(0)
	for _, x := range atoms(key) {
		switch k := x.node.Kind(); {
		case k == ir.String:
			h = b.hashText(h, x)
		case k == ir.Bool:
			h = stir(h, x.then(h.int(1), h.int(0)))
		case k.IsFloat():
			h = stir(h, x.ne(x).then(h.int(-1), x.to(ir.Float64).plus(0).bits())) // -0 + 0 is +0
		default:
			h = stir(h, x.to(ir.Uint64))
		}
	}
	return h
}

// Of 20,000 random factors, this made the fewest collisions among the consecutive multiples of
// a power of two or ten, in tables of a hundred to a million keys.
const hashFactor = 0x2e7a85abb601d633

// stir adds a word to a hash.
func stir(h, word expr) expr { return h.xor(h.shr(32)).xor(word).mul(h.word(hashFactor)) }

// spread makes every bit of a hash depend on all the others.
func spread(h expr) expr {
	x, factor := h.xor(h.shr(32)).xor(h.word(hashFactor)), h.word(0xd820d7ec23342dd3)
	return x.mul(factor).xor(x.apply(ir.OpMulHigh, factor))
}

// rank returns a Uint64 whose order is that of the scalar x, and how many bits it may have.
func rank(x expr) (word expr, bits int) {
	k := x.node.Kind()
	switch {
	case k == ir.Bool:
		return x.then(x.count(1), x.count(0)), 1
	case k.IsFloat():
		word = x.plus(0).bits()
		word = x.ne(x).then(word.int(0), x.below(0).then(word.not(), word.or(word.word(1<<(k.Bits()-1)))))
		return word.to(ir.Uint64), k.Bits()
	case k.IsSigned():
		return x.to(ir.Uint64).add(x.count(0).word(1 << (k.Bits() - 1))), k.Bits()
	}
	return x.to(ir.Uint64), k.Bits()
}
