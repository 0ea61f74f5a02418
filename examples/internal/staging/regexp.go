package staging

import (
	"fmt"
	"regexp/syntax"
	"slices"

	"github.com/kiln-dsl/kiln/ops"
)

// A Regexp is an automaton that tests whether the whole of a text matches. Each byte counts as one
// character, so it is for ASCII. A state is an instruction that waits for a byte, or that accepts.
type Regexp struct {
	start     []bool
	states    []state
	accepting int
}

type state struct {
	ranges [][2]byte // the first and the last of each run of bytes that it takes
	next   []int     // the states that those lead to
}

// Interpret runs the automaton, in all of its possible states at once.
func (r *Regexp) Interpret(text string) bool {
	active, next := slices.Clone(r.start), make([]bool, len(r.states))
	for _, c := range []byte(text) {
		clear(next)
		for i, s := range r.states {
			if !active[i] {
				continue
			}
			for _, span := range s.ranges {
				if c-span[0] <= span[1]-span[0] {
					for _, j := range s.next {
						next[j] = true
					}
				}
			}
		}
		copy(active, next)
	}
	return active[r.accepting]
}

// Match is Interpret, with Reps for whatever depends on the text. That makes it a compiler: the
// loops over the automaton run at staging, and leave one loop with a variable for each state.
func (r *Regexp) Match(text ops.Rep[string]) ops.Rep[bool] {
	var active []ops.Var[bool]
	for _, on := range r.start {
		active = append(active, ops.NewVar(ops.Const(on)))
	}
	ops.For(ops.StringLen(text), func(at Int) {
		c := ops.At(ops.Bytes(text), at)
		next := slices.Repeat([]ops.Rep[bool]{ops.Const(false)}, len(r.states))
		for i, s := range r.states {
			for _, span := range s.ranges {
				taken := ops.And(active[i].Get(), ops.Le(ops.SubC(c, span[0]), ops.Const(span[1]-span[0])))
				for _, j := range s.next {
					next[j] = ops.Or(next[j], taken)
				}
			}
		}
		for i, on := range next {
			active[i].Set(on)
		}
	})
	return active[r.accepting].Get()
}

// ParseRegexp takes the syntax of package regexp, without anchors and word boundaries.
func ParseRegexp(pattern string) (*Regexp, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	r := &Regexp{start: make([]bool, len(program.Inst)), states: make([]state, len(program.Inst))}
	for _, i := range reached(program, uint32(program.Start), map[uint32]bool{}) {
		r.start[i] = true
	}
	for i, inst := range program.Inst {
		switch inst.Op {
		case syntax.InstEmptyWidth:
			return nil, fmt.Errorf("the pattern %q has an anchor or a word boundary", pattern)
		case syntax.InstMatch:
			r.accepting = i
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			r.states[i] = state{rangesOf(inst), reached(program, inst.Out, map[uint32]bool{})}
		}
	}
	return r, nil
}

// reached returns the states that an instruction leads to without taking a byte.
func reached(program *syntax.Prog, i uint32, seen map[uint32]bool) []int {
	if seen[i] {
		return nil
	}
	seen[i] = true
	switch inst := program.Inst[i]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		return append(reached(program, inst.Out, seen), reached(program, inst.Arg, seen)...)
	case syntax.InstNop, syntax.InstCapture:
		return reached(program, inst.Out, seen)
	}
	return []int{int(i)}
}

func rangesOf(inst syntax.Inst) (ranges [][2]byte) {
	for c := range rune(256) {
		switch {
		case !inst.MatchRune(c):
		case c > 0 && inst.MatchRune(c-1):
			ranges[len(ranges)-1][1]++
		default:
			ranges = append(ranges, [2]byte{byte(c), byte(c)})
		}
	}
	return ranges
}
