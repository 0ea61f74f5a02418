package interp

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kiln-dsl/kiln/ir"
)

// pathOf returns the fields that lead from an element to the part of type t that n reads or writes.
func pathOf(n *ir.Node, t *ir.Type) []int {
	path, _ := n.Arg(0).Type().Elem().Path(int(n.Imm()), t)
	return path
}

func (v value) part(path []int) value {
	for _, i := range path {
		v = v.parts[i]
	}
	return v
}

func (v value) with(path []int, x value) value {
	if len(path) == 0 {
		return x
	}
	v.parts = slices.Clone(v.parts)
	v.parts[path[0]] = v.parts[path[0]].with(path[1:], x)
	return v
}

// joinBytes returns the little-endian integer that the bytes begin with.
func joinBytes(k ir.Kind, bytes []value) value {
	var word uint64
	for i, b := range bytes[:k.Type().Size()] {
		word |= uint64(b.atom.(uint8)) << (8 * i)
	}
	return value{atom: convert(k, word)}
}

// splitWord is the inverse of joinBytes, for an unsigned integer.
func splitWord(bytes []value, x value) {
	word := reflect.ValueOf(x.atom).Uint()
	for i := range bytes {
		bytes[i] = value{atom: uint8(word >> (8 * i))}
	}
}

// written returns the numbers of the parameters that g has a store to.
func written(g *ir.Graph) map[uint64]bool {
	params := map[uint64]bool{}
	for _, n := range g.Nodes() {
		if n.Op() == ir.OpStore && n.Arg(0).Op() == ir.OpBorrow {
			params[n.Arg(0).Arg(0).Imm()] = true
		}
	}
	return params
}

// shareOverlaps gives borrowed arguments that overlap the same elements.
func shareOverlaps(g *ir.Graph, args []reflect.Value, params []value) {
	var borrowed []uint64
	for _, n := range g.Nodes() {
		if n.Op() == ir.OpBorrow && args[n.Arg(0).Imm()].Len() > 0 && n.Type().Elem().Size() > 0 {
			borrowed = append(borrowed, n.Arg(0).Imm())
		}
	}
	slices.SortFunc(borrowed, func(i, j uint64) int { return cmp.Compare(args[i].Pointer(), args[j].Pointer()) })
	for len(borrowed) > 0 {
		first, count := args[borrowed[0]], 0
		offset := func(i uint64) int { return int((args[i].Pointer() - first.Pointer()) / first.Type().Elem().Size()) }
		var elems []value
		for ; count == 0 || count < len(borrowed) && offset(borrowed[count]) < len(elems); count++ {
			i := borrowed[count]
			elems = append(elems, params[i].parts[min(len(elems)-offset(i), args[i].Len()):]...)
		}
		for _, i := range borrowed[:count] {
			params[i].parts = elems[offset(i):][:args[i].Len()]
		}
		borrowed = borrowed[count:]
	}
}
