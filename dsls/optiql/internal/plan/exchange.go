package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A Move is what the ranks do with the rows that each has made. Rows from lower ranks arrive first.
type Move uint8

// The moves. Those that ask do something cheaper if the rows of all ranks turn out to be few.
const (
	Keep      Move = iota // leaves them where they are
	Cut                   // leaves the first Limit of all where they are
	Gather                // sends all to rank 0
	Broadcast             // sends all to every rank, within a limit
	Publish               // sends all to every rank
	Shuffle               // sends those with equal keys to one rank; it asks, and gathers
	Range                 // sends each rank a range of the keys, in order; it asks, and gathers
	Build                 // keeps one side of a join for a Probe; it asks, and broadcasts
	Probe                 // follows a Build with the other side, and shuffles both or broadcasts one
)

var moveNames = [...]string{
	Keep: "keep", Cut: "cut", Gather: "gather", Broadcast: "broadcast", Publish: "broadcast", Shuffle: "shuffle", Range: "sort", Build: "build", Probe: "probe",
}

// Asks reports whether what follows the move depends on whether the rows are few.
func (m Move) Asks() bool { return m == Shuffle || m == Range || m == Build }

// An Exchange is a fragment of a query, which ranks run on what they hold, and the move of its rows.
type Exchange struct {
	Query   *Query
	OnFirst bool // only rank 0 runs it, and the others have no rows
	Move    Move
	Result  *Input   // has the rows after the move, for later fragments
	Frees   []*Input // are read by no later fragment

	Carried    int   // so many outputs are moved, and the others are only keys
	Keys       []int // among the outputs
	Descending []bool
	Limit      int
	Symmetric  bool // either side of the join may be broadcast

	What string // it serves, such as "join"
	Pos  Pos
}

// Purpose says what in the user's query needs the exchange.
func (x *Exchange) Purpose() string {
	return fmt.Sprintf("the %s at %s:%d", x.What, filepath.Base(x.Pos.File), x.Pos.Line)
}

// Heading returns the line that stands above the plan of the fragment. The method is what a run did, or "".
func (x *Exchange) Heading(method string) string {
	line := fmt.Sprintf("%s, for %s: %s", x.Result.Name, x.Purpose(), moveNames[x.Move])
	if len(x.Keys) > 0 {
		line += fmt.Sprintf(" by (%s)", list(mapped(x.Keys, func(i int) *Expr { return x.Query.Outputs[i] }), ", "))
	}
	if x.OnFirst {
		line += " from rank 0"
	}
	if method != "" {
		line += " [" + method + "]"
	}
	return line + "\n"
}

// NoRows returns what the fragment makes on a rank that does not run it.
func (x *Exchange) NoRows() (*table.Table, error) {
	fields := make([]table.Field, len(x.Query.Outputs))
	for i, out := range x.Query.Outputs {
		fields[i] = table.Field{Name: x.Query.Names[i], Type: out.Type}
	}
	return table.Empty(fields)
}

// keyedBy adds the outputs that some keys need.
func (x *Exchange) keyedBy(keys []*Expr) *Exchange {
	q := x.Query
	for _, key := range keys {
		i := slices.IndexFunc(q.Outputs, func(out *Expr) bool { return Equal(out, key) })
		if i < 0 {
			i, q.Outputs, q.Names = len(q.Outputs), append(q.Outputs, key), append(q.Names, storedName(len(q.Outputs)))
		}
		x.Keys = append(x.Keys, i)
	}
	return x
}

// markFrees finds the last reader of each result.
func markFrees(exchanges []*Exchange) {
	seen := map[*Input]bool{}
	for _, x := range slices.Backward(exchanges) {
		for _, scan := range x.Query.scans() {
			if !seen[scan.Input] {
				seen[scan.Input], x.Frees = true, append(x.Frees, scan.Input)
			}
		}
	}
}
