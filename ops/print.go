package ops

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Print writes its arguments when the program runs, as [fmt.Println] would. They may be staged
// values, or plain Go values, which are formatted at staging. The String methods of staged types
// are not called.
//
// A pattern whose body prints runs on one thread, in order. The function of a reduction may not print.
func Print(args ...any) {
	Printf(strings.TrimPrefix(strings.Repeat(" %v", len(args)), " ")+"\n", args...)
}

var directive = regexp.MustCompile(`%%|%[-+# 0]*\d{0,4}(\.\d{0,4})?(?s:.)?`)

// Printf is like [Print], with a format as for [fmt.Printf]. Each verb takes the next argument,
// and applies to each field or element of a staged struct or slice, even of a []byte. A verb that
// does not suit a staged value is a staging error, and so are %#v, %+v, *, [n] and widths above 9999.
func Printf(format string, args ...any) {
	values := make([]stage.Value, len(args))
	staged := make([]bool, len(args))
	for i, arg := range args {
		values[i], staged[i] = stage.Unwrap(arg)
	}
	p := &printing{Builder: stage.Begin(values...)}
	if p.InReduction() {
		p.Fail(stage.NoPrinting)
	}
	used, end := 0, 0
	for _, span := range directive.FindAllStringIndex(format, -1) {
		verb := format[span[0]:span[1]]
		p.text, end = p.text+format[end:span[0]], span[1]
		switch {
		case verb == "%%":
			p.text += verb
			continue
		case !strings.ContainsAny(strings.ToLower(verb[len(verb)-1:]), "bcdefgopqstuvx"):
			p.Fail("the format %q has %q, which is not a verb that Printf knows", format, verb)
		case used >= len(args):
		case staged[used]:
			p.value(verb, p.Node(values[used]))
		case args[used] != nil && stage.HoldsValues(reflect.TypeOf(args[used])):
			p.Fail("a %T cannot be printed; print the Reps in it, or what Get returns", args[used])
		default:
			p.text += strings.ReplaceAll(fmt.Sprintf(verb, args[used]), "%", "%%")
		}
		used++
	}
	if used != len(args) {
		p.Fail("the format %q has %d verbs for %d arguments", format, used, len(args))
	}
	p.Print(p.text+format[end:], true)
}

// A printing stages one statement.
type printing struct {
	stage.Builder
	text string // a format without verbs, which is still to be printed
}

func (p *printing) flush(verb string, value ...*ir.Node) {
	if p.text+verb != "" {
		p.Print(p.text+verb, false, value...)
	}
	p.text = ""
}

func (p *printing) value(verb string, x *ir.Node) {
	switch t := x.Type(); {
	case t.IsArray():
		p.elements(verb, elements(p.Builder, x))
	case t.Kind() == ir.Slice:
		p.elements(verb, x)
	case t.Kind() == ir.Vector:
		for k := range t.Lanes() {
			p.text += "[ "[min(k, 1):][:1]
			p.value(verb, laneOf(p.Builder, x, k))
		}
		p.text += "]"
	case t.Kind() == ir.Struct:
		p.text += "{"
		for i := range t.Fields() {
			if i > 0 {
				p.text += " "
			}
			p.value(verb, p.Field(x, i))
		}
		p.text += "}"
	case !suits(verb, t.Kind()):
		p.Fail("values of type %v cannot be printed with %s", t, verb)
	default:
		p.flush(verb, x)
	}
}

func suits(verb string, k ir.Kind) bool {
	letters := ""
	switch {
	case strings.HasSuffix(verb, "v"):
		return k != ir.Opaque && !strings.ContainsAny(verb, "#+")
	case k == ir.Bool:
		letters = "t"
	case k == ir.String:
		letters = "sqxX"
	case k.IsInteger():
		letters = "bcdoOqxXU"
	case k.IsFloat():
		letters = "beEfFgGxX"
	}
	return strings.Contains(letters, verb[len(verb)-1:])
}

func (p *printing) elements(verb string, xs *ir.Node) {
	p.flush("[")
	p.For(p.Apply(ir.OpLen, xs), nil, func(i []*ir.Node) []*ir.Node {
		space := func([]*ir.Node) []*ir.Node { p.flush(" "); return nil }
		p.If(p.Apply(ir.OpLt, p.Int(0), i[0]), space, func([]*ir.Node) []*ir.Node { return nil })
		p.value(verb, p.Apply(ir.OpIndex, xs, i[0]))
		p.flush("")
		return nil
	})
	p.text = "]"
}
