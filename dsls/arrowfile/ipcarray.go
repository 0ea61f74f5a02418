package arrowfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A recordBatch says where the arrays of a message are.
type recordBatch struct {
	rows    int64
	nodes   []int64 // a length and a number of nulls for each array
	buffers []int64 // an offset and a length for each
	extra   []int64 // how many buffers of text each array of views has
	body    *io.SectionReader
	codec   codec // or nil
	budget  budget
}

// recordBatch reads the header of a batch whose arrays should end at a place.
func (f *ipcFile) recordBatch(header flat, body *io.SectionReader, end place) (*recordBatch, error) {
	const length, nodes, buffers, compression, variadicCounts = 0, 1, 2, 3, 4
	b := &recordBatch{
		rows: header.GetInt64Slot(slot(length), 0), body: body, budget: budgetFor(f.bytes),
		nodes: header.int64s(nodes, 2), buffers: header.int64s(buffers, 2), extra: header.int64s(variadicCounts, 1),
	}
	if len(b.nodes) != 2*end.nodes || len(b.extra) != end.views || len(b.buffers) != 2*b.firstBuffer(end) {
		return nil, damaged("a record batch does not match the schema")
	}
	if header.has(compression) {
		kind := header.table(compression).GetByteSlot(slot(0), 0)
		if b.codec = map[byte]codec{0: unlz4Frame, 1: unzstd}[kind]; b.codec == nil {
			return nil, damaged("a record batch has the unknown compression %d", kind)
		}
	}
	return b, b.budget.allow(b.rows)
}

func (b *recordBatch) firstBuffer(p place) int {
	for _, n := range b.extra[:p.views] {
		p.buffers += int(n)
	}
	return p.buffers
}

// placeAfter returns the extent of one array that is not nested.
func placeAfter(t arrow.DataType) place {
	switch t.ID() {
	case arrow.NULL:
		return place{nodes: 1}
	case arrow.BINARY, arrow.LARGE_BINARY:
		return place{nodes: 1, buffers: 3}
	case arrow.BINARY_VIEW:
		return place{nodes: 1, buffers: 2, views: 1}
	}
	return place{nodes: 1, buffers: 2}
}

// A storedArray is an array whose buffers are still in the file, unless they were compressed.
type storedArray struct {
	t        arrow.DataType
	hasNulls bool
	buffers  []*io.SectionReader
}

func (b *recordBatch) array(t arrow.DataType, p place) (*storedArray, error) {
	rows, nulls := b.nodes[2*p.nodes], b.nodes[2*p.nodes+1]
	if rows != b.rows {
		return nil, damaged("it has %d rows in a record batch of %d", rows, b.rows)
	}
	extent := placeAfter(t)
	if extent.views > 0 {
		extent.buffers += int(b.extra[p.views])
	}
	a := &storedArray{t: t, hasNulls: nulls != 0}
	for pair := range slices.Chunk(b.buffers[2*b.firstBuffer(p):][:2*extent.buffers], 2) {
		buffer, err := section(b.body, pair[0], pair[1])
		if err == nil && b.codec != nil && buffer.Size() > 0 {
			buffer, err = b.decompress(buffer)
		}
		if err != nil {
			return nil, err
		}
		a.buffers = append(a.buffers, buffer)
	}
	return a, nil
}

func (b *recordBatch) decompress(buffer *io.SectionReader) (*io.SectionReader, error) {
	stored, err := readAt(buffer, 0, buffer.Size())
	if err != nil {
		return nil, err
	}
	content := stored[8:]
	if size := int64(binary.LittleEndian.Uint64(stored)); size != -1 { // which stands for "not compressed"
		if err := b.budget.allow(size); err != nil {
			return nil, err
		}
		content = make([]byte, size)
		err = b.codec.decompress(content, stored[8:])
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

func (a *storedArray) size() (bytes int64) {
	for _, b := range a.buffers {
		bytes += b.Size()
	}
	return bytes
}

// slice reads a range of rows, and little else.
func (a *storedArray) slice(from, to int64) (arrow.Array, error) {
	if from == to || a.t.ID() == arrow.NULL {
		return array.MakeArrayOfNull(memory.DefaultAllocator, a.t, int(to-from)), nil
	}
	start := from &^ 7 // so that bitmaps begin with a whole byte
	bits := func(k int) ([]byte, error) { return readAt(a.buffers[k], start/8, (to-start+7)/8) }
	buffers, nulls := make([][]byte, len(a.buffers)), 0
	var err error
	if a.hasNulls {
		nulls = array.UnknownNullCount
		if buffers[0], err = bits(0); err != nil {
			return nil, err
		}
	}
	switch a.t.ID() {
	case arrow.BOOL:
		buffers[1], err = bits(1)
	case arrow.BINARY:
		buffers[1], buffers[2], err = readTexts[int32](a, start, to)
	case arrow.LARGE_BINARY:
		buffers[1], buffers[2], err = readTexts[int64](a, start, to)
	case arrow.BINARY_VIEW:
		err = readViews(a, start, to, buffers)
	default:
		width := int64(a.t.(arrow.FixedWidthDataType).Bytes())
		buffers[1], err = readAt(a.buffers[1], start*width, (to-start)*width)
	}
	if err != nil {
		return nil, err
	}
	wrapped := mapped(buffers, memory.NewBufferBytes)
	return array.MakeFromData(array.NewData(a.t, int(to-from), wrapped, nil, nulls, int(from-start))), nil
}

func readTexts[T int32 | int64](a *storedArray, from, to int64) (offsets, text []byte, err error) {
	width := int64(binary.Size(T(0)))
	if offsets, err = readAt(a.buffers[1], from*width, (to+1-from)*width); err != nil {
		return nil, nil, err
	}
	xs := view[T](offsets)
	first, last := xs[0], xs[len(xs)-1]
	for i := range xs {
		xs[i] -= first
	}
	text, err = readAt(a.buffers[2], int64(first), int64(last)-int64(first))
	return offsets, text, err
}

// readViews reads of each buffer of text the range to which the rows refer.
func readViews(a *storedArray, from, to int64, buffers [][]byte) (err error) {
	type stringView struct{ length, _, buffer, offset int32 }
	const width, longestInline = 16, 12
	if buffers[1], err = readAt(a.buffers[1], from*width, (to-from)*width); err != nil {
		return err
	}
	views, texts := view[stringView](buffers[1]), a.buffers[2:]
	starts, ends := mapped(texts, (*io.SectionReader).Size), make([]int64, len(texts))
	for i, v := range views {
		if a.hasNulls && bitutil.BitIsNotSet(buffers[0], i) {
			views[i] = stringView{}
		} else if v.length > longestInline {
			starts[v.buffer] = min(starts[v.buffer], int64(v.offset))
			ends[v.buffer] = max(ends[v.buffer], int64(v.offset)+int64(v.length))
		}
	}
	for i, v := range views {
		if v.length > longestInline {
			views[i].offset -= int32(starts[v.buffer])
		}
	}
	for k := 0; k < len(texts) && err == nil; k++ {
		buffers[2+k], err = readAt(texts[k], starts[k], max(ends[k]-starts[k], 0))
	}
	return err
}
