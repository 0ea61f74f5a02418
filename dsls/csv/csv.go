// Package csv reads delimited text as people save it. It works out the encoding, the separator, the
// decimal mark, the header, and the titles and notes around the table. Where a file could be read
// in two ways, the error names the line, the column and the option that settles it.
//
// Reading indexes the cells in parallel, and a column is converted only when it is asked for. For
// typed columns, or a file that does not fit in memory, use package textfile. docs/files.md has the rules.
package csv

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// ReadFile reads the table in a file, as [Read] does.
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	t, err := Read(ctx, path, f, opts)
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return t, nil
}

// Read reads a table, which may be compressed with gzip. The name is for errors.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*Table, error) {
	t, err := delimited.Read(ctx, name, r, delimited.Options(opts))
	if err != nil {
		return nil, err
	}
	return &Table{t}, nil
}

// An Error says where and why a file could not be read. The readers return a pointer to one, which
// wraps its cause. It has these fields:
//
//	File   string
//	Line   int // from 1, or 0 if the cause is not in one place
//	Column int // the cell in its row, from 1, or 0 along with Line
//	Err    error
type Error = delimited.Error
