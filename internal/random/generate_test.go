package random

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	. "github.com/kiln-dsl/kiln/ops"
)

var (
	integers = rapid.OneOf(rapid.IntRange(-3, 40), rapid.IntRange(0, 9), rapid.Int())
	floats   = rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Float64(),
		rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, math.NaN(), math.Inf(1), math.Inf(-1), 0.5, -2, 5e-324, 1 << 63}))
	texts = rapid.StringOfN(rapid.RuneFrom([]rune("ab\x00%\"é")), 0, 18, -1)
)

func literal[T any](parse func(string) (T, error)) func(string) reflect.Value {
	return func(text string) reflect.Value {
		v, err := parse(text)
		if err != nil {
			panic(err)
		}
		return reflect.ValueOf(Const(v))
	}
}

var literals = map[string]func(string) reflect.Value{
	"int":   literal(strconv.Atoi),
	"bool":  literal(strconv.ParseBool),
	"float": literal(func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }),
	"text": literal(func(text string) (string, error) {
		bytes, err := hex.DecodeString(text)
		return string(bytes), err
	}),
}

func sprinted[T any](prefix string, values *rapid.Generator[T]) *rapid.Generator[string] {
	return rapid.Map(values, func(v T) string { return fmt.Sprint(prefix, v) })
}

var literalsOf = map[reflect.Type]*rapid.Generator[string]{
	reflect.TypeFor[Int]():   sprinted("int:", integers),
	reflect.TypeFor[Truth](): sprinted("bool:", rapid.Bool()),
	reflect.TypeFor[Real]():  sprinted("float:", floats),
	reflect.TypeFor[Text]():  rapid.Map(texts, func(s string) string { return "text:" + hex.EncodeToString([]byte(s)) }),
}

// A generator draws one program. Rules are chosen evenly, since rapid would favour the first few.
type generator struct {
	*rapid.T
	choices *rand.Rand
	keyed   int // how many more sorts, hash tables and the like it may have, which are dear to compile
}

var programs = rapid.Custom(func(t *rapid.T) *term {
	seeds := rapid.SliceOfN(rapid.Uint64(), 8, 8).Draw(t, "choices")
	var seed uint64
	for _, s := range seeds {
		seed = seed*0x9e3779b97f4a7c15 + s
	}
	g := &generator{T: t, choices: rand.New(rand.NewPCG(seed, 0))}
	g.keyed = max(g.choices.IntN(10)-7, 0)
	return g.term(reflect.TypeFor[Result](), parameters, 6+g.choices.IntN(max(*largest-5, 1)))
})

// A scope is the types of the variables. That of a variable which may not be used is nil.
type scope []reflect.Type

func (s scope) variables(t reflect.Type) (numbers []int) {
	for i, have := range s {
		if have == t {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// inside returns the scope of a function that the rule takes.
func (s scope) inside(r *rule, function reflect.Type) scope {
	inner := slices.Clone(s)
	for i, t := range s {
		if t == nil {
			continue
		}
		// Whole slices are hidden from what repeats, which bounds the work. Their tables remain.
		if isSlice[t] && r.traits&once == 0 || isWriter(t) && r.traits&(once|inOrder) == 0 || isState(t) && r.traits&called != 0 {
			inner[i] = nil
		}
	}
	return append(inner, slices.Collect(function.Ins())...)
}

func (g *generator) term(t reflect.Type, s scope, size int) *term {
	vars := s.variables(t)
	if size == 1 && s.variables(of[reader]()) != nil && (t == of[Int]() || t == of[Ints]()) && g.choices.IntN(3) == 0 {
		size++ // room for a use of the state
	}
	if size <= 1 || rulesFor[t] == nil {
		switch {
		case len(vars) > 0 && (literalsOf[t] == nil || g.choices.IntN(4) > 0):
			return variable(vars[max(g.choices.IntN(len(vars)), g.choices.IntN(len(vars)))]) // inner ones more often
		case literalsOf[t] != nil:
			return &term{head: literalsOf[t].Draw(g.T, "literal")}
		}
	}
	r := g.rule(t, s, size)
	node, params := &term{head: r.name}, slices.Collect(r.fn.Type().Ins())
	for i, share := range g.divide(size-1, params) {
		if params[i].Kind() == reflect.Func {
			node.args = append(node.args, g.term(params[i].Out(0), s.inside(r, params[i]), share))
		} else {
			node.args = append(node.args, g.term(params[i], s, share))
		}
	}
	return node
}

// rule picks a family first, so that one with many instances is no likelier than another.
func (g *generator) rule(t reflect.Type, s scope, size int) *rule {
	// Few rules use state or keys, so they are favoured wherever they can be used.
	var favoured traits
	switch hasState := s.variables(of[reader]()) != nil; {
	case hasState && g.choices.IntN(2) == 0:
		favoured = stateful
	case g.keyed > 0 && g.choices.IntN(2) == 0:
		favoured = keyed
	}
	for tries := 0; ; tries++ {
		family := rulesFor[t][g.choices.IntN(len(rulesFor[t]))]
		r := family[g.choices.IntN(len(family))]
		lacks := func(param reflect.Type) bool {
			return param.Kind() != reflect.Func && rulesFor[param] == nil && s.variables(param) == nil
		}
		switch {
		case slices.ContainsFunc(slices.Collect(r.fn.Type().Ins()), lacks),
			size <= 1 && r.traits&basic == 0,
			tries < 50 && r.traits&favoured != favoured,
			r.traits&keyed != 0 && g.keyed == 0,
			r.traits&seldom != 0 && g.choices.IntN(3) > 0:
			continue
		case r.traits&keyed != 0:
			g.keyed--
		}
		return r
	}
}

// divide gives most of the size to functions and slices.
func (g *generator) divide(size int, params []reflect.Type) []int {
	weights, total := make([]int, len(params)), 0
	for i, t := range params {
		if weights[i] = 1 + g.choices.IntN(3); t.Kind() == reflect.Func || isSlice[t] {
			weights[i] *= 4
		}
		total += weights[i]
	}
	for i := range weights {
		weights[i] = (size*weights[i] + total/2) / total
	}
	return weights
}

// simplest returns terms of a type that are valid in every scope.
func simplest(t reflect.Type) (terms []*term) {
	for _, number := range parameters.variables(t) {
		if !isSlice[t] {
			terms = append(terms, variable(number))
		}
	}
	if literalsOf[t] != nil {
		return append(terms, &term{head: literalsOf[t].Example(0)})
	}
	for _, number := range parameters.variables(t) {
		terms = append(terms, variable(number))
	}
	return terms
}

// An input is the arguments of a program.
type input struct {
	N       int
	X       float64
	Ints    []int
	Floats  []float64 // as long as Ints
	Records []record  // the same
	Rows    [][]int
}

func newInput(seed, length int) input {
	r := rand.New(rand.NewPCG(uint64(seed), uint64(length)))
	someInts, someFloats := rapid.SliceOfN(integers, 40, 40).Example(seed), rapid.SliceOfN(floats, 40, 40).Example(seed)
	someTexts, spread := rapid.SliceOfN(texts, 40, 40).Example(seed), 1+r.IntN(2)*length
	integer := func() int { return someInts[r.IntN(40)] + r.IntN(spread) }
	in := input{N: someInts[0], X: someFloats[0]}
	for range length {
		in.Ints, in.Floats = append(in.Ints, integer()), append(in.Floats, someFloats[r.IntN(40)])
		in.Records = append(in.Records, record{integer(), someTexts[r.IntN(40)], float32(someFloats[r.IntN(40)]), [2]int8{int8(integer()), 1}})
	}
	for range length / 4 {
		start := r.IntN(40)
		in.Rows = append(in.Rows, someInts[start:min(start+r.IntN(10), 40)])
	}
	return in
}

// lengths are around the ends of vectors, of batches and of chunks. Fewer suit a program with
// deeper loops.
func lengths(seed, nesting int) []int {
	vectors := []int{2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 25, 31, 32, 33, 47, 63, 64, 65}
	chosen := []int{seed % 2, vectors[seed%len(vectors)], vectors[seed/3%len(vectors)]}
	switch around := seed/16%3 - 1; {
	case nesting <= 1 && seed%16 == 0:
		return append(chosen, 1<<16+around)
	case nesting <= 1 && seed%8 == 1:
		return append(chosen, 3<<13+around)
	case nesting <= 1:
		return append(chosen, 1024<<(seed%4)+around)
	case nesting == 2:
		return append(chosen, 256<<(seed%3)+around)
	}
	return chosen
}
