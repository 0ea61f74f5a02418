package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
	"github.com/kiln-dsl/kiln/dsls/internal/plaintext"
)

// A part is some consecutive rows of a file, split into cells.
type part interface {
	// Len returns the number of rows.
	Len() int
	// Cells fills cells with those of a column, from a row on. A null is the zero cell.
	Cells(cells []delimited.Cell, row, col int)
	// CellError returns an error at a cell. The cause continues a sentence about it.
	CellError(row, col int, cause error) error
	// size returns the bytes of text in the rows.
	size() int
	// names returns the names of the columns, in view of [Options.Names]. Another part may have more
	// columns at the right, which are null in this one.
	names(given []string) ([]string, error)
	// conventions are those of the file, if this is its first part.
	conventions() conventions
	// skipped returns the lines next to the rows that were left out.
	skipped() []csv.SkippedLine
}

// Conventions are what a file as a whole says about its cells.
type conventions struct {
	mark          byte // the decimal mark for columns that do not show theirs, or 0
	markIsGiven   bool // no column may have the other
	markIsAssumed bool // it is a point only by custom, which does not make "1,234" a thousand
	quotesAreText bool // a quoted cell is no number or bool
}

// parts makes a pass over the file, and stops after an error. It reads one part ahead, since reading
// keeps only one core busy.
func (f *File) parts(ctx context.Context) iter.Seq2[part, error] {
	type result struct {
		part part
		err  error
	}
	return func(yield func(part, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		results, stop := make(chan result), make(chan struct{})
		var reader sync.WaitGroup
		reader.Go(func() {
			defer close(results)
			for p, err := range f.readParts(ctx) {
				select {
				case results <- result{p, err}:
				case <-stop:
					return
				}
			}
		})
		defer reader.Wait() // for the file to be closed
		defer close(stop)
		defer cancel()
		for r := range results {
			if r.err == nil && ctx.Err() != nil {
				r.err = f.errorOf(ctx.Err())
			}
			if !yield(r.part, r.err) || r.err != nil {
				return
			}
		}
	}
}

func (f *File) readParts(ctx context.Context) iter.Seq2[part, error] {
	return func(yield func(part, error) bool) {
		file, err := f.input.open(ctx)
		if err != nil {
			yield(nil, f.errorOf(err))
			return
		}
		defer func() { _ = file.Close() }() // it was only read
		if f.stretch != nil {
			f.stretch.partsOf(ctx, file)(yield)
			return
		}
		r, err := plaintext.Decompress(file)
		if err != nil {
			yield(nil, f.errorOf(err))
			return
		}
		if format := f.formatOf(r); format.isJSON {
			jsonParts(f.input.name, asUTF8(r), f.keys, 0)(yield)
		} else {
			delimitedParts(delimited.Parts(ctx, f.input.name, r, format.csv), format)(yield)
		}
	}
}

// A format is how a file divides into rows and cells.
type format struct {
	isJSON     bool
	csv        delimited.Options
	terminated bool // a separator follows each cell, even the last
}

// formatOf tells the format by the file's name, or else by its first bytes.
func (f *File) formatOf(r *bufio.Reader) format {
	opts := delimited.Options(f.opts.CSV)
	switch extension := extensionOf(f.input.name); {
	case extension == ".tbl":
		return format{csv: tblOptions(opts), terminated: true}
	case extension == ".jsonl" || extension == ".ndjson" || opts.Separator == 0 && startsWithObject(r):
		return format{isJSON: true}
	}
	if len(f.opts.Names) > 0 {
		opts.Header = cmp.Or(opts.Header, csv.NoHeader)
	}
	return format{csv: opts}
}

func extensionOf(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// objectStart also matches an array of objects, which must be refused as JSON and not misread as CSV.
var objectStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*("([^"\\]|\\.)*"\s*:|\}\s*\n)`)

func startsWithObject(r *bufio.Reader) bool {
	head, _ := r.Peek(r.Size()) // an error comes again with the next read
	text, _ := io.ReadAll(asUTF8(bytes.NewReader(head)))
	return objectStart.Match(text)
}
