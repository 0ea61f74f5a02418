package arrowfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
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
	v2Nulls, v2Encoding, v2LevelBytes                = 2, 4, 5
	v2RepetitionBytes, v2Compressed                  = 6, 7
)

func (p *pageReader) start(f *parquetFile, l leaf, group int) error {
	chunk, err := f.meta.RowGroup(group).ColumnChunk(l.index)
	if err != nil {
		return err
	}
	if rows := f.starts[group+1] - f.starts[group]; chunk.NumValues() != rows || chunk.Type() != l.PhysicalType() {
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

// next returns a dictionary page, or a data page that is valid until the next call.
func (p *pageReader) next() (file.Page, error) {
	for {
		h, err := p.readStored()
		if err != nil {
			return nil, err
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
	p.stored, p.content = resized(p.stored, int(stored)), resized(p.content, int(size))
	if _, err := io.ReadFull(p.in, p.stored); err != nil {
		return nil, damaged("a page cannot be read: %v", err)
	}
	if h.outer.has[pageChecksum] && crc32.ChecksumIEEE(p.stored) != uint32(h.outer.value[pageChecksum]) {
		return nil, damaged("a page does not match its checksum")
	}
	return h, nil
}

func resized[T any](xs []T, n int) []T { return slices.Grow(xs[:0], n)[:n] }

// clipped keeps decoders from slicing beyond a page, into what is left of an earlier one.
func clipped(content []byte) *memory.Buffer { return memory.NewBufferBytes(slices.Clip(content)) }

func (p *pageReader) dictionaryPage(h *pageHeader) (file.Page, error) {
	n, content := h.inner.value[pageValues], make([]byte, len(p.content))
	if n < 0 || int(n) > len(content) {
		return nil, damaged("a dictionary of %d bytes claims %d values", len(content), n)
	}
	page := file.NewDictionaryPage(clipped(content), n, parquet.Encoding(h.inner.value[v1Encoding]))
	return page, p.codec.decompress(content, p.stored)
}

func (p *pageReader) pageV1(h *pageHeader) (file.Page, error) {
	if err := p.codec.decompress(p.content, p.stored); err != nil {
		return nil, err
	}
	n, values := h.inner.value[pageValues], p.content
	encoding, levels := parquet.Encoding(h.inner.value[v1Encoding]), parquet.Encoding(h.inner.value[v1LevelEncoding])
	if p.optional && levels == parquet.Encodings.RLE {
		values = values[4+int(binary.LittleEndian.Uint32(values)):]
	} else if p.optional {
		values = values[(int(n)+7)/8:]
	}
	page := file.NewDataPageV1(clipped(p.content), n, encoding, levels, levels, int32(len(p.content)))
	return page, p.checkDeltas(encoding, values)
}

func (p *pageReader) pageV2(h *pageHeader) (file.Page, error) {
	field := h.inner.value
	levels := int(field[v2RepetitionBytes]) + int(field[v2LevelBytes]) // which are never compressed
	if h.inner.has[v2Compressed] && field[v2Compressed] == 0 {
		p.content, p.stored = p.stored, p.content
	} else {
		copy(p.content, p.stored[:levels])
		if err := p.codec.decompress(p.content[levels:], p.stored[levels:]); err != nil {
			return nil, err
		}
	}
	n, encoding := field[pageValues], parquet.Encoding(field[v2Encoding])
	page := file.NewDataPageV2(clipped(p.content), n, field[v2Nulls], n, encoding,
		field[v2LevelBytes], field[v2RepetitionBytes], int32(len(p.content)), false)
	return page, p.checkDeltas(encoding, p.content[levels:])
}

// checkDeltas makes sure of the sizes by which arrow-go's delta decoders allocate.
func (p *pageReader) checkDeltas(encoding parquet.Encoding, values []byte) error {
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
		if block > 1<<20 || miniblocks > block || count > uint64(p.budget)/4 {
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

// A feed hands arrow-go's decoders one page at a time.
type feed struct {
	file.PageReader // nil: the decoders need only the methods below

	dictionary *file.DictionaryPage
	page       file.Page
	fresh      bool
}

func (f *feed) Next() bool {
	fresh := f.fresh
	f.fresh = false
	return fresh
}

func (f *feed) Page() file.Page                                  { return f.page }
func (f *feed) Err() error                                       { return nil }
func (f *feed) GetDictionaryPage() (*file.DictionaryPage, error) { return f.dictionary, nil }
