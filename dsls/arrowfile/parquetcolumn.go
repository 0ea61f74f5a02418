package arrowfile

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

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

	// The row group's dictionary.
	dictionary page
	entries    any          // a slice of its physical values, once they are needed
	texts      *table.Texts // or nil, unless its indices can serve as the codes of strings

	// The current page.
	inPage          int // rows left
	levels, indices runs
	decoder         file.ColumnChunkReader // nil if the page has indices
}

// scratch is the memory that a reader reuses.
type scratch struct {
	pages          pageReader
	words          []uint64
	builder        textBuilder
	present, codes [stepRows]int32
	nulls          []bool // of the piece so far, up to its last step with a null
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (f *parquetFile) newColumnReader(c column, group int) *columnReader {
	return &columnReader{
		Field: c.Field, leaf: f.leaves[c.index], file: f, scratch: scratchPool.Get().(*scratch),
		row: f.starts[group], nextGroup: group,
	}
}

// release passes the reader's memory on, and may be omitted.
func (r *columnReader) release() {
	r.builder.reset()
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

// piece returns from one to limit rows, which are all of one row group, and all codes or all values.
func (r *columnReader) piece(limit int) (table.Data, error) {
	if err := r.seekRow(); err != nil {
		return table.Data{}, err
	}
	r.nulls = nil
	d, err := r.decode(int(min(int64(limit), int64(r.inPage)+r.unpaged)))
	d.Type, d.Nulls = r.Type, r.nulls
	return d, err
}

// hasCodes reports whether the current page is read as codes, which spares making its strings.
func (r *columnReader) hasCodes() bool { return r.decoder == nil && r.texts != nil }

// steps calls step for runs of rows within a page, until there are limit rows or hasCodes changes.
func (r *columnReader) steps(limit int, step func(at, n int) error) (rows int, _ error) {
	for coded := r.hasCodes(); rows < limit; {
		if err := r.seekRow(); err != nil {
			return 0, err
		}
		if r.hasCodes() != coded {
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
	if !r.pages.optional || r.levels.skip(len(out), 1) {
		return readValues(r, out)
	}
	levels, n := r.present[:len(out)], 0
	r.levels.read(levels)
	for _, level := range levels {
		if level>>1 != 0 {
			return damaged("a row has the definition level %d", level)
		}
		n += int(level)
	}
	if err := readValues(r, out[:n]); err != nil || n == len(out) {
		return err
	}
	r.nulls = append(r.nulls, make([]bool, at+len(out)-len(r.nulls))...)
	var zero T
	for i, level := range slices.Backward(levels) {
		if level == 0 {
			out[i], r.nulls[at+i] = zero, true
		} else {
			n--
			out[i] = out[n]
		}
	}
	return nil
}

// readValues decodes the page's next values, or codes, that are not null.
func readValues[T any](r *columnReader, out []T) error {
	switch {
	case len(out) == 0:
		return nil
	case r.decoder != nil:
		return readWith(r.decoder, out)
	case r.hasCodes():
		r.indices.read(any(out).([]int32)) // table.NewColumn checks their range
		return nil
	}
	entries, ok := r.entries.([]T)
	if !ok {
		entries = make([]T, r.dictionary.count)
		if err := readWith(r.dictionary.newDecoder(r.leaf.withoutNulls()), entries); err != nil {
			return err
		}
		r.entries = entries
	}
	codes := r.codes[:len(out)]
	r.indices.read(codes)
	for i, code := range codes {
		if uint(code) >= uint(len(entries)) {
			return damaged("a row has the code %d, for a dictionary of %d values", code, len(entries))
		}
		out[i] = entries[code]
	}
	return nil
}

func readWith[T any](decoder file.ColumnChunkReader, out []T) error {
	_, n, err := decoder.(interface {
		ReadBatchInPage(n int64, out []T, definitions, repetitions []int16) (rows int64, values int, _ error)
	}).ReadBatchInPage(int64(len(out)), out, nil, nil)
	if err != nil || n != len(out) {
		return damaged("a page cannot be decoded: %v", cmp.Or(err, io.ErrUnexpectedEOF))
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
	if r.unpaged = r.file.groupRows(g); r.unpaged == 0 {
		return nil
	}
	r.dictionary, r.entries, r.texts = page{}, nil, nil
	return r.pages.start(r.file, r.leaf, g)
}

func (r *columnReader) turnPage() error {
	p, err := r.pages.next()
	if err != nil {
		return err
	}
	if p.isDictionary {
		return r.setDictionary(p)
	}
	if p.count < 0 || int64(p.count) > r.unpaged {
		return damaged("a page claims %d rows, where %d are left", p.count, r.unpaged)
	}
	r.inPage, r.unpaged = p.count, r.unpaged-int64(p.count)
	r.levels, r.indices, r.decoder = runs{data: p.levels, width: 1}, runs{}, nil
	if p.encoding != parquet.Encodings.RLEDict && p.encoding != parquet.Encodings.PlainDict {
		r.decoder = p.newDecoder(r.leaf.withoutNulls())
		return p.checkDeltas(r.pages.budget)
	}
	if len(p.values) > 0 { // as they need not be if all rows are null
		if r.indices = (runs{data: p.values[1:], width: uint(p.values[0])}); r.indices.width > 32 {
			return damaged("a page has codes of %d bits", r.indices.width)
		}
	}
	return nil
}

func (r *columnReader) setDictionary(p page) error {
	if r.unpaged != r.file.groupRows(r.nextGroup-1) || r.dictionary.isDictionary {
		return damaged("a dictionary is not the first page")
	}
	r.dictionary = p
	if r.Type.Kind != table.StringKind || r.leaf.PhysicalType() != parquet.Types.ByteArray || p.count > mostCodes {
		return nil
	}
	entries := make([]parquet.ByteArray, p.count)
	if p.count > 0 {
		if err := readWith(p.newDecoder(r.leaf.withoutNulls()), entries); err != nil {
			return err
		}
	}
	var texts textBuilder
	for _, entry := range entries {
		texts.add(entry)
	}
	r.texts = new(texts.take())
	return nil
}
