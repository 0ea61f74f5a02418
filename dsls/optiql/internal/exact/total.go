package exact

import . "github.com/kiln-dsl/kiln/ops"

// A Total is a running sum in a range, as its words from the lowest up. It has as many as it needs
// never to wrap, so the order of its terms does not matter.
type Total struct{ Range }

// Len returns the number of words.
func (t Total) Len() int {
	switch {
	case !t.Wide():
		return 1
	case t.Within(int128):
		return 2
	}
	return 3
}

// Term returns the words of x.
func (t Total) Term(x Num) []Rep[uint64] {
	high, low := x.Words()
	return []Rep[uint64]{low, Convert[uint64](high), sign(Convert[uint64](high))}[:t.Len()]
}

func sign(word Rep[uint64]) Rep[uint64] { return Neg(Shr(word, Const(63))) }

// Merge adds two totals.
func (t Total) Merge(a, b []Rep[uint64]) []Rep[uint64] {
	if t.Len() == 1 {
		return []Rep[uint64]{Add(a[0], b[0])}
	}
	sum, carry := make([]Rep[uint64], len(a)), Const[uint64](0)
	for i := range sum {
		sum[i], carry = AddCarry(a[i], b[i], carry)
	}
	return sum
}

// Result returns the sum, and whether it is within a limit.
func (t Total) Result(words []Rep[uint64], limit Range) (_ Num, ok Rep[bool]) {
	x := Num{Range: t.Range, low: words[0]}
	if t.Len() > 1 {
		x.high = Convert[int64](words[1])
	}
	if x, ok = x.Fit(limit); t.Len() > 2 {
		ok = And(ok, Eq(words[2], sign(words[1])))
	}
	return x, ok
}
