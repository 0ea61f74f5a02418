package emit

import (
	"math"

	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
	. "github.com/kiln-dsl/kiln/ops"
)

// A key stands for the values of some expressions: as one small integer if their ranges allow, or else as a tuple.
type key struct {
	parts []expr
	size  float64 // how many integers, or infinity
}

// radix returns how many digits stand for the values of a shape, with the last for null.
func (s shape) radix() float64 {
	size := spanOf(s, s)
	if s.Kind == table.BoolKind {
		size = 2
	}
	if s.nullable {
		size++
	}
	return size
}

func (s shape) least() int64 {
	if s.Kind == table.BoolKind {
		return 0
	}
	return s.span.Lo.Int64()
}

func newKey(parts []expr) *key {
	const exactlyCounted = 1 << 52
	k := &key{size: 1}
	for _, x := range parts {
		if x.pool != nil && !x.pool.ordered {
			x = x.as(shape{Type: x.Type, nullable: x.nullable, span: limit(x.Type), origin: x.origin, identifies: x.identifies})
		}
		k.parts, k.size = append(k.parts, x), k.size*x.radix()
	}
	if k.size > exactlyCounted {
		k.size = math.Inf(1)
	}
	return k
}

func (k *key) isPacked() bool { return !math.IsInf(k.size, 1) }

func (k *key) of(row dynamic) dynamic { return k.join(valuesAt(k.parts, row)) }

// within returns k from a longer key that starts with its parts.
func (k *key) within(longer *key, x dynamic) dynamic {
	vs := make([]value, len(k.parts))
	for i := range vs {
		vs[i] = longer.part(i, dynamic.Rep).at(x)
	}
	return k.join(vs)
}

func (k *key) join(vs []value) dynamic {
	var fields []dynamic
	packed := Const[int64](0)
	for i, x := range k.parts {
		v := vs[i]
		if !k.isPacked() {
			fields = append(fields, x.pack(value{v.null, Select(v.null, x.zero(), v.data)}))
			continue
		}
		if x.Kind == table.BoolKind {
			v.data = erase(Select(v.bool(), Const[int64](1), Const[int64](0)))
		}
		radix := int64(x.radix())
		packed = Add(MulC(packed, radix), Select(v.null, Const(radix-1), SubC(v.int64(), x.least())))
	}
	if k.isPacked() {
		return erase(packed)
	}
	return tuple(fields...)
}

// part returns the expression that gets part i back from the key in a row.
func (k *key) part(i int, keyIn func(row dynamic) dynamic) expr {
	s := k.parts[i].shape
	if !k.isPacked() {
		return unpacking(s, i, len(k.parts), keyIn)
	}
	weight, radix := uint64(1), uint64(s.radix())
	for _, x := range k.parts[i+1:] {
		weight *= uint64(x.radix())
	}
	return expr{s, func(row dynamic) value {
		digit := DivC(Convert[uint64](lms.Cast[int64](keyIn(row))), weight)
		if i > 0 {
			digit = Rem(digit, Const(radix))
		}
		null := both(Const(s.nullable), Eq(digit, Const(radix-1)).Rep)
		if s.Kind == table.BoolKind {
			return value{null, erase(Eq(digit, Const[uint64](1)))}
		}
		return value{null, Select(null, s.zero(), erase(AddC(Convert[int64](digit), s.least())))}
	}}
}
