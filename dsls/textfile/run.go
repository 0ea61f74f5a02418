package textfile

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-dsl/kiln/dsls/internal/delimited"
)

// runBytes keeps a run in the second cache while its columns are read in turn.
const runBytes = 192 << 10

// A run is the rows of a part that one core works on at a time.
type run struct {
	part       part
	start, end int
}

// runsOf divides a part into runs of about size bytes. A part with no rows gives one empty run.
func runsOf(p part, size int) []run {
	n := max(min((p.size()+size-1)/size, p.Len()), 1)
	runs := make([]run, n)
	for i := range runs {
		runs[i] = run{p, i * p.Len() / n, (i + 1) * p.Len() / n}
	}
	return runs
}

func (r run) len() int  { return r.end - r.start }
func (r run) size() int { return r.part.size() * r.len() / max(r.part.Len(), 1) }

// A workspace is the memory that one core reuses from column to column.
type workspace struct {
	cells    []delimited.Cell
	integers []int64
}

// fetch returns the cells of a column, which last until the next call.
func (w *workspace) fetch(r run, col int) []delimited.Cell {
	w.cells = slices.Grow(w.cells[:0], r.len())[:r.len()]
	r.part.Cells(w.cells, r.start, col)
	return w.cells
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// eachRun calls do on all cores, with the index of each run.
func eachRun(runs []run, do func(i int, w *workspace)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(runs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			w := workspaces.Get().(*workspace)
			defer workspaces.Put(w)
			for i := int(next.Add(1)) - 1; i < len(runs); i = int(next.Add(1)) - 1 {
				do(i, w)
			}
		})
	}
	workers.Wait()
}
