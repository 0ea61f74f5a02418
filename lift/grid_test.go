package lift_test

import (
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

//kiln:lift
func timesTable(n, m int) [][]int {
	table := make([][]int, n)
	for i := range table {
		table[i] = make([]int, m)
		for j := range table[i] {
			table[i][j] = i * j
		}
	}
	return table
}

//kiln:lift
func editDistance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := 0; i <= len(a); i++ {
		cost[i] = make([]int, len(b)+1)
		cost[i][0] = i
	}
	for j := range cost[0] {
		cost[0][j] = j
	}
	for i := 1; i <= len(a); i++ {
		row, above := cost[i], cost[i-1]
		for j := 1; j <= len(b); j++ {
			row[j] = min(above[j], row[j-1], above[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = above[j-1]
			}
		}
	}
	return cost[len(a)][len(b)]
}

//kiln:lift
func like(rows [][]int) [][]int {
	grid := make([][]int, len(rows))
	for i := range rows {
		grid[i] = make([]int, len(rows[0]))
	}
	return grid
}

//kiln:lift
func diffuse(cells [][]int, steps int) [][]int {
	if steps == 5 {
		return nil
	}
	for range steps {
		next := like(cells)
		for i, row := range next {
			for j := range min(len(row), len(cells[i])) {
				row[j] = cells[i][j] + cells[0][j]
			}
		}
		cells = next
	}
	return cells
}

//kiln:lift
func swapsGrids(n, steps int) ([][]int, [][]int) {
	a, b := timesTable(n, 3), timesTable(n+1, 4)[1:]
	for range steps {
		for i := range a {
			b[i][2] += a[i][1]
			b[i][1]++
		}
		a, b = b, a
	}
	if steps > 6 {
		a = timesTable(2, steps)
	}
	a[0][0] = 7
	return a, b
}

//kiln:lift
func extended(n int) [][]int {
	grid := timesTable(n, 2)
	return append(append(grid, append(grid[0], 9)), timesTable(1, n)...)
}

func TestGrids(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{{editDistance, stagedEditDistance}, {diffuse, stagedDiffuse}, {swapsGrids, stagedSwapsGrids}, {extended, stagedExtended}} {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			p.sample(t)
		})
	}
	if e := (twins{timesTable, stagedTimesTable}).agree(t, 0).Explain(); e.InOrder != nil || !e.Loops[0].Parallel {
		t.Errorf("want it parallel:\n%v", e)
	}
}

//kiln:lift
func smoothed(u []int32, steps uint8) []int32 {
	n := len(u)
	for range steps % 8 {
		v := make([]int32, n)
		for i := range n {
			v[i] = u[max(i-1, 0)] + 3*u[min(i+1, n-1)]
		}
		u = v
	}
	return u
}

func TestRepeatedStencilIsTiled(t *testing.T) {
	t.Parallel()
	if testenv.Device() != "" {
		t.Skip("devices have no tiled form")
	}
	f := twins{smoothed, stagedSmoothed}.agreeOn(t, "c", 0)
	if e := f.Explain(); len(e.Loops) != 2 {
		t.Errorf("want the loop in two forms:\n%v", e)
	}
	long := make([]int32, 2<<20+3)
	for i := range long {
		long[i] = int32(i * i)
	}
	f.Agree(func() []any { return []any{long, uint8(7)} })
}
