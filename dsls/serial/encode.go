package serial

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// An encoder measures the tables, and then fills them.
type encoder interface {
	measure(ctx context.Context, records rows) (extent, error)
	write(ctx context.Context, tables []byte, records rows, e extent) error
	Close() error
}

// An extent is the room that some records need.
type extent struct {
	counts   []int // of the rows of each table
	segments []int // for each table, the bytes that each block adds to it
}

// blockRecords is how many records with strings or slices are written in order, by one thread.
const blockRecords = 128

func compileEncoder(ctx context.Context, s *schema, opts []kiln.Option) (encoder, error) {
	if len(s.tables) == 1 {
		m, err := compileMover(ctx, s.tables, toTable, opts)
		return flatEncoder{m, s.tables[0]}, err
	}
	records, numbers := s.root.view, reflect.TypeFor[[]int]()
	counter, err := kiln.CompileDynamic(ctx, []reflect.Type{records}, slices.Repeat([]reflect.Type{numbers}, len(s.tables)), s.stageCounter, opts...)
	if err != nil {
		return nil, err
	}
	writer, err := kiln.CompileDynamic(ctx, []reflect.Type{reflect.TypeFor[[]byte](), records, numbers}, nil, s.stageWriter, opts...)
	if err != nil {
		return nil, errors.Join(err, counter.Close())
	}
	return nestedEncoder{s, counter, writer}, nil
}

// A flatEncoder is the decoder, staged the other way round.
type flatEncoder struct {
	*mover
	row *shape
}

func (flatEncoder) measure(_ context.Context, records rows) (extent, error) {
	return extent{counts: []int{records.count}}, nil
}

func (e flatEncoder) write(ctx context.Context, table []byte, records rows, _ extent) error {
	_, err := e.Call(ctx, table, records.bytes(e.row), 0, records.count)
	return err
}

// A nestedEncoder follows strings and slices, so it reads the records as values.
type nestedEncoder struct {
	*schema
	counter, writer *kiln.DynamicFunc
}

func (e nestedEncoder) viewed(records rows) any {
	return reflect.NewAt(e.root.view, unsafe.Pointer(&slice{records, records.count})).Elem().Interface()
}

func (e nestedEncoder) measure(ctx context.Context, records rows) (extent, error) {
	results, err := e.counter.Call(ctx, e.viewed(records))
	if err != nil {
		return extent{}, err
	}
	room := extent{make([]int, len(results)), make([]int, 0, len(results)*(records.count/blockRecords+1))}
	for k, counts := range results {
		for _, n := range counts.([]int) {
			room.counts[k], room.segments = room.counts[k]+n, append(room.segments, n*e.tables[k].width)
		}
	}
	return room, nil
}

func (e nestedEncoder) write(ctx context.Context, tables []byte, records rows, room extent) error {
	_, err := e.writer.Call(ctx, tables, e.viewed(records), room.segments)
	return err
}

func (e nestedEncoder) Close() error { return errors.Join(e.counter.Close(), e.writer.Close()) }

type value = ops.Rep[lms.Dynamic]

func (f field) of(x value) value { return ops.ColumnOf[lms.Dynamic](x, strconv.Itoa(f.index)) }

// elements returns those of an array, a text or a list.
func (s *shape) elements(x value) ops.Rep[[]lms.Dynamic] {
	switch s.kind {
	case array:
		return ops.Elements[lms.Dynamic](x)
	case text:
		return lms.Cast[[]lms.Dynamic](ops.Bytes(lms.Cast[string](x)))
	}
	return lms.Cast[[]lms.Dynamic](x)
}

func blocksIn(records ops.Rep[[]lms.Dynamic]) integer {
	return ops.DivC(ops.AddC(ops.Len(records), blockRecords-1), blockRecords)
}

func block(records ops.Rep[[]lms.Dynamic], i integer) ops.Rep[[]lms.Dynamic] {
	start := ops.MulC(i, blockRecords)
	return ops.Slice(records, start, ops.Min(ops.AddC(start, blockRecords), ops.Len(records)))
}

// stageCounter gives for each table the rows that each block adds. Fusion makes all of that one pass.
func (s *schema) stageCounter(args []value) (counts []value) {
	records := s.root.elements(args[0])
	for table := range s.tables {
		counts = append(counts, lms.Cast[lms.Dynamic](ops.Tabulate(blocksIn(records), func(i integer) integer {
			if table == 0 {
				return ops.Len(block(records, i))
			}
			return s.root.elem.countAll(table, block(records, i))
		})))
	}
	return counts
}

func (s *shape) countAll(table int, xs ops.Rep[[]lms.Dynamic]) integer {
	return ops.Sum(ops.Map(xs, func(x value) integer { return s.count(table, x) }))
}

// count returns how many rows x adds to a table, which is among those that s leads to.
func (s *shape) count(table int, x value) integer {
	if s.kind == record {
		f := s.fields[slices.IndexFunc(s.fields, func(f field) bool { return slices.Contains(f.tables, table) })]
		return f.count(table, f.of(x))
	}
	xs := s.elements(x)
	switch n := ops.Len(xs); {
	case s.kind == array && s.unrolled():
		total := ops.Const(0)
		for i := range s.length {
			total = ops.Add(total, s.elem.count(table, ops.At(xs, ops.Const(i))))
		}
		return total
	case s.kind != array && table == s.tables[0]:
		return ops.Check(n, ops.Le(n, ops.Const(maxLength)), s.path+" has the length %d, and the limit is %d", n, ops.Const(maxLength))
	}
	return s.elem.countAll(table, xs)
}

// A writer has one block's segment of each table, and how many rows of that are filled.
type writer struct {
	tables []target
	filled []ops.Var[int]
}

func (s *schema) stageWriter(args []value) []value {
	out, records, segments := ops.Borrow(lms.Cast[[]byte](args[0])), s.root.elements(args[1]), lms.Cast[[]int](args[2])
	ops.ForeachSegment(out, segments, blocksIn(records), func(i integer, segment func(integer) target) {
		var w writer
		for k := range s.tables {
			w.tables, w.filled = append(w.tables, segment(ops.Const(k))), append(w.filled, ops.NewVar(ops.Const(0)))
		}
		w.appendRows(s.root, block(records, i))
	})
	return nil
}

// put writes x at an offset in a row.
func (w writer) put(s *shape, x value, row target, at int) {
	switch {
	case s.width == 0:
	case s.kind == record:
		for _, f := range s.fields {
			w.put(f.shape, f.of(x), row, at+f.at)
		}
	case s.kind == array && s.unrolled():
		for i := range s.length {
			w.put(s.elem, ops.At(s.elements(x), ops.Const(i)), row, at+i*s.elem.width)
		}
	case s.kind == array:
		w.putAll(s.elem, s.elements(x), row.Slice(ops.Const(at), ops.Const(at+s.width)))
	case s.kind == text, s.kind == list:
		ops.SetWord(row, ops.Const(at), ops.Convert[uint32](ops.Len(s.elements(x))))
		w.appendRows(s, s.elements(x))
	default:
		putNumber[s.width](x, row, at)
	}
}

var putNumber = map[int]func(value, target, int){1: putWord[uint8], 2: putWord[uint16], 4: putWord[uint32], 8: putWord[uint64]}

func putWord[T ops.Integer](x value, row target, at int) {
	ops.SetWord(row, ops.Const(at), lms.Cast[T](x))
}

// appendRows adds the elements of a text or a list to its table.
func (w writer) appendRows(s *shape, xs ops.Rep[[]lms.Dynamic]) {
	if table, width := s.tables[0], s.elem.width; width > 0 {
		start := w.filled[table].Get()
		end := ops.Add(start, ops.Len(xs))
		w.putAll(s.elem, xs, w.tables[table].Slice(ops.MulC(start, width), ops.MulC(end, width)))
		w.filled[table].Set(end)
	}
}

// putAll fills rows with values of the shape s.
func (w writer) putAll(s *shape, xs ops.Rep[[]lms.Dynamic], rows target) {
	if s.view.Kind() == reflect.Uint8 {
		moveBytes(rows, lms.Cast[[]byte](xs))
		return
	}
	ops.For(ops.Len(xs), func(i integer) { w.put(s, ops.At(xs, i), rows.Row(i, ops.Const(s.width)), 0) })
}
