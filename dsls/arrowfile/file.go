// Package arrowfile reads and writes tables as Parquet and Arrow.
package arrowfile

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// ReadFile returns the named columns of a Parquet file, or all if none is named.
func ReadFile(ctx context.Context, path string, columns ...string) (*table.Table, error) {
	f, err := file.OpenParquetFile(path, false)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{BatchSize: 1 << 17}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	var indices []int
	for _, name := range columns {
		k := f.MetaData().Schema.ColumnIndexByName(name)
		if k < 0 {
			return nil, fmt.Errorf("%s: there is no column %q", path, name)
		}
		indices = append(indices, k)
	}
	batches, err := r.GetRecordReader(ctx, indices, nil)
	if err != nil {
		return nil, err
	}
	var parts []*table.Table
	for batches.Next() {
		part, err := FromArrow(batches.RecordBatch())
		if err == nil {
			part, err = table.Concat(part)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if err := batches.Err(); err != nil {
		return nil, err
	}
	return table.Concat(parts...)
}
