package random

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	. "github.com/kiln-dsl/kiln/ops"
)

type (
	Int    = Rep[int]
	Real   = Rep[float64]
	Truth  = Rep[bool]
	Text   = Rep[string]
	Row    = Rep[record]
	Ints   = Rep[[]int]
	Result = Rep[result]
)

type record struct {
	Number int
	Name   string
	Weight float32
	Pair   [2]int8
}

// A result has room for whatever a program may return.
type result struct {
	Number  int
	Float   float64
	Ints    []int
	Floats  []float64
	Texts   []string
	Records []record
	Rows    [][]int
}

// A table is a slice that may be read inside loops, though not as a whole.
type table[T any] struct{ cells Rep[[]T] }

// State is bound twice: a reader stays visible in parallel bodies, and a writer does not.
type (
	reader struct {
		get func(at Int) Int
		all func() Ints
	}
	writer struct{ set func(at, x Int) }
)

func isWriter(t reflect.Type) bool { return t == reflect.TypeFor[writer]() }
func isState(t reflect.Type) bool  { return isWriter(t) || t == reflect.TypeFor[reader]() }

func part[T any](in Rep[input], field func(*input) *T) Rep[T] { return FieldOf(field).Get(in) }

func arguments(in Rep[input]) (env []reflect.Value) {
	ints, floats := part(in, func(in *input) *[]int { return &in.Ints }), part(in, func(in *input) *[]float64 { return &in.Floats })
	records, rows := part(in, func(in *input) *[]record { return &in.Records }), part(in, func(in *input) *[][]int { return &in.Rows })
	for _, v := range []any{
		part(in, func(in *input) *int { return &in.N }), part(in, func(in *input) *float64 { return &in.X }),
		ints, floats, records, rows, table[int]{ints}, table[float64]{floats}, table[record]{records},
	} {
		env = append(env, reflect.ValueOf(v))
	}
	return env
}

var parameters = scope{
	reflect.TypeFor[Int](), reflect.TypeFor[Real](),
	reflect.TypeFor[Ints](), reflect.TypeFor[Rep[[]float64]](), reflect.TypeFor[Rep[[]record]](), reflect.TypeFor[Rep[[][]int]](),
	reflect.TypeFor[table[int]](), reflect.TypeFor[table[float64]](), reflect.TypeFor[table[record]](),
}

// A rule is a staging function. The generator reads its signature to see where it fits.
type rule struct {
	name   string
	fn     reflect.Value
	traits traits
}

type traits uint8

const (
	basic    traits = 1 << iota // it may end a term, as its arguments are simpler than its result
	once                        // its functions run at most once
	inOrder                     // its functions may write outer state
	called                      // its functions are made by Func
	keyed                       // it is dear to compile
	stateful                    // it reads or writes a variable or a buffer
	seldom                      // it may trap, which hides the rest of the program
)

var (
	ruleNamed = map[string]*rule{}
	rulesFor  = map[reflect.Type][][]*rule{} // by result, in families
	isSlice   = map[reflect.Type]bool{}
)

var qualifier = regexp.MustCompile(`[\w./-]+\.`)

// define adds a rule, which is named after its family and the types that tell it from the others.
func define(family string, t traits, fn any, types ...reflect.Type) {
	r := &rule{family, reflect.ValueOf(fn), t}
	for _, typ := range types {
		r.name += "." + qualifier.ReplaceAllString(typ.String(), "")
	}
	if ruleNamed[r.name] != nil {
		panic("two rules are named " + r.name)
	}
	out := r.fn.Type().Out(0)
	i := slices.IndexFunc(rulesFor[out], func(f []*rule) bool { return strings.HasPrefix(f[0].name+".", family+".") })
	if i < 0 {
		i, rulesFor[out] = len(rulesFor[out]), append(rulesFor[out], nil)
	}
	ruleNamed[r.name], rulesFor[out][i] = r, append(rulesFor[out][i], r)
}

func of[T any]() reflect.Type { return reflect.TypeFor[T]() }

// below maps any number to one from 0 up to n-1, for a positive n.
func below(x, n Int) Int { return Convert[int](Rem(Convert[uint](x), Convert[uint](n))) }

func small(x Int) Int { return below(x, Const(19)) }

func init() {
	scalarRules()
	stateRules()
	resultRules()
	groupRules()
	matrixRules()
	strictRules()
	numberRules[int]()
	numberRules[float64]()
	anyRules[bool]()
	elementRules[int]()
	elementRules[float64]()
	elementRules[string]()
	elementRules[record]()
	elementRules[[]int]()
	keyRules[int]()
	keyRules[float64]()
	keyRules[string]()
	keyRules[record]()
}
