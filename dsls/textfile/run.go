package textfile

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/dsls/table"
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

// cells fills a buffer of the run's length with a column, and returns it.
func (r run) cells(buffer []csv.Cell, col int) []csv.Cell {
	r.part.Cells(buffer, r.start, col)
	return buffer
}

// convert returns a column of the run, or else its first misfit.
func (r run) convert(buffer []csv.Cell, col int, name string, how reading) (*table.Column, *misfit) {
	d, m := how.convert(r.cells(buffer, col))
	if m != nil {
		return nil, &misfit{r.start + m.row, col, m.cause}
	}
	c, err := table.NewColumn(name, d)
	if err != nil {
		return nil, &misfit{r.start, col, err}
	}
	return c, nil
}

// eachRun calls do on all cores, with the index of each run and a buffer for its cells.
func eachRun(runs []run, do func(i int, buffer []csv.Cell)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(runs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			buffer := make([]csv.Cell, runs[0].len()+1) // their lengths differ by at most one
			for i := int(next.Add(1)) - 1; i < len(runs); i = int(next.Add(1)) - 1 {
				do(i, buffer[:runs[i].len()])
			}
		})
	}
	workers.Wait()
}
