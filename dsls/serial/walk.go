package serial

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/ops"
)

// This file stages the encoder of records that have strings or slices. It recurses on the shape
// while the program is staged, so the generated code has only the loops over the data.

type (
	value  = ops.Rep[lms.Dynamic]
	values = ops.Rep[[]lms.Dynamic]
)

func (f field) of(x value) value { return ops.ColumnOf[lms.Dynamic](x, strconv.Itoa(f.index)) }

// elements returns those of an array, a text or a list.
func (s *shape) elements(x value) values {
	switch s.kind {
	case array:
		return ops.Elements[lms.Dynamic](x)
	case text:
		return lms.Cast[[]lms.Dynamic](ops.Bytes(lms.Cast[string](x)))
	}
	return lms.Cast[[]lms.Dynamic](x)
}

func blocksIn(records value) integer {
	return ops.DivC(ops.AddC(ops.Len(lms.Cast[[]lms.Dynamic](records)), blockRecords-1), blockRecords)
}

func block(records value, i integer) value {
	all, start := lms.Cast[[]lms.Dynamic](records), ops.MulC(i, blockRecords)
	return lms.Cast[lms.Dynamic](ops.Slice(all, start, ops.Min(ops.AddC(start, blockRecords), ops.Len(all))))
}

// A total adds up a number for each of some elements.
type total func(xs values, f func(value) integer) integer

// reach returns the total of f over the texts or lists in x whose elements go to a table.
func (s *shape) reach(table int, x value, over total, f func(values) integer) integer {
	switch {
	case s.kind == record:
		next := s.fields[slices.IndexFunc(s.fields, func(f field) bool { return slices.Contains(f.tables, table) })]
		return next.reach(table, next.of(x), over, f)
	case s.kind != array && table == s.tables[0]:
		return f(s.elements(x))
	case s.kind == array && s.unrolled():
		sum := ops.Const(0)
		for i := range s.length {
			sum = ops.Add(sum, s.elem.reach(table, ops.At(s.elements(x), ops.Const(i)), over, f))
		}
		return sum
	}
	return over(s.elements(x), func(x value) integer { return s.elem.reach(table, x, over, f) })
}

// stageCounter gives for each table the rows that each block adds. Fusion makes all of that one pass.
func (s *schema) stageCounter(args []value) (counts []value) {
	sum := func(xs values, f func(value) integer) integer { return ops.Sum(ops.Map(xs, f)) }
	for table := range s.tables {
		counts = append(counts, lms.Cast[lms.Dynamic](ops.Tabulate(blocksIn(args[0]), func(i integer) integer {
			return s.root.reach(table, block(args[0], i), sum, ops.Len)
		})))
	}
	return counts
}

// stageWriter fills a block's segments one after another, while the block is in the cache. One loop
// for all would have a place in each table to keep, and take the C compiler quadratic time.
func (s *schema) stageWriter(args []value) []value {
	out, records, segments := ops.Borrow(lms.Cast[[]byte](args[0])), args[1], lms.Cast[[]int](args[2])
	inOrder := func(xs values, f func(value) integer) integer {
		ops.For(ops.Len(xs), func(i integer) { f(ops.At(xs, i)) })
		return ops.Const(0)
	}
	ops.ForeachSegment(out, segments, blocksIn(records), func(i integer, segment func(integer) target) {
		for table, row := range s.tables {
			if row.width == 0 {
				continue
			}
			own, filled := segment(ops.Const(table)), ops.NewVar(ops.Const(0))
			s.root.reach(table, block(records, i), inOrder, func(xs values) integer {
				start := filled.Get()
				filled.Set(ops.Add(start, ops.MulC(ops.Len(xs), row.width)))
				row.putAll(xs, own.Slice(start, filled.Get()))
				return ops.Len(xs)
			})
		}
	})
	return nil
}

// putAll fills rows with values of the shape s.
func (s *shape) putAll(xs values, rows target) {
	if s.view.Kind() == reflect.Uint8 {
		ops.CopyBytes(rows, lms.Cast[[]byte](xs))
		return
	}
	ops.For(ops.Len(xs), func(i integer) { s.put(ops.At(xs, i), rows.Row(i, ops.Const(s.width)), 0) })
}

// put writes x at an offset in a row.
func (s *shape) put(x value, row target, at int) {
	switch {
	case s.width == 0:
	case s.kind == record:
		for _, f := range s.fields {
			f.put(f.of(x), row, at+f.at)
		}
	case s.kind == array && s.unrolled():
		for i := range s.length {
			s.elem.put(ops.At(s.elements(x), ops.Const(i)), row, at+i*s.elem.width)
		}
	case s.kind == array:
		s.elem.putAll(s.elements(x), row.Slice(ops.Const(at), ops.Const(at+s.width)))
	case s.kind == text, s.kind == list:
		n, limit := ops.Len(s.elements(x)), ops.Const(maxLength)
		n = ops.Check(n, ops.Le(n, limit), s.path+" has the length %d, and the limit is %d", n, limit)
		ops.SetWord(row, ops.Const(at), ops.Convert[uint32](n))
	default:
		putNumber[s.width](x, row, at)
	}
}

var putNumber = map[int]func(value, target, int){1: putWord[uint8], 2: putWord[uint16], 4: putWord[uint32], 8: putWord[uint64]}

func putWord[T ops.Integer](x value, row target, at int) {
	ops.SetWord(row, ops.Const(at), lms.Cast[T](x))
}
