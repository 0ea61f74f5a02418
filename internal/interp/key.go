package interp

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"strings"

	"github.com/kiln-dsl/kiln/ir"
)

// keyOp applies an op on strings or keys.
func keyOp(n *ir.Node, args []value) value {
	switch x, t := args[0], n.Arg(0).Type(); n.Op() {
	case ir.OpBytes:
		return fromGo(reflect.ValueOf([]byte(x.atom.(string))))
	case ir.OpString:
		var bytes []byte
		toGo(reflect.ValueOf(&bytes).Elem(), x)
		return value{atom: string(bytes)}
	case ir.OpCompare:
		return value{atom: int64(compareKeys(t, x, args[1]))}
	case ir.OpFind:
		return value{atom: int64(strings.Index(x.atom.(string), args[1].atom.(string)))}
	case ir.OpSame:
		return value{atom: compareKeys(t, x, args[1]) == 0}
	default:
		return value{atom: hash(t, x)}
	}
}

// compareKeys extends [cmp.Compare] to bools and structs.
func compareKeys(t *ir.Type, x, y value) int {
	for i, f := range t.Fields() {
		if c := compareKeys(f.Type, x.parts[i], y.parts[i]); c != 0 && f.Name != "_" {
			return c
		}
	}
	switch a, b, k := reflect.ValueOf(x.atom), reflect.ValueOf(y.atom), t.Kind(); {
	case k == ir.String:
		return cmp.Compare(a.String(), b.String())
	case k.IsFloat():
		return cmp.Compare(a.Float(), b.Float())
	case k.IsSigned():
		return cmp.Compare(a.Int(), b.Int())
	case k.IsInteger():
		return cmp.Compare(a.Uint(), b.Uint())
	case x.atom == y.atom:
		return 0
	case x.atom == true:
		return 1
	}
	return -1
}

// words spells a key so that two keys are the same just if their words are.
func words(t *ir.Type, x value) (all []uint64) {
	switch v, k := reflect.ValueOf(x.atom), t.Kind(); {
	case k == ir.String:
		all = []uint64{uint64(v.Len())}
		padded := append([]byte(v.String()), make([]byte, max(8-v.Len(), 0))...)
		for i := 0; i < v.Len(); i += 8 { // the last word may overlap the one before
			all = append(all, binary.LittleEndian.Uint64(padded[min(i, len(padded)-8):]))
		}
	case k.IsFloat() && math.IsNaN(v.Float()):
		return []uint64{math.MaxUint64}
	case x.atom == true:
		return []uint64{1}
	case k.IsFloat() && v.Float() == 0, x.atom == false:
		return []uint64{0}
	case k.IsFloat():
		return []uint64{math.Float64bits(v.Float())}
	case k.IsSigned():
		return []uint64{uint64(v.Int())}
	case k.IsInteger():
		return []uint64{v.Uint()}
	}
	for i, f := range t.Fields() {
		if f.Name != "_" {
			all = append(all, words(f.Type, x.parts[i])...)
		}
	}
	return all
}

func hash(t *ir.Type, x value) (h uint64) {
	const factor = 0x2e7a85abb601d633
	for _, w := range words(t, x) {
		h = (h ^ h>>32 ^ w) * factor
	}
	high, low := bits.Mul64(h^h>>32^factor, 0xd820d7ec23342dd3)
	return high ^ low
}
