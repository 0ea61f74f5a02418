package stage

import "github.com/kiln-dsl/kiln/ir"

// Code returns how v is computed. It only reads, and asks nothing of the value's scope.
func Code(v Value) string {
	switch v := v.content(); {
	case v.literal != nil:
		return ir.Code(v.literal.node(ir.NewGraph()))
	case v.virtual != nil:
		return "// a value of lifted code, in parts; a slice is its memory, start and length\n" + ir.Code(v.virtual.Parts()...)
	case v.node == nil:
		return "<zero Rep>"
	}
	return ir.Code(v.node)
}

// Code is like the function [Code], for a part of a buffer.
func (s Span) Code() string {
	if s.Root.content().node == nil {
		return "<zero Buffer>"
	}
	return "// a Buffer is its memory, start and length\n" + ir.Code(s.Root.node, s.Start.node, s.Length.node)
}
