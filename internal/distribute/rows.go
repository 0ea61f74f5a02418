package distribute

import (
	"context"
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/kiln-dsl/kiln/internal/golayout"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/ir"
)

// Rows of any type travel as columns of scalars. A slice or a string is a column of lengths, and then
// the columns of its elements. A column holds one of those, and its bytes.
type column struct {
	size   int
	text   bool
	nested bool
	inner  []column
	bytes  []byte
}

// allGather returns the rows of all ranks, in rank order.
func (b *builder) allGather(rows *ir.Node, kind string) *ir.Node { return b.move(rows, nil, kind) }

// exchange sends each rank the rows up to its entry in ends, and returns those that all have sent here, in rank order.
func (b *builder) exchange(rows, ends *ir.Node, kind string) *ir.Node {
	return b.move(rows, ends, kind)
}

func (b *builder) move(rows, ends *ir.Node, kind string) *ir.Node {
	elem, toAll := rows.Type().Elem(), ends == nil
	shape := b.shapeOf(elem, elem)
	if toAll {
		ends = b.G.Zero(integers)
	}
	columns := b.pack(rows)
	types := append([]*ir.Type{integer}, arrivalTypes(elem)...)
	results := b.step(kind, append([]*ir.Node{b.Len(rows), ends}, columns...), types, func(ctx context.Context, c *ranks.Channel, in, out reflect.Value) (err error) {
		mine, _ := filled(shape, in, 2)
		var parts [][]byte
		if toAll {
			parts, err = c.AllGatherParts(encode(mine, []int{intAt(in, 0)})[0])
		} else {
			parts, err = c.AllToAll(encode(mine, intsAt(in, 1)))
		}
		if err != nil {
			return err
		}
		counts, total := make([]int, len(parts)), 0
		for r := range parts {
			counts[r], parts[r] = int(binary.NativeEndian.Uint64(parts[r])), parts[r][8:]
			total += counts[r]
		}
		out.Field(0).SetInt(int64(total))
		decode(ctx, shape, parts, counts, out, 1)
		return nil
	})
	arrived, _ := b.unpack(elem, b.Max(results[0], b.Int(0)), results[1:])
	return arrived
}

// shapeOf returns the columns of a part of a row, with no bytes, and refuses what cannot travel.
func (b *builder) shapeOf(t, row *ir.Type) (shape []column) {
	switch k := t.Kind(); {
	case k.IsScalar():
		return []column{{size: t.Size()}}
	case k == ir.Slice:
		return []column{{size: 8, nested: true, inner: b.shapeOf(t.Elem(), row)}}
	case k == ir.String && b.plan.OwnMemory:
		panic(&Refusal{b.pos(), "strings would have to move between ranks, which the go target cannot do; use the c target"})
	case k == ir.String:
		return []column{{size: 8, nested: true, text: true, inner: []column{{size: 1}}}}
	case k != ir.Struct:
		panic(&Refusal{b.pos(), fmt.Sprintf("values of type %v would have to move between ranks, and a %v cannot; map them to the fields that are needed first", row, t)})
	}
	for _, f := range t.Fields() {
		shape = append(shape, b.shapeOf(f.Type, row)...)
	}
	return shape
}

// pack returns the columns of some rows.
func (b *builder) pack(rows *ir.Node) []*ir.Node {
	if rows.Type().IsFlat() {
		return []*ir.Node{rows}
	}
	var visit func(t *ir.Type, path []int) []*ir.Node
	visit = func(t *ir.Type, path []int) (columns []*ir.Node) {
		cell := func(i *ir.Node) *ir.Node {
			x := b.G.Part(b.Index(rows, i), path)
			if t.Kind() == ir.String {
				return b.G.Apply(ir.OpBytes, x)
			}
			return x
		}
		elem := ir.Uint8.Type()
		switch t.Kind() {
		case ir.Struct:
			for k, f := range t.Fields() {
				columns = append(columns, visit(f.Type, append(path[:len(path):len(path)], k))...)
			}
			return columns
		case ir.Slice:
			elem = t.Elem()
		case ir.String:
		default:
			return []*ir.Node{b.Tabulate(t, b.Len(rows), cell)}
		}
		lengths := b.Tabulate(integer, b.Len(rows), func(i *ir.Node) *ir.Node { return b.Len(cell(i)) })
		return append([]*ir.Node{lengths}, b.pack(b.Collect(elem, b.Len(rows), func(i *ir.Node, emit func(*ir.Node)) {
			xs := cell(i)
			b.Each(b.Len(xs), func(j *ir.Node) { emit(b.Index(xs, j)) })
		}))...)
	}
	return visit(rows.Type().Elem(), nil)
}

// arrivalTypes returns those of the columns that a step gives. Lengths have become offsets, one more than the
// rows. For strings they are addresses, since a string may outlive every array of the program.
func arrivalTypes(t *ir.Type) (types []*ir.Type) {
	switch t.Kind() {
	case ir.String:
		return []*ir.Type{integers}
	case ir.Slice:
		return append([]*ir.Type{integers}, arrivalTypes(t.Elem())...)
	case ir.Struct:
		for _, f := range t.Fields() {
			types = append(types, arrivalTypes(f.Type)...)
		}
		return types
	}
	return []*ir.Type{ir.SliceOf(t)}
}

// unpack makes n rows from the first of some columns.
func (b *builder) unpack(elem *ir.Type, n *ir.Node, columns []*ir.Node) (rows *ir.Node, rest []*ir.Node) {
	if elem.Kind().IsScalar() {
		return columns[0], columns[1:]
	}
	var reader func(t *ir.Type) func(i *ir.Node) *ir.Node
	reader = func(t *ir.Type) func(i *ir.Node) *ir.Node {
		if t.Kind() == ir.Struct {
			var fields []func(*ir.Node) *ir.Node
			for _, f := range t.Fields() {
				fields = append(fields, reader(f.Type))
			}
			return func(i *ir.Node) *ir.Node {
				var values []*ir.Node
				for _, read := range fields {
					values = append(values, read(i))
				}
				return b.G.Struct(t, values...)
			}
		}
		own := columns[0]
		switch columns = columns[1:]; t.Kind() {
		case ir.String:
			return func(i *ir.Node) *ir.Node {
				start, end := b.Index(own, i), b.Index(own, b.Plus(i, 1))
				return b.G.Apply(ir.OpString, b.G.New(ir.OpSliceAt, ir.SliceOf(ir.Uint8.Type()), 0, b.Convert(ir.Uint64, start), b.Sub(end, start)))
			}
		case ir.Slice:
			var elements *ir.Node
			elements, columns = b.unpack(t.Elem(), b.Index(own, n), columns)
			return func(i *ir.Node) *ir.Node { return b.Slice(elements, b.Index(own, i), b.Index(own, b.Plus(i, 1))) }
		}
		return func(i *ir.Node) *ir.Node { return b.Index(own, i) }
	}
	rows = b.Tabulate(elem, n, reader(elem))
	return rows, columns
}

// filled returns a shape with the bytes of the fields of a struct, from a given one on.
func filled(shape []column, in reflect.Value, field int) (columns []column, next int) {
	for _, c := range shape {
		c.bytes = unsafe.Slice((*byte)(in.Field(field).UnsafePointer()), in.Field(field).Len()*c.size)
		c.inner, field = filled(c.inner, in, field+1)
		columns = append(columns, c)
	}
	return columns, field
}

// encode cuts the rows at each end. A message is their number, and then their part of each column.
func encode(columns []column, ends []int) (messages [][]byte) {
	start := 0
	for _, end := range ends {
		messages = append(messages, takeRows(columns, end-start, binary.NativeEndian.AppendUint64(nil, uint64(end-start))))
		start = end
	}
	return messages
}

func takeRows(columns []column, n int, message []byte) []byte {
	for k := range columns {
		c := &columns[k]
		taken := c.bytes[:n*c.size]
		if message, c.bytes = append(message, taken...), c.bytes[len(taken):]; c.nested {
			message = takeRows(c.inner, sumOf(taken), message)
		}
	}
	return message
}

func sumOf(lengths []byte) (sum int) {
	for ; len(lengths) > 0; lengths = lengths[8:] {
		sum += int(binary.NativeEndian.Uint64(lengths))
	}
	return sum
}

// decode takes the given numbers of rows off the messages, and sets the fields of a struct from a given one on.
func decode(ctx context.Context, shape []column, messages [][]byte, counts []int, out reflect.Value, field int) (next int) {
	for _, c := range shape {
		joined, inner := takeCells(messages, counts, c)
		switch {
		case !c.nested:
			*golayout.At(out.Field(field).Addr().UnsafePointer(), 0) = golayout.Slice{Data: unsafe.Pointer(unsafe.SliceData(joined)), Len: len(joined) / c.size, Cap: len(joined) / c.size}
			field++
		case c.text:
			text, _ := takeCells(messages, inner, c.inner[0])
			out.Field(field).Set(reflect.ValueOf(offsetsOf(joined, keep(ctx, text))))
			field++
		default:
			out.Field(field).Set(reflect.ValueOf(offsetsOf(joined, 0)))
			field = decode(ctx, c.inner, messages, inner, out, field+1)
		}
	}
	return field
}

// takeCells also returns how many elements the slices from each rank have, if the cells are lengths.
func takeCells(messages [][]byte, counts []int, c column) (joined []byte, inner []int) {
	total := 0
	for _, n := range counts {
		total += n * c.size
	}
	joined = ranks.Aligned(total)[:0]
	for r, n := range counts {
		cells := messages[r][:n*c.size]
		if joined, messages[r] = append(joined, cells...), messages[r][len(cells):]; c.nested {
			inner = append(inner, sumOf(cells))
		}
	}
	return joined, inner
}

func offsetsOf(lengths []byte, first int) []int {
	offsets := append(make([]int, 0, len(lengths)/8+1), first)
	for ; len(lengths) > 0; lengths = lengths[8:] {
		first += sumOf(lengths[:8])
		offsets = append(offsets, first)
	}
	return offsets
}

type textsKey struct{}

// Holding runs a call of a distributed program. The strings that arrive during it live until it
// returns, and after that for as long as a result points into them.
func Holding(ctx context.Context, call func(context.Context) error) error {
	texts := new([][]byte)
	defer runtime.KeepAlive(texts)
	return call(context.WithValue(ctx, textsKey{}, texts))
}

// keep returns the address of some text, which it keeps alive for the call.
func keep(ctx context.Context, text []byte) int {
	texts := ctx.Value(textsKey{}).(*[][]byte)
	*texts = append(*texts, text)
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(text))))
}
