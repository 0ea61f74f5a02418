package plain

import (
	"maps"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/ir"
)

// A poly is a polynomial over integers of the graph: a coefficient, never zero, for each monomial.
// A nil poly is a value that has no such form, and stays nil.
type poly map[monomial]int64

// A monomial is a product of atoms, in order. An atom is a rune.
type monomial string

// Limits that keep the arithmetic on polys exact and quick.
const (
	maxCoefficient = 1 << 30
	maxTerms       = 64
	maxDegree      = 6
)

func constant(c int64) poly { return poly{}.add("", c) }

func variable(atom rune) poly { return poly{monomial(atom): 1} }

// add changes p.
func (p poly) add(m monomial, c int64) poly {
	if p == nil || c <= -maxCoefficient || c >= maxCoefficient {
		return nil
	}
	if p[m] += c; p[m] == 0 {
		delete(p, m)
	}
	if len(p) > maxTerms || len([]rune(m)) > maxDegree || p[m] <= -maxCoefficient || p[m] >= maxCoefficient {
		return nil
	}
	return p
}

func (p poly) plus(q poly) poly {
	if q == nil {
		return nil
	}
	sum := maps.Clone(p)
	for m, c := range q {
		sum = sum.add(m, c)
	}
	return sum
}

func (p poly) minus(q poly) poly { return p.plus(q.times(constant(-1))) }

func (p poly) times(q poly) poly {
	if p == nil || q == nil {
		return nil
	}
	product := poly{}
	for m, c := range p {
		for n, d := range q {
			atoms := []rune(m + n)
			slices.Sort(atoms)
			product = product.add(monomial(atoms), c*d)
		}
	}
	return product
}

func (p poly) equals(q poly) bool { return p != nil && q != nil && maps.Equal(p, q) }

func (p poly) has(atom rune) bool {
	return slices.ContainsFunc(p.monomials(), func(m monomial) bool { return strings.ContainsRune(string(m), atom) })
}

func (p poly) monomials() []monomial { return slices.Sorted(maps.Keys(p)) }

// fallsAsAllGrow reports whether the terms of the highest degree are all negative.
func (p poly) fallsAsAllGrow() (falls bool) {
	degree := -1
	for m, c := range p {
		if d := len([]rune(m)); d > degree {
			degree, falls = d, c < 0
		} else if d == degree {
			falls = falls && c < 0
		}
	}
	return falls
}

// split returns a and b such that p is atom*a + b, and b does not have the atom.
func (p poly) split(atom rune) (a, b poly) {
	if p == nil {
		return nil, nil
	}
	a, b = poly{}, poly{}
	for m, c := range p {
		if before, after, found := strings.Cut(string(m), string(atom)); found {
			a[monomial(before+after)] = c
		} else {
			b[m] = c
		}
	}
	return a, b
}

// with returns p with q in the place of an atom.
func (p poly) with(atom rune, q poly) poly {
	if !p.has(atom) {
		return p
	}
	a, b := p.split(atom)
	return a.with(atom, q).times(q).plus(b)
}

// An algebra turns the integers in one loop into polys.
type algebra struct {
	*pass
	loop  *ir.Node
	atoms []*ir.Node // by rune; the first, which has no node, is for a distance between iterations
	polys map[*ir.Node]poly
}

const distance rune = 0

func (p *pass) algebra(loop *ir.Node) *algebra {
	return &algebra{p, loop, []*ir.Node{nil}, map[*ir.Node]poly{}}
}

func (a *algebra) atom(n *ir.Node) rune {
	if !slices.Contains(a.atoms, n) {
		a.atoms = append(a.atoms, n)
	}
	return rune(slices.Index(a.atoms, n))
}

// indexOf returns the index of a loop that counts, or nil.
func indexOf(loop *ir.Node) *ir.Node {
	switch loop.Op() {
	case ir.OpFor, ir.OpLoop, ir.OpForeach, ir.OpTabulate:
		return loop.Body().Params()[0]
	}
	return nil
}

// of returns n in terms of the indices of loops, and of what does not change in the loop.
func (a *algebra) of(n *ir.Node) poly {
	p, known := a.polys[n]
	if !known {
		if p = a.expand(n); p == nil && len(a.atoms) < 1<<10 && (a.isIndex(n) || a.isInvariant(n)) {
			p = variable(a.atom(n))
		}
		a.polys[n] = p
	}
	return p
}

func (a *algebra) expand(n *ir.Node) poly {
	switch n.Op() {
	case ir.OpConst:
		return constant(int64(n.Imm()))
	case ir.OpAdd:
		return a.of(n.Arg(0)).plus(a.of(n.Arg(1)))
	case ir.OpSub:
		return a.of(n.Arg(0)).minus(a.of(n.Arg(1)))
	case ir.OpMul:
		return a.of(n.Arg(0)).times(a.of(n.Arg(1)))
	case ir.OpNeg:
		return poly{}.minus(a.of(n.Arg(0)))
	case ir.OpShl:
		if count, ok := n.Arg(1).Int(); ok && 0 <= count && count < 30 {
			return a.of(n.Arg(0)).times(constant(1 << count))
		}
	}
	if n.Op().Forwards() {
		return a.of(n.Arg(0))
	}
	return nil
}

func (a *algebra) isIndex(n *ir.Node) bool {
	return n.Op() == ir.OpParam && n.Home().Owner() != nil && indexOf(n.Home().Owner()) == n
}

func (a *algebra) isInvariant(n *ir.Node) bool {
	if !a.From.Inside(n, a.loop) {
		return true
	}
	pure := n.Op().IsLanewise() || n.Op() == ir.OpGuard
	return pure && n.Kind() == ir.Int64 && !slices.ContainsFunc(n.Args(), func(x *ir.Node) bool {
		return a.From.Inside(x, a.loop) && (x.Kind() != ir.Int64 || a.varies(a.of(x)))
	})
}

// varies reports whether p may differ between the iterations of the loop, or of one inside it.
func (a *algebra) varies(p poly) bool {
	for atom, n := range a.atoms[1:] {
		if p.has(rune(atom+1)) && a.isIndex(n) && a.From.Inside(n, a.loop) {
			return true
		}
	}
	return p == nil
}

// isKnownBefore reports whether p can be computed before the loop.
func (a *algebra) isKnownBefore(p poly) bool {
	for atom, n := range a.atoms[1:] {
		if p.has(rune(atom+1)) && a.From.Inside(n, a.loop) {
			return false
		}
	}
	return p != nil
}

// evaluate computes such a poly in the new graph.
func (a *algebra) evaluate(p poly) *ir.Node {
	g := a.To
	sum := g.Int(0)
	for _, m := range p.monomials() {
		term := g.Int(p[m])
		for _, atom := range m {
			term = g.Apply(ir.OpMul, term, a.Value(a.atoms[atom]))
		}
		sum = g.Apply(ir.OpAdd, sum, term)
	}
	return sum
}

// trips returns how often a loop runs, given that it does.
func (a *algebra) trips(loop *ir.Node) poly { return a.positive(loop.Arg(0)) }

// positive returns n, given that it is above zero. So in max(x, y) - y it is x that is the greater.
func (a *algebra) positive(n *ir.Node) poly {
	switch n.Op() {
	case ir.OpGuard, ir.OpAfter:
		return a.positive(n.Arg(0))
	case ir.OpMax:
		return a.greater(n, poly{})
	case ir.OpSub:
		return a.greater(n.Arg(0), poly{}.minus(a.of(n.Arg(1))))
	case ir.OpAdd:
		return a.greater(n.Arg(0), a.of(n.Arg(1)))
	}
	return a.of(n)
}

// greater returns n + rest, given that it is above zero.
func (a *algebra) greater(n *ir.Node, rest poly) poly {
	if n.Op() == ir.OpMax {
		for i, x := range n.Args() {
			if a.of(x).plus(rest).equals(poly{}) {
				return a.of(n.Arg(1 - i)).plus(rest)
			}
		}
	}
	return a.of(n).plus(rest)
}
