package arrowfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/kiln-dsl/kiln/dsls/table"
)

const (
	arrowMagic    = "ARROW1\x00\x00"
	messageMarker = "\xff\xff\xff\xff"
)

// An ipcFile is Arrow's file format or its stream format. arrow-go's reader for those takes whole
// record batches, with all their columns, and allocates by counts that it has not checked.
type ipcFile struct {
	bytes  *io.SectionReader
	fields []ipcField
	end    place // after the last field

	// Of a file, the offsets of all messages, with the dictionaries first. Of a stream, the offset
	// of the first after the schema.
	offsets  []int64
	isStream bool
	share    share
}

func (f *ipcFile) keep(s share) { f.share = s }

// A message is a schema, a dictionary or a record batch.
type message struct {
	kind   byte
	header flat
	body   *io.SectionReader
	end    int64
}

const schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3

func openArrowFile(r *io.SectionReader) (format, []column, error) {
	const schema, dictionaries, batches, blockWords = 1, 2, 3, 3
	bytes, err := readFooter(r, int64(len("ARROW1")))
	if err != nil {
		return nil, nil, err
	}
	f, footer := &ipcFile{bytes: r}, flatRoot(bytes)
	blocks := append(footer.int64s(dictionaries, blockWords), footer.int64s(batches, blockWords)...)
	for i := 0; i < len(blocks); i += blockWords {
		f.offsets = append(f.offsets, blocks[i])
	}
	columns, err := f.readSchema(footer.table(schema))
	return f, columns, err
}

func openArrowStream(r *io.SectionReader) (format, []column, error) {
	f := &ipcFile{bytes: r, isStream: true}
	m, err := f.readMessage(0)
	if err != nil {
		return nil, nil, err
	}
	if m == nil || m.kind != schemaMessage {
		return nil, nil, damaged("the stream does not begin with a schema")
	}
	f.offsets = []int64{m.end}
	columns, err := f.readSchema(m.header)
	return f, columns, err
}

// readMessage returns nil for the mark that ends a stream.
func (f *ipcFile) readMessage(offset int64) (*message, error) {
	const kind, header, bodyLength = 1, 2, 3
	prefix, err := readAt(f.bytes, offset, 8)
	if err != nil {
		return nil, err
	}
	if string(prefix[:4]) != messageMarker {
		return nil, damaged("there is no message at offset %d", offset)
	}
	size := int64(binary.LittleEndian.Uint32(prefix[4:]))
	if size == 0 {
		return nil, nil
	}
	bytes, err := readAt(f.bytes, offset+8, size)
	if err != nil {
		return nil, err
	}
	root, start := flatRoot(bytes), offset+8+size
	body, err := section(f.bytes, start, root.GetInt64Slot(slot(bodyLength), 0))
	if err != nil {
		return nil, err
	}
	return &message{root.GetByteSlot(slot(kind), 0), root.table(header), body, start + body.Size()}, nil
}

func (f *ipcFile) readAll(ctx context.Context, columns []column) (*table.Table, error) {
	var parts []*table.Table
	for batches := f.scan(columns, defaultBatchRows); ; {
		part, err := batches.next(ctx)
		switch {
		case err == nil:
			parts = append(parts, part)
		case !errors.Is(err, errNoMoreRows):
			return nil, err
		case len(parts) == 0:
			return table.Empty(fieldsOf(columns))
		case len(parts) == 1:
			return parts[0], nil
		default:
			return table.Concat(parts...)
		}
	}
}

type ipcScanner struct {
	*ipcFile
	columns      []column
	batchRows    int64
	pending      []int64 // offsets of messages
	dictionaries map[int64]arrow.Array
	row          int64 // in the file

	// The current record batch.
	arrays     []*storedArray
	done, rows int64
	rowBytes   int64
}

func (f *ipcFile) scan(columns []column, batchRows int) scanner {
	return &ipcScanner{ipcFile: f, columns: columns, batchRows: int64(batchRows), pending: f.offsets, dictionaries: map[int64]arrow.Array{}}
}

// next cuts long record batches apart, and puts short ones together.
func (s *ipcScanner) next(ctx context.Context) (*table.Table, error) {
	var pieces []*table.Table
	for rows := int64(0); s.done < s.rows || len(s.pending) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.done == s.rows {
			if err := s.turnMessage(); err != nil {
				return nil, err
			}
			continue
		}
		n := min(min(s.batchRows, rowsThatFit(s.rowBytes))-rows, s.rows-s.done)
		if n <= 0 {
			break
		}
		piece, err := s.piece(ctx, n)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
		rows, s.done, s.row = rows+n, s.done+n, s.row+n
	}
	if len(pieces) == 0 {
		return nil, errNoMoreRows
	}
	return table.Concat(pieces...)
}

func (s *ipcScanner) piece(ctx context.Context, rows int64) (*table.Table, error) {
	columns := make([]*table.Column, len(s.columns))
	err := inParallel(ctx, len(columns), func(_ context.Context, k int) error {
		c := s.columns[k]
		a, err := try(func() (arrow.Array, error) { return s.slice(k, rows) })
		if err != nil {
			return inColumn(c.Name, s.row, err)
		}
		columns[k], err = columnOf(c.Name, a, s.row)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.New(columns...)
}

// slice returns the next rows of the column k.
func (s *ipcScanner) slice(k int, rows int64) (arrow.Array, error) {
	a, err := s.arrays[k].slice(s.done, s.done+rows)
	field := s.fields[s.columns[k].index]
	if err != nil || field.indices == nil {
		return a, err
	}
	dictionary, ok := s.dictionaries[field.dictionary]
	if !ok { // as it may be while all rows are null
		dictionary = array.MakeArrayOfNull(memory.DefaultAllocator, field.values, 0)
	}
	return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: field.indices, ValueType: field.values}, a, dictionary), nil
}

func (s *ipcScanner) turnMessage() error {
	m, err := s.readMessage(s.pending[0])
	if err != nil {
		return err
	}
	s.pending = s.pending[1:]
	switch {
	case m == nil && s.isStream:
		return nil
	case m == nil || m.kind != batchMessage && m.kind != dictionaryMessage:
		return damaged("a message is neither a record batch nor a dictionary")
	case s.isStream:
		s.pending = []int64{m.end}
	}
	if m.kind == dictionaryMessage {
		return s.readDictionary(m)
	}
	batch, err := s.recordBatch(m.header, m.body, s.end)
	if err != nil {
		return err
	}
	if s.share.place(m.end-1-m.body.Size()/2, s.bytes.Size()) != 0 {
		s.row += batch.rows
		return nil
	}
	s.arrays, s.done, s.rows, s.rowBytes = s.arrays[:0], 0, batch.rows, 0
	for _, c := range s.columns {
		field := s.fields[c.index]
		a, err := batch.array(cmp.Or(field.indices, field.values), field.place)
		if err != nil {
			return inColumn(c.Name, s.row, err)
		}
		s.arrays = append(s.arrays, a)
		s.rowBytes += a.size() / max(s.rows, 1)
	}
	return nil
}

func (s *ipcScanner) readDictionary(m *message) error {
	const id, data, isDelta = 0, 1, 2
	which := m.header.GetInt64Slot(slot(id), 0)
	k := slices.IndexFunc(s.columns, func(c column) bool {
		return s.fields[c.index].indices != nil && s.fields[c.index].dictionary == which
	})
	if k < 0 {
		return nil
	}
	t := s.fields[s.columns[k].index].values
	batch, err := s.recordBatch(m.header.table(data), m.body, placeAfter(t))
	if err != nil {
		return err
	}
	stored, err := batch.array(t, place{})
	if err != nil {
		return err
	}
	entries, err := stored.slice(0, batch.rows)
	if earlier, ok := s.dictionaries[which]; ok && err == nil && m.header.GetBoolSlot(slot(isDelta), false) {
		entries, err = array.Concatenate([]arrow.Array{earlier, entries}, memory.DefaultAllocator)
	}
	s.dictionaries[which] = entries
	return err
}
