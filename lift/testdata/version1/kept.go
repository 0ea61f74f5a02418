// Package version1 has twins as the first release of kiln gen wrote them. They must never be written
// again, so their originals have lost their marks.
package version1

import (
	"math"
	"math/bits"

	"github.com/kiln-dsl/kiln/ops"
)

// A Body has a position and a mass.
type Body struct {
	At   [3]float64
	Mass float64
}

var weights = []int{3, 1, 4}

// Scalars has branches, loops, jumps and the standard library.
func Scalars(n int, x float64) (total int) {
	n &= 63
	for i := 0; i < n; i += 2 {
		if i > 40 || i%3 == 0 && x > 0 {
			continue
		}
		total += i<<2 + weights[i%3]
	}
	for n > 1 {
		switch {
		case n%2 == 0:
			n /= 2
		case n == 7:
			return -total
		default:
			n--
		}
	}
	if n == 0 {
		panic("zero")
	}
	return total + bits.OnesCount64(math.Float64bits(math.Floor(x))>>52&0x7ff) + Sum(total&15)
}

// Sum recurs.
func Sum(n int) int {
	if n == 0 {
		return 0
	}
	return n + Sum(n-1)
}

// Slices makes, grows, copies and cuts them.
func Slices(xs []int, text string) []int {
	grid := make([][]int, 2)
	for i := range grid {
		grid[i] = make([]int, len(xs))
	}
	copy(grid[1], xs)
	clear(grid[1][:len(xs)/2])
	out := make([]int, 0, 4)
	for i, r := range text {
		out = append(out, i+int(r))
	}
	var few [3]int
	Add(few[:], weights)
	return append(append(out, few[:]...), grid[1]...)
}

// Add writes an argument.
func Add(to, from []int) {
	for i := range min(len(to), len(from)) {
		to[i] += from[i]
	}
}

// Structs reads and writes their parts.
func Structs(b Body) Body {
	moved := Body{Mass: -b.Mass}
	for k := range 3 {
		moved.At[k] = b.At[2-k] + 1
	}
	return moved
}

// A Count brings its own meaning: it is staged as its negation.
type Count int

// Negated is that meaning.
type Negated struct{ x ops.Rep[int] }

func (Count) Stage(c ops.Rep[Count]) Negated { return Negated{ops.Neg(ops.Convert[int](c))} }
func (n Negated) Unstage() ops.Rep[Count]    { return ops.Convert[Count](ops.Neg(n.x)) }
func (n Negated) Rep() ops.Rep[int]          { return n.x }
func (Negated) Wrap(x ops.Rep[int]) Negated  { return Negated{x} }
func (n Negated) OpAdd(m Negated) Negated    { return Negated{ops.Add(n.x, m.x)} }
func (c Count) Twice() Count                 { return 2 * c }
func (n Negated) Twice() Negated             { return n.OpAdd(n) }

// Meanings uses it.
func Meanings(cs []Count) Count {
	total := Count(1)
	for _, c := range cs {
		total += c.Twice()
	}
	return total
}
