package arrowfile

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/kiln-dsl/kiln/dsls/table"
)

type parquetFile struct {
	bytes  *io.SectionReader
	meta   *metadata.FileMetaData
	leaves []leaf  // for each top-level column
	starts []int64 // the first row of each row group, and then the number of rows

	first, end int // of the row groups that are read
}

// A leaf is a column that has its own pages.
type leaf struct {
	*schema.Column
	index   int // among all leaves, with those of nested columns
	meaning arrow.DataType
}

// withoutNulls describes the column to a decoder that is to see only its values.
func (l leaf) withoutNulls() *schema.Column {
	return schema.NewColumn(l.SchemaNode().(*schema.PrimitiveNode), 0, 0)
}

func openParquet(r *io.SectionReader) (format, []column, error) {
	footer, err := readFooter(r, int64(len("PAR1")))
	if err != nil {
		return nil, nil, err
	}
	f := &parquetFile{bytes: r, starts: []int64{0}}
	if err = checkFooter(footer); err == nil {
		f.meta, err = metadata.NewFileMetaData(footer, nil)
	}
	if err != nil {
		return nil, nil, damaged("the footer cannot be read: %v", err)
	}
	for g, group := range f.meta.RowGroups {
		end := f.starts[g] + group.NumRows
		if end < f.starts[g] || len(group.Columns) != f.meta.Schema.NumColumns() {
			return nil, nil, damaged("row group %d has %d rows and %d columns", g, group.NumRows, len(group.Columns))
		}
		f.starts = append(f.starts, end)
	}
	if f.rows() != f.meta.NumRows {
		return nil, nil, damaged("the file claims %d rows, and its row groups %d", f.meta.NumRows, f.rows())
	}
	return f, f.describe(), nil
}

func (f *parquetFile) rows() int64 { return f.starts[len(f.starts)-1] }

func (f *parquetFile) keep(s share) {
	f.first, f.end = 0, 0
	for g := range f.meta.RowGroups {
		place := s.place(f.starts[g]+f.groupRows(g)/2, max(f.rows(), 1))
		if place < 0 {
			f.first = g + 1
		}
		if place <= 0 {
			f.end = g + 1
		}
	}
}

func (f *parquetFile) keptRows() int64 { return f.starts[f.end] - f.starts[f.first] }

func (f *parquetFile) groupRows(g int) int64 { return f.starts[g+1] - f.starts[g] }

func (f *parquetFile) describe() []column {
	root := f.meta.Schema.Root()
	columns, leaves := make([]column, root.NumFields()), 0
	f.leaves = make([]leaf, len(columns))
	for k := range columns {
		node, c, l := root.Field(k), &columns[k], &f.leaves[k]
		c.Name, c.index, c.refusal = node.Name(), k, errNested
		if node.Type() == schema.Primitive && node.RepetitionType() != parquet.Repetitions.Repeated {
			l.Column, l.index = f.meta.Schema.Column(leaves), leaves
			if l.meaning, c.refusal = meaningOf(l.Column); c.refusal == nil {
				c.Type, c.refusal = typeOf(l.meaning)
			}
		}
		leaves += countLeaves(node)
	}
	return columns
}

func countLeaves(node schema.Node) (n int) {
	group, ok := node.(*schema.GroupNode)
	if !ok {
		return 1
	}
	for k := range group.NumFields() {
		n += countLeaves(group.Field(k))
	}
	return n
}

// meaningOf returns an Arrow type that says how to understand the column's physical values.
func meaningOf(c *schema.Column) (arrow.DataType, error) {
	switch t := c.LogicalType().(type) {
	case schema.DecimalLogicalType:
		return &arrow.Decimal128Type{Precision: t.Precision(), Scale: t.Scale()}, nil
	case schema.DateLogicalType:
		return arrow.FixedWidthTypes.Date32, nil
	case schema.TimestampLogicalType:
		units := map[schema.TimeUnitType]arrow.TimeUnit{
			schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond,
		}
		if unit, ok := units[t.TimeUnit()]; ok {
			return &arrow.TimestampType{Unit: unit}, nil
		}
		return nil, unsupported(t)
	case schema.IntLogicalType:
		if !t.IsSigned() && t.BitWidth() >= 32 {
			return integerType(int32(t.BitWidth()), false), nil
		}
	case schema.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16, nil
	case schema.NullLogicalType:
		if c.PhysicalType() == parquet.Types.Int32 {
			return arrow.Null, nil
		}
	case schema.TimeLogicalType, schema.IntervalLogicalType:
		return nil, unsupported(t)
	}
	switch c.PhysicalType() {
	case parquet.Types.Boolean:
		return arrow.FixedWidthTypes.Boolean, nil
	case parquet.Types.Int32, parquet.Types.Int64:
		return arrow.PrimitiveTypes.Int64, nil
	case parquet.Types.Int96:
		return arrow.FixedWidthTypes.Timestamp_us, nil
	case parquet.Types.Float, parquet.Types.Double:
		return arrow.PrimitiveTypes.Float64, nil
	case parquet.Types.ByteArray, parquet.Types.FixedLenByteArray:
		return arrow.BinaryTypes.Binary, nil
	}
	return nil, unsupported(c.PhysicalType())
}

// size returns how many bytes the column claims to have before compression.
func (f *parquetFile) size(c column) (bytes int64) {
	for _, group := range f.meta.RowGroups {
		if chunk := group.Columns[f.leaves[c.index].index].MetaData; chunk != nil {
			bytes += chunk.TotalUncompressedSize
		}
	}
	return bytes
}

// largestFirst returns the indices of the columns in the order that keeps all cores busy to the end.
func (f *parquetFile) largestFirst(columns []column) []int {
	sizes, order := mapped(columns, f.size), make([]int, len(columns))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(j, k int) int { return cmp.Compare(sizes[k], sizes[j]) })
	return order
}

// readAll makes a job of each column in each row group. The last job of a column puts it together,
// so that the pieces of only a few columns are held at a time.
func (f *parquetFile) readAll(ctx context.Context, columns []column) (*table.Table, error) {
	if f.keptRows() == 0 {
		return table.Empty(fieldsOf(columns))
	}
	groups, order := f.end-f.first, f.largestFirst(columns)
	pieces := make([][]*table.Table, len(columns)*groups)
	finished := make([]atomic.Int64, len(columns))
	whole := make([]*table.Column, len(columns))
	err := inParallel(ctx, len(pieces), func(ctx context.Context, job int) (err error) {
		k, g := order[job/groups], job%groups
		r := f.newColumnReader(columns[k], f.first+g)
		defer r.release()
		own := pieces[k*groups:][:groups]
		if own[g], err = r.read(ctx, f.groupRows(f.first+g)); err != nil || finished[k].Add(1) < int64(groups) {
			return err
		}
		whole[k], err = join(slices.Concat(own...))
		clear(own)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.New(whole...)
}

// join returns the compact column of pieces that have one column each.
func join(pieces []*table.Table) (*table.Column, error) {
	t, err := table.Concat(pieces...)
	if err != nil {
		return nil, err
	}
	return t.Columns()[0], nil
}

type parquetScanner struct {
	readers         []*columnReader
	order           []int
	batchRows, left int64
}

func (f *parquetFile) scan(columns []column, batchRows int) scanner {
	s := &parquetScanner{order: f.largestFirst(columns), left: f.keptRows()}
	rowBytes := int64(0)
	for _, c := range columns {
		s.readers = append(s.readers, f.newColumnReader(c, f.first))
		rowBytes += f.size(c) / max(f.rows(), 1)
	}
	s.batchRows = min(int64(batchRows), rowsThatFit(rowBytes))
	return s
}

func (s *parquetScanner) next(ctx context.Context) (*table.Table, error) {
	rows := min(s.batchRows, s.left)
	if rows == 0 {
		return nil, errNoMoreRows
	}
	s.left -= rows
	columns := make([]*table.Column, len(s.readers))
	err := inParallel(ctx, len(columns), func(ctx context.Context, job int) error {
		k := s.order[job]
		pieces, err := s.readers[k].read(ctx, rows)
		if err == nil {
			columns[k], err = join(pieces)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.New(columns...)
}
