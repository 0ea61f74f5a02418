package emit

import (
	. "github.com/kiln-dsl/kiln/ops"
)

func both(a truth, b func() truth) truth { return If(a, b, func() truth { return Const(false) }) }

// skip returns the offset that is n characters after another, or the end.
func skip(s Rep[string], from, n Rep[int]) Rep[int] {
	at, left, size := NewVar(from), NewVar(n), StringLen(s)
	continues := func() truth { return Eq(BitAnd(At(Bytes(s), at.Get()), Const[byte](0xc0)), Const[byte](0x80)) }
	While(func() truth { return And(Gt(left.Get(), Const(0)), Lt(at.Get(), size)) }, func() {
		at.Set(AddC(at.Get(), 1))
		left.Set(SubC(left.Get(), 1))
		While(func() truth { return both(Lt(at.Get(), size), continues) }, func() { at.Set(AddC(at.Get(), 1)) })
	})
	return at.Get()
}

func characters(s Rep[string], start, length Rep[int]) Rep[string] {
	from := skip(s, Const(0), start)
	return Substring(s, from, skip(s, from, length))
}

// A piece is a part of a pattern between two %: texts, with a _ between each and the next.
type piece []string

func pieces(pattern string) []piece {
	all, escaped := []piece{{""}}, false
	for i := range len(pattern) {
		last := &all[len(all)-1]
		switch c := pattern[i]; {
		case escaped || c != '%' && c != '_' && (c != '\\' || i == len(pattern)-1):
			(*last)[len(*last)-1] += pattern[i : i+1]
			escaped = false
		case c == '\\':
			escaped = true
		case c == '_':
			*last = append(*last, "")
		default:
			all = append(all, piece{""})
		}
	}
	return all
}

const nowhere = -1

// step returns what next makes of an offset, unless that is nowhere.
func step(at Rep[int], next func() Rep[int]) Rep[int] {
	return If(Ge(at, Const(0)), next, func() Rep[int] { return Const(nowhere) })
}

func rest(s Rep[string], from Rep[int]) Rep[string] { return Substring(s, from, StringLen(s)) }

// matchAt returns where the piece ends if it starts at an offset, or else nowhere.
func (p piece) matchAt(s Rep[string], at Rep[int]) Rep[int] {
	for i, text := range p {
		if from := at; i > 0 {
			at = step(from, func() Rep[int] { return Select(Lt(from, StringLen(s)), skip(s, from, Const(1)), Const(nowhere)) })
		}
		if from := at; text != "" {
			at = step(from, func() Rep[int] {
				return Select(HasPrefix(rest(s, from), Const(text)), AddC(from, len(text)), Const(nowhere))
			})
		}
	}
	return at
}

// find returns the end of the first match from an offset on, or else nowhere.
func (p piece) find(s Rep[string], from Rep[int], atEnd bool) Rep[int] {
	switch size := StringLen(s); {
	case len(p) == 1 && atEnd:
		return Select(HasSuffix(rest(s, from), Const(p[0])), size, Const(nowhere))
	case len(p) == 1:
		i := IndexOf(rest(s, from), Const(p[0]))
		return Select(Ge(i, Const(0)), AddC(Add(from, i), len(p[0])), i)
	}
	at, end := NewVar(from), NewVar(Const(nowhere))
	While(func() truth { return And(Lt(end.Get(), Const(0)), Lt(at.Get(), StringLen(s))) }, func() {
		found := p.matchAt(s, at.Get())
		end.Set(Select(Or(Const(!atEnd), Eq(found, StringLen(s))), found, Const(nowhere)))
		at.Set(skip(s, at.Get(), Const(1)))
	})
	return end.Get()
}

// like takes the first match of each piece, which leaves the most for the others.
func like(s Rep[string], pattern string) truth {
	all := pieces(pattern)
	at := all[0].matchAt(s, Const(0))
	for i, p := range all[1:] {
		from := at
		at = step(from, func() Rep[int] { return p.find(s, from, i == len(all)-2) })
	}
	return Eq(at, StringLen(s))
}
