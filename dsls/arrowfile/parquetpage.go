package arrowfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

// A pageReader reads the pages of one column in one row group. Unlike arrow-go's, it verifies
// checksums, believes no size unchecked, and keeps its buffers from one row group to the next.
type pageReader struct {
	in       *bufio.Reader
	headers  thriftReader
	size     int64 // of all the pages
	codec    codec
	budget   budget
	optional bool // whether pages have definition levels

	stored, content []byte
}

// A pageHeader is Parquet's PageHeader, and the header within it for the page's type.
type pageHeader struct{ outer, inner scalars }

// The ids of their fields, from parquet.thrift.
const (
	pageType, pageSize, pageStoredSize, pageChecksum = 1, 2, 3, 4
	pageValues                                       = 1
	v1Encoding, v1LevelEncoding                      = 2, 3
	v2Encoding, v2LevelBytes                         = 4, 5
	v2RepetitionBytes, v2Compressed                  = 6, 7
)

func (p *pageReader) start(f *parquetFile, l leaf, group int) error {
	chunk, err := f.meta.RowGroup(group).ColumnChunk(l.index)
	if err != nil {
		return err
	}
	if rows := f.groupRows(group); chunk.NumValues() != rows || chunk.Type() != l.PhysicalType() {
		return damaged("row group %d has %d values of type %v, not %d of type %v", group, chunk.NumValues(), chunk.Type(), rows, l.PhysicalType())
	}
	if chunk.FilePath() != "" {
		return errors.New("its pages are in another file")
	}
	offset := chunk.DataPageOffset()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		offset = min(offset, chunk.DictionaryPageOffset())
	}
	const slack = 100 // old writers left the dictionary's header out of the size
	p.size = min(chunk.TotalCompressedSize()+slack, f.bytes.Size()-offset)
	pages, err := section(f.bytes, offset, p.size)
	if err != nil {
		return err
	}
	if p.in == nil {
		p.in = bufio.NewReaderSize(nil, 16<<10)
	}
	p.in.Reset(pages)
	p.headers = newThriftReader(&thrift.StreamTransport{Reader: p.in})
	p.budget, p.optional = budgetFor(f.bytes), l.MaxDefinitionLevel() > 0
	p.codec, err = parquetCodec(chunk.Compression())
	return err
}

// A page is a dictionary or a run of rows. The latter is valid until the next page is read.
type page struct {
	isDictionary bool
	count        int // of entries or of rows
	encoding     parquet.Encoding
	levels       []byte // runs of one bit: whether each row has a value
	values       []byte
}

func (p *pageReader) next() (page, error) {
	for {
		h, err := p.readStored()
		if err != nil {
			return page{}, err
		}
		switch file.PageType(h.outer.value[pageType]) {
		case file.PageTypeDictionaryPage:
			return p.dictionaryPage(h)
		case file.PageTypeDataPage:
			return p.pageV1(h)
		case file.PageTypeDataPageV2:
			return p.pageV2(h)
		}
	}
}

// readStored reads a header, and the page as it is in the file.
func (p *pageReader) readStored() (*pageHeader, error) {
	h := new(pageHeader)
	err := p.headers.fields(func(id int16, t thrift.TType) error {
		if t == thrift.STRUCT {
			return p.headers.scalars(&h.inner)
		}
		return p.headers.scalar(&h.outer, id, t)
	})
	if err != nil {
		return nil, damaged("a page header cannot be read: %v", err)
	}
	size, stored := h.outer.value[pageSize], h.outer.value[pageStoredSize]
	if stored < 0 || int64(stored) > p.size {
		return nil, damaged("a page claims %d of the column's %d bytes", stored, p.size)
	}
	if err := p.budget.allow(int64(size)); err != nil {
		return nil, err
	}
	p.stored, p.content = resized(p.stored, int(stored)), resized(p.content, int(size)+overread)[:size]
	if _, err := io.ReadFull(p.in, p.stored); err != nil {
		return nil, damaged("a page cannot be read: %v", err)
	}
	if h.outer.has[pageChecksum] && crc32.ChecksumIEEE(p.stored) != uint32(h.outer.value[pageChecksum]) {
		return nil, damaged("a page does not match its checksum")
	}
	return h, nil
}

func resized[T any](xs []T, n int) []T { return slices.Grow(xs[:0], n)[:n] }

func (p *pageReader) dictionaryPage(h *pageHeader) (page, error) {
	out := page{isDictionary: true, count: int(h.inner.value[pageValues]), values: make([]byte, len(p.content))}
	if out.count < 0 || out.count > len(out.values) {
		return out, damaged("a dictionary of %d bytes claims %d values", len(out.values), out.count)
	}
	return out, p.codec.decompress(out.values, p.stored)
}

func (p *pageReader) pageV1(h *pageHeader) (page, error) {
	field := h.inner.value
	out := page{count: int(field[pageValues]), encoding: parquet.Encoding(field[v1Encoding]), values: p.content}
	if err := p.codec.decompress(p.content, p.stored); err != nil || !p.optional {
		return out, err
	}
	switch encoding := parquet.Encoding(field[v1LevelEncoding]); encoding {
	case parquet.Encodings.RLE:
		end := 4 + int(binary.LittleEndian.Uint32(p.content))
		out.levels, out.values = p.content[4:end], p.content[end:]
	case parquet.Encodings.BitPacked:
		end := (out.count + 7) / 8
		out.values = p.content[end:]
		out.levels = asPackedRun(p.content[:end])
	default:
		return out, damaged("a page has levels in the encoding %v", encoding)
	}
	return out, nil
}

// asPackedRun converts levels from the encoding that old writers used, with the highest bit first.
func asPackedRun(levels []byte) []byte {
	run := binary.AppendUvarint(nil, uint64(len(levels))<<1|1)
	return slices.Grow(append(run, mapped(levels, bits.Reverse8)...), overread)
}

func (p *pageReader) pageV2(h *pageHeader) (page, error) {
	field, codec := h.inner.value, p.codec
	if h.inner.has[v2Compressed] && field[v2Compressed] == 0 {
		codec = uncompressed
	}
	start := int(field[v2RepetitionBytes])
	end := start + int(field[v2LevelBytes])
	out := page{
		count: int(field[pageValues]), encoding: parquet.Encoding(field[v2Encoding]),
		levels: p.content[start:end], values: p.content[end:],
	}
	copy(out.levels, p.stored[start:end]) // levels are never compressed
	return out, codec.decompress(out.values, p.stored[end:])
}

// checkDeltas makes sure of the sizes by which arrow-go's delta decoders allocate.
func (p page) checkDeltas(most budget) error {
	encoding, values := p.encoding, p.values
	twice := encoding == parquet.Encodings.DeltaByteArray // lengths of prefixes, then of suffixes
	if !twice && encoding != parquet.Encodings.DeltaBinaryPacked && encoding != parquet.Encodings.DeltaLengthByteArray {
		return nil
	}
	varint := func() uint64 {
		x, n := binary.Uvarint(values)
		values = values[n:]
		return x
	}
	for {
		block, miniblocks, count, _ := varint(), varint(), varint(), varint()
		if block > 1<<20 || miniblocks > block || count > uint64(most)/4 {
			return damaged("a page claims %d deltas in blocks of %d", count, block)
		}
		if !twice || miniblocks == 0 {
			return nil
		}
		for done := uint64(1); done < count; {
			varint()
			widths := values[:miniblocks]
			for values = values[miniblocks:]; len(widths) > 0 && done < count; widths = widths[1:] {
				values = values[block/miniblocks*uint64(widths[0])/8:]
				done += block / miniblocks
			}
		}
		twice = false
	}
}

// newDecoder returns arrow-go's reader of the page's values, which must not be dictionary indices.
// The column must be described as having no nulls.
func (p page) newDecoder(c *schema.Column) file.ColumnChunkReader {
	values := memory.NewBufferBytes(slices.Clip(p.values))
	only := file.NewDataPageV1(values, int32(p.count), p.encoding, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(p.values)))
	return file.NewColumnReader(c, &onePage{page: only}, memory.DefaultAllocator, nil) //nolint:staticcheck // nothing else exports the decoders
}

// onePage is as much of a file.PageReader as arrow-go's decoders use.
type onePage struct {
	file.PageReader
	page  file.Page
	turns int
}

func (p *onePage) Next() bool      { p.turns++; return p.turns == 1 }
func (p *onePage) Page() file.Page { return p.page }
func (p *onePage) Err() error      { return nil }
