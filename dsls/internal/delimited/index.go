package delimited

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// A block indexes the records that start in one stretch of the text.
type block struct {
	start, next int      // offsets of its first record and of the next block's
	row, line   int      // its first row in the table, and the line at start
	lineCount   int      // up to next
	bounds      []uint32 // for each row, what dialect.scan gives, from start
	lines       []uint32 // for each row, from line
	fault       *fault   // what ended the block early
}

func (b *block) len() int { return len(b.lines) }

// index finds the cells of text[start:], up to the first fault.
//
// Whether a line starts a record depends on all the quotes before it. So each block guesses its
// start, and is scanned again if the block before turns out to end elsewhere.
func (t *Table) index(ctx context.Context, text string, start, blockSize int) (*fault, error) {
	blocks := make([]block, (len(text)-start+blockSize-1)/blockSize)
	limit := func(i int) int { return min(start+(i+1)*blockSize, len(text)) }
	inParallel(len(blocks), func(i int) {
		if blocks[i].start = -1; ctx.Err() == nil {
			blocks[i] = t.guessBlock(text, start+i*blockSize, limit(i))
		}
	})
	at, line := start, t.lineAt(start)
	for i, b := range blocks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if b.start != at {
			b = t.scanBlock(text, at, limit(i))
		}
		b.row, b.line = t.rows, line
		if b.len() > 0 {
			t.blocks = append(t.blocks, b)
		}
		at, line, t.rows = b.next, line+b.lineCount, t.rows+b.len()
		if b.fault != nil {
			return b.fault, nil
		}
	}
	return nil, nil
}

// guessBlock scans from the first line in text[from:limit] that reads as a row of the table.
func (t *Table) guessBlock(text string, from, limit int) block {
	const tries = 16
	at := from
	if from > 0 {
		at = nextLine(text[:limit], from-1)
	}
	for range tries {
		if at >= limit {
			break
		}
		if t.scanBlock(text, at, at+1).fault == nil {
			return t.scanBlock(text, at, limit)
		}
		at = nextLine(text[:limit], at)
	}
	return block{start: -1}
}

// scanBlock indexes the records that start in text[start:limit].
func (t *Table) scanBlock(text string, start, limit int) block {
	b := block{start: start, next: start}
	if start >= limit {
		return b
	}
	rows := 1 + min(countLines(text[start:limit]), (limit-start)/t.fields)
	b.bounds, b.lines = make([]uint32, 0, rows*(t.fields+1)), make([]uint32, 0, rows)
	for b.next < limit {
		if t.dialect.isBlank(text, b.next) {
			b.next, b.lineCount = nextLine(text, b.next), b.lineCount+1
			continue
		}
		var f *fault
		bounds, next := t.dialect.scanBare(text, b.next, start, b.bounds)
		lines := 1
		if bounds == nil {
			bounds, next, lines, f = t.dialect.scan(text, b.next, start, b.bounds)
		}
		if cells := len(bounds) - len(b.bounds) - 1; f == nil && cells != t.fields {
			f = t.dialect.misfit(b.next, cells, t.fields)
		}
		if b.fault = f; f != nil {
			break
		}
		b.bounds, b.lines = bounds, append(b.lines, uint32(b.lineCount))
		b.next, b.lineCount = next, b.lineCount+lines
	}
	return b
}

// misfit is the fault of a record with the wrong number of cells.
func (d *dialect) misfit(offset, cells, fields int) *fault {
	advice := "fill in the row, or set the skip or footer option if it is not part of the table"
	if cells > fields {
		advice = fmt.Sprintf("put quotes around a cell that holds %q, or set the separator, skip or footer option", d.separator)
	}
	return faultf(offset, min(cells, fields)+1, "the number of cells is %d here and %d in other rows; %s", cells, fields, advice)
}

// inParallel calls do with 0 to n-1, on all cores.
func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
