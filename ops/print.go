package ops

import (
	"fmt"

	"github.com/kiln-dsl/kiln/internal/stage"
	"github.com/kiln-dsl/kiln/ir"
)

// Print writes its arguments when the program runs, as [fmt.Println] would. They may be staged
// values, or plain Go values, which are formatted at staging. The String methods of staged types
// are not called.
//
// A pattern whose body prints runs on one thread, in order. The function of a reduction may not print.
func Print(args ...any) {
	values := make([]stage.Value, len(args))
	staged := make([]bool, len(args))
	for i, arg := range args {
		values[i], staged[i] = stage.Unwrap(arg)
	}
	b := stage.Begin(values...)
	if b.InReduction() {
		b.Fail("the function of a reduction cannot print, as it runs an unspecified number of times")
	}
	text := ""
	for i, arg := range args {
		if i > 0 {
			text += " "
		}
		if staged[i] {
			text = printValue(b, text, b.Node(values[i]))
		} else {
			text += fmt.Sprint(arg)
		}
	}
	b.Print(text + "\n")
}

// printValue prints text and then x. It returns text that is still to be printed.
func printValue(b stage.Builder, text string, x *ir.Node) string {
	switch x.Kind() {
	case ir.Opaque:
		b.Fail("values of type %v can be passed along, but not printed", x.Type())
	case ir.Struct:
		text += "{"
		for i := range x.Type().Fields() {
			if i > 0 {
				text += " "
			}
			text = printValue(b, text, b.Field(x, i))
		}
		return text + "}"
	case ir.Slice:
		b.Print(text + "[")
		b.For(b.Apply(ir.OpLen, x), nil, func(i []*ir.Node) []*ir.Node {
			space := func([]*ir.Node) []*ir.Node { b.Print(" "); return nil }
			b.If(b.Apply(ir.OpLt, b.Int(0), i[0]), space, func([]*ir.Node) []*ir.Node { return nil })
			if rest := printValue(b, "", b.Apply(ir.OpIndex, x, i[0])); rest != "" {
				b.Print(rest)
			}
			return nil
		})
		return "]"
	}
	b.Print(text, x)
	return ""
}
