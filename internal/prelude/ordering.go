package prelude

import (
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// An ordering compares rows as an OpOrder does.
type ordering struct {
	builder
	descending uint64 // a bit for each key
}

// A term is a part of a row's keys: a string, or a Uint64 that has the ranks of some scalars.
type term struct {
	expr
	descending bool // of a string; ranks are inverted instead
}

func (o ordering) terms(row expr) (terms []term) {
	keys, room := []expr{row}, 0
	if row.typ().IsTuple() {
		keys = row.fields()[:len(row.fields())-1]
	}
	for k, key := range keys {
		descending := o.descending>>k&1 == 1
		for _, x := range atoms(key) {
			if isText(x) {
				terms, room = append(terms, term{x, descending}), 0
				continue
			}
			word, bits := rank(x)
			if descending {
				word = word.xor(word.word(^uint64(0) >> (64 - bits)))
			}
			if bits > room {
				terms, room = append(terms, term{expr: word}), 64-bits
				continue
			}
			last := &terms[len(terms)-1]
			last.expr, room = last.shl(bits).or(word), room-bits
		}
	}
	if len(terms) == 0 {
		return []term{{expr: row.count(0)}}
	}
	return terms
}

// before reports whether the keys of x come strictly before those of y.
func (o ordering) before(x, y expr) expr { return o.termsBefore(o.terms(x), o.terms(y)) }

func (o ordering) termsBefore(xs, ys []term) expr {
	x, y := xs[0].expr, ys[0].expr
	if isText(x) {
		if x, y = o.compareText(x, y), o.int(0); xs[0].descending {
			x, y = y, x
		}
	}
	if len(xs) == 1 {
		return x.lt(y)
	}
	return o.choose(x.eq(y), func() expr { return o.termsBefore(xs[1:], ys[1:]) }, func() expr { return x.lt(y) })
}

// A radix sort reads the keys of a row as a sequence of words. A term that is a string gives a word
// for every seven bytes, whose eighth byte says how many are left, up to eight.
const bytesPerWord = 7

// A cursor names one of those words.
type cursor struct{ term, offset expr }

// shape returns the terms of a row of zeros, which tell their number and kinds.
func (o ordering) shape(row *ir.Type) []term { return o.terms(o.of(o.g.Zero(row))) }

func (o ordering) hasText(row *ir.Type) bool {
	return slices.ContainsFunc(o.shape(row), func(t term) bool { return isText(t.expr) })
}

func (o ordering) word(row expr, c cursor) expr {
	var from func(terms []term, number int) expr
	from = func(terms []term, number int) expr {
		first := func() expr { return o.termWord(terms[0], c.offset) }
		if len(terms) == 1 {
			return first()
		}
		return o.choose(c.term.eq(o.int(number)), first, func() expr { return from(terms[1:], number+1) })
	}
	return from(o.terms(row), 0)
}

func (o ordering) termWord(t term, offset expr) expr {
	if !isText(t.expr) {
		return t.expr
	}
	left := t.bytes().len().sub(offset)
	word := o.load(t.bytes(), offset, left).reverseBytes().shr(8).shl(8).or(left.min(o.int(bytesPerWord + 1)).to(ir.Uint64))
	if t.descending {
		return word.not()
	}
	return word
}

// after returns the cursor that follows c, for rows that have the given word there.
func (o ordering) after(row *ir.Type, c cursor, word expr) cursor {
	more := o.bool(false)
	for number, t := range o.shape(row) {
		if isText(t.expr) {
			left := word
			if t.descending {
				left = word.not()
			}
			more = more.or(c.term.eq(o.int(number)).and(left.and(left.int(0xff)).exceeds(bytesPerWord)))
		}
	}
	return cursor{more.then(c.term, c.term.offset(1)), more.then(c.offset.offset(bytesPerWord), o.int(0))}
}
