package random

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A term is a rule applied to terms, a variable such as v3, or a literal such as int:5. An
// argument that the rule takes as a function is its body, whose parameters are the next variables.
type term struct {
	head string
	args []*term
}

func (t *term) String() string {
	if t.args == nil {
		return t.head
	}
	text := "(" + t.head
	for _, arg := range t.args {
		text += " " + arg.String()
	}
	return text + ")"
}

func parse(text string) *term {
	words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(text))
	var next func() *term
	next = func() *term {
		word := words[0]
		if words = words[1:]; word != "(" {
			return &term{head: word}
		}
		t := next()
		for words[0] != ")" {
			t.args = append(t.args, next())
		}
		words = words[1:]
		return t
	}
	return next()
}

func variable(number int) *term { return &term{head: fmt.Sprint("v", number)} }

func (t *term) variable() (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(t.head, "v"))
	return number, err == nil
}

// stage runs the rules of t, with the variables in env.
func (t *term) stage(env []reflect.Value) reflect.Value {
	if number, ok := t.variable(); ok {
		return env[number]
	}
	if name, text, ok := strings.Cut(t.head, ":"); ok {
		return literals[name](text)
	}
	r := ruleNamed[t.head]
	args := make([]reflect.Value, len(t.args))
	for i, arg := range t.args {
		if param := r.fn.Type().In(i); param.Kind() != reflect.Func {
			args[i] = arg.stage(env)
		} else {
			args[i] = reflect.MakeFunc(param, func(params []reflect.Value) []reflect.Value {
				return []reflect.Value{arg.stage(slices.Concat(env, params))}
			})
		}
	}
	return r.fn.Call(args)[0]
}

// nesting returns how many repeated bodies are inside each other.
func (t *term) nesting() (deepest int) {
	for i, arg := range t.args {
		depth, r := arg.nesting(), ruleNamed[t.head]
		if r.traits&once == 0 && r.fn.Type().In(i).Kind() == reflect.Func {
			depth++
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// simpler yields the terms that result from replacing one part of t, of type typ, with less.
func (t *term) simpler(typ reflect.Type, yield func(*term) bool) bool {
	if t.args == nil {
		return true
	}
	for _, leaf := range simplest(typ) {
		if len(leaf.String()) < len(t.String()) && !yield(leaf) {
			return false
		}
	}
	r := ruleNamed[t.head]
	for i, arg := range t.args {
		param := r.fn.Type().In(i)
		if param == typ && !yield(arg) {
			return false
		}
		if param.Kind() == reflect.Func {
			param = param.Out(0)
		}
		if !arg.simpler(param, func(less *term) bool {
			return yield(&term{t.head, slices.Replace(slices.Clone(t.args), i, i+1, less)})
		}) {
			return false
		}
	}
	return true
}

// shrink returns a term on which fails still holds, and on no simpler one.
func shrink(t *term, fails func(*term) bool) *term {
	for shrunk := true; shrunk; {
		shrunk = !t.simpler(reflect.TypeFor[Result](), func(less *term) bool {
			if !fails(less) {
				return true
			}
			t = less
			return false
		})
	}
	return t
}
