package arrowfile

import (
	"cmp"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// writtenRows is the length of the row groups and record batches that are written.
const writtenRows = 1 << 17

// WriteParquet writes the table as Parquet, compressed with Snappy, in the types of [ToArrow]. It
// does not close w.
func WriteParquet(w io.Writer, t *table.Table) error {
	return write(w, t, func(w io.Writer, schema *arrow.Schema) (batchWriter, error) {
		properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
		return pqarrow.NewFileWriter(schema, w, properties, pqarrow.DefaultWriterProps())
	})
}

// WriteArrow writes the table in Arrow's IPC file format, uncompressed, in the types of [ToArrow].
// It does not close w.
func WriteArrow(w io.Writer, t *table.Table) error {
	return write(w, t, func(w io.Writer, schema *arrow.Schema) (batchWriter, error) {
		return ipc.NewFileWriter(w, ipc.WithSchema(schema))
	})
}

type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func write(w io.Writer, t *table.Table, start func(io.Writer, *arrow.Schema) (batchWriter, error)) error {
	if err := checkText(t); err != nil {
		return err
	}
	out, schema := &sink{to: w}, schemaOf(t)
	batches, err := start(out, schema)
	if err != nil {
		return err
	}
	for from := 0; from < t.Len() && err == nil && out.err == nil; from += writtenRows {
		err = batches.Write(batchOf(t, schema, from, min(from+writtenRows, t.Len())))
	}
	closing := batches.Close()
	return cmp.Or(out.err, err, closing)
}

// A sink keeps its writer's first error to itself, since arrow-go panics at some and drops others.
// It also hides any Close method.
type sink struct {
	to  io.Writer
	err error
}

func (s *sink) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.to.Write(p)
	}
	return len(p), nil
}
