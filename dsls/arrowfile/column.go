package arrowfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/kiln-dsl/kiln/dsls/table"
)

const (
	pieceRows = 1 << 17       // are decoded before they are narrowed
	stepRows  = 1 << 11       // are decoded in one call, so that their levels stay in the cache
	mostCodes = math.MaxInt16 // in a dictionary that table.Concat would keep
)

// A columnReader reads one column of a Parquet file from the start of a row group onwards.
type columnReader struct {
	table.Field
	leaf leaf
	file *parquetFile
	*scratch

	row       int64 // the index of the first row that is not yet in a piece
	nextGroup int
	unpaged   int64 // rows of this group in pages yet to come
	inPage    int   // rows left in this page

	// Pages of indices into a small dictionary of strings go to the decoder of codes, which sees the
	// dictionary 0, 1, 2, ... and so never makes the strings. Other pages go to that of values.
	values, codes, current *decoder
	dictionary             table.Texts
}

// scratch is the memory that a reader reuses.
type scratch struct {
	pages  pageReader
	words  []uint64
	texts  textBuilder
	levels [stepRows]int16
	nulls  []bool // of the piece so far, up to its last step with a null
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// A decoder is arrow-go's reader for one physical type.
type decoder struct {
	reader file.ColumnChunkReader
	feed   feed
}

func newDecoder(c *schema.Column) *decoder {
	d := new(decoder)
	d.reader = file.NewColumnReader(c, &d.feed, memory.DefaultAllocator, nil)
	return d
}

func (f *parquetFile) newColumnReader(c column, group int) *columnReader {
	return &columnReader{
		Field: c.Field, leaf: f.leaves[c.index], file: f, scratch: scratchPool.Get().(*scratch),
		row: f.starts[group], nextGroup: group,
	}
}

// release passes the reader's memory on, and may be omitted.
func (r *columnReader) release() {
	r.texts.reset()
	scratchPool.Put(r.scratch)
}

// read returns so many more rows, in tables of one column.
func (r *columnReader) read(ctx context.Context, rows int64) (pieces []*table.Table, _ error) {
	for end := r.row + rows; r.row < end; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d, err := try(func() (table.Data, error) { return r.piece(int(min(end-r.row, pieceRows))) })
		if err != nil {
			return nil, inColumn(r.Name, r.row, err)
		}
		c, err := table.NewColumn(r.Name, d)
		if err != nil {
			return nil, err
		}
		piece, err := table.New(c)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
		r.row += int64(c.Len())
	}
	return pieces, nil
}

// piece returns from one to limit rows, which are all of one row group and one decoder.
func (r *columnReader) piece(limit int) (table.Data, error) {
	if err := r.seekRow(); err != nil {
		return table.Data{}, err
	}
	r.nulls = nil
	d, err := r.decode(int(min(int64(limit), int64(r.inPage)+r.unpaged)))
	d.Type, d.Nulls = r.Type, r.nulls
	return d, err
}

// steps calls step for runs of rows within a page, until there are limit rows or the decoder changes.
func (r *columnReader) steps(limit int, step func(at, n int) error) (rows int, _ error) {
	for first := r.current; rows < limit; {
		if err := r.seekRow(); err != nil {
			return 0, err
		}
		if r.current != first {
			break
		}
		n := min(limit-rows, r.inPage, stepRows)
		if err := step(rows, n); err != nil {
			return 0, err
		}
		rows, r.inPage = rows+n, r.inPage-n
	}
	if r.nulls != nil {
		r.nulls = append(r.nulls, make([]bool, rows-len(r.nulls))...)
	}
	return rows, nil
}

// fill decodes the rows of a piece from the index at, with zero for a null.
func fill[T any](r *columnReader, at int, out []T) error {
	reader, levels := r.current.reader.(interface {
		ReadBatchInPage(n int64, values []T, definitions, repetitions []int16) (rows int64, present int, _ error)
	}), r.levels[:len(out)]
	rows, present, err := reader.ReadBatchInPage(int64(len(out)), out, levels, nil)
	if err != nil || int(rows) != len(out) {
		return damaged("a page cannot be decoded: %v", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	if present == len(out) {
		return nil
	}
	r.nulls = append(r.nulls, make([]bool, at+len(out)-len(r.nulls))...)
	var zero T
	for i, level := range slices.Backward(levels) {
		if level == 0 {
			out[i], r.nulls[at+i] = zero, true
		} else if present--; present >= 0 {
			out[i] = out[present]
		}
	}
	if present != 0 {
		return damaged("a page has not one value for each row that is not null")
	}
	return nil
}

// seekRow turns pages and row groups until there is a row to decode.
func (r *columnReader) seekRow() error {
	for r.inPage == 0 {
		turn := r.turnPage
		if r.unpaged == 0 {
			turn = r.turnGroup
		}
		if err := turn(); err != nil {
			return err
		}
	}
	return nil
}

func (r *columnReader) turnGroup() error {
	g := r.nextGroup
	r.nextGroup++
	if r.unpaged = r.file.starts[g+1] - r.file.starts[g]; r.unpaged == 0 {
		return nil
	}
	r.values, r.codes = newDecoder(r.leaf.Column), nil
	return r.pages.start(r.file, r.leaf, g)
}

func (r *columnReader) turnPage() error {
	page, err := r.pages.next()
	if err != nil {
		return err
	}
	if dictionary, ok := page.(*file.DictionaryPage); ok {
		return r.setDictionary(dictionary)
	}
	if r.inPage = int(page.NumValues()); r.inPage < 0 || int64(r.inPage) > r.unpaged {
		return damaged("a page claims %d rows, where %d are left", r.inPage, r.unpaged)
	}
	r.unpaged -= int64(r.inPage)
	r.current = r.values
	if e := parquet.Encoding(page.Encoding()); r.codes != nil && (e == parquet.Encodings.RLEDict || e == parquet.Encodings.PlainDict) {
		r.current = r.codes
	}
	r.current.feed.page, r.current.feed.fresh = page, true
	if reader := r.current.reader; r.inPage > 0 && !reader.HasNext() {
		return damaged("a page cannot be decoded: %v", reader.Err())
	}
	return nil
}

func (r *columnReader) setDictionary(page *file.DictionaryPage) error {
	if r.values.feed.dictionary != nil || r.values.feed.page != nil {
		return damaged("a dictionary is not the first page")
	}
	r.values.feed.dictionary = page
	n := page.NumValues()
	if r.Type.Kind != table.StringKind || r.leaf.PhysicalType() != parquet.Types.ByteArray || n > mostCodes {
		return nil
	}
	var texts textBuilder
	identity, rest := make([]byte, 0, 4*n), page.Data()
	for code := range uint32(n) {
		end := 4 + int(binary.LittleEndian.Uint32(rest))
		texts.add(rest[4:end])
		identity, rest = binary.LittleEndian.AppendUint32(identity, code), rest[end:]
	}
	node := schema.NewInt32Node(r.Name, r.leaf.SchemaNode().RepetitionType(), -1)
	r.codes, r.dictionary = newDecoder(schema.NewColumn(node, r.leaf.MaxDefinitionLevel(), 0)), texts.take()
	r.codes.feed.dictionary = file.NewDictionaryPage(clipped(identity), n, parquet.Encodings.Plain)
	return nil
}
